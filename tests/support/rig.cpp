#include "tests/support/rig.hpp"

#include <algorithm>

#include "editor/importer/arrays/test_case.hpp"
#include "runtime/asset/asset.hpp"

namespace tp::test {
namespace {

tp_context_desc monitored(tp_context_desc desc) {
    desc.gl_loader = GlMonitor::loader;
    return desc;
}

}  // namespace

Rig::Rig(tp_context_desc desc) : context(monitored(desc)) {
    gladLoadGLContext(&gl, GlMonitor::loader);
    monitor.minimum_limits = (desc.flags & TP_CONTEXT_MINIMAL_DEVICE) != 0;
}

Rig::~Rig() {
    CHECK(monitor.take_problems() == "");
}

tensorpass::Model Rig::load(const Model& model) const {
    const Bytes bytes = asset::encode(model);
    return {context, bytes.data(), bytes.size()};
}

GLuint Rig::buffer(std::span<const std::byte> contents) const {
    GLuint name = 0;
    gl.GenBuffers(1, &name);
    gl.BindBuffer(GL_ARRAY_BUFFER, name);
    gl.BufferData(GL_ARRAY_BUFFER, std::ssize(contents), contents.data(), GL_DYNAMIC_COPY);
    return name;
}

Array Rig::read_buffer(GLuint name, int64_t offset, ElementType type, const Shape& shape) const {
    std::vector<std::byte> bytes(element_count(shape) * element_size(type));
    gl.BindBuffer(GL_ARRAY_BUFFER, name);
    gl.GetBufferSubData(GL_ARRAY_BUFFER, offset, std::ssize(bytes), bytes.data());
    return {type, shape, Bytes(std::move(bytes))};
}

GLuint Rig::program(const std::string& glsl) const {
    const std::array<const char*, 2> parts{"#version 430 core\n", glsl.c_str()};
    const GLuint shader = gl.CreateShader(GL_COMPUTE_SHADER);
    const GLuint name = gl.CreateProgram();
    gl.ShaderSource(shader, parts.size(), parts.data(), nullptr);
    gl.CompileShader(shader);
    gl.AttachShader(name, shader);
    gl.LinkProgram(name);
    GLint linked = GL_FALSE;
    std::array<char, 1000> log{};
    gl.GetProgramiv(name, GL_LINK_STATUS, &linked);
    gl.GetShaderInfoLog(shader, log.size(), nullptr, log.data());
    REQUIRE_MESSAGE(linked == GL_TRUE, std::string(log.data()));
    return name;
}

void configure(tensorpass::Instance& instance, uint32_t disabled, tp_kernel_set kernels,
               const std::vector<const char*>& pinned, const char* variant) {
    const tp_inspect_options options{
        sizeof options, disabled, kernels, pinned.data(), static_cast<uint32_t>(pinned.size()), variant};
    tensorpass::call(tp_inspect_configure, instance.handle(), &options);
}

std::string plan_report(tensorpass::Instance& instance, uint32_t flags) {
    std::string text;
    const auto keep = [](void* target, const char* report) { static_cast<std::string*>(target)->assign(report); };
    tensorpass::call(tp_inspect_report, instance.handle(), flags, +keep, &text);
    return text;
}

void write(tensorpass::Instance& instance, const std::string& input, const Array& values) {
    instance.set_shape(input.c_str(), values.shape);
    instance.write(input.c_str(), static_cast<tp_type>(values.type), values.bytes.data(), values.bytes.size());
}

Array read(tensorpass::Instance& instance, const std::string& output) {
    const tp_tensor_info tensor = instance.tensor(output.c_str());
    std::vector<std::byte> data(tensor.bytes);
    const tp_result result = instance.read(output.c_str(), tensor.type, data.data(), data.size());
    CHECK(std::all_of(data.begin() + result.bytes, data.end(), [](std::byte rest) { return rest == std::byte{}; }));
    data.resize(result.bytes);
    return {static_cast<ElementType>(tensor.type), {result.dims, result.dims + result.rank}, Bytes(std::move(data))};
}

void write_inputs(tensorpass::Instance& instance, const Model& model, const std::vector<Array>& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) write(instance, model.tensors[model.main().inputs[i]].name, inputs[i]);
}

std::vector<Array> read_outputs(tensorpass::Instance& instance, const Model& model) {
    std::vector<Array> outputs;
    for (const TensorIndex output : model.main().outputs) outputs.push_back(read(instance, model.tensors[output].name));
    return outputs;
}

std::vector<Array> run(tensorpass::Instance& instance, const Model& model, const std::vector<Array>& inputs) {
    write_inputs(instance, model, inputs);
    REQUIRE(instance.enqueue());
    return read_outputs(instance, model);
}

void check_close(const Array& actual, const Array& expected, double share) {
    CHECK(importer::compare(actual, expected, {share}).value_or("") == "");
}

void check_close(const std::vector<Array>& actual, const std::vector<Array>& expected, double share) {
    REQUIRE(actual.size() == expected.size());
    for (size_t output = 0; output < actual.size(); ++output) {
        CAPTURE(output);
        check_close(actual[output], expected[output], share);
    }
}

bool identical(const Array& a, const Array& b) {
    return a.type == b.type && a.shape == b.shape && as_text(a.bytes.span()) == as_text(b.bytes.span());
}

void check_fails(tp_status status, const std::string& text, const std::function<void()>& action) {
    INFO("expected a failure with: ", text);
    try {
        action();
        FAIL_CHECK("it succeeded");
    } catch (const tensorpass::Error& error) {
        INFO(std::string(error.what()));
        CHECK(error.status() == status);
        CHECK(contains(error.what(), text));
    }
}

}  // namespace tp::test
