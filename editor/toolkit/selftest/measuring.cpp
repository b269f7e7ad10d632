#include "editor/toolkit/selftest/measuring.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "editor/toolkit/selftest/model_builder.hpp"
#include "editor/toolkit/selftest/trial.hpp"

namespace tp::toolkit {
namespace {

constexpr const char* kGroup = "peaks";
constexpr double kBatchSeconds = 0.03;
constexpr int kBatches = 5;
constexpr int kMaxRepeats = 4096;
/// A peak's workload grows until one run takes this long, which is far below the time at which a system resets its GPU.
constexpr double kLongRunSeconds = 0.01;

// Twelve independent chains hide the latency of a multiply-add, and still fit a CPU's vector registers. The input is
// all ones, which the compiler cannot know, so each multiply-add adds exactly 1 to the result.
constexpr double kMultiplyAdds = 12 * 16 * 256;
constexpr const char* kMultiplyAddGlsl = R"(
#define FOUR_TIMES(statements) statements statements statements statements
float output0(int index) {
    vec4 one = vec4(input0_flat(index));
    vec4 a = one * vec4(0, 1, 2, 3), b = one * vec4(4, 5, 6, 7), c = one * vec4(-8, -9, -10, -1);
    for (int i = 0; i < 256; ++i) {
        FOUR_TIMES(FOUR_TIMES(a = fma(a, one, one); b = fma(b, one, one); c = fma(c, one, one);))
    }
    return dot(a + b + c, one);
}
)";

Array filled(int64_t count, float value) {
    const std::vector<float> values(count, value);
    return {ElementType::Float32, {count}, Bytes::copy_of(values.data(), values.size() * sizeof(float))};
}

struct Rate {
    double elements_per_second = 0;
    /// The number of elements in the largest run.
    int64_t count = 0;
};

/// Times a model that turns ones into `result`, on ever more elements. Returns nothing if it is wrong.
std::optional<Rate> best_rate(const tensorpass::Context& context, const GladGLContext& gl, SelfTestReport& report,
                              const char* name, const Model& model, float result, std::span<const int64_t> counts) {
    Trial trial(context, name, model, {filled(counts[0], 1)}, {});
    if (!trial.check(report, kGroup, close_to({filled(counts[0], result)}, 0))) return std::nullopt;
    Rate rate;
    for (const int64_t count : counts) {
        const auto seconds = trial.time(report, kGroup, [&](Session& session) {
            session.write({filled(count, 1)});
            return seconds_for(gl, [&] { session.enqueue(); });
        });
        if (!seconds) return std::nullopt;
        rate = {static_cast<double>(count) / *seconds, count};
        if (*seconds > kLongRunSeconds) break;
    }
    return rate;
}

/// Times the driver's own copy between two buffers, which some devices do faster than any shader.
double driver_copy_seconds(const GladGLContext& gl, int64_t count) {
    const Array ones = filled(count, 1);
    const auto bytes = static_cast<GLsizeiptr>(ones.bytes.size());
    std::array<GLuint, 2> buffers{};
    gl.GenBuffers(buffers.size(), buffers.data());
    gl.BindBuffer(GL_COPY_READ_BUFFER, buffers[0]);
    gl.BindBuffer(GL_COPY_WRITE_BUFFER, buffers[1]);
    gl.BufferData(GL_COPY_READ_BUFFER, bytes, ones.bytes.data(), GL_STATIC_COPY);
    gl.BufferData(GL_COPY_WRITE_BUFFER, bytes, nullptr, GL_STATIC_COPY);
    const double seconds =
        seconds_for(gl, [&] { gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0, bytes); });
    gl.DeleteBuffers(buffers.size(), buffers.data());
    return gl.GetError() == GL_NO_ERROR ? seconds : INFINITY;
}

}  // namespace

double seconds_for(const GladGLContext& gl, const std::function<void()>& issue) {
    const auto batch = [&](int repeats) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < repeats; ++i) issue();
        gl.Finish();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    batch(1);  // The first run may compile and allocate.
    int repeats = 1;
    double best = batch(repeats);
    while (best < kBatchSeconds && repeats < kMaxRepeats) best = batch(repeats *= 2);
    for (int i = 1; i < kBatches; ++i) best = std::min(best, batch(repeats));
    return best / repeats;
}

std::optional<SelfTestReport::Peaks> measure_peaks(tensorpass::Context& context, const GladGLContext& gl,
                                                   SelfTestReport& report) {
    const auto model_of = [](const char* op) {
        return x_to_y({-1}, [&](ModelBuilder& m, TensorIndex x) { return m.op(op, {x}); });
    };
    const KeptOperator custom{"tensorpass.selftest", "MultiplyAdds"};
    context.register_operator({.size = sizeof(tp_operator_desc),
                               .domain = custom.domain.c_str(),
                               .type = custom.type.c_str(),
                               .glsl = kMultiplyAddGlsl});
    Model arithmetic = model_of(custom.type.c_str());
    arithmetic.graphs[0].operators[0].domain = custom.domain;
    arithmetic.settings.kept_operators = {custom};

    constexpr std::array<int64_t, 6> kSums{1 << 11, 1 << 13, 1 << 15, 1 << 17, 1 << 19, 1 << 21};
    constexpr std::array<int64_t, 3> kCopies{1 << 20, 1 << 23, 1 << 25};
    const auto sums = best_rate(context, gl, report, "multiply-adds", arithmetic, kMultiplyAdds, kSums);
    const auto copies = best_rate(context, gl, report, "copy", model_of("Identity"), 1, kCopies);
    if (!sums || !copies) return std::nullopt;
    const double by_driver = static_cast<double>(copies->count) / driver_copy_seconds(gl, copies->count);
    return SelfTestReport::Peaks{2 * kMultiplyAdds * sums->elements_per_second,
                                 2 * sizeof(float) * std::max(copies->elements_per_second, by_driver)};
}

}  // namespace tp::toolkit
