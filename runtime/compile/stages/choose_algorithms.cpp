// Products restated as other products that a device does sooner.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "runtime/compile/stages.hpp"
#include "runtime/compile/stages/folding_budget.hpp"
#include "runtime/compile/stages/fusion/usage.hpp"
#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/building/rewriter.hpp"

namespace tp::compile {
namespace {

using enum ElementType;
using ir::Coords;
using ir::Value;
using ir::Winograd;

/// Transformed weights are four times the size; no layer's may pass this.
constexpr int64_t kMaxTermBytes = int64_t{1} << 24;
/// Sums of integers come out 64 times too large, and must still fit int32.
constexpr int64_t kMaxExactSum = (int64_t{1} << 25) - 1;
/// With fewer tiles, reading the weights takes longer than multiplying by them.
constexpr int64_t kFewestTiles = 16;
/// Terms may take two fifths of the largest image, which keeps an arena within a quarter of its least size, between
/// these bounds. In smaller rounds dispatches cost more than the work, and larger ones fall out of the cache.
constexpr int64_t kLeastScratch = 3 << 19;
constexpr int64_t kMostScratch = 8 << 20;
/// In a direct convolution's multiply-adds, on llvmpipe: one between terms, making one term of an image or of the
/// weights, and a round of three dispatches.
constexpr double kProductCost = 2;
constexpr double kTermCost = 32;
constexpr double kWeightTermCost = 60;
constexpr double kRoundCost = 1e7;

/// A split sum has at least this many parts, each at least this deep.
constexpr int64_t kFewestParts = 4;
constexpr int64_t kShallowestPart = 64;

/// The 36x9 matrix that takes a filter to its terms, at the points of shaders/library/winograd.glsl.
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
    for (size_t term = 0; term < Winograd::kDomainSize; ++term) {
        for (size_t tap = 0; tap < 9; ++tap) {
            const double factor = line[term / Winograd::kPatch][tap / 3] * line[term % Winograd::kPatch][tap % 3];
            matrix.push_back(whole ? std::round(factor * 24 * 24) : factor);
        }
    }
    return Array::from_doubles(type, {Winograd::kDomainSize, 9}, matrix);
}

class Chooser : public ir::Rewriter {
public:
    Chooser(const Work& work, int64_t largest)
        : Rewriter(work.program), work_(work), largest_(largest), budget_(work.model, builder_.program()) {}

private:
    Value rewritten(const ir::Definition& definition) override {
        const std::vector<ir::ValueId> old = product_operands(definition);
        if (old.empty() || !kernels::has_tiled_kernel(old_, definition) || builder_.is_constant(values_[old[0]]))
            return Rewriter::rewritten(definition);
        const kernels::Device device = work_.device_for(definition.source);
        if (work_.winograd && suits_winograd(definition, device)) return by_winograd(definition);
        const int64_t parts = parts_of(definition, device.tuning);
        return parts >= kFewestParts ? in_parts(definition, parts) : Rewriter::rewritten(definition);
    }

    const ir::Dequantisation* dequantisation(const Value& value) const {
        return dequantisation_of(builder_.program().definitions[value.id]);
    }

    /// The same numbers as another type, which they fit. Whatever was narrow stays so.
    Value as(ElementType type, const Value& value) {
        if (value.type == type) return value;
        if (type == Float32)
            return builder_.dequantise(type, {value.id, ir::literal(type, 0.0), ir::literal(type, 1.0)});
        const ir::Dequantisation levels = *dequantisation(value);
        return builder_.dequantise(
            type, {levels.quantised, cast(levels.zero, type), cast(levels.scale, type), levels.nibbles});
    }

    Value converted(ElementType type, const Value& value) {
        return value.type == type
                   ? value
                   : builder_.map(value.shape, [&](const Coords& at) { return cast(load(value, at), type); });
    }

    /// Only float32 constants are transformed beforehand, so that narrow weights stay small.
    bool transforms_once(const Value& weights) const {
        return work_.request.options.fold && weights.type == Float32 && builder_.is_constant(weights) &&
               dequantisation(weights) == nullptr;
    }

    bool suits_winograd(const ir::Definition& definition, const kernels::Device& device) const {
        const auto* conv = std::get_if<ir::Conv>(&definition.primitive);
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

        // In float32 it rounds too coarsely for levels of 16 bits.
        const ir::Dequantisation* input = dequantisation(values_[conv->input]);
        const bool of_levels =
            result.type == Int32 || (input != nullptr && is_integer(builder_.program().value(input->quantised).type));
        if (conv->exact_bound > kMaxExactSum || (of_levels && conv->exact_bound == 0)) return false;

        const int64_t tiles =
            result.shape[0] * ceil_div(result.shape[2], Winograd::kTile) * ceil_div(result.shape[3], Winograd::kTile);
        const int64_t tile_terms = Winograd::kDomainSize * std::max(inputs, outputs);
        const int64_t fewest_at_once =
            int64_t{device.tuning.matrix.max_width} *
            std::max(device.tuning.matrix.run,
                     device.tuning.sharing == kernels::Sharing::None ? 1 : device.tuning.matrix.workgroup);
        if (Winograd::kDomainSize * inputs * outputs * 4 > kMaxTermBytes || tiles * tile_terms > kMaxElements / 2 ||
            tile_terms * 4 * fewest_at_once > device.limits.block_bytes / 4)
            return false;
        if (device.tuning.winograd == kernels::UseWinograd::Always) return true;

        const auto pairs = static_cast<double>(inputs * outputs);
        const double each_tile =
            Winograd::kDomainSize * (kProductCost * pairs + kTermCost * static_cast<double>(inputs + outputs));
        // Under free extents the choice ignores them, so that a resize keeps its programs.
        if (work_.free_extents) return each_tile < 0.8 * 9 * Winograd::kTile * Winograd::kTile * pairs;
        const int64_t rounds = ceil_div(tiles * Winograd::kDomainSize * (inputs + outputs) * 4, work_.scratch_bytes);
        const double fixed = kRoundCost * static_cast<double>(rounds) +
                             (transforms_once(weights) ? 0 : kWeightTermCost * Winograd::kDomainSize * pairs);
        return tiles >= kFewestTiles && each_tile * static_cast<double>(tiles) + fixed <
                                            0.9 * static_cast<double>(multiply_adds(old_, definition));
    }

    /// Each of the 36 terms has a matrix of its own, so between the transforms lies a 1x1 convolution in 36 groups.
    Value by_winograd(const ir::Definition& definition) {
        const auto& conv = std::get<ir::Conv>(definition.primitive);
        const Value& result = definition.value;
        const ElementType type = conv.exact_bound > 0 ? Int32 : Float32;
        const Value weights = values_[conv.weights];
        const int64_t outputs = weights.shape[0];
        const int64_t inputs = weights.shape[1];

        const Value taps =
            reshape(builder_, transpose(builder_, as(type, weights), {2, 3, 1, 0}), {9, inputs * outputs});
        Value filters = builder_.matmul(builder_.constant(filter_transform(type)), taps);
        if (transforms_once(weights) && budget_.affords(filters.id))
            filters = builder_.constant(builder_.host(filters));
        filters =
            strided(builder_, filters, {Winograd::kDomainSize, outputs, inputs}, 0, {inputs * outputs, 1, outputs});
        filters = reshape(builder_, filters, {Winograd::kDomainSize * outputs, inputs, 1});

        const int64_t rows = ceil_div(result.shape[2], Winograd::kTile);
        const int64_t columns = ceil_div(result.shape[3], Winograd::kTile);
        const int64_t tiles = result.shape[0] * rows * columns;
        const Shape& pads = conv.geometry.pads_begin;
        const Value terms =
            builder_.add(type, {1, Winograd::kDomainSize * inputs, tiles},
                         Winograd{as(type, values_[conv.input]).id, true, rows, columns, pads[0], pads[1]});
        const Value sums = builder_.conv(terms, filters, {tiles}, {{1}, {1}, {0}, Winograd::kDomainSize});
        return converted(result.type, builder_.add(type, result.shape, Winograd{sums.id, false, rows, columns}));
    }

    /// The most parts of whole quads that the sum can be cut into while the result stays small.
    int64_t parts_of(const ir::Definition& definition, const kernels::Tuning& tuning) const {
        const Value& result = definition.value;
        const auto* conv = std::get_if<ir::Conv>(&definition.primitive);
        const Value& left = old_.value(product_operands(definition)[0]);
        const int axis = conv ? 1 : result.rank() - 1;
        if (work_.free_extents && result.count() != result.shape[axis]) return 1;
        if (conv ? conv->geometry.transposed || conv->geometry.groups != 1 || result.shape[1] % 4 != 0
                 : old_.value(product_operands(definition)[1]).rank() != 2)
            return 1;
        const int64_t depth = multiply_adds(old_, definition) / result.count();
        int64_t parts =
            std::min(kFewestParts * tuning.split_below / ceil_div(result.count(), 4), depth / kShallowestPart);
        if (!tuning.split_freely) parts = std::min(parts, largest_ / (result.count() * 4));
        while (parts > 1 && left.shape[axis] % (4 * parts) != 0) --parts;
        return parts;
    }

    Value in_parts(const ir::Definition& definition, int64_t parts) {
        const Value& result = definition.value;
        const ElementType type = result.type == Int32 ? Int32 : Float32;
        const std::vector<ir::ValueId> old = product_operands(definition);
        const Value left = as(type, values_[old[0]]);
        const Value right = as(type, values_[old[1]]);

        Value sums;
        std::function<Coords(Coords, const ir::Index&)> place;
        if (const auto* conv = std::get_if<ir::Conv>(&definition.primitive)) {
            Shape shape = right.shape;
            const int64_t filter = right.count() / shape[0];
            const Value by_part =
                strided(builder_, right, {parts, shape[0], filter / parts}, 0, {filter / parts, filter, 1});
            shape[0] *= parts;
            shape[1] /= parts;
            ir::ConvGeometry geometry = conv->geometry;
            geometry.groups = parts;
            sums = builder_.conv(left, reshape(builder_, by_part, shape),
                                 {result.shape.begin() + 2, result.shape.end()}, geometry);
            place = [&](Coords at, const ir::Index& part) {
                at[1] = part * result.shape[1] + at[1];
                return at;
            };
        } else {
            const int64_t depth = right.shape[0];
            const int64_t columns = right.shape[1];
            const Value by_part =
                strided(builder_, left, {parts, left.count() / depth, depth / parts}, 0, {depth / parts, depth, 1});
            sums = builder_.matmul(by_part, reshape(builder_, right, {parts, depth / parts, columns}));
            place = [&](const Coords& at, const ir::Index& part) {
                return Coords{part,
                              ir::flatten({at.begin(), at.end() - 1}, {result.shape.begin(), result.shape.end() - 1}),
                              at.back()};
            };
        }
        return converted(result.type,
                         builder_.reduce(ir::Op::Add, result.shape, {parts}, [&](const Coords& at, const Coords& over) {
                             return load(sums, place(at, over[0]));
                         }));
    }

    const Work& work_;
    /// The bytes of the largest product.
    int64_t largest_;
    FoldingBudget budget_;
};

}  // namespace

void choose_algorithms(Work& work) {
    int64_t largest = 0;
    for (const ir::Definition& definition : work.program.definitions) {
        if (!product_operands(definition).empty())
            largest = std::max(largest, definition.value.count() * element_size(definition.value.type));
    }
    work.scratch_bytes = std::clamp(largest * 2 / 5, kLeastScratch, kMostScratch);
    if (work.request.options.tiled_kernels && work.request.options.pack_channels)
        work.program = Chooser(work, largest).run();
}

}  // namespace tp::compile
