#include "editor/importer/edits/precision.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "editor/importer/edits/graph_editing.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/quantisation.hpp"
#include "runtime/model/validate.hpp"
#include "runtime/ops/lower.hpp"
#include "runtime/ops/table.hpp"

namespace tp::importer {
namespace {

using enum ElementType;
using Kind = Quantisation::Kind;
using Precision = Shrinking::Precision;

constexpr int64_t kSmallestWeights = 128;
constexpr int64_t kBlock = 32;
constexpr double kLargestHalf = 65504;
/// An activation goes to float16 only if this multiple of its measured range fits, since other inputs may exceed the
/// samples.
constexpr double kHeadroom = 4;

bool is_elementwise(const Operator& op) {
    const auto lists = [&](const ops::Family& family) {
        return std::ranges::count(family.rows, op.type, &ops::Row::type) > 0;
    };
    return op.type == "BatchNormalization" || lists(ops::elementwise_family()) || lists(ops::activation_family());
}

/// Two axes of a weight tensor: the output channels, which get a scale each, and the axis that is summed over, which is
/// cut into blocks.
struct Axes {
    int channel = 0;
    int summed = 0;

    bool operator==(const Axes&) const = default;
};

std::optional<Axes> weight_axes(const Links& links, const Links::Use& use, int rank) {
    const auto is = [&](std::string_view type) { return links.is(use.op, type); };
    if (rank < 2) return std::nullopt;
    if ((is("LSTM") || is("GRU") || is("RNN")) && (use.slot == 1 || use.slot == 2)) return Axes{rank - 2, rank - 1};
    if (use.slot == 0)
        return is("Gather") || is("Transpose") ? std::optional(Axes{0, rank - 1})
               : is("MatMul")                  ? std::optional(Axes{rank - 2, rank - 1})
                                               : std::nullopt;
    if (use.slot != 1) return std::nullopt;
    const auto* transposed = std::get_if<int64_t>(use.op->attribute("transB"));
    if (is("Conv") || (is("Gemm") && transposed != nullptr && *transposed != 0)) return Axes{0, 1};
    if (is("ConvTranspose")) return Axes{1, 0};
    return is("MatMul") || is("Gemm") ? std::optional(Axes{rank - 1, rank - 2}) : std::nullopt;
}

/// Gives a weight tensor symmetric quantisation, with a scale for each channel at 8 bits, or for each block at 4 bits.
void choose_scales(Tensor& tensor, const Array& values, Axes axes, bool nibbles) {
    tensor.type = nibbles ? Int4 : Int8;
    Quantisation& quantisation = tensor.quantisation;
    quantisation = {.kind = nibbles ? Kind::PerBlock : Kind::PerChannel,
                    .axis = nibbles ? axes.summed : axes.channel,
                    .block_size = nibbles ? kBlock : 0,
                    .real_type = Float32};
    const int64_t extent = values.shape[quantisation.axis];
    const int64_t inner = contiguous_strides(values.shape)[quantisation.axis];
    const int64_t blocks = ceil_div(extent, kBlock);
    std::vector<float>& scales = quantisation.scales;
    scales.resize(nibbles ? values.count() / extent * blocks : extent);
    for (int64_t i = 0, count = values.count(); i < count; ++i) {
        const int64_t along = i / inner % extent;
        float& largest = scales[nibbles ? (i / inner / extent * blocks + along / kBlock) * inner + i % inner : along];
        if (std::abs(values.real(i)) > std::abs(largest)) largest = static_cast<float>(values.real(i));
    }
    // Four bits run from -8 to 7. A signed scale maps each block's largest weight to -8, which uses the whole range.
    for (float& scale : scales) {
        scale = nibbles ? scale / -8 : std::abs(scale) / 127;
        if (!std::isnormal(scale)) scale = std::numeric_limits<float>::min();
    }
    set_real_range(tensor);
}

class Converter {
public:
    Converter(Model& model, const Shrinking& shrinking)
        : model_(model), precision_(shrinking.precision), links_(model) {
        for (const std::string& name : shrinking.keep_float) {
            bool found = false;
            for (const Graph& graph : model.graphs) {
                for (const Operator& op : graph.operators) {
                    if (op.name != name && (op.outputs.empty() || model.tensors[op.outputs[0]].name != name)) continue;
                    kept_.insert(&op);
                    found = true;
                }
            }
            if (!found)
                fail(Fault::UnknownName,
                     "no operator is named {}, or writes a tensor of that name, so it cannot be kept in float",
                     quote(name));
        }
    }

    void convert_weights(TensorIndex read) {
        const std::optional<TensorIndex> index = links_.constant(read);
        if (!index || links_.exposed[read] || links_.readers[read].empty() || is_read_in_float(read)) return;
        Tensor& tensor = model_.tensors[*index];
        if (tensor.type != Float32 || tensor.size < kSmallestWeights * sizeof(float)) return;
        const Array values = model_.initializer(*index);
        const auto axes_for = [&](const Links::Use& use) {
            return weight_axes(links_, use, static_cast<int>(values.shape.size()));
        };
        const auto is_weights = [&](const Links::Use& use) { return axes_for(use).has_value(); };
        if (!std::ranges::all_of(links_.readers[read], is_weights)) return;
        Range range;
        range.include(values);
        if (!fits(tensor, range, kLargestHalf)) return;
        if (precision_ == Precision::Float16) {
            data[*index] = Array::from_doubles(Float16, values.shape, values.reals()).bytes;
            return make_half(tensor);
        }
        const Axes axes = axes_for(links_.readers[read][0]).value();
        choose_scales(tensor, values, axes,
                      precision_ == Precision::Int4Weights && values.shape[axes.summed] >= kBlock);
        std::vector<std::byte> quantised(values.count());
        quantise(tensor, values.shape, values.bytes.span(), quantised);
        data[*index] = is_nibble(tensor.type) ? to_nibbles(quantised) : Bytes(std::move(quantised));
    }

    void convert_activation(const Activation& activation, const Range& range) {
        Tensor& tensor = model_.tensors[activation.tensor];
        if (is_read_in_float(activation.tensor) || kept_.contains(links_.writers[activation.tensor]) ||
            kept_.contains(&model_.main().operators[activation.head]))
            return;
        // Masked scores are hugely negative. A range that covered them would give all other scores the same quantised
        // value.
        const auto is_softmax = [&](const Links::Use& use) { return links_.is(use.op, "Softmax"); };
        if (precision_ == Precision::Int8 && std::ranges::any_of(links_.readers[activation.tensor], is_softmax)) return;
        if (!fits(tensor, range, kLargestHalf / kHeadroom)) return;
        if (precision_ == Precision::Float16) return make_half(tensor);
        const auto step = static_cast<float>((range.high - range.low) / 255);
        const float scale = std::isnormal(step) ? step : 1;
        tensor.type = Uint8;
        tensor.quantisation = {.kind = Kind::PerTensor,
                               .scales = {scale},
                               .zero_points = {static_cast<int32_t>(std::lround(-range.low / scale))},
                               .real_type = Float32};
        set_real_range(tensor);
    }

    std::map<TensorIndex, Bytes> data;
    std::vector<std::string> notes;

private:
    bool is_read_in_float(TensorIndex tensor) const {
        return std::ranges::any_of(links_.readers[tensor],
                                   [&](const Links::Use& use) { return kept_.contains(use.op); });
    }

    bool fits(const Tensor& tensor, const Range& range, double largest_half) {
        const double magnitude = std::max(-range.low, range.high);
        if (!std::isfinite(magnitude)) {
            notes.push_back(
                fmt::format("{} stays in float32, since it holds values that are not finite", quote(tensor.name)));
        } else if (precision_ == Precision::Float16 && magnitude > largest_half) {
            notes.push_back(fmt::format("{} stays in float32, since it reaches {:g} and could overflow float16",
                                        quote(tensor.name), magnitude));
        } else {
            return true;
        }
        return false;
    }

    static void make_half(Tensor& tensor) {
        tensor.type = Float16;
        tensor.quantisation = {.real_type = Float32};
    }

    Model& model_;
    Precision precision_;
    Links links_;
    std::set<const Operator*> kept_;
};

}  // namespace

bool is_product(const Operator& op) {
    return op.domain.empty() &&
           (op.type == "Conv" || op.type == "ConvTranspose" || op.type == "MatMul" || op.type == "Gemm");
}

std::vector<Activation> find_activations(Model model, const std::vector<Array>& inputs) {
    const Links links(model);
    const std::vector<Operator>& operators = model.main().operators;
    ir::Builder builder;
    std::vector<ir::Value> given;
    given.reserve(inputs.size());
    for (const Array& input : inputs) given.push_back(builder.input("", input.type, input.shape, input));
    const auto values = ops::lower_graph(model, builder, given).values;

    const auto is_feature = [&](TensorIndex t) {
        return values[t] && values[t]->type == Float32 && !builder.is_constant(*values[t]);
    };
    const auto any_of = [](const std::vector<TensorIndex>& tensors, const std::vector<bool>& marks) {
        return std::ranges::any_of(tensors, [&](TensorIndex t) { return marks[t]; });
    };
    std::vector<bool> after_product(values.size());
    std::vector<bool> before_product(values.size());
    for (const Operator& op : operators) {
        for (const TensorIndex t : op.outputs)
            after_product[t] = is_feature(t) && (is_product(op) || any_of(op.inputs, after_product));
    }
    for (size_t i = operators.size(); i-- > 0;) {
        const auto& op = operators[i];
        if (!is_product(op) && !any_of(op.outputs, before_product)) continue;
        for (const TensorIndex t : op.inputs) before_product[t] = is_feature(t);
    }

    std::vector<Activation> activations;
    std::map<TensorIndex, size_t> heads;
    for (size_t i = 0; i < operators.size(); ++i) {
        const auto chained =
            std::ranges::find_if(operators[i].inputs, [&](TensorIndex t) { return heads.contains(t); });
        const size_t head = chained == operators[i].inputs.end() ? i : heads[*chained];
        for (const TensorIndex t : operators[i].outputs) {
            if (!after_product[t] || !before_product[t] || links.exposed[t]) continue;
            if (std::ranges::all_of(links.readers[t], [](const Links::Use& use) { return is_elementwise(*use.op); })) {
                heads[t] = head;
            } else {
                activations.push_back({t, head, values[t].value().count()});
            }
        }
    }
    return activations;
}

void Range::include(const Array& values) {
    for (int64_t i = 0, count = values.count(); i < count; ++i) {
        const double value = std::isnan(values.real(i)) ? INFINITY : values.real(i);
        low = std::min(low, value);
        high = std::max(high, value);
    }
}

const std::string& operator_name(const Model& model, const Operator& op) {
    return op.name.empty() && !op.outputs.empty() ? model.tensors[op.outputs[0]].name : op.name;
}

LowPrecisionModel reduce_precision(Model model, const Shrinking& shrinking, const std::vector<Activation>& activations,
                                   const std::vector<Range>& ranges) {
    Converter converter(model, shrinking);
    for (TensorIndex index = 0; index < model.tensors.size(); ++index) converter.convert_weights(index);
    const bool converts_activations =
        shrinking.precision == Precision::Float16 || shrinking.precision == Precision::Int8;
    for (size_t i = 0; converts_activations && i < activations.size(); ++i)
        converter.convert_activation(activations[i], ranges[i]);
    if (converter.data.empty())
        converter.notes.emplace_back("the model has no float32 weights that could be stored in low precision");
    compact(model, converter.data);
    model.settings.shrinking = shrinking;
    validate(model);
    return {std::move(model), std::move(converter.notes)};
}

}  // namespace tp::importer
