// The operators into which ONNX Runtime's optimiser fuses several of ONNX's. Each is lowered as those were, and so gets
// the same kernels.
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/contractions.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/sliding_window.hpp"

namespace tp::ops {
namespace {

constexpr std::string_view kActivations =
    "Relu|LeakyRelu|ThresholdedRelu|Clip|Elu|Selu|Sigmoid|HardSigmoid|HardSwish|Tanh|ScaledTanh|Softplus|"
    "ParametricSoftplus|Softsign";

Value fast_gelu(const Call& c, const Value& x) {
    return c.apply("Gelu", {x}, {{"approximate", std::string("tanh")}});
}

/// Adds the input `i` to `x`, whose shape it may not change, if that input is given.
Value plus_input(const Call& c, const Value& x, size_t i) {
    if (!c.has_input(i)) return x;
    require_broadcasts_to(fmt::format("its input {}", i), c.input(i), x.shape);
    return c.apply("Add", {x, c.input(i)});
}

Value activated(const Call& c, const Value& x, const std::vector<Attribute>& parameters) {
    return c.text("activation").empty() ? x : c.apply(c.text("activation"), {x}, parameters);
}

/// FusedConv lists its activation's parameters in order.
Value with_listed_activation(const Call& c, const Value& x) {
    const std::vector<double> given = c.reals("activation_params");
    if (c.text("activation") == "Clip") {
        require_length("'activation_params'", given.size(), 2);
        const auto bound = [&](double number) { return c.builder.constant(Array::from_doubles(x.type, {}, {number})); };
        return c.apply("Clip", {x, bound(given[0]), bound(given[1])});
    }
    std::vector<Attribute> parameters;
    if (!given.empty()) parameters.push_back({"alpha", static_cast<float>(given[0])});
    if (given.size() > 1)
        parameters.push_back({c.text("activation") == "Selu" ? "gamma" : "beta", static_cast<float>(given[1])});
    return activated(c, x, parameters);
}

template <bool channels_last>
Value fused_conv(Call& c) {
    const auto planar = [&](size_t i) {
        require_rank(c.input(i), 3);
        return channels_last ? moved_axis(c.builder, c.input(i), c.input(i).rank() - 1, 1) : c.input(i);
    };
    const Value x = planar(0);
    const Value y = with_bias(c, convolve(c, x, planar(1)), 2);
    return with_listed_activation(c, plus_input(c, channels_last ? moved_axis(c.builder, y, 1, y.rank() - 1) : y, 3));
}

Value fused_gemm(Call& c) {
    std::vector<Attribute> parameters;
    for (const std::string name : {"alpha", "beta", "gamma"}) {
        if (c.has("activation_" + name)) parameters.push_back({name, static_cast<float>(c.real("activation_" + name))});
    }
    return activated(c, c.hand_over("Gemm", 13, {c.input(0), c.input(1), c.optional_input(2)}), parameters);
}

Value fused_matmul(Call& c) {
    const auto operand = [&](size_t i, const std::string& letter) {
        Value x = c.floats(i);
        if (x.rank() < 2) return x;
        if (c.flag("transBatch" + letter)) x = moved_axis(c.builder, x, 0, x.rank() - 2);
        return c.flag("trans" + letter) ? moved_axis(c.builder, x, x.rank() - 1, x.rank() - 2) : x;
    };
    const Value a = operand(0, "A");
    const Value y = matrix_product(c.builder, a, operand(1, "B"));
    return c.real("alpha", 1) == 1 ? y : each(c.builder, y, [&](const Expr& x) { return x * c.real("alpha"); });
}

Value quick_gelu(Call& c) {
    return c.apply("Swish", {c.input(0)}, {{"alpha", static_cast<float>(c.real("alpha", 1.702))}});
}

Value bias_split_gelu(Call& c) {
    const Value x = plus_input(c, c.floats(0), 1);
    require_rank(x, 1);
    const Size half = x.shape.back() / 2;
    require_length("the last axis", x.shape.back(), 2 * half);
    const auto side = [&](int which) { return section(c.builder, x, x.rank() - 1, which * half, half); };
    return c.apply("Mul", {side(0), c.apply("Gelu", {side(1)})});
}

template <bool simplified>
Value skip_layer_normalization(Call& c) {
    const Value sum = plus_input(c, plus_input(c, c.floats(0), simplified ? 3 : 4), 1);
    c.set_output(3, sum);
    const std::vector<Attribute> epsilon{{"epsilon", static_cast<float>(c.real("epsilon", 1e-12))}};
    if (c.has_output(1) || c.has_output(2))
        fail(Fault::Unsupported, "its outputs 'mean' and 'inv_std_var' are not supported; export it for inference");
    if (simplified) return c.apply("RMSNormalization", {sum, c.input(2)}, epsilon);
    if (!c.has_input(3)) return c.apply("LayerNormalization", {sum, c.input(2)}, epsilon);
    return c.apply("LayerNormalization", {sum, c.input(2), c.input(3)}, epsilon);
}

/// GroupNorm, and SkipGroupNorm. The second adds a tensor that has the input's shape, or lacks its height and width.
Value group_norm(Call& c) {
    require_rank(c.floats(0), 4, 4);
    const bool last = c.flag("channels_last", true);
    const auto planar = [&](const Value& x) { return last ? moved_axis(c.builder, x, 3, 1) : x; };
    const auto restored = [&](const Value& x) { return last ? moved_axis(c.builder, x, 1, 3) : x; };
    Value x = planar(c.input(0));
    if (c.has_input(3)) {
        const Value& given = c.input(3);
        const Value skip = given.rank() == 4 ? planar(given) : reshape(c.builder, given, joined(given.shape, {1, 1}));
        require_broadcasts_to("the input 'skip'", skip, x.shape);
        x = with_bias(c, c.apply("Add", {x, skip}), 4);
        c.set_output(1, restored(x));
    }
    const Value y =
        c.apply("GroupNormalization", {x, c.input(1), c.input(2)},
                {{"num_groups", c.integer("groups")}, {"epsilon", static_cast<float>(c.real("epsilon", 1e-5))}});
    return restored(c.flag("activation") ? c.apply("Swish", {y}) : y);
}

Value nhwc_max_pool(Call& c) {
    require_rank(c.input(0), 3);
    const int last = c.input(0).rank() - 1;
    return moved_axis(c.builder, c.as("MaxPool", 12, {moved_axis(c.builder, c.input(0), last, 1)}), 1, last);
}

using namespace attr;

constexpr AttributeRule kActivation = text("activation", kActivations).or_empty();
constexpr AttributeRule kAlpha = real("alpha");
constexpr AttributeRule kEpsilon = real("epsilon");
constexpr std::array<AttributeRule, 9> kConv{kAutoPad, kKernelShape,     kStrides,    kDilations,
                                             kPads,    integer("group"), kActivation, reals("activation_params")};
constexpr std::array<AttributeRule, 9> kMatMul{kAlpha, flag("transA"), flag("transB"), flag("transBatchA"),
                                               flag("transBatchB")};
constexpr std::array<AttributeRule, 9> kGroupNorm{integer("groups").required(), flag("activation"),
                                                  flag("channels_last"), kEpsilon};

constexpr Row kRows[] = {
    {"FusedConv", 1, {2, 4}, 1, fused_conv<false>, kConv, kMicrosoft},
    {"NhwcFusedConv", 1, {2, 4}, 1, fused_conv<true>, kConv, kMicrosoft},
    {"NhwcConv", 1, {2, 3}, 1, fused_conv<true>, kConv, kMicrosoft},
    {"NhwcMaxPool",
     1,
     1,
     1,
     nhwc_max_pool,
     {kAutoPad, kKernelShape.required(), kStrides, kDilations, kPads, flag("ceil_mode")},
     kMicrosoft},
    {"FusedGemm",
     1,
     {2, 3},
     1,
     fused_gemm,
     {kAlpha, real("beta"), integer("transA"), integer("transB"), kActivation, real("activation_alpha"),
      real("activation_beta"), real("activation_gamma")},
     kMicrosoft},
    {"FusedMatMul", 1, 2, 1, fused_matmul, kMatMul, kMicrosoft},
    {"TransposeMatMul", 1, 2, 1, fused_matmul, kMatMul, kMicrosoft},
    {"Gelu", 1, 1, 1, [](Call& c) { return c.apply("Gelu", {c.input(0)}); }, {}, kMicrosoft},
    {"BiasGelu", 1, 2, 1, [](Call& c) { return c.apply("Gelu", {plus_input(c, c.input(0), 1)}); }, {}, kMicrosoft},
    {"FastGelu", 1, {1, 2}, 1, [](Call& c) { return fast_gelu(c, plus_input(c, c.input(0), 1)); }, {}, kMicrosoft},
    {"GemmFastGelu",
     1,
     {2, 3},
     1,
     [](Call& c) { return fast_gelu(c, plus_input(c, fused_matmul(c), 2)); },
     {},
     kMicrosoft},
    {"QuickGelu", 1, 1, 1, quick_gelu, {kAlpha}, kMicrosoft},
    {"BiasSplitGelu", 1, 2, 1, bias_split_gelu, {}, kMicrosoft},
    {"BiasAdd", 1, 3, 1, [](Call& c) { return plus_input(c, plus_input(c, c.input(0), 1), 2); }, {}, kMicrosoft},
    {"SkipLayerNormalization", 1, {3, 5}, {1, 4}, skip_layer_normalization<false>, {kEpsilon}, kMicrosoft},
    {"SkipSimplifiedLayerNormalization", 1, {3, 4}, {1, 4}, skip_layer_normalization<true>, {kEpsilon}, kMicrosoft},
    {"GroupNorm", 1, 3, 1, group_norm, kGroupNorm, kMicrosoft},
    {"SkipGroupNorm", 1, {4, 5}, {1, 2}, group_norm, kGroupNorm, kMicrosoft},
};

}  // namespace

Family fused_family() {
    return {"Fused, of ONNX Runtime", kRows};
}

}  // namespace tp::ops
