#include "runtime/ir/evaluation/evaluator.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "runtime/ir/evaluation/interpreter.hpp"
#include "runtime/ir/expand.hpp"
#include "runtime/ir/primitives/suppress.hpp"
#include "runtime/model/custom_operator.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

using Known = std::unordered_map<ValueId, Array>;

template <typename Word>
void copy_region(const Region& region, size_t axis, const std::byte* source, std::byte* target) {
    if (axis == region.size.size()) {
        std::memcpy(target, source, sizeof(Word));
        return;
    }
    const int64_t source_step = region.source_strides[axis] * static_cast<int64_t>(sizeof(Word));
    const int64_t target_step = region.target_strides[axis] * static_cast<int64_t>(sizeof(Word));
    const bool innermost = axis + 1 == region.size.size();
    for (int64_t i = 0; i < region.size[axis]; ++i) {
        if (innermost) {
            std::memcpy(target + i * target_step, source + i * source_step, sizeof(Word));
        } else {
            copy_region<Word>(region, axis + 1, source + i * source_step, target + i * target_step);
        }
    }
}

Array run_view(const Value& value, const View& view, const Known& known) {
    const int size = element_size(value.type);
    std::vector<std::byte> bytes;
    for (const Region& region : view.regions) {
        const Bytes& source = known.at(region.source).bytes;
        if (region.size == value.shape && region.source_strides == region.target_strides) {
            return {value.type, value.shape, source.slice(region.source_offset * size, value.count() * size)};
        }
        const auto copy = size == 1   ? copy_region<uint8_t>
                          : size == 2 ? copy_region<uint16_t>
                          : size == 4 ? copy_region<uint32_t>
                                      : copy_region<uint64_t>;
        bytes.resize(value.count() * size);
        copy(region, 0, source.data() + region.source_offset * size, bytes.data() + region.target_offset * size);
    }
    bytes.resize(value.count() * size);
    return {value.type, value.shape, Bytes(std::move(bytes))};
}

Array run_matmul(const Value& value, const Array& left, const Array& right) {
    const std::vector<double> a = left.reals();
    const std::vector<double> b = right.reals();
    const int64_t depth = left.shape.back();
    const int64_t columns = value.shape.back();
    const int64_t rows_per_matrix = value.shape[value.rank() - 2];
    std::vector<double> sums(value.count());
    for (int64_t row = 0; row < value.count() / columns; ++row) {
        const double* matrix = b.data() + (right.shape.size() == 2 ? 0 : row / rows_per_matrix * depth * columns);
        for (int64_t k = 0; k < depth; ++k) {
            const double factor = a[row * depth + k];
            for (int64_t n = 0; n < columns; ++n) sums[row * columns + n] += factor * matrix[k * columns + n];
        }
    }
    return Array::from_doubles(value.type, value.shape, sums);
}

/// For one kernel tap, the pairs (position in the strided plane, position in the dense plane) that it connects.
std::vector<std::pair<int32_t, int32_t>> tap_pairs(const ConvGeometry& geometry, const Shape& dense,
                                                   const Shape& strided, const Shape& kernel, int64_t tap) {
    const Shape kernel_strides = contiguous_strides(kernel);
    std::vector<std::pair<int32_t, int32_t>> pairs{{0, 0}};
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
        const int64_t shift =
            tap / kernel_strides[axis] % kernel[axis] * geometry.dilations[axis] - geometry.pads_begin[axis];
        std::vector<std::pair<int32_t, int32_t>> longer;
        for (const auto& [outer_strided, outer_dense] : pairs) {
            for (int64_t i = 0; i < dense[axis]; ++i) {
                const int64_t j = i * geometry.strides[axis] + shift;
                if (j < 0 || j >= strided[axis]) continue;
                longer.emplace_back(outer_strided * strided[axis] + j, outer_dense * dense[axis] + i);
            }
        }
        pairs = std::move(longer);
    }
    return pairs;
}

/// A transposed convolution connects the same pairs as a plain one, with input and result exchanged.
Array run_conv(const Value& value, const ConvGeometry& geometry, const Array& input, const Array& weights) {
    const std::vector<double> x = input.reals();
    const std::vector<double> w = weights.reals();
    std::vector<double> sums(value.count());
    const Shape& dense = geometry.transposed ? input.shape : value.shape;
    const Shape& strided = geometry.transposed ? value.shape : input.shape;
    const auto spatial = [](const Shape& shape) { return Shape(shape.begin() + 2, shape.end()); };
    const int64_t taps = element_count(spatial(weights.shape));
    const int64_t dense_plane = element_count(spatial(dense));
    const int64_t strided_plane = element_count(spatial(strided));
    const int64_t width = weights.shape[1];
    for (int64_t tap = 0; tap < taps; ++tap) {
        const auto pairs = tap_pairs(geometry, spatial(dense), spatial(strided), spatial(weights.shape), tap);
        for (int64_t plane = 0; plane < dense[0] * dense[1]; ++plane) {
            const int64_t channel = plane % dense[1];
            const int64_t first = plane / dense[1] * strided[1] + channel / (dense[1] / geometry.groups) * width;
            for (int64_t c = 0; c < width; ++c) {
                const double weight = w[(channel * width + c) * taps + tap];
                const int64_t d = plane * dense_plane;
                const int64_t s = (first + c) * strided_plane;
                if (geometry.transposed) {
                    for (const auto& [j, i] : pairs) sums[s + j] += weight * x[d + i];
                } else {
                    for (const auto& [j, i] : pairs) sums[d + i] += weight * x[s + j];
                }
            }
        }
    }
    return Array::from_doubles(value.type, value.shape, sums);
}

}  // namespace

Array Evaluator::compute(const Definition& definition) const {
    const Value& value = definition.value;
    const Primitive& primitive = definition.primitive;
    if (const auto* input = std::get_if<Input>(&primitive)) {
        if (!input->values) fail(Fault::MissingInput, "the input {} has no values", quote(definition.name));
        return *input->values;
    }
    if (const auto* custom = std::get_if<Custom>(&primitive)) {
        fail(Fault::Unsupported,
             "it needs the values of the custom operator {} on the CPU, but only the GPU can run it",
             quote(custom->op->name.domain + ":" + custom->op->name.type));
    }
    if (const auto* constant = std::get_if<Constant>(&primitive)) return constant->values;
    if (const auto* view = std::get_if<View>(&primitive)) return run_view(value, *view, known_);
    if (const auto* map = std::get_if<Map>(&primitive)) return interpret(value, *map, known_);
    if (const auto* reduce = std::get_if<Reduce>(&primitive)) return interpret(value, *reduce, known_);
    if (const auto* picks = std::get_if<Suppress>(&primitive)) {
        const auto overlap = static_cast<float>(known_.at(picks->overlap).real(0));
        return suppress(value, known_.at(picks->boxes), known_.at(picks->scores), overlap, picks->most);
    }
    if (!is_float(value.type)) return interpret(value, as_reduce(program_, definition), known_);
    if (const auto* matmul = std::get_if<MatMul>(&primitive)) {
        return run_matmul(value, known_.at(matmul->a), known_.at(matmul->b));
    }
    const auto& conv = std::get<Conv>(primitive);
    return run_conv(value, conv.geometry, known_.at(conv.input), known_.at(conv.weights));
}

std::vector<ValueId> Evaluator::missing(ValueId id) const {
    std::vector<ValueId> found;
    std::unordered_set<ValueId> seen;
    const auto visit = [&](ValueId next) {
        if (!known_.contains(next) && seen.insert(next).second) found.push_back(next);
    };
    visit(id);
    for (size_t done = 0; done < found.size();)
        std::ranges::for_each(operands(program_.definitions[found[done++]].primitive), visit);
    std::ranges::sort(found);
    return found;
}

const Array& Evaluator::evaluate(ValueId id) {
    for (const ValueId next : missing(id)) known_.emplace(next, compute(program_.definitions[next]));
    return known_.at(id);
}

}  // namespace tp::ir
