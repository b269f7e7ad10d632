#include "editor/importer/edits/pinned_shapes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "editor/importer/text.hpp"
#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

bool is_symbol(std::string_view text) {
    const auto allowed = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; };
    return !text.empty() && std::ranges::all_of(text, allowed) &&
           (text[0] == '_' || std::isalpha(static_cast<unsigned char>(text[0])));
}

Dimension parse_dimension(std::string_view text, std::string_view whole) {
    if (text == "?" || text == "-1") return {};
    if (is_symbol(text)) return {Dimension::kFree, std::string(text)};
    int64_t size = 0;
    const char* end = text.data() + text.size();
    const std::from_chars_result result = std::from_chars(text.data(), end, size);
    if (result.ec != std::errc() || result.ptr != end || size < 0 || size > kMaxElements) {
        fail(Fault::InvalidArgument, "the shape {} has the dimension {}; give a number from 0 to {}, a symbol or '?'",
             quote(whole), quote(text), kMaxElements);
    }
    return {size, ""};
}

std::vector<std::string_view> split_dimensions(std::string_view text) {
    constexpr std::string_view kTimes = "\xc3\x97";
    if (text == "scalar") return {};
    if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')'))) {
        text = trimmed(text.substr(1, text.size() - 2));
        // Python writes a comma after the only item of a tuple.
        if (text.size() > 1 && text.ends_with(',')) text.remove_suffix(1);
        return text.empty() ? std::vector<std::string_view>() : split(text, ',');
    }
    if (text.find(kTimes) == std::string_view::npos)
        return split(text, text.find(',') == std::string_view::npos ? 'x' : ',');
    std::vector<std::string_view> parts;
    for (size_t at = 0; (at = text.find(kTimes)) != std::string_view::npos; text.remove_prefix(at + kTimes.size()))
        parts.push_back(text.substr(0, at));
    parts.push_back(text);
    return parts;
}

/// Maps each replaced symbol to its new dimension, or to nothing if the pins gave it several different ones.
using Replacements = std::map<std::string, std::optional<Dimension>>;

/// Records the symbols that a pin replaces. Returns whether it also changes a dimension that the model fixes.
bool note_replacements(const Tensor& input, const PinnedShape& pin, Replacements& replacements) {
    if (!input.shape) return false;
    if (input.shape->size() != pin.shape.size()) {
        fail(Fault::Shape, "input {} has the shape {}, but was given {}; give it {} dimensions", quote(input.name),
             to_string(*input.shape), to_string(pin.shape), input.shape->size());
    }
    bool changes_fixed = false;
    for (size_t axis = 0; axis < pin.shape.size(); ++axis) {
        const Dimension& declared = (*input.shape)[axis];
        if (!declared.is_free()) {
            changes_fixed |= declared.size != pin.shape[axis].size;
        } else if (!declared.symbol.empty()) {
            std::optional<Dimension>& known = replacements.emplace(declared.symbol, pin.shape[axis]).first->second;
            if (known != pin.shape[axis]) known.reset();
        }
    }
    return changes_fixed;
}

}  // namespace

std::vector<Dimension> fixed_dimensions(const Shape& shape) {
    std::vector<Dimension> dimensions;
    for (const int64_t extent : shape) dimensions.push_back({extent, ""});
    return dimensions;
}

PinnedShape parse_pinned_shape(std::string_view text) {
    // Split at the last '=', since a name may contain one and a shape may not.
    const size_t equals = text.rfind('=');
    if (equals == std::string_view::npos) {
        fail(Fault::InvalidArgument, "the shape {} names no input; write NAME=1x3x224x224", quote(text));
    }
    PinnedShape pin{std::string(text.substr(0, equals)), {}};
    for (const std::string_view part : split_dimensions(trimmed(text.substr(equals + 1))))
        pin.shape.push_back(parse_dimension(trimmed(part), text));
    if (pin.shape.size() > kMaxRank) {
        fail(Fault::InvalidArgument, "the shape {} has {} dimensions; give at most {}", quote(text), pin.shape.size(),
             kMaxRank);
    }
    return pin;
}

TensorIndex find_input(const Model& model, std::string_view name) {
    const std::vector<TensorIndex>& inputs = model.main().inputs;
    const auto found = std::ranges::find_if(inputs, [&](TensorIndex i) { return model.tensors[i].name == name; });
    if (found != inputs.end()) return *found;
    if (inputs.empty()) fail(Fault::UnknownName, "the model has no input {}, nor any other; give none", quote(name));
    std::vector<std::string> names(inputs.size());
    std::ranges::transform(inputs, names.begin(), [&](TensorIndex i) { return quote(model.tensors[i].name); });
    fail(Fault::UnknownName, "the model has no input {}; name one of {}", quote(name), fmt::join(names, ", "));
}

void pin_shapes(Model& model, const std::vector<PinnedShape>& pins) {
    // Sort the pins by tensor, so that the order in which they were given does not affect the asset.
    std::map<TensorIndex, const PinnedShape*> pinned;
    Replacements replacements;
    bool hints_are_stale = false;
    for (const PinnedShape& pin : pins) {
        const TensorIndex input = find_input(model, pin.input);
        if (!pinned.emplace(input, &pin).second) {
            fail(Fault::InvalidArgument, "input {} was given two shapes; give it one", quote(pin.input));
        }
        hints_are_stale |= note_replacements(model.tensors[input], pin, replacements);
    }
    for (Tensor& tensor : model.tensors) {
        if (!tensor.shape || tensor.kind == TensorKind::Initializer) continue;
        for (Dimension& dimension : *tensor.shape) {
            const auto found = replacements.find(dimension.symbol);
            if (hints_are_stale && tensor.kind != TensorKind::Input) {
                dimension = {};
            } else if (found != replacements.end() && found->second) {
                dimension = *found->second;
            }
        }
    }
    for (const auto& [input, pin] : pinned) {
        model.tensors[input].shape = pin->shape;
        std::erase_if(model.settings.pinned_shapes,
                      [&name = pin->input](const auto& old) { return old.input == name; });
        model.settings.pinned_shapes.push_back(*pin);
    }
}

}  // namespace tp::importer
