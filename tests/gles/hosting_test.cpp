// Tests what a host does besides running shaders, all of which takes other GL commands on OpenGL ES.
#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/gles/es_host.hpp"

namespace tp::test {
namespace {

constexpr int kWidth = 7;
constexpr int kHeight = 5;
/// A colour that is this close rounds to the right byte. A driver need not decode sRGB exactly.
constexpr double kHalfLevel = 0.5 / 255;

/// A picture whose colours fit a byte exactly.
Picture in_bytes(uint32_t seed) {
    return Picture::noise(kWidth, kHeight, seed).each([](Colour colour) {
        for (float& channel : colour) channel = std::round(channel * 255) / 255;
        return colour;
    });
}

std::vector<uint8_t> bytes_of(const Picture& picture, const std::vector<int>& channels = {0, 1, 2, 3}) {
    std::vector<uint8_t> bytes;
    for (const Colour& texel : picture.texels) {
        for (const int channel : channels) bytes.push_back(std::lround(texel[channel] * 255));
    }
    return bytes;
}

Model copier(int64_t channels) {
    return scaler({1, channels, kHeight, kWidth}, 1);
}

GLuint make_texture(const EsHost& host, GLenum format, const Picture* rgba8 = nullptr) {
    GLuint name = 0;
    host.gl.GenTextures(1, &name);
    host.gl.BindTexture(GL_TEXTURE_2D, name);
    host.gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    // The first kind of texture can be an image, and the second cannot.
    if (rgba8 == nullptr) {
        host.gl.TexStorage2D(GL_TEXTURE_2D, 1, format, kWidth, kHeight);
    } else {
        host.gl.TexImage2D(GL_TEXTURE_2D, 0, format, kWidth, kHeight, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                           bytes_of(*rgba8).data());
    }
    return name;
}

/// Writes a picture to the texture with one instance, and reads it with another.
void check_round_trip(const EsHost& host, GLuint texture, int channels, bool sliced) {
    const auto finish = [&](tensorpass::Instance& instance) {
        sliced ? void(finish_in_slices(instance, kTinyBudget)) : void(instance.enqueue());
    };
    const Array picture = in_bytes(sliced ? 2 : 3).tensor(channels);
    tensorpass::Instance writer = host.instantiate(copier(channels));
    write(writer, "x", picture);
    writer.bind_texture("y", texture);
    finish(writer);
    tensorpass::Instance reader = host.instantiate(copier(channels));
    reader.bind_texture("x", texture);
    finish(reader);
    check_close(read(reader, "y"), picture, kHalfLevel);
}

TEST_CASE("ES: textures are written and read, at once and within a budget") {
    for (const bool minimal : {true, false}) {
        const EsHost host(minimal);
        std::vector<std::pair<GLenum, int>> formats{{GL_RGBA8, 4}, {GL_RGB8, 3}, {GL_R8, 1}};
        if (!minimal) formats.insert(formats.end(), {{GL_RGBA16F, 4}, {GL_R16F, 1}, {GL_R32F, 1}, {GL_RGB10_A2, 3}});
        const Picture black(kWidth, kHeight);
        for (const bool sliced : {false, true}) {
            INFO("minimal ", minimal, ", sliced ", sliced);
            for (const auto& [format, channels] : formats)
                check_round_trip(host, make_texture(host, format), channels, sliced);
            check_round_trip(host, make_texture(host, GL_RGBA8, &black), 4, sliced);
            check_round_trip(host, make_texture(host, GL_RGBA, &black), 4, sliced);
            if (!minimal) check_round_trip(host, make_texture(host, GL_SRGB8_ALPHA8), 3, sliced);
        }
    }
}

TEST_CASE("ES: a format that the driver cannot write is refused by name, and can still be an input") {
    const EsHost host(true);
    const Picture picture = in_bytes(1);
    const GLuint texture = make_texture(host, GL_SRGB8_ALPHA8, &picture);
    tensorpass::Instance instance = host.instantiate(copier(3));
    check_fails(TP_ERROR_TYPE, "GL_SRGB8_ALPHA8", [&] { instance.bind_texture("y", texture); });
    check_fails(TP_ERROR_TYPE, "GL_RG32F", [&] { instance.bind_texture("y", make_texture(host, GL_RG32F)); });
    instance.bind_texture("x", texture);
    finish_in_slices(instance, kTinyBudget);
    check_close(read(instance, "y"), picture.tensor(3), kHalfLevel);
}

TEST_CASE("ES: camera frames come in every order of channels") {
    const EsHost host(true);
    tensorpass::Instance instance = host.instantiate(copier(3));
    const std::vector<std::pair<tp_pixel_format, std::vector<int>>> orders{{TP_PIXELS_BGRA8, {2, 1, 0, 3}},
                                                                           {TP_PIXELS_RGBA8, {0, 1, 2, 3}},
                                                                           {TP_PIXELS_BGR8, {2, 1, 0}},
                                                                           {TP_PIXELS_RGB8, {0, 1, 2}}};
    for (const bool sliced : {false, true}) {
        const auto check_frame = [&](tp_image_desc desc, const Picture& expected) {
            desc.size = sizeof desc;
            desc.width = kWidth;
            desc.height = kHeight;
            instance.write_image("x", desc);
            sliced ? void(finish_in_slices(instance, kTinyBudget)) : void(instance.enqueue());
            check_close(read(instance, "y"), expected.tensor(3));
        };
        for (const auto& [format, channels] : orders) {
            const Picture picture = in_bytes(format + 1);
            check_frame({.format = format, .pixels = bytes_of(picture, channels).data()}, picture);
        }
        const Picture grey = in_bytes(9).each([](Colour c) { return Colour{c[0], c[0], c[0], 1}; });
        std::vector<uint8_t> planes = bytes_of(grey, {0});
        planes.resize(planes.size() * 2, 128);
        check_frame({.format = TP_PIXELS_I420, .pixels = planes.data(), .yuv = TP_YUV_BT601_FULL}, grey);
    }
}

TEST_CASE("ES: state starts as zeros, and is cleared row by row") {
    const EsHost host(true);
    // A row is longer than the buffer from which zeros are copied.
    constexpr int64_t kLength = 70001;
    tensorpass::Instance instance = host.instantiate(accumulator({2, kLength}));
    write(instance, "x", floats({2, kLength}, std::vector<double>(2 * kLength, 1)));
    instance.enqueue();
    instance.reset_state("sum", 1, 1);
    instance.enqueue();
    std::vector<double> expected(kLength, -2);
    expected.resize(2 * kLength, -1);
    CHECK(identical(read(instance, "y"), floats({2, kLength}, expected)));
}

TEST_CASE("ES: budgets and the times of passes work with no timestamps, and the log says so") {
    for (const bool minimal : {true, false}) {
        const EsHost host(minimal);
        CHECK(contains(host.logged, "time budgets rest on estimates") == minimal);
        const Model model = two_pass_perceptron();
        const std::vector<Array> inputs = random_inputs(model);
        tensorpass::Instance instance = host.instantiate(model);
        write_inputs(instance, model, inputs);
        CHECK(finish_in_slices(instance, kTinyBudget) >= 4);
        check_close(read_outputs(instance, model), evaluate(model, inputs));
        CHECK(finish_in_slices(instance, 1000) == 1);
        const auto report = nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON | TP_REPORT_TIMES));
        CHECK(report["passes"][0]["time_ms"].get<double>() > 0);
    }
}

TEST_CASE("ES: the host's state does not spoil a run, and is put back") {
    const EsHost host(false);
    const GladGLContext& gl = host.gl;
    const GLuint output = make_texture(host, GL_R8);
    const GLuint bound = make_texture(host, GL_RGBA8);
    std::array<GLuint, 2> objects{};
    gl.GenBuffers(1, objects.data());
    gl.GenFramebuffers(1, &objects[1]);
    gl.BindBuffer(GL_COPY_READ_BUFFER, objects[0]);
    gl.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, objects[0]);
    gl.BindFramebuffer(GL_FRAMEBUFFER, objects[1]);
    gl.Enable(GL_SCISSOR_TEST);
    gl.Scissor(0, 0, 1, 1);
    gl.Enable(GL_RASTERIZER_DISCARD);
    gl.PixelStorei(GL_UNPACK_ROW_LENGTH, 99);

    check_round_trip(host, output, 1, true);

    for (const auto& [name, expected] : {std::pair<GLenum, GLuint>{GL_COPY_READ_BUFFER_BINDING, objects[0]},
                                         {GL_SHADER_STORAGE_BUFFER_BINDING, objects[0]},
                                         {GL_DRAW_FRAMEBUFFER_BINDING, objects[1]},
                                         {GL_TEXTURE_BINDING_2D, bound},
                                         {GL_SCISSOR_TEST, GL_TRUE},
                                         {GL_RASTERIZER_DISCARD, GL_TRUE},
                                         {GL_UNPACK_ROW_LENGTH, 99},
                                         {GL_CURRENT_PROGRAM, 0}}) {
        GLint value = -1;
        gl.GetIntegerv(name, &value);
        CHECK(static_cast<GLuint>(value) == expected);
    }
}

}  // namespace
}  // namespace tp::test
