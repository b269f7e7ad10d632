// Tests texture formats, conventions and fits against references that are computed here.
#include <algorithm>
#include <cmath>

#include "tests/support/host.hpp"

namespace tp::test {
namespace {

struct Format {
    const char* name;
    GLenum id;
    int channels;
    /// The largest gap between the format's neighbouring values below 1.
    float step;
};

constexpr float kByte = 1.0F / 255;
constexpr float kShort = 1.0F / 65535;
constexpr float kHalf = 0x1p-10F;
constexpr float kFloat = 1e-6F;
/// The tolerance for filtered samples. GPUs use only eight bits for the weights of a bilinear sample.
constexpr float kFiltered = 1.0F / 128;

#define TP_FORMAT(id, channels, step) \
    { #id, id, channels, step }
constexpr Format kFormats[]{TP_FORMAT(GL_R8, 1, kByte),
                            TP_FORMAT(GL_RG8, 2, kByte),
                            TP_FORMAT(GL_RGBA8, 4, kByte),
                            TP_FORMAT(GL_R16, 1, kShort),
                            TP_FORMAT(GL_RG16, 2, kShort),
                            TP_FORMAT(GL_RGBA16, 4, kShort),
                            TP_FORMAT(GL_R16F, 1, kHalf),
                            TP_FORMAT(GL_RG16F, 2, kHalf),
                            TP_FORMAT(GL_RGBA16F, 4, kHalf),
                            TP_FORMAT(GL_R32F, 1, kFloat),
                            TP_FORMAT(GL_RG32F, 2, kFloat),
                            TP_FORMAT(GL_RGBA32F, 4, kFloat),
                            TP_FORMAT(GL_RGB8, 3, kByte),
                            TP_FORMAT(GL_RGB16F, 3, kHalf),
                            TP_FORMAT(GL_SRGB8_ALPHA8, 4, kByte),
                            TP_FORMAT(GL_RGB10_A2, 4, 1.0F / 1023),
                            TP_FORMAT(GL_R11F_G11F_B10F, 3, 0x1p-5F)};

Colour with_rgb(Colour colour, float (*change)(float)) {
    return {change(colour[0]), change(colour[1]), change(colour[2]), colour[3]};
}
Colour to_linear(Colour colour) {
    return with_rgb(colour, [](float v) { return v <= 0.04045F ? v / 12.92F : std::pow((v + 0.055F) / 1.055F, 2.4F); });
}
Colour to_srgb(Colour colour) {
    return with_rgb(colour,
                    [](float v) { return v <= 0.0031308F ? v * 12.92F : 1.055F * std::pow(v, 1 / 2.4F) - 0.055F; });
}
Colour clamped(Colour colour) {
    for (float& value : colour) value = std::clamp(value, 0.0F, 1.0F);
    return colour;
}
Colour opaque(Colour colour) {
    return {colour[0], colour[1], colour[2], 1};
}
Colour swapped(Colour colour) {
    return {colour[2], colour[1], colour[0], colour[3]};
}
float luma(Colour colour) {
    return 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
}

/// Passes tensors through a model that changes nothing.
struct Bench : Host {
    tensorpass::Instance copier(const Shape& shape) const { return instantiate(scaler(shape, 1)); }

    void check_input(const tp_texture_desc& desc, const Array& expected, float tolerance = 1e-5F) const {
        tensorpass::Instance instance = copier(expected.shape);
        instance.bind_texture("x", desc);
        instance.enqueue();
        check_close(read(instance, "y"), expected, tolerance);
    }

    void check_output(const Array& values, const tp_texture_desc& desc, const Picture& expected,
                      float tolerance = 1e-5F) const {
        tensorpass::Instance instance = copier(values.shape);
        write(instance, "x", values);
        instance.bind_texture("y", desc);
        instance.enqueue();
        check_same(download(desc.texture), expected, tolerance);
    }

    /// Checks that `picture` converts to `tensor`, and that `tensor` converts back to `picture`.
    void check_both_ways(const tp_convention& rules, const Picture& picture, const Array& tensor) const {
        check_input(texture_desc(texture(GL_RGBA32F, picture), &rules), tensor);
        check_output(tensor, texture_desc(blank(picture), &rules), picture);
    }

    GLuint blank(const Picture& like, GLenum format = GL_RGBA32F) const {
        return texture(format, Picture::noise(like.width, like.height, 99));
    }

    const Picture picture = Picture::noise(10, 6).each(opaque);
};

}  // namespace

TEST_CASE_FIXTURE(Bench, "every format is read as it is stored, and written to within a step") {
    const Picture colours = Picture::noise(10, 6);
    for (const Format& format : kFormats) {
        INFO(std::string(format.name));
        const GLuint source = texture(format.id, colours);
        const Picture stored = download(source);
        // An sRGB texture is decoded by the driver, and encoded again.
        check_input(texture_desc(source), stored.tensor(format.channels),
                    format.id == GL_SRGB8_ALPHA8 ? kByte / 2 : kFloat);
        check_output(stored.tensor(format.channels), texture_desc(blank(stored, format.id)), stored, format.step / 2);
    }
}

TEST_CASE_FIXTURE(Bench, "a texture left with GL's default filter and no mipmaps is read and written") {
    check_input(texture_desc(texture(GL_RGBA32F, picture, GL_NEAREST_MIPMAP_LINEAR)), picture.tensor(3));
    check_output(picture.tensor(3), texture_desc(texture(GL_RGBA32F, {10, 6}, GL_NEAREST_MIPMAP_LINEAR)), picture);
}

TEST_CASE_FIXTURE(Bench, "depth is read raw or as a distance") {
    const Picture depths = Picture::noise(10, 6, 1, 0.05F, 0.95F);
    for (const GLenum format :
         {GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT24, GL_DEPTH_COMPONENT32F, GL_DEPTH24_STENCIL8}) {
        CAPTURE(format);
        tp_texture_desc desc = texture_desc(texture(format, depths));
        gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
        const Picture stored = download(desc.texture);
        check_input(desc, stored.tensor(1));
        const auto check_distance = [&](float near, float far, float (*distance)(float)) {
            desc.depth_near = near;
            desc.depth_far = far;
            check_input(desc, stored.each([&](Colour c) { return Colour{distance(c[0])}; }).tensor(1));
        };
        check_distance(0.5F, 100, [](float d) { return 0.5F * 100 / (100 - d * 99.5F); });
        check_distance(0.5F, INFINITY, [](float d) { return 0.5F / (1 - d); });
        check_distance(INFINITY, 0.5F, [](float d) { return 0.5F / d; });
    }
}

TEST_CASE_FIXTURE(Bench, "layout, channel order, flip and normalisation work both ways") {
    check_both_ways(convention(), picture, picture.tensor(3, TP_LAYOUT_NHWC));
    check_both_ways(convention(TP_IMAGE_BGR), picture, picture.each(swapped).tensor(3));
    check_both_ways(convention(TP_IMAGE_FLIP), picture, picture.flipped().tensor(3));

    const Picture small = Picture::noise(3, 3).each(opaque);
    for (const tp_layout layout : {TP_LAYOUT_NCHW, TP_LAYOUT_NHWC}) {
        check_both_ways({.size = sizeof(tp_convention), .layout = layout}, small, small.tensor(3, layout));
    }

    const tp_convention scaled{
        .size = sizeof scaled, .flags = TP_IMAGE_BGR, .scale = 255, .mean = {10, 20, 30}, .deviation = {2, 4}};
    const auto normalised = [](Colour c) {
        return Colour{(c[2] * 255 - 10) / 2, (c[1] * 255 - 20) / 4, c[0] * 255 - 30};
    };
    check_both_ways(scaled, picture, picture.each(normalised).tensor(3));
}

TEST_CASE_FIXTURE(Bench, "colours are clamped unless they are HDR") {
    const Picture bright = Picture::noise(10, 6, 1, -1, 9).each(opaque);
    check_both_ways(convention(TP_IMAGE_HDR), bright, bright.tensor(3));
    check_input(texture_desc(texture(GL_RGBA32F, bright)), bright.each(clamped).tensor(3));
    check_output(bright.tensor(3), texture_desc(blank(bright)), bright.each(clamped));
}

TEST_CASE_FIXTURE(Bench, "colour spaces are converted between the texture's and the model's, but alpha is not") {
    const tp_convention srgb{.size = sizeof srgb, .colour_space = TP_COLOUR_SRGB};
    const tp_convention linear{.size = sizeof linear, .colour_space = TP_COLOUR_LINEAR};
    const Picture colours = download(texture(GL_RGBA8, Picture::noise(10, 6)));
    check_both_ways(srgb, colours, colours.each(to_srgb).tensor(4));
    check_both_ways(linear, colours, colours.tensor(4));
    for (const GLenum format : {GL_RGBA8, GL_SRGB8_ALPHA8}) {
        CAPTURE(format);
        check_input(texture_desc(texture(format, colours), &linear), colours.each(to_linear).tensor(4), kByte / 2);
        check_input(texture_desc(texture(format, colours), &srgb), colours.tensor(4), kByte / 2);
        check_output(colours.each(to_linear).tensor(4), texture_desc(blank(colours, format), &linear), colours,
                     kByte / 2);
    }
    tp_texture_desc encoded = texture_desc(texture(GL_RGBA32F, colours), &linear);
    encoded.colour_space = TP_COLOUR_SRGB;
    check_input(encoded, colours.each(to_linear).tensor(4));
}

TEST_CASE_FIXTURE(Bench, "luma is taken from colour, and put back into a source's") {
    const tp_convention rules = convention(TP_IMAGE_LUMA);
    const Picture source = Picture::noise(5, 3, 2, 0.4F, 0.6F);
    const Picture grey = Picture::noise(10, 6, 3, 0.3F, 0.7F).each([](Colour c) {
        return Colour{c[0], c[0], c[0], 1};
    });
    check_input(texture_desc(texture(GL_RGBA32F, picture), &rules),
                picture.each([](Colour c) { return Colour{luma(c)}; }).tensor(1));
    tp_texture_desc desc = texture_desc(blank(grey), &rules);
    check_output(grey.tensor(1), desc, grey);
    desc.source = texture(GL_RGBA32F, source);
    const Picture stretched = source.resized(10, 6);
    check_output(grey.tensor(1), desc,
                 {10, 6,
                  [&](int x, int y) {
                      const Colour c = stretched.at(x, y);
                      const float change = grey.at(x, y)[0] - luma(c);
                      return Colour{c[0] + change, c[1] + change, c[2] + change, 1};
                  }},
                 kFiltered);
}

TEST_CASE_FIXTURE(Bench, "alpha is kept from a source of another size") {
    const Picture source = Picture::noise(5, 3, 2);
    Picture expected = picture;
    const Picture stretched = source.resized(10, 6);
    for (size_t i = 0; i < expected.texels.size(); ++i) expected.texels[i][3] = stretched.texels[i][3];
    tp_texture_desc desc = texture_desc(blank(picture));
    desc.flags = TP_TEXTURE_KEEP_ALPHA;
    desc.source = texture(GL_RGBA32F, source);
    check_output(picture.tensor(3), desc, expected, kFiltered);
}

TEST_CASE_FIXTURE(Bench, "several textures feed one tensor") {
    const Picture normals = Picture::noise(10, 6, 2, -1, 1);
    const Picture depths = Picture::noise(10, 6, 3);
    const tp_convention signed_values = convention(TP_IMAGE_HDR);
    tensorpass::Instance instance = copier({1, 6, 6, 10});
    std::vector<double> expected;
    const auto bind = [&](tp_texture_desc desc, const Picture& values, uint32_t count) {
        desc.first_channel = expected.size() / 60;
        desc.channel_count = count;
        instance.bind_texture("x", desc);
        for (const double value : values.tensor(count).reals()) expected.push_back(value);
    };
    bind(texture_desc(texture(GL_RGBA32F, picture)), picture, 3);
    bind(texture_desc(texture(GL_RG32F, normals), &signed_values), normals, 2);
    check_fails(TP_ERROR_MISSING_INPUT, "'x'", [&] { instance.enqueue(); });
    bind(texture_desc(texture(GL_DEPTH_COMPONENT32F, depths)), depths, 1);
    instance.enqueue();
    check_close(read(instance, "y"), floats({1, 6, 6, 10}, expected));
}

TEST_CASE_FIXTURE(Bench, "a rectangle of a mip level of a layer is read and written, and nothing around it") {
    constexpr int kWidth = 16;
    constexpr int kHeight = 12;
    const tp_convention rules = convention(TP_IMAGE_FLIP);
    for (const GLenum format : {GL_RGBA8, GL_SRGB8_ALPHA8}) {
        for (const GLenum target : {GL_TEXTURE_2D, GL_TEXTURE_2D_ARRAY}) {
            INFO("format ", format, ", target ", target);
            // The layers of level 1 lie one above another in this picture.
            const int layers = target == GL_TEXTURE_2D ? 1 : 3;
            const Picture before = download(texture(GL_RGBA8, Picture::noise(kWidth, kHeight * layers)));
            GLuint name = 0;
            gl.GenTextures(1, &name);
            gl.BindTexture(target, name);
            if (layers == 1) {
                gl.TexStorage2D(target, 3, format, 2 * kWidth, 2 * kHeight);
                gl.TexSubImage2D(target, 1, 0, 0, kWidth, kHeight, GL_RGBA, GL_FLOAT, before.texels.data());
            } else {
                gl.TexStorage3D(target, 3, format, 2 * kWidth, 2 * kHeight, layers);
                gl.TexSubImage3D(target, 1, 0, 0, 0, kWidth, kHeight, layers, GL_RGBA, GL_FLOAT, before.texels.data());
            }
            const tp_texture_desc desc{sizeof desc, name, 0, target, 1, layers / 2, {5, 2, 10, 6}, &rules};
            const int top = desc.layer * kHeight + 2;
            check_input(desc, before.part({5, top, 10, 6}).flipped().tensor(3), kByte / 2);

            tensorpass::Instance instance = copier({1, 3, 6, 10});
            write(instance, "x", picture.tensor(3));
            instance.bind_texture("y", desc);
            instance.enqueue();
            Picture after = before;
            gl.BindTexture(target, name);
            gl.GetTexImage(target, 1, GL_RGBA, GL_FLOAT, after.texels.data());
            check_same(after, before.with(picture.flipped(), 5, top), kByte);
        }
    }
}

TEST_CASE_FIXTURE(Bench, "one texture can be both input and output") {
    const GLuint both = texture(GL_RGBA32F, picture);
    const tp_convention flip = convention(TP_IMAGE_FLIP);
    tensorpass::Instance instance = copier({1, 3, 6, 10});
    instance.bind_texture("x", texture_desc(both, &flip));
    instance.bind_texture("y", both);
    instance.enqueue();
    check_same(download(both), picture.flipped(), kFloat);
}

TEST_CASE_FIXTURE(Bench, "inputs are stretched, cropped and letterboxed") {
    const Picture around = Picture::noise(30, 20, 5);
    const auto check_fit = [&](tp_fit fit, const tp_rect& rect, const std::function<Picture(const Picture&)>& fitted) {
        INFO("fit ", fit, ", width ", rect.width);
        const tp_convention rules{.size = sizeof rules, .mean = {0.5F, 0.5F, 0.5F}, .fit = fit};
        tp_texture_desc desc = texture_desc(texture(GL_RGBA32F, around), &rules);
        desc.rect = rect;
        const auto centred = [](Colour c) { return with_rgb(c, [](float v) { return v - 0.5F; }); };
        check_input(desc, fitted(around.part(rect)).each(centred).tensor(3), 2 * kFiltered);
    };
    check_fit(TP_FIT_STRETCH, {3, 2, 5, 11}, [](const Picture& p) { return p.resized(8, 8); });
    check_fit(TP_FIT_CROP, {1, 2, 24, 12}, [](const Picture& p) { return p.part({6, 0, 12, 12}).resized(8, 8); });
    check_fit(TP_FIT_CROP, {1, 2, 12, 16}, [](const Picture& p) { return p.part({0, 2, 12, 12}).resized(8, 8); });
    check_fit(TP_FIT_LETTERBOX, {1, 2, 24, 12},
              [](const Picture& p) { return Picture(8, 8).with(p.resized(8, 4), 0, 2); });
    check_fit(TP_FIT_LETTERBOX, {1, 2, 3, 6},
              [](const Picture& p) { return Picture(8, 8).with(p.resized(4, 8), 2, 0); });
}

TEST_CASE_FIXTURE(Bench, "an output's fit undoes an input's") {
    const Picture square = Picture::noise(8, 8).each(opaque);
    const tp_convention stretch = convention(0, TP_FIT_STRETCH);
    const tp_convention letterbox = convention(0, TP_FIT_LETTERBOX);
    const tp_convention crop = convention(0, TP_FIT_CROP);
    check_output(square.tensor(3), texture_desc(blank({13, 5}), &stretch), square.resized(13, 5), kFiltered);
    check_output(square.tensor(3), texture_desc(blank({8, 4}), &letterbox), square.part({0, 2, 8, 4}), kFiltered);
    const GLuint wide = texture(GL_RGBA32F, {16, 8});
    check_output(square.tensor(3), texture_desc(wide, &crop), Picture(16, 8).with(square, 4, 0), kFiltered);
}

TEST_CASE_FIXTURE(Bench, "free extents take the picture's, or are padded to a multiple and cropped back") {
    for (const uint32_t flags : {0, +TP_IMAGE_FLIP}) {
        tensorpass::Instance instance = copier({1, 3, -1, -1});
        tp_convention rules = convention(flags);
        const Picture upright = flags == 0 ? picture : picture.flipped();
        const GLuint source = texture(GL_RGBA32F, picture);
        instance.bind_texture("x", texture_desc(source, &rules));
        instance.enqueue();
        check_close(read(instance, "y"), upright.tensor(3));

        rules.fit = TP_FIT_PAD;
        rules.multiple = 8;
        instance.bind_texture("x", texture_desc(source, &rules));
        instance.enqueue();
        check_close(read(instance, "y"), upright.part({0, 0, 16, 8}).tensor(3));

        const GLuint target = blank(picture);
        instance.bind_texture("y", texture_desc(target, &rules));
        instance.enqueue();
        check_same(download(target), picture, kFloat);
    }
}

TEST_CASE_FIXTURE(Bench, "the asset's convention holds unless a binding gives another") {
    Model model = scaler({1, 3, 6, 10}, 1);
    model.settings.images = {{"x", {.bgr = true, .flip = true}}};
    const tensorpass::Model loaded = load(model);
    CHECK(loaded.convention("x").flags == (TP_IMAGE_BGR | TP_IMAGE_FLIP));
    CHECK(loaded.convention("y").flags == 0);
    tensorpass::Instance instance(loaded);
    const GLuint source = texture(GL_RGBA32F, picture);
    instance.bind_texture("x", source);
    instance.enqueue();
    check_close(read(instance, "y"), picture.each(swapped).flipped().tensor(3));
    const tp_convention plain = convention();
    instance.bind_texture("x", texture_desc(source, &plain));
    instance.enqueue();
    check_close(read(instance, "y"), picture.tensor(3));
}

TEST_CASE_FIXTURE(Bench, "a transform comes from the host or a buffer, and changing it compiles nothing") {
    const Picture square = Picture::noise(8, 8);
    const tp_convention rules = convention(TP_IMAGE_FLIP);
    tp_texture_desc desc = texture_desc(texture(GL_RGBA32F, square.flipped()), &rules);
    desc.flags = TP_TEXTURE_TRANSFORMED;
    tensorpass::Instance instance = copier({1, 3, 8, 8});
    instance.bind_texture("x", desc);
    instance.prepare();
    const int64_t compiles = monitor.counts.compiles();
    const auto check_transform = [&](const tp_transform_desc& transform, const Picture& expected) {
        instance.set_transform("x", transform);
        instance.enqueue();
        check_close(read(instance, "y"), expected.tensor(3), kFiltered);
    };
    constexpr uint32_t kSize = sizeof(tp_transform_desc);
    check_transform({kSize, 0, 0, {0, 1, 0, -1, 0, 1}}, {8, 8, [&](int x, int y) { return square.at(y, 7 - x); }});
    check_transform({kSize, 0, 0, {1, 0, 0.25F, 0, 1, -0.5F}}, Picture(8, 8).with(square, -2, 4));
    const GLuint matrices = buffer(floats({7}, {9, 0.5, 0, 0.25, 0, 0.25, 0.5}).bytes.span());
    check_transform({kSize, matrices, 4},
                    {8, 8, [&](int x, int y) { return square.sample(2.25 + x / 2.0, 4.125 + y / 4.0); }});
    CHECK(monitor.counts.compiles() == compiles);
}

TEST_CASE_FIXTURE(Bench, "the mapping says where in the texture each element came from") {
    // Each texel holds its own coordinates.
    const Picture ramp(40, 30, [](int x, int y) { return Colour{x + 0.5F, y + 0.5F, 1, 1}; });
    for (const uint32_t flip : {0, +TP_IMAGE_FLIP}) {
        for (const tp_fit fit : {TP_FIT_EXACT, TP_FIT_STRETCH, TP_FIT_CROP, TP_FIT_LETTERBOX, TP_FIT_PAD}) {
            INFO("fit ", fit, ", flip ", flip);
            const tp_convention rules = convention(TP_IMAGE_HDR | flip, fit);
            tp_texture_desc desc = texture_desc(texture(GL_RGBA32F, ramp), &rules);
            desc.rect = fit == TP_FIT_PAD ? tp_rect{7, 3, 6, 7} : tp_rect{7, 3, 24, 12};
            if (fit == TP_FIT_EXACT) desc.flags = TP_TEXTURE_TRANSFORMED;
            tensorpass::Instance instance = copier({1, 8, 8, 3});
            instance.bind_texture("x", desc);
            if (desc.flags != 0)
                instance.set_transform("x", {sizeof(tp_transform_desc), 0, 0, {0.5F, 0.2F, 0.1F, -0.1F, 0.6F, 0.3F}});
            instance.enqueue();
            const Floats seen = instance.read<float>("y");
            const std::array<float, 6> m = instance.mapping("x");
            for (const auto& [x, y] : {std::pair{1, 3}, {5, 3}, {4, 4}}) {
                const float u = (x + 0.5F) / 8;
                const float v = (y + 0.5F) / 8;
                CHECK(std::abs(m[0] * u + m[1] * v + m[2] - seen[(y * 8 + x) * 3]) < kFiltered);
                CHECK(std::abs(m[3] * u + m[4] * v + m[5] - seen[(y * 8 + x) * 3 + 1]) < kFiltered);
            }
        }
    }
}

TEST_CASE_FIXTURE(Bench, "another texture, place or resampled size compiles nothing") {
    const tp_convention stretch = convention(0, TP_FIT_STRETCH);
    tensorpass::Instance instance = copier({1, 3, 8, 8});
    instance.bind_texture("x", texture_desc(texture(GL_RGBA32F, picture), &stretch));
    instance.enqueue();
    const int64_t compiles = monitor.counts.compiles();
    const Picture other = Picture::noise(21, 17, 4);
    tp_texture_desc desc = texture_desc(texture(GL_RGBA32F, other), &stretch);
    desc.rect = {4, 3, 13, 9};
    instance.bind_texture("x", desc);
    CHECK(instance.status().outdated == 0);
    instance.enqueue();
    check_close(read(instance, "y"), other.part(desc.rect).resized(8, 8).tensor(3), kFiltered);
    CHECK(monitor.counts.compiles() == compiles);
}

TEST_CASE_FIXTURE(Bench, "camera frames upload in any pixel format and pitch, without a wait") {
    struct Pixels {
        tp_pixel_format format;
        /// The channel that each byte of a pixel holds.
        std::vector<int> order;
    };
    for (const Pixels& pixels : std::vector<Pixels>{{TP_PIXELS_BGRA8, {2, 1, 0, 3}},
                                                    {TP_PIXELS_RGBA8, {0, 1, 2, 3}},
                                                    {TP_PIXELS_RGB8, {0, 1, 2}},
                                                    {TP_PIXELS_BGR8, {2, 1, 0}},
                                                    {TP_PIXELS_R8, {0}}}) {
        const int channels = std::ssize(pixels.order);
        const int tight = 7 * channels;
        tensorpass::Instance instance = copier({1, channels, -1, -1});
        for (const int pitch : {0, tight + 1, 64, -tight - 3}) {
            INFO("format ", pixels.format, ", pitch ", pitch);
            const Array bytes = random_array({5 * 64}, pitch, ElementType::Uint8);
            const int first = pitch < 0 ? -4 * pitch : 0;
            Picture expected(7, 5);
            for (int i = 0; i < 5 * tight; ++i) {
                expected.texels[i / channels][pixels.order[i % channels]] =
                    bytes.real(first + i / tight * (pitch == 0 ? tight : pitch) + i % tight) / 255;
            }
            const tp_image_desc image{sizeof image, pixels.format, bytes.bytes.data() + first, 7, 5, pitch};
            instance.write_image("x", image);
            instance.prepare();
            monitor.counts.waits = 0;
            for (int frame = 0; frame < 10; ++frame) {
                instance.write_image("x", image);
                instance.enqueue();
            }
            CHECK(monitor.counts.waits == 0);
            check_close(read(instance, "y"), expected.tensor(channels));
        }
    }
}

}  // namespace tp::test
