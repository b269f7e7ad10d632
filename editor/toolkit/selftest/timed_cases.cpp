#include "editor/toolkit/selftest/timed_cases.hpp"

#include <fmt/format.h>

#include "editor/importer/edits/precision.hpp"

namespace tp::toolkit {
namespace {

using Precision = Shrinking::Precision;

double flops_of(int64_t multiply_adds) {
    return 2 * static_cast<double>(multiply_adds);
}

/// Returns the bytes of a float32 input and of a result of the same shape.
double bytes_through(const Shape& shape) {
    return 2 * sizeof(float) * static_cast<double>(element_count(shape));
}

Model product_of(int64_t rows, int64_t depth, int64_t columns) {
    return x_to_y({rows, depth}, [&](ModelBuilder& m, TensorIndex x) {
        return m.op("MatMul", {x, m.random({depth, columns})});
    });
}

Workload product(int64_t rows, int64_t depth, int64_t columns) {
    return {to_string(Shape{rows, depth, columns}), product_of(rows, depth, columns), flops_of(rows * depth * columns)};
}

/// The input and the layer's result have their channels innermost, as between the layers of a network. The output is
/// only every 11th row and column of that result, so that the pass which copies it out takes next to no time.
Workload convolution(int64_t side, int64_t channels, int64_t kernel, bool depthwise = false) {
    const Shape shape{1, side, side, channels};
    Workload work{fmt::format("{0}x{0}, {1} channels", side, channels)};
    work.model = x_to_y(shape, [&](ModelBuilder& m, TensorIndex x) {
        const TensorIndex planes = m.op("Transpose", {x}, {{"perm", Shape{0, 3, 1, 2}}});
        const TensorIndex y =
            m.op("Relu", {same_conv(m, planes, channels, channels, kernel, depthwise ? channels : 1)});
        return m.op("Slice", {y, m.ints({0, 0}), m.ints({side, side}), m.ints({2, 3}), m.ints({11, 11})});
    });
    if (depthwise) work.bytes = bytes_through(shape);
    if (!depthwise) work.flops = flops_of(element_count(shape) * channels * kernel * kernel);
    return work;
}

TimedCase matrix_by_vector(const char* weights, Precision precision) {
    const auto make = [precision](bool large) {
        const int64_t depth = large ? 4096 : 2048;
        const int64_t columns = large ? 8192 : 2048;
        Model model = product_of(1, depth, columns);
        if (precision != Precision::Unchanged) model = importer::reduce_precision(model, {precision}, {}, {}).model;
        const auto bytes = static_cast<double>(model.blob.size());
        return Workload{to_string(Shape{1, depth, columns}), std::move(model), 0, bytes};
    };
    return {fmt::format("matrix times vector, {}", weights), make};
}

Workload over_rows(const char* op, const Shape& shape, size_t parameters) {
    const auto build = [&](ModelBuilder& m, TensorIndex x) {
        ModelBuilder::Tensors inputs{x};
        while (inputs.size() <= parameters) inputs.push_back(m.random({shape[1]}));
        return m.op(op, inputs);
    };
    return {to_string(shape), x_to_y(shape, build), 0, bytes_through(shape)};
}

Workload attention(int64_t heads, int64_t tokens) {
    constexpr int64_t kOpset = 23;
    const Shape shape{1, heads, tokens, 64};
    ModelBuilder m(kOpset);
    return {fmt::format("{} heads of {}x{}", heads, tokens, shape[3]),
            m.finish({m.op("Attention", {m.input("q", shape), m.input("k", shape), m.input("v", shape)})}),
            flops_of(2 * element_count(shape) * tokens)};
}

Workload lstm(int64_t steps, int64_t batch, int64_t width) {
    const auto build = [&](ModelBuilder& m, TensorIndex x) {
        // With weights as small as trained ones, rounding errors die away from step to step and do not grow.
        const auto weights = [&] { return m.op("Mul", {m.random({1, 4 * width, width}), m.scalar(0.1)}); };
        return m.op("LSTM", {x, weights(), weights()}, {{"hidden_size", width}});
    };
    return {fmt::format("{} steps of {}x{}", steps, batch, width), x_to_y({steps, batch, width}, build),
            flops_of(steps * batch * 8 * width * width)};
}

}  // namespace

std::vector<TimedCase> timed_cases() {
    return {
        {"large matrix product", [](bool large) { return large ? product(2048, 2048, 2048) : product(512, 512, 512); }},
        {"small matrix product", [](bool) { return product(64, 256, 256); }},
        {"3x3 convolution", [](bool large) { return large ? convolution(224, 128, 3) : convolution(56, 64, 3); }},
        {"1x1 convolution", [](bool large) { return large ? convolution(224, 256, 1) : convolution(56, 128, 1); }},
        {"depthwise convolution", [](bool large) { return convolution(large ? 448 : 112, 96, 3, true); }},
        matrix_by_vector("float32", Precision::Unchanged),
        matrix_by_vector("float16", Precision::Float16),
        matrix_by_vector("int8", Precision::Int8Weights),
        matrix_by_vector("int4", Precision::Int4Weights),
        {"softmax",
         [](bool large) {
             return over_rows("Softmax", {large ? 16384 : 512, 1024}, 0);
         }},
        {"layer norm",
         [](bool large) {
             return over_rows("LayerNormalization", {large ? 16384 : 512, 768}, 2);
         }},
        {"attention", [](bool large) { return large ? attention(12, 1024) : attention(6, 256); }},
        {"LSTM", [](bool large) { return lstm(60, large ? 64 : 4, 128); }},
    };
}

}  // namespace tp::toolkit
