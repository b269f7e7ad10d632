#include <stb_image_resize.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>

#include "plugin/demo/scene.hpp"
#include "plugin/headless/headless_context.hpp"
#include "tests/examples/host.hpp"

namespace {

namespace fs = std::filesystem;
using namespace tp::test;

constexpr const char* kUpscaler = "tensorpass-upscaler";

Picture render(Size size, float seconds) {
    const tp::HeadlessContext context;
    tp::demo::Gl gl{};
    gladLoadGLContext(&gl, tp::HeadlessContext::loader);
    tp::demo::Target target(gl);
    target.resize(size);
    tp::demo::Scene(gl).draw(target, seconds);
    const std::vector<uint8_t> rows = tp::demo::read_pixels(gl, target.framebuffer(), size);
    Picture picture{size};
    for (auto end = rows.end(); end != rows.begin(); end -= 3 * size.width) {
        picture.pixels.insert(picture.pixels.end(), end - 3 * size.width, end);
    }
    return picture;
}

Picture doubled(const Picture& half, stbir_filter filter) {
    Picture full{{2 * half.size.width, 2 * half.size.height}, std::vector<uint8_t>(4 * half.pixels.size())};
    stbir_resize_uint8_generic(half.pixels.data(), half.size.width, half.size.height, 0, full.pixels.data(),
                               full.size.width, full.size.height, 0, 3, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                               filter, STBIR_COLORSPACE_LINEAR, nullptr);
    return full;
}

enum class Side { Left, Right };

/// Returns the peak signal-to-noise ratio of one side of the screenshot, leaving out the divider, the labels and the
/// timings.
double psnr(const Picture& picture, const Picture& truth, Side side) {
    const auto [width, height] = picture.size;
    const int first = side == Side::Left ? 0 : width / 2 + 20;
    const int last = side == Side::Left ? width / 2 - 20 : width;
    double sum = 0;
    int count = 0;
    for (int y = 50; y < height - 175; ++y) {
        for (int i = 3 * first; i < 3 * last; ++i, ++count) {
            sum += std::pow(picture.pixels[3 * y * width + i] - truth.pixels[3 * y * truth.size.width + i], 2);
        }
    }
    return 10 * std::log10(255.0 * 255 * count / sum);
}

void check_split_view(const Picture& screenshot, Size size, int frames) {
    REQUIRE(screenshot.size == size);
    const float seconds = frames / 60.0F;
    const Picture half = render({(size.width + 1) / 2, (size.height + 1) / 2}, seconds);
    const Picture truth = render({2 * half.size.width, 2 * half.size.height}, seconds);
    const Picture bilinear = doubled(half, STBIR_FILTER_TRIANGLE);
    CHECK(psnr(screenshot, bilinear, Side::Left) > 45);

    const double by_model = psnr(screenshot, truth, Side::Right);
    const double by_bilinear = psnr(bilinear, truth, Side::Right);
    const double by_bicubic = psnr(doubled(half, STBIR_FILTER_CATMULLROM), truth, Side::Right);
    MESSAGE(fmt::format("PSNR: bilinear {:.2f}, bicubic {:.2f}, upscaler {:.2f}", by_bilinear, by_bicubic, by_model));
    CHECK(by_model > by_bilinear + 1);
    CHECK(by_model > by_bicubic + 0.5);
}

}  // namespace

TEST_CASE_FIXTURE(Host, "the upscaler example refuses bad input with one message and harms no file") {
    write("kept.png", "kept");
    fs::copy_file(TENSORPASS_SAMPLE_DIR "/upscaler_x2.tpass", path() / "cut.tpass");
    fs::resize_file(path() / "cut.tpass", 1000);
    const auto check_refusal = [&](const std::string& launcher, const std::string& arguments, const char* cause) {
        const int status = run(launcher, kUpscaler, arguments + " --screenshot kept.png");
        const std::string message = read("err");
        INFO(arguments, ": ", message);
        CHECK(status == 1);
        CHECK(has(message, cause));
        CHECK(std::count(message.begin(), message.end(), '\n') == 1);
        CHECK(read("kept.png") == "kept");
    };
    check_refusal("", "absent.tpass", "absent.tpass");
    check_refusal("", "cut.tpass", "cut.tpass");
    check_refusal("", "'" TENSORPASS_SAMPLE_DIR "/crowd_policy.tpass'", "not an upscaler");
    for (const char* size : {"0x0", "640", "640x480x3", "99999999999x480"}) {
        check_refusal("", fmt::format("--size {}", size), "--size");
    }
    check_refusal("__EGL_VENDOR_LIBRARY_FILENAMES=absent.json", "", "OpenGL 4.3");
    CHECK(run("", kUpscaler, "--no-such-flag") == 2);
    CHECK(run("", kUpscaler, "--budget -1") == 2);
}

TEST_SUITE("slow") {
    TEST_CASE_FIXTURE(Host, "in a window, the upscaled side is nearer a full-resolution render than bicubic is") {
        const int status = run(kInWindow, kUpscaler, "--frames 3 --screenshot window.png");
        REQUIRE_MESSAGE(status == 0, read("out"), read("err"));
        CHECK(has(read("out"), "in a window"));
        check_split_view(picture("window.png"), {960, 540}, 3);
    }

    TEST_CASE_FIXTURE(Host, "with no display the example writes its picture, at an odd size too") {
        const int status = run("", kUpscaler, "--size 641x399 --frames 2");
        REQUIRE_MESSAGE(status == 0, read("err"));
        CHECK(has(read("out"), "headless"));
        check_split_view(picture("tensorpass-upscaler.png"), {641, 399}, 2);

        // `./run` starts the example in build/, and the README tells its reader where to look.
        const std::string readme(tp::as_text(tp::read_file(TENSORPASS_SOURCE_DIR "/README.md").span()));
        CHECK(has(readme, "`build/tensorpass-upscaler.png`"));
    }

    TEST_CASE_FIXTURE(Host, "on a tiny budget the scene goes on, beside the whole of the last finished picture") {
        REQUIRE(run("", kUpscaler, "--size 640x400 --frames 1 --screenshot first.png") == 0);
        REQUIRE(run("", kUpscaler, "--size 640x400 --frames 3 --budget 0.002 --screenshot third.png") == 0);
        CHECK(has(read("out"), "Pictures upscaled: 1."));
        CHECK(std::isinf(psnr(picture("third.png"), picture("first.png"), Side::Right)));
        CHECK(psnr(picture("third.png"), picture("first.png"), Side::Left) < 45);
    }

    TEST_CASE_FIXTURE(Host, "a screenshot that cannot be written is an error") {
        CHECK(run("", kUpscaler, "--size 64x64 --frames 1 --screenshot absent/shot.png") == 1);
        CHECK(has(read("err"), "absent/shot.png"));
    }
}
