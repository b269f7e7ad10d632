#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "runtime/model/error.hpp"
#include "runtime/model/validate.hpp"

namespace tp {
namespace {

/// This is larger than the side of any picture.
constexpr int32_t kMaxMultiple = 1 << 16;

using Rows = std::unordered_map<std::string_view, const Tensor*>;

Rows by_name(const Model& model, const std::vector<TensorIndex>& indices) {
    Rows rows;
    for (const TensorIndex index : indices) rows.emplace(model.tensors[index].name, &model.tensors[index]);
    return rows;
}

const Tensor& find(const Rows& rows, const std::string& name, const char* role, const char* setting) {
    const auto found = rows.find(name);
    if (found == rows.end()) {
        fail(Fault::UnknownName, "{} names {}, but the model has no such {}", setting, quote(name), role);
    }
    return *found->second;
}

void check_convention(const ImageConvention& image, const Tensor& tensor) {
    const auto refuse = [&](std::string_view what) {
        fail(Fault::InvalidArgument, "the image convention of {} has {}", quote(tensor.name), what);
    };
    if (image.layout > TensorLayout::Nhwc || image.colour_space > ColourSpace::Linear || image.fit > Fit::Pad) {
        refuse("an unknown layout, colour space or fit");
    }
    if (!std::isnormal(image.scale)) refuse(fmt::format("the scale {}, which must be finite and not 0", image.scale));
    for (const float mean : image.mean) {
        if (!std::isfinite(mean)) refuse(fmt::format("the mean {}, which must be finite", mean));
    }
    for (const float deviation : image.deviation) {
        if (!std::isnormal(deviation))
            refuse(fmt::format("the deviation {}, which must be finite and not 0", deviation));
    }
    if (image.multiple < 1 || image.multiple > kMaxMultiple) {
        refuse(fmt::format("the multiple {}, which must be from 1 to {}", image.multiple, kMaxMultiple));
    }
    if (image.bgr && image.luma) refuse("both BGR and luma, but a tensor can hold only one");
    if (tensor.kind == TensorKind::Input && tensor.shape && (tensor.shape->size() < 2 || tensor.shape->size() > 4)) {
        fail(Fault::Shape, "input {} has an image convention and the shape {}, but a picture has 2 to 4 dimensions",
             quote(tensor.name), to_string(*tensor.shape));
    }
}

void check_pair(const StatePair& pair, const Tensor& output, const Tensor& input) {
    const auto agree = [](const Dimension& a, const Dimension& b) {
        return a.is_free() || b.is_free() || a.size == b.size;
    };
    if (output.type != ElementType::Undefined && output.type != input.type) {
        fail(Fault::Type, "output {} is {} and input {} is {}, but a state pair has one type", quote(output.name),
             to_string(output.type), quote(input.name), to_string(input.type));
    }
    if (output.shape && input.shape && !std::ranges::equal(*output.shape, *input.shape, agree)) {
        fail(Fault::Shape, "output {} is {} and input {} is {}, but a state pair has one shape", quote(output.name),
             to_string(*output.shape), quote(input.name), to_string(*input.shape));
    }
    // A scalar counts as a batch of one, with the batch axis 0.
    const int32_t axes = std::max(static_cast<int32_t>(input.shape ? input.shape->size() : kMaxRank), 1);
    if (pair.batch_axis < 0 || pair.batch_axis >= axes) {
        fail(Fault::Shape, "the state input {} has the batch axis {}, which must be from 0 to {}", quote(input.name),
             pair.batch_axis, axes - 1);
    }
}

void check_kept(const Model& model) {
    if (model.settings.kept_operators.empty()) return;
    if (model.settings.kept_operators.size() > kMaxKeptOperators) {
        fail(Fault::Unsupported, "{} kinds of operator are kept, past the limit of {}",
             model.settings.kept_operators.size(), kMaxKeptOperators);
    }
    std::set<std::pair<std::string_view, std::string_view>> unclaimed;
    for (const Graph& graph : model.graphs) {
        for (const Operator& op : graph.operators) unclaimed.emplace(op.domain, op.type);
    }
    for (const KeptOperator& kept : model.settings.kept_operators) {
        if (unclaimed.erase({kept.domain, kept.type}) > 0) continue;
        fail(Fault::UnknownName, "the operator {} of the domain {} is kept twice, or the model has no such node",
             quote(kept.type), quote(kept.domain));
    }
}

void check_reservations(const Model& model) {
    std::set<std::string_view> symbols;
    for (const TensorIndex input : model.main().inputs) {
        if (!model.tensors[input].shape) continue;
        for (const Dimension& dimension : *model.tensors[input].shape) {
            if (names_one_extent(dimension)) symbols.insert(dimension.symbol);
        }
    }
    for (const auto& [symbol, capacity] : model.settings.reservations) {
        if (symbols.erase(symbol) == 0)
            fail(Fault::UnknownName, "the dimension {} is reserved twice, or no input has a free one of that name",
                 quote(symbol));
        if (capacity < 1 || capacity > kMaxElements)
            fail(Fault::Shape, "the capacity of {} is {}, but must be from 1 to {}", quote(symbol), capacity,
                 kMaxElements);
    }
}

}  // namespace

void validate_settings(const Model& model) {
    const Rows inputs = by_name(model, model.main().inputs);
    const Rows outputs = by_name(model, model.main().outputs);
    Rows both = inputs;
    both.insert(outputs.begin(), outputs.end());

    std::set<std::string_view> pictures;
    for (const ImageSetting& image : model.settings.images) {
        check_convention(image.convention, find(both, image.tensor, "input or output", "an image convention"));
        if (!pictures.insert(image.tensor).second) {
            fail(Fault::InvalidArgument, "{} has two image conventions, but can have only one", quote(image.tensor));
        }
    }
    std::set<std::string_view> paired;
    for (const StatePair& pair : model.settings.state_pairs) {
        const Tensor& output = find(outputs, pair.output, "output", "a state pair");
        check_pair(pair, output, find(inputs, pair.input, "input", "a state pair"));
        if (!paired.insert(pair.input).second) {
            fail(Fault::InvalidArgument, "input {} is in two state pairs, but only one can feed it", quote(pair.input));
        }
    }
    check_kept(model);
    check_reservations(model);
    if (model.settings.shrinking.precision > Shrinking::Precision::Int8)
        fail(Fault::InvalidArgument, "the precision is unknown");
}

}  // namespace tp
