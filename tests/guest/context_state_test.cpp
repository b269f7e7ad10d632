// Tests the parts of the host's GL state that are more than a binding, and the commands that the plugin sends to the
// driver.
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <algorithm>

#include "runtime/asset/asset.hpp"
#include "tests/support/gl_hooks.hpp"
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

using namespace hooks;

constexpr GLenum kQueryBuffer = 0x9192;

constexpr const char* kSubroutines = R"(#version 430
subroutine float Shade();
layout(index = 0) subroutine(Shade) float dark() { return 0.0; }
layout(index = 1) subroutine(Shade) float grey() { return 0.5; }
layout(index = 2) subroutine(Shade) float light() { return 1.0; }
subroutine uniform Shade shade;
out gl_PerVertex { vec4 gl_Position; };
void main() { gl_Position = vec4(shade()); })";

struct Running : Host {
    Running() { write(instance, "x", input); }

    void check_run() {
        instance.enqueue();
        finish_in_slices(instance, kTinyBudget);
        check_close(read(instance, "y"), evaluate(model, {input})[0]);
    }

    const Model model = perceptron(4);
    const Array input = random_array({4, 16});
    tensorpass::Instance instance = instantiate(model);
};

}  // namespace

TEST_CASE("the budget learns while a query buffer is bound, and writes nothing to it") {
    for (const uint32_t flags : {0U, uint32_t{TP_CONTEXT_NO_RESTORE}}) {
        Host host(flags);
        tensorpass::Instance instance = host.instantiate(two_pass_perceptron());
        write(instance, "x", random_array({4, 16}));
        host.monitor.dispatch_ns = [](GLuint, uint64_t) { return 50'000'000; };
        const GLuint results = host.buffer(64);
        for (int run = 0; run < 4; ++run) {
            host.gl.BindBuffer(kQueryBuffer, results);
            instance.advance(1000);
            host.gl.Finish();
        }
        CHECK(instance.status().predicted_ms > 90);
        CHECK(host.read_buffer(results, 0, ElementType::Int64, {1}).integer(0) == 0);
    }
}

TEST_CASE_FIXTURE(Running, "subroutine uniforms stay as they were selected, in a program or in a pipeline") {
    const GLuint program = gl.CreateShaderProgramv(GL_VERTEX_SHADER, 1, &kSubroutines);
    GLuint pipeline = 0;
    gl.GenProgramPipelines(1, &pipeline);
    gl.UseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, program);
    for (const bool piped : {false, true}) {
        CAPTURE(piped);
        gl.UseProgram(piped ? 0 : program);
        gl.BindProgramPipeline(piped ? pipeline : 0);
        GLuint selected = 1;
        gl.UniformSubroutinesuiv(GL_VERTEX_SHADER, 1, &selected);
        check_run();
        gl.GetUniformSubroutineuiv(GL_VERTEX_SHADER, 0, &selected);
        CHECK(selected == 1);
    }
}

TEST_CASE_FIXTURE(Running, "transform feedback that is recording goes on recording") {
    const GLuint shader = gl.CreateShader(GL_VERTEX_SHADER);
    gl.ShaderSource(shader, 1, &kSubroutines, nullptr);
    gl.CompileShader(shader);
    const GLuint program = gl.CreateProgram();
    gl.AttachShader(program, shader);
    const char* varying = "gl_Position";
    gl.TransformFeedbackVaryings(program, 1, &varying, GL_INTERLEAVED_ATTRIBS);
    gl.LinkProgram(program);
    gl.UseProgram(program);
    gl.BindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer(64));
    gl.BeginTransformFeedback(GL_POINTS);
    check_run();
    GLint paused = 1;
    gl.GetIntegerv(GL_TRANSFORM_FEEDBACK_PAUSED, &paused);
    CHECK(paused == 0);
    gl.EndTransformFeedback();
}

TEST_CASE_FIXTURE(Running, "runs put no message in the debug log, so the host's own errors stay there") {
    check_run();
    gl.DebugMessageCallback(nullptr, nullptr);
    gl.DebugMessageControl(GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, 0, nullptr, GL_TRUE);
    gl.DebugMessageControl(GL_DONT_CARE, GL_DEBUG_TYPE_PERFORMANCE, GL_DONT_CARE, 0, nullptr, GL_FALSE);
    monitor.counts = {};
    check_run();
    GLint messages = -1;
    gl.GetIntegerv(GL_DEBUG_LOGGED_MESSAGES, &messages);
    CHECK(messages == 0);
    CHECK(monitor.counts.debug_groups > 0);
    CHECK(gl.IsEnabled(GL_DEBUG_OUTPUT) == GL_TRUE);
}

TEST_CASE("a compatibility context's pixel transfer state neither changes a picture nor is changed") {
    constexpr GLenum kRedScale = 0x0D14;
    constexpr GLenum kBlueBias = 0x0D1B;
    constexpr GLenum kMapColour = 0x0D10;
    const HeadlessContext headless;
    EGLDisplay display = eglGetCurrentDisplay();
    const std::array<EGLint, 7> attributes{EGL_CONTEXT_MAJOR_VERSION,
                                           4,
                                           EGL_CONTEXT_MINOR_VERSION,
                                           3,
                                           EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                           EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT,
                                           EGL_NONE};
    EGLContext compatible = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes.data());
    REQUIRE(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, compatible));
    {
        GladGLContext gl{};
        gladLoadGLContext(&gl, HeadlessContext::loader);
        const auto transfer = reinterpret_cast<void (*)(GLenum, GLfloat)>(HeadlessContext::loader("glPixelTransferf"));
        const std::array<std::pair<GLenum, GLfloat>, 3> settings{
            {{kRedScale, 0.5F}, {kBlueBias, 0.25F}, {kMapColour, 1}}};
        for (const auto& [name, value] : settings) transfer(name, value);

        const tensorpass::Context context(HeadlessContext::loader);
        const Bytes bytes = asset::encode(scaler({1, 3, 1, 1}, 255));
        tensorpass::Instance instance(
            tensorpass::Model(context, tp_model_desc{sizeof(tp_model_desc), nullptr, bytes.data(), bytes.size()}));
        const std::array<uint8_t, 4> pixel{200, 100, 50, 255};
        instance.write_image("x", tp_image_desc{sizeof(tp_image_desc), TP_PIXELS_RGBA8, pixel.data(), 1, 1});
        instance.enqueue();
        check_close(read(instance, "y"), floats({1, 3, 1, 1}, {200, 100, 50}));
        for (const auto& [name, value] : settings) {
            GLfloat now = 0;
            gl.GetFloatv(name, &now);
            CHECK(now == value);
        }
        CHECK(gl.GetError() == GL_NO_ERROR);
    }
    headless.make_current();
    eglDestroyContext(display, compatible);
}

TEST_CASE("a long pass is cut into short dispatches with flushes between, however it is run") {
    // By the plugin's cautious initial estimates, each model takes far longer than 50 ms: the first in a product, and
    // the second in a reduction.
    const std::vector<Model> models{
        x_to_y({4096, 1024},
               [](ModelBuilder& m, TensorIndex x) {
                   return m.op("MatMul", {x, m.random({1024, 1024})});
               }),
        x_to_y({1024, 1, 500}, [](ModelBuilder& m, TensorIndex x) {
            return m.op("ReduceMax",
                        {m.op("Sub", {x, m.op("Transpose", {x}, {{"perm", Shape{1, 0, 2}}})}), m.ints({2})});
        })};
    for (const Model& model : models) {
        for (const bool sliced : {false, true}) {
            Host host;
            // The work itself is left out, since only its commands matter here.
            std::vector<uint64_t> between_flushes{0};
            TP_INSTEAD(DispatchCompute) = [&](GLuint x, GLuint, GLuint) { between_flushes.back() += x; };
            TP_BEFORE(Flush) = [&] { between_flushes.push_back(0); };
            host.context = tensorpass::Context(GlMonitor::loader);
            tensorpass::Instance instance = host.instantiate(model);
            instance.bind_buffer("x", host.buffer(16 << 20));
            sliced ? instance.advance(1e9F) : instance.enqueue();
            CHECK(instance.status().runs == 1);
            CHECK(between_flushes.size() > 4);
            CHECK(std::ranges::count(between_flushes, 0) <= 1);
        }
    }
}

}  // namespace tp::test
