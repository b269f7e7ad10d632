// Tests that each misuse gives a named error before any GL work, and leaves the instance usable.
#include <cmath>
#include <thread>

#include "tests/support/host.hpp"

namespace tp::test {
namespace {

/// An instance that halves a picture, from texture to texture.
struct Halver : Host {
    Halver() {
        restore();
        instance.prepare();
    }

    void restore() {
        instance.bind_texture("x", input);
        instance.bind_texture("y", output);
    }

    /// Checks that the misuse gives this error. Some errors show only once the run is planned, so `misuse` may include
    /// the enqueue.
    void refuses(tp_status status, const std::string& text, const std::function<void()>& misuse) {
        monitor.counts = {};
        check_fails(status, text, misuse);
        INFO("after the failure with: ", text);
        CHECK(monitor.counts.dispatches + monitor.counts.draws + monitor.counts.compiles() == 0);
        CHECK(monitor.take_problems() == "");
        upload(output, {8, 6});
        restore();
        instance.enqueue();
        check_same(download(output), picture.each([](Colour c) { return Colour{c[0] / 2, c[1] / 2, c[2] / 2, 1}; }), 0);
    }

    void refuses_texture(tp_status status, const std::string& name,
                         const std::function<void(tp_texture_desc&)>& spoil) {
        tp_texture_desc desc = texture_desc(name == "x" ? input : output);
        spoil(desc);
        refuses(status, "'" + name + "'", [&] {
            instance.bind_texture(name.c_str(), desc);
            instance.enqueue();
        });
    }

    void refuses_buffer(tp_status status, const std::string& name, GLuint target, uint64_t offset) {
        refuses(status, "'" + name + "'", [&] {
            instance.bind_buffer(name.c_str(), target, offset);
            instance.enqueue();
        });
    }

    GLuint storage(GLenum target, GLenum format) const {
        GLuint name = 0;
        gl.GenTextures(1, &name);
        gl.BindTexture(target, name);
        if (format != 0) gl.TexStorage2D(target, 1, format, 8, target == GL_TEXTURE_CUBE_MAP ? 8 : 6);
        return name;
    }

    static constexpr int64_t kBytes = 3 * 6 * 8 * sizeof(float);
    static constexpr tp_status kInvalid = TP_ERROR_INVALID_ARGUMENT;
    const Picture picture = Picture::noise(8, 6);
    const GLuint input = texture(GL_RGBA32F, picture);
    const GLuint output = texture(GL_RGBA32F, {8, 6});
    tensorpass::Instance instance = instantiate(scaler({1, 3, 6, 8}, 0.5));
};

using Desc = tp_texture_desc;

}  // namespace

TEST_CASE_FIXTURE(Halver, "a texture of the wrong size, format or kind is refused") {
    for (const std::string name : {"x", "y"}) {
        refuses_texture(TP_ERROR_SHAPE, name, [&](Desc& d) { d.texture = texture(GL_RGBA8, {9, 6}); });
        refuses_texture(TP_ERROR_TYPE, name, [&](Desc& d) { d.texture = storage(GL_TEXTURE_2D, GL_RGBA8UI); });
        refuses_texture(kInvalid, name, [&](Desc& d) { d.texture = 12345; });
        refuses_texture(kInvalid, name, [&](Desc& d) { d.target = GL_TEXTURE_3D; });
        refuses_texture(kInvalid, name, [&](Desc& d) { d.texture = storage(GL_TEXTURE_2D, 0); });
        for (const int level : {-1, 1, 1000}) refuses_texture(kInvalid, name, [&](Desc& d) { d.level = level; });
        for (const int layer : {-1, 1}) refuses_texture(kInvalid, name, [&](Desc& d) { d.layer = layer; });
        for (const tp_rect& rect :
             std::vector<tp_rect>{{1, 0, 8, 6}, {0, -1, 8, 6}, {0, 0, 8, -6}, {INT32_MAX, 0, 8, 6}}) {
            refuses_texture(TP_ERROR_SHAPE, name, [&](Desc& d) { d.rect = rect; });
        }
    }
    refuses_texture(TP_ERROR_TYPE, "y", [&](Desc& d) { d.texture = texture(GL_DEPTH_COMPONENT32F, {8, 6}); });
    refuses_texture(TP_ERROR_SHAPE, "x", [&](Desc& d) { d.first_channel = d.channel_count = 2; });
    refuses_texture(kInvalid, "y", [&](Desc& d) { d.flags = TP_TEXTURE_KEEP_ALPHA; });
    refuses(TP_ERROR_UNKNOWN_NAME, "'z'", [&] { instance.bind_texture("z", input); });
    refuses(kInvalid, "size", [&] { instance.bind_texture("x", Desc{0, input}); });
}

// OpenGL 4.3 reveals a texture's target only by refusing to bind it to another, so in this case the driver does see an
// error.
TEST_CASE_FIXTURE(Halver, "a texture of another target is refused, and leaves the host no GL error") {
    Desc layered = texture_desc(input);
    layered.target = GL_TEXTURE_2D_ARRAY;
    for (const Desc& desc : {texture_desc(storage(GL_TEXTURE_CUBE_MAP, GL_RGBA8)), layered}) {
        check_fails(kInvalid, "'x'", [&] { instance.bind_texture("x", desc); });
        CHECK(gl.GetError() == GL_NO_ERROR);
        CHECK(contains(monitor.take_problems(), "glBindTexture"));
    }
    CHECK(instance.enqueue());
}

TEST_CASE_FIXTURE(Halver, "a convention that makes no sense is refused") {
    constexpr uint32_t kSize = sizeof(tp_convention);
    for (const tp_convention& rules :
         std::vector<tp_convention>{{.size = kSize, .layout = static_cast<tp_layout>(3)},
                                    {.size = kSize, .colour_space = static_cast<tp_colour_space>(3)},
                                    {.size = kSize, .scale = NAN},
                                    {.size = kSize, .mean = {INFINITY}},
                                    {.size = kSize, .fit = static_cast<tp_fit>(7)}}) {
        refuses(kInvalid, "", [&] { instance.bind_texture("x", texture_desc(input, &rules)); });
    }
    const tp_convention luma = convention(TP_IMAGE_LUMA);
    refuses_texture(TP_ERROR_SHAPE, "x", [&](Desc& d) { d.convention = &luma; });
}

TEST_CASE_FIXTURE(Halver, "a buffer that is too small, misaligned, shared or no buffer is refused") {
    const GLuint ample = buffer(4096);
    for (const std::string name : {"x", "y"}) {
        refuses_buffer(TP_ERROR_SHAPE, name, buffer(kBytes - 4), 0);
        refuses_buffer(TP_ERROR_SHAPE, name, ample, 4096 - 256);
        refuses_buffer(kInvalid, name, ample, 2);
        refuses_buffer(kInvalid, name, ample, uint64_t{1} << 63);
        refuses_buffer(kInvalid, name, 12345, 0);
    }
    refuses(kInvalid, "'y'", [&] {
        instance.bind_buffer("x", ample, 0);
        instance.bind_buffer("y", ample, 256);
        instance.enqueue();
    });
}

TEST_CASE_FIXTURE(Halver, "a missing binding, and calls that do not suit the tensor, are refused") {
    Floats values(kBytes / sizeof(float));
    refuses(TP_ERROR_MISSING_INPUT, "'x'", [&] {
        instance.unbind("x");
        instance.enqueue();
    });
    refuses(kInvalid, "'y'", [&] { instance.read<float>("y"); });
    refuses(kInvalid, "'y'", [&] { instance.request_readback("y"); });
    refuses(kInvalid, "'y'", [&] { instance.buffer("y"); });
    refuses(kInvalid, "'x'", [&] { instance.set_transform("x", {sizeof(tp_transform_desc)}); });
    refuses(kInvalid, "'x'", [&] { instance.reset_state("x", 0, 1); });
    refuses(TP_ERROR_SHAPE, "2", [&] {
        instance.set_rows(2);
        instance.enqueue();
    });
    for (const float budget : {-1.0F, NAN}) refuses(kInvalid, "budget", [&] { instance.advance(budget); });

    const auto upload_image = [&](const void* pixels, int32_t width, int64_t pitch) {
        instance.write_image("x", {sizeof(tp_image_desc), TP_PIXELS_BGRA8, pixels, width, 6, pitch});
    };
    refuses(kInvalid, "pixels", [&] { upload_image(nullptr, 8, 0); });
    refuses(kInvalid, "pitch", [&] { upload_image(values.data(), 8, 31); });
    refuses(TP_ERROR_SHAPE, "'x'", [&] { upload_image(values.data(), 7, 0); });
    refuses(TP_ERROR_SHAPE, "'x'", [&] { upload_image(values.data(), -8, 0); });

    Desc movable = texture_desc(input);
    movable.flags = TP_TEXTURE_TRANSFORMED;
    const GLuint matrix = buffer(24);
    for (const uint64_t offset : {2, 4}) {
        instance.bind_texture("x", movable);
        refuses(kInvalid, "'x'", [&] { instance.set_transform("x", {sizeof(tp_transform_desc), matrix, offset}); });
    }
}

TEST_CASE_FIXTURE(Host, "a flag or a struct from a newer header is refused") {
    check_fails(TP_ERROR_INVALID_ARGUMENT, "'desc->flags' is 8", [] { tensorpass::Context(GlMonitor::loader, 8); });
    tensorpass::Instance instance = instantiate(scaler({1, 3, 2, 2}, 1));
    const tp_convention newer = convention(2 * TP_IMAGE_HDR);
    tp_texture_desc desc = texture_desc(texture(GL_RGBA8, {2, 2}), &newer);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "convention->flags", [&] { instance.bind_texture("x", desc); });
    desc.size += 8;
    check_fails(TP_ERROR_INVALID_ARGUMENT, "as new as your header", [&] { instance.bind_texture("x", desc); });
}

TEST_CASE_FIXTURE(Host, "a tensor that is no picture takes no texture") {
    tensorpass::Instance instance = instantiate(perceptron(4));
    check_fails(TP_ERROR_SHAPE, "'x'", [&] { instance.bind_texture("x", texture(GL_RGBA8, {16, 4})); });
    write(instance, "x", random_array({4, 16}));
    CHECK(instance.enqueue());
}

TEST_CASE_FIXTURE(Host, "rows out of range, and state or readbacks of the wrong size, are refused") {
    tensorpass::Instance instance = instantiate(accumulator({3, 2}));
    Floats row{1, 2};
    Floats all(6);
    check_fails(TP_ERROR_SHAPE, "'sum'", [&] { instance.reset_state("sum", 2, 2); });
    check_fails(TP_ERROR_SHAPE, "'sum'", [&] { instance.write_state("sum", UINT32_MAX, 1, row); });
    check_fails(TP_ERROR_SHAPE, "'sum'", [&] { instance.write_state("sum", 0, 2, row); });
    check_fails(TP_ERROR_SHAPE, "'sum'", [&] { instance.read_state("sum", 0, 2, row); });
    check_fails(TP_ERROR_MISSING_INPUT, "'y'", [&] { instance.request_readback("y"); });
    instance.write("x", Floats(6, 1));
    instance.enqueue();
    instance.request_readback("y");
    gl.Finish();
    check_fails(TP_ERROR_SHAPE, "'y'", [&] { instance.poll_readback("y", row); });
    CHECK(instance.poll_readback("y", all));
    CHECK(all == Floats(6, -1));
}

TEST_CASE_FIXTURE(Host, "a stale handle is an error, though another object has been made since") {
    tp_model old_model{};
    tp_instance old_instance{};
    std::optional<tensorpass::Instance> survivor;
    {
        const tensorpass::Model model = load(scaler({1}, 2));
        old_model = model.handle();
        old_instance = tensorpass::Instance(model).handle();
        survivor.emplace(model);
    }
    const tensorpass::Instance newer = instantiate(scaler({1}, 3));
    tp_instance made{};
    CHECK(tp_instance_create(old_model, &made, nullptr) == TP_ERROR_STALE_HANDLE);
    CHECK(tp_instance_enqueue(old_instance, nullptr) == TP_ERROR_STALE_HANDLE);
    CHECK(tp_instance_advance(old_instance, 1, nullptr, nullptr) == TP_ERROR_STALE_HANDLE);
    CHECK(tp_instance_cancel({}, nullptr) == TP_ERROR_STALE_HANDLE);
    tp_instance_destroy(old_instance);
    tp_model_destroy(old_model);
    survivor->write("x", Floats{4});
    survivor->enqueue();
    CHECK(survivor->read<float>("y") == Floats{8});
}

TEST_CASE_FIXTURE(Halver, "another thread may load models, and nothing more") {
    std::optional<tensorpass::Model> model;
    std::vector<tp_status> statuses;
    std::thread([&] {
        model.emplace(load(scaler({1}, 2)));
        tp_instance made{};
        statuses = {tp_instance_create(model->handle(), &made, nullptr),
                    tp_instance_enqueue(instance.handle(), nullptr), tp_instance_cancel(instance.handle(), nullptr),
                    tp_context_update(context.handle(), nullptr)};
        tp_instance_destroy(instance.handle());
    }).join();
    CHECK(statuses == std::vector<tp_status>(4, TP_ERROR_WRONG_THREAD));
    CHECK(instance.enqueue());
    CHECK(tensorpass::Instance(*model).tensor("y").bytes == 4);
}

TEST_CASE_FIXTURE(Host, "a context's description must be whole") {
    const auto create = [](tp_context_desc desc) {
        desc.size = sizeof desc;
        desc.gl_loader = GlMonitor::loader;
        const tensorpass::Context made(desc);
    };
    const auto store = [](void*, const char*, const void*, size_t) {};
    check_fails(TP_ERROR_INVALID_ARGUMENT, "bind_shared_context",
                [&] { create({.prepare_mode = TP_PREPARE_SHARED_CONTEXT}); });
    check_fails(TP_ERROR_INVALID_ARGUMENT, "prepare_mode",
                [&] { create({.prepare_mode = static_cast<tp_prepare_mode>(3)}); });
    check_fails(TP_ERROR_INVALID_ARGUMENT, "cache_load", [&] { create({.cache_store = store}); });
}

}  // namespace tp::test
