// Measures how well tp_instance_advance keeps to its budget, and how much slicing a run costs.

#include <numeric>

#include "plugin/headless/headless_context.hpp"
#include "runtime/asset/asset.hpp"
#include "tensorpass_text.hpp"
#include "tests/benchmarks/frames.hpp"

namespace {

using namespace tp;
using namespace tp::bench;

/// This many sliced runs are not measured, so that the plugin can first learn what its passes cost.
constexpr int kLearningRuns = 2;

/// A dispatch that does the same work every time. The spread of its times shows the machine's own noise.
class FixedDispatch {
public:
    FixedDispatch(const Gl& gl, double milliseconds) : gl_(gl) {
        for (int round = 0; round < 6; ++round) {
            std::vector<double> times(9);
            for (double& time : times) time = measure();
            groups_ = static_cast<GLuint>(std::clamp(groups_ * milliseconds / percentile(times, 0.5), 1.0, 65535.0));
        }
    }

    double measure() const {
        return time_frame(gl_, [&] {
            program_.use();
            gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, sink_.name());
            gl_.DispatchCompute(groups_, 1, 1);
        });
    }

private:
    static constexpr const char* kSource = R"(#version 430 core
        layout(local_size_x = 128) in;
        layout(std430, binding = 0) writeonly buffer Sink { vec4 sink; };
        void main() {
            vec4 x = fract(float(gl_GlobalInvocationID.x) * vec4(0.1, 0.2, 0.3, 0.4));
            for (int i = 0; i < 1000; ++i) x = x * x.yzwx * 0.25 + 0.5;
            if (x.x < 0) sink = x;
        })";

    const Gl& gl_;
    demo::Program program_{gl_, {{GL_COMPUTE_SHADER, {kSource}}}};
    demo::Buffer sink_{gl_, 16};
    GLuint groups_ = 16;
};

double spread(const char* name, const std::vector<double>& times) {
    const double median = percentile(times, 0.5);
    const double p99 = percentile(times, 0.99);
    fmt::print("{:<15} median {:.2f} ms, p99 {:.2f} ms, p99 / median {:.2f}\n", name, median, p99, p99 / median);
    return p99 / median;
}

/// Each run is a prompt of 16 tokens and a sampled reply of 32.
void measure_generator(const char* path, float budget_ms, int runs) {
    const HeadlessContext headless;
    Gl gl{};
    gladLoadGLContext(&gl, HeadlessContext::loader);
    const tensorpass::Context context(HeadlessContext::loader);
    tensorpass::Generator generator(context, tensorpass::Model(context, path));
    const FixedDispatch fixed(gl, budget_ms);
    const tp_context_info before = context.info();
    std::vector<double> frames, controls;
    for (int run = -kLearningRuns; run < runs; ++run) {
        if (run == 0) frames = controls = {};
        generator.truncate(0);
        generator.append(std::vector<int32_t>(16, 100));
        generator.start({.size = sizeof(tp_reply_desc),
                         .flags = TP_REPLY_IGNORE_END,
                         .max_tokens = 32,
                         .temperature = 1,
                         .top_k = 40,
                         .top_p = 0.9F});
        while (generator.reply().state == TP_REPLY_RUNNING) {
            frames.push_back(time_frame(gl, [&] { generator.advance(budget_ms); }));
            controls.push_back(fixed.measure());
        }
    }
    const tp_context_info after = context.info();
    fmt::print("{}\n{} frames, {} programs compiled, {} more bytes\n", after.renderer, frames.size(),
               after.programs_compiled - before.programs_compiled,
               after.other_bytes + after.transient_bytes - before.other_bytes - before.transient_bytes);
    const double ours = spread("sliced frames", frames);
    fmt::print("spread / fixed dispatch's spread  {:.2f}\n", ours / spread("fixed dispatch", controls));
}

void measure(const char* path, float budget_ms, int runs) {
    const PictureModel picture = import_picture_model(path);
    const Bytes file = asset::encode(picture.model);
    const HeadlessContext headless;
    Gl gl{};
    gladLoadGLContext(&gl, HeadlessContext::loader);
    const Textures textures(gl, picture.size);
    const tensorpass::Context context(HeadlessContext::loader);
    tensorpass::Instance instance(tensorpass::Model(context, file.data(), file.size()));
    textures.bind(instance, picture);
    instance.prepare();
    const FixedDispatch fixed(gl, budget_ms);

    std::vector<double> frames, controls, sliced, unsliced;
    for (int run = -kLearningRuns; run < runs; ++run) {
        if (run == 0) frames = controls = sliced = unsliced = {};
        unsliced.push_back(time_frame(gl, [&] { instance.enqueue(); }));
        sliced.push_back(0);
        do {
            frames.push_back(time_frame(gl, [&] { instance.advance(budget_ms); }));
            sliced.back() += frames.back();
            controls.push_back(fixed.measure());
        } while (instance.status().running);
    }

    fmt::print("{}\n{}x{} at {} ms: {} runs, {} frames\n", context.info().renderer, picture.size.width,
               picture.size.height, budget_ms, runs, frames.size());
    const double ours = spread("sliced frames", frames);
    const double theirs = spread("fixed dispatch", controls);
    const double total = percentile(sliced, 0.5);
    const double whole = percentile(unsliced, 0.5);
    fmt::print("a run           sliced {:.1f} ms, unsliced {:.1f} ms (medians)\n\n", total, whole);
    fmt::print("median frame / budget             {:.2f}\n", percentile(frames, 0.5) / budget_ms);
    fmt::print("spread / fixed dispatch's spread  {:.2f}\n", ours / theirs);
    fmt::print("sliced / unsliced                 {:.2f}\n", total / whole);
}

}  // namespace

int main(int argc, char** argv) {
    const float budget_ms = argc > 2 ? std::strtof(argv[2], nullptr) : 4;
    const int runs = argc > 3 ? std::atoi(argv[3]) : 9;
    if (argc < 2 || argc > 4 || !(budget_ms > 0) || runs < 1) {
        std::fputs("usage: tensorpass-budget MODEL.onnx|GENERATOR.tpass [BUDGET_MS=4] [RUNS=9]\n", stderr);
        return 2;
    }
    try {
        (std::string_view(argv[1]).ends_with(".tpass") ? measure_generator : measure)(argv[1], budget_ms, runs);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
