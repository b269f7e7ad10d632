#include "runtime/compile/stages/choose_algorithms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "runtime/compile/stages/folding_budget.hpp"
#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/building/rewriter.hpp"
#include "runtime/ir/primitives/deferred.hpp"
#include "runtime/ir/primitives/winograd.hpp"

namespace tp::compile {
namespace {

using enum ElementType;
using ir::Coords;
using ir::Value;
using ir::Winograd;

/// The most bytes that one layer's weights may take in the Winograd domain, where they are four times as large.
constexpr int64_t kMaxTransformedWeightBytes = int64_t{1} << 24;
/// In integers, Winograd's method gives sums that are 64 times too large, and those must still fit int32.
constexpr int64_t kMaxExactSum = (int64_t{1} << 25) - 1;
/// With fewer tiles than this, reading the weights takes longer than multiplying by them.
constexpr int64_t kFewestTiles = 16;
/// The bounds on scratch_limit(). A convolution runs in rounds that each fit the limit. In smaller rounds the
/// dispatches cost more than the work, and larger rounds do not fit the processor's cache.
constexpr int64_t kLeastScratch = 3 << 19;
constexpr int64_t kMostScratch = 8 << 20;

// The costs of Winograd's method on llvmpipe, counted in multiply-adds of a direct convolution.
/// One multiply-add in the Winograd domain.
constexpr double kProductCost = 1.25;
/// Transforming one element of an image, in either direction.
constexpr double kTransformCost = 32;
/// Transforming one element of the weights.
constexpr double kWeightTransformCost = 60;
/// The three dispatches of one round.
constexpr double kRoundCost = 2e6;

/// The size in bytes of the largest result of a product.
int64_t largest_product(const ir::Program& program) {
    int64_t largest = 0;
    for (const ir::Definition& definition : program.definitions) {
        if (definition.as<ir::Product>() != nullptr)
            largest = std::max(largest, definition.value.count().capacity() * element_size(definition.value.type));
    }
    return largest;
}

/// The 36x9 matrix that takes a 3x3 filter to the Winograd domain. Its interpolation points must match those in
/// winograd.glsl. For int32 it is scaled so that its entries are whole numbers.
Array filter_transform(ElementType type) {
    const bool whole = type == Int32;
    const double b = whole ? 2 : std::numbers::sqrt2;
    const double a = b / 2;
    const std::array points{0.0, a, -a, b, -b};
    std::array<std::array<double, 3>, Winograd::kPatch> line{};
    line.back().back() = 1;
    for (size_t i = 0; i < points.size(); ++i) {
        double spread = 1;
        for (size_t j = 0; j < points.size(); ++j) spread *= i == j ? 1 : points[i] - points[j];
        line[i] = {1 / spread, points[i] / spread, points[i] * points[i] / spread};
    }
    std::vector<double> matrix;
    for (size_t row = 0; row < Winograd::kDomainSize; ++row) {
        for (size_t tap = 0; tap < 9; ++tap) {
            const double factor = line[row / Winograd::kPatch][tap / 3] * line[row % Winograd::kPatch][tap % 3];
            matrix.push_back(whole ? std::round(factor * 24 * 24) : factor);
        }
    }
    return Array::from_doubles(type, {Winograd::kDomainSize, 9}, matrix);
}

class Chooser : public ir::Rewriter {
public:
    Chooser(const ir::Program& program, const LayerTuning& tuning, const Mode& mode, bool fold, size_t weight_bytes)
        : Rewriter(program),
          tuning_(tuning),
          mode_(mode),
          fold_(fold),
          scratch_limit_(scratch_limit(program)),
          budget_(builder_.program(), weight_bytes) {}

private:
    Value rewritten(const ir::Definition& definition) override {
        const auto* product = definition.as<ir::Product>();
        if (product == nullptr || !kernels::has_tiled_kernel(old_, definition) ||
            builder_.is_constant(values_[product->operands()[0]]))
            return Rewriter::rewritten(definition);
        const kernels::Device device = tuning_.device_for(definition.source);
        return mode_.winograd && suits_winograd(definition, device) ? by_winograd(definition)
                                                                    : Rewriter::rewritten(definition);
    }

    const ir::Dequantisation* dequantisation(const Value& value) const {
        return dequantisation_of(builder_.program().definitions[value.id]);
    }

    /// Gives the same numbers as another type that can hold them. It converts by dequantising, so that a quantised or
    /// low-precision value is still stored in its small type.
    Value as(ElementType type, const Value& value) {
        if (value.type == type) return value;
        if (type == Float32)
            return builder_.dequantise(type, {value.id, ir::literal(type, 0.0), ir::literal(type, 1.0)});
        const ir::Dequantisation old = *dequantisation(value);
        return builder_.dequantise(type, {old.quantised, cast(old.zero, type), cast(old.scale, type), old.nibbles});
    }

    /// Casts a result to another type.
    Value converted(ElementType type, const Value& value) {
        return value.type == type
                   ? value
                   : builder_.map(value.shape, [&](const Coords& at) { return cast(load(value, at), type); });
    }

    /// Whether the weights are transformed before upload. Quantised and float16 weights are instead transformed in
    /// each run, so that they stay small in memory.
    bool transforms_once(const Value& weights) const {
        return fold_ && weights.type == Float32 && builder_.is_constant(weights) && dequantisation(weights) == nullptr;
    }

    /// Whether Winograd's method can compute the definition accurately, and is expected to be faster.
    bool suits_winograd(const ir::Definition& definition, const kernels::Device& device) const {
        const auto* conv = definition.as<ir::Conv>();
        const Value& result = definition.value;
        if (conv == nullptr || result.rank() != 4 || device.tuning.winograd == kernels::UseWinograd::Never)
            return false;
        const ir::ConvGeometry& geometry = conv->geometry;
        const Value& weights = values_[conv->weights];
        const int64_t outputs = weights.shape[0];
        const int64_t inputs = weights.shape[1];
        if (geometry.transposed || geometry.groups != 1 || geometry.strides != Shape{1, 1} ||
            geometry.dilations != Shape{1, 1} || weights.shape[2] != 3 || weights.shape[3] != 3 || outputs % 4 != 0 ||
            inputs % 4 != 0)
            return false;

        // Quantised values need exact sums in int32, because the transforms in float32 round too coarsely for them.
        const ir::Dequantisation* input = dequantisation(values_[conv->input]);
        const bool is_quantised =
            result.type == Int32 || (input != nullptr && is_integer(builder_.program().value(input->quantised).type));
        if (conv->exact_bound > kMaxExactSum || (is_quantised && conv->exact_bound == 0)) return false;

        if (std::ranges::any_of(result.shape, &ir::Size::is_counted)) return false;
        const ir::Size all_tiles =
            result.shape[0] * ceil_div(result.shape[2], Winograd::kTile) * ceil_div(result.shape[3], Winograd::kTile);
        const int64_t tiles = all_tiles.capacity();
        const int64_t tile_elements = Winograd::kDomainSize * std::max(inputs, outputs);
        const int64_t fewest_at_once = int64_t{device.tuning.matrix.max_width} * device.tuning.matrix.run;
        if (Winograd::kDomainSize * inputs * outputs * 4 > kMaxTransformedWeightBytes ||
            tiles * tile_elements > kMaxElements / 2 ||
            tile_elements * 4 * fewest_at_once > device.limits.block_bytes / 4)
            return false;
        if (device.tuning.winograd == kernels::UseWinograd::Always) return true;

        const auto pairs = static_cast<double>(inputs * outputs);
        const double each_tile =
            Winograd::kDomainSize * (kProductCost * pairs + kTransformCost * static_cast<double>(inputs + outputs));
        // The choice ignores a size that is not fixed, so that a plan with more room keeps its programs.
        if (!all_tiles.is_fixed()) return each_tile < 0.8 * 9 * Winograd::kTile * Winograd::kTile * pairs;
        const int64_t rounds = ceil_div(tiles * Winograd::kDomainSize * (inputs + outputs) * 4, scratch_limit_);
        const double fixed = kRoundCost * static_cast<double>(rounds) +
                             (transforms_once(weights) ? 0 : kWeightTransformCost * Winograd::kDomainSize * pairs);
        return tiles >= kFewestTiles && each_tile * static_cast<double>(tiles) + fixed <
                                            0.9 * static_cast<double>(multiply_adds(old_, definition));
    }

    /// Builds the input transform, the products and the output transform. Each of the 36 elements of a tile has its own
    /// matrix of weights, so the products are a 1x1 convolution with 36 groups.
    Value by_winograd(const ir::Definition& definition) {
        const auto& conv = *definition.as<ir::Conv>();
        const Value& result = definition.value;
        const ElementType type = conv.exact_bound > 0 ? Int32 : Float32;
        const Value weights = values_[conv.weights];
        const int64_t outputs = weights.shape[0];
        const int64_t inputs = weights.shape[1];

        const Value taps =
            reshape(builder_, transpose(builder_, as(type, weights), {2, 3, 1, 0}), {9, inputs * outputs});
        Value filters = builder_.matmul(builder_.constant(filter_transform(type)), taps);
        if (transforms_once(weights) && budget_.affords(filters.id)) {
            ir::Evaluator evaluator(builder_.program());
            filters = builder_.add(type, filters.shape, defer(builder_.program(), filters.id, evaluator));
        }
        filters =
            strided(builder_, filters, {Winograd::kDomainSize, outputs, inputs}, 0, {inputs * outputs, 1, outputs});
        filters = reshape(builder_, filters, {Winograd::kDomainSize * outputs, inputs, 1});

        const ir::Size rows = ceil_div(result.shape[2], Winograd::kTile);
        const ir::Size columns = ceil_div(result.shape[3], Winograd::kTile);
        const ir::Size tiles = result.shape[0] * rows * columns;
        const ir::Sizes& pads = conv.geometry.pads_begin;
        const Value transformed =
            builder_.add(type, {1, Winograd::kDomainSize * inputs, tiles},
                         Winograd{as(type, values_[conv.input]).id, true, rows, columns, pads[0], pads[1]});
        const Value sums = builder_.conv(transformed, filters, {tiles}, {{1}, {1}, {0}, Winograd::kDomainSize});
        return converted(result.type, builder_.add(type, result.shape, Winograd{sums.id, false, rows, columns}));
    }

    const LayerTuning& tuning_;
    Mode mode_;
    bool fold_;
    int64_t scratch_limit_;
    FoldingBudget budget_;
};

}  // namespace

int64_t scratch_limit(const ir::Program& program) {
    // Two fifths of the largest image keeps an arena within a quarter of the least size that it could have.
    return std::clamp(largest_product(program) * 2 / 5, kLeastScratch, kMostScratch);
}

ir::Program choose_algorithms(ir::Program program, const LayerTuning& tuning, const Options& options, const Mode& mode,
                              size_t weight_bytes) {
    if (!options.tiled_kernels || !options.pack_channels) return program;
    return Chooser(program, tuning, mode, options.fold, weight_bytes).run();
}

}  // namespace tp::compile
