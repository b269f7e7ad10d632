// Tests loading, describing and copying through the C API, and its errors.
#include "runtime/asset/asset.hpp"
#include "tests/gpu/against_cpu.hpp"
#include "tests/support/scratch.hpp"

namespace tp::test {

using tensorpass::call;
using Floats = std::vector<float>;

TEST_CASE("a context needs a loader, a size and a current GL context") {
    const HeadlessContext headless;
    tp_context* context = nullptr;
    tp_context_desc desc = TP_INIT(tp_context_desc);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "desc", [&] { call(tp_context_create, nullptr, &context); });
    check_fails(TP_ERROR_INVALID_ARGUMENT, "gl_loader", [&] { call(tp_context_create, &desc, &context); });
    desc.gl_loader = HeadlessContext::loader;
    headless.release();
    check_fails(TP_ERROR_DEVICE, "OpenGL", [&] { call(tp_context_create, &desc, &context); });
    desc.size = 0;
    check_fails(TP_ERROR_INVALID_ARGUMENT, "size", [&] { call(tp_context_create, &desc, &context); });
    CHECK(context == nullptr);
    tp_context_destroy(nullptr);
}

TEST_CASE("a missing, truncated, altered or unrunnable asset is refused, and logged") {
    std::vector<std::string> log;
    const Rig rig({.size = sizeof(tp_context_desc),
                   .log = [](void* lines, tp_log_level,
                             const char* line) { static_cast<std::vector<std::string>*>(lines)->emplace_back(line); },
                   .user = &log});
    const Scratch scratch;
    const auto load = [&](const std::string& bytes) { tensorpass::Model(rig.context, bytes.data(), bytes.size()); };
    std::string bytes(as_text(asset::encode(perceptron(1)).span()));
    check_fails(TP_ERROR_FILE, "absent.tpass",
                [&] { tensorpass::Model(rig.context, (scratch / "absent.tpass").c_str()); });
    CHECK(contains(log.back(), "absent.tpass"));
    check_fails(TP_ERROR_BAD_MODEL, "", [&] { load(bytes.substr(0, bytes.size() / 2)); });
    bytes[bytes.size() - 100] ^= 1;
    check_fails(TP_ERROR_BAD_MODEL, "checksum", [&] { load(bytes); });
    check_fails(TP_ERROR_UNSUPPORTED, "Frobnicate",
                [&] { rig.load(x_to_y({1}, [](ModelBuilder& m, TensorIndex x) { return m.op("Frobnicate", {x}); })); });
}

TEST_CASE("a model lists its tensors as declared, and an instance as they are") {
    const Rig rig;
    const tensorpass::Model model = rig.load(perceptron(-1));
    const std::vector<tp_tensor_info> inputs = model.inputs();
    REQUIRE(inputs.size() == 1);
    CHECK(std::string(inputs[0].name) == "x");
    CHECK(Shape(inputs[0].dims, inputs[0].dims + inputs[0].rank) == Shape{-1, 16});
    CHECK(inputs[0].bytes == 0);
    tp_tensor_info info = TP_INIT(tp_tensor_info);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "", [&] { call(tp_model_get_tensor, model.handle(), TP_OUTPUT, 1, &info); });

    tensorpass::Instance instance(model);
    check_fails(TP_ERROR_MISSING_INPUT, "'x'", [&] { instance.tensor("y"); });
    instance.set_shape("x", {5, 16});
    CHECK(instance.tensor("y").bytes == 5 * 4 * sizeof(float));
}

TEST_CASE("a struct from an older header is filled only as far as it goes") {
    const Rig rig;
    tp_context_info info{offsetof(tp_context_info, version)};
    call(tp_context_get_info, rig.context.handle(), &info);
    CHECK(info.renderer != nullptr);
    CHECK(info.version == nullptr);
}

TEST_CASE("wrong names, shapes and types are refused, and the instance stays usable") {
    const Rig rig;
    tensorpass::Instance instance = rig.instantiate(scaler({-1, 2}, 3));
    Floats two{1, 2};
    check_fails(TP_ERROR_MISSING_INPUT, "'x'", [&] { instance.write("x", two); });
    check_fails(TP_ERROR_UNKNOWN_NAME, "'z'", [&] { instance.set_shape("z", {1, 2}); });
    check_fails(TP_ERROR_SHAPE, "1x3", [&] { instance.set_shape("x", {1, 3}); });
    check_fails(TP_ERROR_SHAPE, "'x'", [&] { instance.set_shape("x", {2}); });
    check_fails(TP_ERROR_SHAPE, "", [&] { instance.set_shape("x", {-4, 2}); });
    check_fails(TP_ERROR_UNSUPPORTED, "", [&] { instance.set_shape("x", {int64_t{1} << 40, 2}); });
    instance.set_shape("x", {1, 2});
    check_fails(TP_ERROR_MISSING_INPUT, "'x'", [&] { instance.enqueue(); });
    check_fails(TP_ERROR_UNKNOWN_NAME, "'y'", [&] { instance.write("y", two); });
    check_fails(TP_ERROR_TYPE, "int32", [&] { instance.write("x", std::vector<int32_t>{1, 2}); });
    check_fails(TP_ERROR_SHAPE, "8 bytes", [&] { instance.write("x", Floats{1, 2, 3}); });
    check_fails(TP_ERROR_INVALID_ARGUMENT, "null", [&] { instance.write("x", TP_FLOAT32, nullptr, 8); });
    check_fails(TP_ERROR_INVALID_ARGUMENT, "null", [&] { instance.write(nullptr, two); });
    instance.write("x", two);
    check_fails(TP_ERROR_MISSING_INPUT, "'y'", [&] { instance.read<float>("y"); });
    instance.enqueue();
    check_fails(TP_ERROR_TYPE, "'y'", [&] { instance.read("y", TP_INT32, two.data(), 8); });
    check_fails(TP_ERROR_SHAPE, "'y'", [&] { instance.read("y", TP_FLOAT32, two.data(), 4); });
    CHECK(tp_instance_write(instance.handle(), "z", TP_FLOAT32, two.data(), 8, nullptr) == TP_ERROR_UNKNOWN_NAME);
    CHECK(instance.read<float>("y") == Floats{3, 6});
}

TEST_CASE("a run writes only its output's words of the host's buffer") {
    const Rig rig;
    const Model model = x_to_y(
        {5}, [](ModelBuilder& m, TensorIndex x) { return m.op("Neg", {x}); }, ElementType::Int8);
    const Array before = random_array({1024}, 1, ElementType::Int8);
    const GLuint buffer = rig.buffer(before.bytes.span());
    tensorpass::Instance instance = rig.instantiate(model);
    instance.bind_buffer("x", buffer, 256);
    instance.bind_buffer("y", buffer, 512);
    instance.enqueue();
    const Array after = rig.read_buffer(buffer, 0, before.type, before.shape);
    for (int64_t i = 0; i < 1024; ++i) {
        if (i < 512 || i >= 520) REQUIRE(after.integer(i) == before.integer(i));
        if (i >= 512 && i < 517) CHECK(after.integer(i) == -before.integer(i - 256));
    }
}

}  // namespace tp::test
