// Runs the commands of the tutorials as they are printed, on the shared folder's copies of what they download.
#include <stb_image_write.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/examples/host.hpp"
#include "tests/support/shared.hpp"

using namespace tp::test;

namespace {

namespace fs = std::filesystem;

const fs::path kSource = TENSORPASS_SOURCE_DIR;
constexpr const char* kFaces = "tensorpass-faces";

std::string text_of(const fs::path& path) {
    return std::string(tp::as_text(tp::read_file(path).span()));
}

/// The lines of a page's shell blocks.
std::vector<std::string> commands_of(const char* page) {
    std::vector<std::string> commands;
    std::istringstream lines(text_of(kSource / "docs" / page));
    bool inside = false;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("```")) {
            inside = line == "```sh";
        } else if (inside) {
            commands.push_back(line);
        }
    }
    return commands;
}

/// The shared file that an address serves, by the sources that the shared folder records.
fs::path shared_copy(const std::string& address) {
    if (address.ends_with("/data/astronaut.png")) return shared_path("images/astronaut.png");
    for (const char* name : {"blazeface", "face_landmark"}) {
        const fs::path folder = shared_path("models") / name;
        const nlohmann::json source = nlohmann::json::parse(text_of(folder / "case.json"))["source"];
        if (address == fmt::format("https://github.com/{}/raw/{}/{}", source.value("repo", ""),
                                   source.value("commit", ""), source.value("path", "")))
            return folder / "model.onnx";
    }
    FAIL("no shared file comes from ", address);
    return {};
}

struct Reader : Host {
    void follow(const char* page) const {
        const std::vector<std::string> commands = commands_of(page);
        REQUIRE(commands.size() > 3);
        for (const std::string& command : commands) {
            std::istringstream words(command);
            std::string program;
            words >> program;
            if (std::string flags, file, address; program == "curl" && words >> flags >> file >> address) {
                fs::copy_file(shared_copy(address), path() / file);
            } else {
                REQUIRE_MESSAGE(run("", program.c_str(), command.substr(program.size())) == 0, command, "\n",
                                read("err"));
            }
        }
    }
};

/// The number of pixels that have the landmarks' colour, and their mean position.
struct Dots {
    int count = 0;
    double x = 0;
    double y = 0;
};

Dots dots_in(const Picture& picture, int left, int right) {
    Dots dots;
    for (int y = 0; y < picture.size.height; ++y) {
        for (int x = left; x < right; ++x) {
            const uint8_t* pixel = &picture.pixels[3 * static_cast<size_t>(y * picture.size.width + x)];
            if (pixel[0] == 0 && pixel[1] == 255) dots = {dots.count + 1, dots.x + x, dots.y + y};
        }
    }
    return {dots.count, dots.x / dots.count, dots.y / dots.count};
}

void check_face(const Dots& dots, double x, double y) {
    CHECK(dots.count > 468);
    CHECK_MESSAGE(std::hypot(dots.x - x, dots.y - y) < 5, dots.x, ", ", dots.y);
}

}  // namespace

TEST_CASE("the face example's inference is short, and it has no compute shader") {
    const fs::path folder = kSource / "plugin/examples/faces";
    CHECK(std::ranges::count(text_of(folder / "face_finder.hpp"), '\n') < 150);
    CHECK_FALSE(has(text_of(folder / "main.cpp"), "tensorpass::Instance"));
    for (const fs::directory_entry& file : fs::directory_iterator(folder))
        CHECK_FALSE(has(text_of(file), "GL_COMPUTE_SHADER"));
}

TEST_CASE_FIXTURE(Host, "the face example says what it lacks") {
    CHECK(run("", kFaces, "--headless") == 1);
    CHECK(has(read("err"), "--landmarks"));
    fs::create_directory(path() / "empty");
    CHECK(run("", kFaces, "a.tpass --landmarks b.tpass --input empty") == 1);
    CHECK(has(read("err"), "no picture in the folder"));
}

TEST_CASE_FIXTURE(Reader, "the policy guide's commands work" * doctest::skip(lacks_shared())) {
    for (const auto& [file, model] : {std::pair{"3DBall.onnx", "mlagents_3dball"},
                                      {"Hallway.onnx", "mlagents_hallway_lstm"},
                                      {"GridWorld.onnx", "mlagents_gridworld_visual"},
                                      {"CarParking.onnx", "godot_car_parking"}})
        fs::copy_file(shared_path("models") / model / "model.onnx", path() / file);
    follow("guides/policies.md");
    for (const char* asset : {"ball.tpass", "hallway.tpass", "gridworld.tpass", "car.tpass"})
        CHECK_MESSAGE(run("", "tensorpass", std::string("plan ") + asset) == 0, read("err"));
}

TEST_SUITE("slow") {
    TEST_CASE_FIXTURE(Reader, "the face tutorial finds one face, and then those of a folder of frames" *
                                  doctest::skip(lacks_shared())) {
        follow("get-started/faces.md");
        CHECK(has(read("out"), "astronaut.png: 1"));
        // The middle of her nose.
        constexpr double kX = 224;
        constexpr double kY = 122;
        check_face(dots_in(picture("astronaut-faces.png"), 0, 512), kX, kY);

        // Each frame has room for two portraits side by side, the second in a mirror.
        constexpr int kSide = 256;
        constexpr int kLeft = 100;
        const Picture astronaut = picture("astronaut.png");
        fs::create_directory(path() / "frames");
        for (const auto& [name, faces] : {std::pair{"1.png", 1}, {"2.png", 2}, {"3.png", 0}}) {
            std::vector<uint8_t> frame;
            for (int i = 0; i < 2 * kSide * kSide * 3; ++i) {
                const int x = i / 3 % (2 * kSide);
                const int y = i / 3 / (2 * kSide);
                const int from = kLeft + std::min(x, 2 * kSide - 1 - x);
                frame.push_back(x < faces * kSide ? astronaut.pixels[(y * 512 + from) * 3 + i % 3] : 99);
            }
            REQUIRE(stbi_write_png((path() / "frames" / name).c_str(), 2 * kSide, kSide, 3, frame.data(), 0) != 0);
        }
        const std::string play =
            "detector.tpass --landmarks landmarks.tpass --input frames --size 512x256 --screenshot last.png";
        REQUIRE(run("", kFaces, play + " --frames 2") == 0);
        CHECK(has(read("out"), "2.png: 2"));
        check_face(dots_in(picture("last.png"), 0, kSide), kX - kLeft, kY);
        check_face(dots_in(picture("last.png"), kSide, 2 * kSide), 2 * kSide - 1 - (kX - kLeft), kY);
        REQUIRE(run("", kFaces, play) == 0);
        CHECK(has(read("out"), "3.png: 0"));
        CHECK(dots_in(picture("last.png"), 0, 2 * kSide).count == 0);
    }
}
