// How near a 3x3 convolution, 64 to 64 channels at 112x112, comes to the rate of a shader of nothing but FMAs.

#include <fmt/format.h>
#include <glad/gl.h>
#include <tensorpass_inspect.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <tensorpass.hpp>

#include "plugin/headless/headless_context.hpp"
#include "runtime/asset/asset.hpp"

namespace {

constexpr int kChannels = 64;
constexpr int kSide = 112;
constexpr int kPixels = kSide * kSide;
constexpr int kWeights = kChannels * kChannels * 9;
constexpr int64_t kLayerMultiplyAdds = int64_t{kWeights} * kPixels;
/// The first and the last layer also convert from and to the host's layout; the others run as they do inside a model.
constexpr int kLayers = 5;
constexpr int kRounds = 15;

double gigaflops(double multiply_adds, double milliseconds) {
    return 2 * multiply_adds / milliseconds / 1e6;
}

template <typename Work>
double milliseconds(const GladGLContext& gl, const Work& work) {
    gl.Finish();
    const auto start = std::chrono::steady_clock::now();
    work();
    gl.Finish();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

std::vector<float> noise(int count, float deviation) {
    std::mt19937 random(count);
    std::normal_distribution<float> normal(0, deviation);
    std::vector<float> values(count);
    for (float& value : values) value = normal(random);
    return values;
}

/// kLayers convolutions in a row, from "x0" to "x5"; each takes its own part of `weights`.
tp::Bytes chain_asset(const std::vector<float>& weights) {
    using Dimensions = std::vector<tp::Dimension>;
    tp::Model model;
    model.blob = tp::Bytes::copy_of(weights.data(), weights.size() * sizeof(float));
    const auto add = [&](std::string name, tp::TensorKind kind, Dimensions shape) {
        model.tensors.push_back({std::move(name), kind, tp::ElementType::Float32, std::move(shape)});
        return static_cast<tp::TensorIndex>(model.tensors.size() - 1);
    };
    const Dimensions image{{1}, {kChannels}, {kSide}, {kSide}};
    tp::Graph& graph = model.graphs.emplace_back();
    tp::TensorIndex last = add("x0", tp::TensorKind::Input, image);
    graph.inputs = {last};
    for (int layer = 1; layer <= kLayers; ++layer) {
        const tp::TensorIndex filter =
            add(fmt::format("w{}", layer), tp::TensorKind::Initializer, {{kChannels}, {kChannels}, {3}, {3}});
        model.tensors[filter].size = kWeights * sizeof(float);
        model.tensors[filter].offset = (layer - 1) * model.tensors[filter].size;
        const auto kind = layer == kLayers ? tp::TensorKind::Output : tp::TensorKind::Intermediate;
        const tp::TensorIndex result = add(fmt::format("x{}", layer), kind, image);
        const tp::Attribute pads{"pads", std::vector<int64_t>{1, 1, 1, 1}};
        graph.operators.push_back({fmt::format("conv{}", layer), "Conv", "", 13, {last, filter}, {result}, {pads}});
        last = result;
    }
    graph.outputs = {last};
    return tp::asset::encode(model);
}

std::vector<float> convolve_on_cpu(const std::vector<float>& input, const float* weights) {
    std::vector<float> output(input.size());
    for (int i = 0; i < kWeights; ++i) {
        const int dy = i / 3 % 3 - 1;
        const int dx = i % 3 - 1;
        const float* from = &input[i / 9 % kChannels * kPixels];
        float* to = &output[i / 9 / kChannels * kPixels];
        for (int y = std::max(0, -dy); y < kSide - std::max(0, dy); ++y) {
            for (int x = std::max(0, -dx); x < kSide - std::max(0, dx); ++x) {
                to[y * kSide + x] += weights[i] * from[(y + dy) * kSide + x + dx];
            }
        }
    }
    return output;
}

void require_close(const char* what, float found, float expected) {
    if (!(std::abs(found - expected) <= 1e-4 + 1e-3 * std::abs(expected))) {
        throw std::runtime_error(fmt::format("{} gave {} where {} is right", what, found, expected));
    }
}

/// An instance of the chain that has run once and given the right answer.
tensorpass::Instance checked_chain(const tensorpass::Context& context) {
    const std::vector<float> weights = noise(kLayers * kWeights, 1 / std::sqrt(9.0F * kChannels));
    const tp::Bytes asset = chain_asset(weights);
    tensorpass::Instance instance(tensorpass::Model(context, asset.data(), asset.size()));
    std::vector<float> values = noise(kChannels * kPixels, 1);
    instance.write("x0", values);
    instance.enqueue();
    const auto found = instance.read<float>(fmt::format("x{}", kLayers).c_str());
    for (int layer = 0; layer < kLayers; ++layer) values = convolve_on_cpu(values, &weights[layer * kWeights]);
    for (size_t i = 0; i < values.size(); ++i) require_close("The convolution", found.at(i), values[i]);
    return instance;
}

/// The rate from the end of the first layer to the start of the last, by the plugin's own time for each pass. A layer
/// may take several passes.
double inner_rate(tensorpass::Instance& chain) {
    std::string report;
    const auto keep = [](void* user, const char* text) { *static_cast<std::string*>(user) = text; };
    tensorpass::call(tp_inspect_report, chain.handle(), TP_REPORT_TIMES | TP_REPORT_JSON, +keep, &report);
    const auto plan = nlohmann::json::parse(report);
    int64_t done = 0;
    int64_t counted = 0;
    double time = 0;
    for (const auto& pass : plan.at("passes")) {
        const bool convolves = pass.at("kernel").get<std::string>().find("conv") != std::string::npos;
        const int64_t work = convolves ? pass.at("multiply_adds").get<int64_t>() : 0;
        if (done >= kLayerMultiplyAdds && done < (kLayers - 1) * kLayerMultiplyAdds) {
            counted += work;
            time += pass.at("time_ms").get<double>();
        }
        done += work;
    }
    if (counted != (kLayers - 2) * kLayerMultiplyAdds) {
        throw std::runtime_error("The passes of the plan do not add up to the layers of the chain");
    }
    return gigaflops(counted, time);
}

/// Each invocation advances `chains` independent values by x = fma(x, scale, step), `unroll` steps to a turn of its
/// loop, and stores their sum. Its GL objects last as long as the context.
///
/// The form matters: llvmpipe (Mesa 22.3, AMD EPYC) is three times slower without `precise`, or with over 12 chains. So
/// the benchmark tries several, and takes the fastest.
class FmaShader {
public:
    FmaShader(const GladGLContext& gl, int chains, int unroll, int groups) : gl_(gl), chains_(chains), groups_(groups) {
        std::string start;
        std::string turn;
        std::string sum = "0.0";
        for (int i = 0; i < chains; ++i) {
            start += fmt::format("precise float x{0} = float(gl_LocalInvocationID.x + {0}u);\n", i);
            sum += fmt::format(" + x{}", i);
        }
        for (int i = 0; i < unroll * chains; ++i) turn += fmt::format("x{0} = fma(x{0}, scale, step);\n", i % chains);
        const std::string source = fmt::format(R"(#version 430
            layout(local_size_x = {}) in;
            layout(std430, binding = 0) writeonly buffer Sums {{ float sums[]; }};
            layout(location = 0) uniform float scale;
            layout(location = 1) uniform float step;
            layout(location = 2) uniform int turns;
            void main() {{ {} for (int i = 0; i < turns; ++i) {{ {} }} sums[gl_GlobalInvocationID.x] = {}; }})",
                                               kGroupSize, start, turn, sum);
        const char* text = source.c_str();
        program_ = gl.CreateShaderProgramv(GL_COMPUTE_SHADER, 1, &text);
        gl.ProgramUniform1f(program_, 0, kScale);
        gl.ProgramUniform1f(program_, 1, kStep);
        gl.ProgramUniform1i(program_, 2, kSteps / unroll);
        gl.GenBuffers(1, &buffer_);
        gl.BindBuffer(GL_SHADER_STORAGE_BUFFER, buffer_);
        gl.BufferData(GL_SHADER_STORAGE_BUFFER, sizeof(float) * groups * kGroupSize, nullptr, GL_DYNAMIC_READ);
        check();
    }

    double rate() const {
        const double multiply_adds = 1.0 * groups_ * kGroupSize * chains_ * kSteps;
        return gigaflops(multiply_adds, milliseconds(gl_, [this] { dispatch(); }));
    }

private:
    static constexpr int kGroupSize = 64;
    /// Far below the 65,535 turns at which llvmpipe silently leaves a loop.
    static constexpr int kSteps = 4096;
    static constexpr float kScale = 0.9999F;
    static constexpr float kStep = 0.25F;

    void dispatch() const {
        gl_.UseProgram(program_);
        gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer_);
        gl_.DispatchCompute(groups_, 1, 1);
    }

    /// The values are still climbing at the end, so skipped work would show.
    void check() const {
        dispatch();
        gl_.MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
        std::vector<float> sums(groups_ * kGroupSize);
        gl_.GetBufferSubData(GL_SHADER_STORAGE_BUFFER, 0, sums.size() * sizeof(float), sums.data());
        const double decay = std::pow(kScale, kSteps);
        for (size_t i = 0; i < sums.size(); ++i) {
            const double mean_start = static_cast<double>(i % kGroupSize) + (chains_ - 1) / 2.0;
            require_close("The FMA shader", sums[i],
                          chains_ * (mean_start * decay + kStep * (1 - decay) / (1 - kScale)));
        }
    }

    const GladGLContext& gl_;
    int chains_;
    int groups_;
    GLuint program_ = 0;
    GLuint buffer_ = 0;
};

struct Series {
    std::string name;
    std::vector<double> rates;

    double median() const {
        std::vector<double> sorted = rates;
        std::sort(sorted.begin(), sorted.end());
        return sorted[sorted.size() / 2];
    }
};

void benchmark() {
    const tp::HeadlessContext headless;
    GladGLContext gl{};
    gladLoadGLContext(&gl, tp::HeadlessContext::loader);
    const tensorpass::Context context(tp::HeadlessContext::loader);
    const tp_context_info device = context.info();
    tensorpass::Instance chain = checked_chain(context);

    std::vector<FmaShader> shaders;
    std::vector<Series> series;
    for (const auto& [chains, unroll] : {std::pair{8, 64}, {12, 64}, {12, 128}, {24, 4}}) {
        // Enough work that the cost of a dispatch vanishes.
        shaders.emplace_back(gl, chains, unroll, device.software ? 1024 : 32768);
        series.push_back({fmt::format("FMAs only, {} chains x {}", chains, unroll)});
    }
    Series inner{"Convolution between layers"};
    Series whole{fmt::format("Whole run of {} layers", kLayers)};
    for (int round = 0; round < kRounds; ++round) {
        for (size_t i = 0; i < shaders.size(); ++i) series[i].rates.push_back(shaders[i].rate());
        inner.rates.push_back(inner_rate(chain));
        whole.rates.push_back(gigaflops(kLayers * kLayerMultiplyAdds, milliseconds(gl, [&] { chain.enqueue(); })));
    }

    double ceiling = 0;
    for (const Series& fma : series) ceiling = std::max(ceiling, fma.median());
    series.insert(series.end(), {inner, whole});
    fmt::print("{}, OpenGL {}\n3x3 convolution, {} to {} channels, {}x{}; {} interleaved rounds\n\n", device.renderer,
               device.version, kChannels, kChannels, kSide, kSide, kRounds);
    fmt::print("{:<28}{:>9}{:>9}{:>9}  Share of the best FMA median\n", "GFLOP/s", "Median", "Least", "Most");
    for (const Series& row : series) {
        const auto [least, most] = std::minmax_element(row.rates.begin(), row.rates.end());
        fmt::print("{:<28}{:9.1f}{:9.1f}{:9.1f}  {:.2f}\n", row.name, row.median(), *least, *most,
                   row.median() / ceiling);
    }
}

}  // namespace

int main() {
    try {
        benchmark();
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "tensorpass-conv-rate: %s\n", error.what());
        return 1;
    }
}
