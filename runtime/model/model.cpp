#include "runtime/model/model.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "runtime/model/error.hpp"
#include "runtime/model/quantisation.hpp"

namespace tp {

const AttributeValue* Operator::attribute(std::string_view attribute_name) const {
    const auto found = std::ranges::find(attributes, attribute_name, &Attribute::name);
    return found == attributes.end() ? nullptr : &found->value;
}

const std::string* Metadata::find(std::string_view key) const {
    const auto found = std::ranges::find(entries, key, &MetadataEntry::key);
    return found == entries.end() ? nullptr : &found->value;
}

const Labels* Metadata::labels_of(std::string_view output) const {
    const auto found = std::ranges::find(labels, output, &Labels::output);
    return found == labels.end() ? nullptr : &*found;
}

Array Model::initializer(TensorIndex index) const {
    return read_initializer(tensors[index], blob);
}

Array read_initializer(const Tensor& tensor, const Blob& blob) {
    const Array stored{tensor.type, fixed_shape(tensor).value(), blob.slice(tensor.offset, tensor.size)};
    return is_nibble(tensor.type) ? from_nibbles(stored) : stored;
}

std::optional<Shape> fixed_shape(const Tensor& tensor) {
    if (!tensor.shape) return std::nullopt;
    Shape shape;
    for (const Dimension& dimension : *tensor.shape) {
        if (dimension.is_free()) return std::nullopt;
        shape.push_back(dimension.size);
    }
    return shape;
}

std::string to_string(const std::vector<Dimension>& shape) {
    if (shape.empty()) return "scalar";
    std::vector<std::string> parts;
    for (const Dimension& dimension : shape) {
        const std::string symbol = dimension.symbol.empty() ? "?" : printable(dimension.symbol);
        parts.push_back(dimension.is_free() ? symbol : std::to_string(dimension.size));
    }
    if (std::ranges::any_of(shape, &Dimension::is_free)) return fmt::format("[{}]", fmt::join(parts, ", "));
    return fmt::format("{}", fmt::join(parts, "x"));
}

const char* to_string(TensorKind kind) {
    static constexpr std::array kNames{"input", "output", "intermediate", "initializer", "empty"};
    return kNames.at(static_cast<size_t>(kind));
}

std::string to_string(const Labels& labels) {
    constexpr size_t kShown = 6;
    std::string text = fmt::format("{} class{}", labels.names.size(), labels.names.size() == 1 ? "" : "es");
    for (size_t i = 0; i < std::min(labels.names.size(), kShown); ++i)
        text += (i == 0 ? ": " : ", ") + quote(labels.names[i]);
    return labels.names.size() > kShown ? text + " and so on" : text;
}

bool is_kept(const Model& model, const Operator& op) {
    return std::ranges::any_of(model.settings.kept_operators, [&](const KeptOperator& kept) {
        return kept.type == op.type && kept.domain == op.domain;
    });
}

std::string describe(const Model& model, const Operator& op) {
    std::string type = printable(op.domain.empty() ? op.type : op.domain + "." + op.type);
    if (!op.name.empty()) return type + " " + quote(op.name);
    if (op.outputs.empty() || op.outputs[0] >= model.tensors.size()) return type;
    return type + " writing " + quote(model.tensors[op.outputs[0]].name);
}

}  // namespace tp
