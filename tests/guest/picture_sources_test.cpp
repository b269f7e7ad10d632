// Tests the pictures that games have and do not render: camera frames, compressed and other rare formats, and pictures
// that are far larger than the tensor.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/host.hpp"
#include "tests/support/steady.hpp"

namespace tp::test {
namespace {

using Bytes8 = std::vector<uint8_t>;

/// The colour bars at 75% as ITU-R BT.601 and BT.709 encode them, and as JPEG does: white, yellow, cyan, green,
/// magenta, red and blue. By tp_yuv.
constexpr uint8_t kBars[4][7][3]{
    {{180, 128, 128}, {162, 44, 142}, {131, 156, 44}, {112, 72, 58}, {84, 184, 198}, {65, 100, 212}, {35, 212, 114}},
    {{180, 128, 128}, {168, 44, 136}, {145, 147, 44}, {133, 63, 52}, {63, 193, 204}, {51, 109, 212}, {28, 212, 120}},
    {{191, 128, 128}, {169, 32, 144}, {134, 160, 32}, {112, 65, 48}, {79, 191, 208}, {57, 96, 224}, {22, 224, 112}},
    {{191, 128, 128}, {177, 32, 137}, {151, 150, 32}, {137, 54, 41}, {54, 202, 215}, {41, 106, 224}, {14, 224, 119}}};
constexpr int kBarLights[7][3]{{1, 1, 1}, {1, 1, 0}, {0, 1, 1}, {0, 1, 0}, {1, 0, 1}, {1, 0, 0}, {0, 0, 1}};

/// A frame in which each 2x2 pixels have the colour of one bar, and each pixel is a little brighter or not.
struct Frame {
    Frame(tp_pixel_format format, tp_yuv yuv, int width, int height, int pitch = 0)
        : expected(width, height),
          desc{
              .size = sizeof desc, .format = format, .width = width, .height = height, .row_pitch = pitch, .yuv = yuv} {
        const int pairs = (width + 1) / 2;
        const int row = pitch != 0 ? pitch : format == TP_PIXELS_YUYV ? 4 * pairs : width;
        const int chroma_row = format == TP_PIXELS_I420 ? (row + 1) / 2 : std::max(row, 2 * pairs);
        const int chroma_plane = chroma_row * ((height + 1) / 2);
        bytes.resize(row * height + (format == TP_PIXELS_YUYV ? 0 : format == TP_PIXELS_NV12 ? 1 : 2) * chroma_plane);
        for (int i = 0; i < width * height; ++i) {
            const int x = i % width;
            const int y = i / width;
            const int bar = (x / 2 + y / 2 * 3) % 7;
            const int brighter = (x + 2 * y) % 4 * 10;
            const int chroma = row * height + y / 2 * chroma_row;
            std::array places{y * row + x, chroma + x / 2 * 2, chroma + x / 2 * 2 + 1};
            if (format == TP_PIXELS_I420) places = {y * row + x, chroma + x / 2, chroma + chroma_plane + x / 2};
            if (format == TP_PIXELS_YUYV) places = {y * row + 2 * x, y * row + x / 2 * 4 + 1, y * row + x / 2 * 4 + 3};
            for (int c = 0; c < 3; ++c) {
                bytes[places[c]] = kBars[yuv][bar][c] + (c == 0 ? brighter : 0);
                expected.texels[i][c] =
                    0.75F * kBarLights[bar][c] + brighter / (yuv >= TP_YUV_BT601_FULL ? 255.0F : 219.0F);
            }
        }
        desc.pixels = bytes.data();
    }

    Bytes8 bytes;
    Picture expected;
    tp_image_desc desc;
};

/// Rounding Y, U and V to bytes moves a colour by up to 1.6 in 255.
constexpr float kRounded = 2.0F / 255;

/// The mean over each element's part of the picture.
Picture averaged(const Picture& picture, int columns, int rows) {
    return {columns, rows, [&](int x, int y) {
                // Each texel is cut into `columns` by `rows` parts, so that an element covers whole ones.
                std::array<double, 4> sum{};
                for (int j = y * picture.height; j < (y + 1) * picture.height; ++j) {
                    for (int i = x * picture.width; i < (x + 1) * picture.width; ++i) {
                        for (int c = 0; c < 3; ++c) sum[c] += picture.at(i / columns, j / rows)[c];
                    }
                }
                Colour mean{};
                for (int c = 0; c < 3; ++c) mean[c] = sum[c] / picture.texels.size();
                return mean;
            }};
}

struct Sources : Host {
    tensorpass::Instance copier(const Shape& shape) const { return instantiate(scaler(shape, 1)); }

    /// A run in slices reads a copy of the texture, so both kinds of run are checked.
    static void check_runs(tensorpass::Instance& instance, const Array& expected, float tolerance = 1e-5F) {
        instance.enqueue();
        check_close(read(instance, "y"), expected, tolerance);
        finish_in_slices(instance, kTinyBudget);
        check_close(read(instance, "y"), expected, tolerance);
    }

    const tp_convention stretch = convention(0, TP_FIT_STRETCH);
};

}  // namespace

TEST_CASE_FIXTURE(Sources, "YUV frames of any size, pitch and encoding give their colours") {
    tensorpass::Instance instance = copier({1, 3, -1, -1});
    for (const tp_pixel_format format : {TP_PIXELS_NV12, TP_PIXELS_I420, TP_PIXELS_YUYV}) {
        for (const tp_yuv yuv : {TP_YUV_BT601, TP_YUV_BT709, TP_YUV_BT601_FULL, TP_YUV_BT709_FULL}) {
            for (const std::array<int, 3> size : {std::array{14, 6, 0}, {13, 5, 0}, {14, 6, 64}, {13, 5, 31}}) {
                INFO("format ", format, ", encoding ", yuv, ", width ", size[0], ", pitch ", size[2]);
                const Frame frame(format, yuv, size[0], size[1], size[2]);
                instance.write_image("x", frame.desc);
                check_runs(instance, frame.expected.tensor(3), kRounded);
            }
        }
    }
}

TEST_CASE_FIXTURE(Sources, "the planes of a frame may lie anywhere, and run backwards") {
    const Frame frame(TP_PIXELS_I420, TP_YUV_BT709, 14, 6);
    const Bytes8 u(&frame.bytes[84], &frame.bytes[105]);
    tp_image_desc desc = frame.desc;
    desc.pixels = &frame.bytes[70];
    desc.row_pitch = -14;
    tensorpass::Instance instance = copier({1, 3, 6, 14});
    check_fails(TP_ERROR_INVALID_ARGUMENT, "run backwards", [&] { instance.write_image("x", desc); });
    desc.chroma[0] = &u[14];
    desc.chroma[1] = &frame.bytes[119];
    instance.write_image("x", desc);
    check_runs(instance, frame.expected.flipped().tensor(3), kRounded);
    desc.chroma_pitch = 6;
    check_fails(TP_ERROR_INVALID_ARGUMENT, "a row takes 7 bytes", [&] { instance.write_image("x", desc); });
}

TEST_CASE_FIXTURE(Sources, "one upload feeds several instances, each with its own convention") {
    Frame frame(TP_PIXELS_NV12, TP_YUV_BT601, 14, 6);
    std::optional first = copier({1, 3, 6, 14});
    tensorpass::Instance second = copier({1, 3, 3, 7});
    const tp_convention rules = convention(TP_IMAGE_FLIP, TP_FIT_STRETCH);
    tp_image_desc shared{.size = sizeof shared,
                         .flags = TP_TEXTURE_AREA,
                         .convention = &rules,
                         .source = first->handle(),
                         .source_input = "x"};
    check_fails(TP_ERROR_MISSING_INPUT, "none to share", [&] { second.write_image("x", shared); });
    const auto frame_of_game = [&] {
        first->write_image("x", frame.desc);
        const uint64_t memory = context.info().other_bytes;
        second.write_image("x", shared);
        CHECK(context.info().other_bytes == memory);
        first->enqueue();
        second.enqueue();
    };
    frame_of_game();
    monitor.counts.waits = 0;
    CHECK_FALSE(costs_anything(*this, frame_of_game));
    CHECK(monitor.counts.waits == 0);
    check_close(read(*first, "y"), frame.expected.tensor(3), kRounded);

    first.reset();
    check_runs(second, averaged(frame.expected, 7, 3).flipped().tensor(3), kRounded);
    check_fails(TP_ERROR_STALE_HANDLE, "", [&] { second.write_image("x", shared); });
    shared.source = {};
    check_fails(TP_ERROR_INVALID_ARGUMENT, "the same context", [&] { second.write_image("x", shared); });
}

TEST_CASE_FIXTURE(Sources, "compressed, signed and other rare formats are read as the driver decodes them") {
    struct Rare {
        GLenum format;
        int channels;
        float low = 0;
        /// The driver may decode a block with less precision in a shader, or decodes sRGB for us to encode again.
        float tolerance = 1e-4F;
    };
    constexpr GLenum kDxt1 = 0x83F0;
    constexpr GLenum kDxt5 = 0x83F3;
    constexpr float kSteps = 3.0F / 255;
    for (const Rare& rare : std::vector<Rare>{{GL_R8_SNORM, 1, -1},
                                              {GL_RG16_SNORM, 2, -1},
                                              {GL_RGBA8_SNORM, 4, -1},
                                              {GL_RGB32F, 3},
                                              {GL_RGB16, 3},
                                              {GL_RGB565, 3, 0, kSteps},
                                              {GL_RGBA4, 4, 0, kSteps},
                                              {GL_RGB9_E5, 3},
                                              {GL_SRGB8, 3, 0, kSteps},
                                              {GL_SRGB_ALPHA, 4, 0, kSteps},
                                              {GL_COMPRESSED_RED_RGTC1, 1, 0, kSteps},
                                              {GL_COMPRESSED_SIGNED_RG_RGTC2, 2, -1, kSteps},
                                              {GL_COMPRESSED_RGBA_BPTC_UNORM, 4, 0, kSteps},
                                              {kDxt1, 3, 0, kSteps},
                                              {kDxt5, 4, 0, kSteps},
                                              {GL_COMPRESSED_RGBA, 4, 0, kSteps}}) {
        CAPTURE(rare.format);
        // The sides are no multiples of a block's, and the filter leaves the texture incomplete.
        tp_texture_desc desc =
            texture_desc(texture(rare.format, Picture::noise(14, 10, 1, rare.low), GL_NEAREST_MIPMAP_LINEAR));
        desc.rect = {3, 1, 10, 7};
        const Array expected = download(desc.texture).part(desc.rect).tensor(rare.channels);
        CHECK((std::ranges::min(expected.reals()) < 0) == (rare.low < 0));
        tensorpass::Instance instance = copier(expected.shape);
        instance.bind_texture("x", desc);
        check_runs(instance, expected, rare.tolerance);
        GLint filter = 0;
        gl.GetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, &filter);
        CHECK(filter == GL_NEAREST_MIPMAP_LINEAR);
        CHECK(monitor.take_problems() == "");
    }
}

TEST_CASE_FIXTURE(Sources, "a paused run is dropped when its compressed texture is deleted") {
    const GLuint first = texture(GL_COMPRESSED_RED_RGTC1, Picture::noise(8, 8, 1));
    const GLuint second = texture(GL_COMPRESSED_RED_RGTC1, Picture::noise(8, 8, 2));
    tensorpass::Instance instance = copier({1, 1, 8, 8});
    instance.bind_texture("x", first);
    instance.advance(kTinyBudget);
    REQUIRE(instance.status().running == 1);
    instance.bind_texture("x", second);
    gl.DeleteTextures(1, &first);
    finish_in_slices(instance, kTinyBudget);
    check_close(read(instance, "y"), download(second).tensor(1), 3.0 / 255);
}

TEST_CASE_FIXTURE(Sources, "a refused format is named") {
    const auto storage = [&](GLenum format) {
        GLuint name = 0;
        gl.GenTextures(1, &name);
        gl.BindTexture(GL_TEXTURE_2D, name);
        gl.TexStorage2D(GL_TEXTURE_2D, 1, format, 8, 8);
        return name;
    };
    tensorpass::Instance instance = copier({1, 3, 8, 8});
    check_fails(TP_ERROR_TYPE, "GL_RGBA16UI, which holds integers",
                [&] { instance.bind_texture("x", storage(GL_RGBA16UI)); });
    check_fails(TP_ERROR_TYPE, "GL_COMPRESSED_RG_RGTC2, which can only be an input",
                [&] { instance.bind_texture("y", storage(GL_COMPRESSED_RG_RGTC2)); });
}

TEST_CASE_FIXTURE(Sources, "the area filter takes the mean of what an element covers, and enlarges bilinearly") {
    const Picture picture = Picture::noise(50, 23);
    tp_texture_desc desc = texture_desc(texture(GL_RGBA32F, picture), &stretch);
    desc.flags = TP_TEXTURE_AREA;
    for (const Picture& expected : {averaged(picture, 7, 5), averaged(picture, 2, 1), picture.resized(60, 31)}) {
        tensorpass::Instance instance = copier({1, 3, expected.height, expected.width});
        instance.bind_texture("x", desc);
        check_runs(instance, expected.tensor(3));
    }

    // A crop that is turned by a quarter covers the same texels.
    desc.flags |= TP_TEXTURE_TRANSFORMED;
    tensorpass::Instance instance = copier({1, 3, 7, 5});
    instance.bind_texture("x", desc);
    instance.set_transform("x", {sizeof(tp_transform_desc), 0, 0, {0, 1, 0, -1, 0, 1}});
    const Picture upright = averaged(picture, 7, 5);
    check_runs(instance, Picture(5, 7, [&](int x, int y) { return upright.at(y, 4 - x); }).tensor(3));
}

TEST_CASE_FIXTURE(Sources, "stripes of two pixels at 1080p turn grey with the area filter, and alias without it") {
    Bytes8 stripes(size_t{1920} * 1080);
    for (size_t i = 0; i < stripes.size(); ++i) stripes[i] = i / 2 % 2 * 255;
    const auto contrast = [&](const Model& model, uint32_t flags) {
        tensorpass::Instance instance = instantiate(model);
        instance.write_image("x",
                             {sizeof(tp_image_desc), TP_PIXELS_R8, stripes.data(), 1920, 1080, 0, flags, &stretch});
        instance.enqueue();
        float most = 0;
        for (const float value : instance.read<float>("y")) most = std::max(most, 2 * std::abs(value - 0.5F));
        return most;
    };
    CHECK(contrast(scaler({1, 1, 224, 224}, 1), 0) > 0.99F);
    // An element is 8.57 pixels wide, which is two periods and 0.57 of a stripe.
    CHECK(contrast(scaler({1, 1, 224, 224}, 1), TP_TEXTURE_AREA) < 0.07F);
    // These would pass llvmpipe's limit on loops, if the filter took every texel or were fused into the sum.
    CHECK(contrast(scaler({1, 1, 34, 60}, 1), TP_TEXTURE_AREA) < 1e-4F);
    CHECK(contrast(scaler({1, 1, 4, 4}, 1), TP_TEXTURE_AREA) < 0.07F);
    const Model mean = x_to_y({1, 1, 34, 60}, [](ModelBuilder& m, TensorIndex x) { return m.op("ReduceMean", {x}); });
    CHECK(contrast(mean, TP_TEXTURE_AREA) < 1e-4F);
}

}  // namespace tp::test
