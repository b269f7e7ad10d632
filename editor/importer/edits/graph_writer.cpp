#include "editor/importer/edits/graph_writer.hpp"

#include "editor/importer/edits/graph_editing.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"

namespace tp::importer {

using enum ElementType;

GraphWriter::GraphWriter(Model& edited) : model(edited) {
    for (const Tensor& tensor : model.tensors) names_.emplace(tensor.name, 1);
}

std::string GraphWriter::unused_name(const std::string& name) {
    std::string unused = name;
    while (!names_.emplace(unused, 1).second) unused = name + "_" + std::to_string(++names_[name]);
    return unused;
}

TensorIndex GraphWriter::add(Tensor tensor) {
    if (tensor.kind != TensorKind::Empty) tensor.name = unused_name(tensor.name);
    model.tensors.push_back(std::move(tensor));
    return static_cast<TensorIndex>(model.tensors.size() - 1);
}

TensorIndex GraphWriter::omitted() {
    if (!omitted_) omitted_ = add({"", TensorKind::Empty});
    return *omitted_;
}

void GraphWriter::set_values(TensorIndex tensor, const Array& values) {
    Tensor& row = model.tensors[tensor];
    row.kind = TensorKind::Initializer;
    row.type = values.type;
    row.shape = fixed_dimensions(values.shape);
    values_[tensor] = values.bytes;
}

TensorIndex GraphWriter::constant(const Array& values) {
    const TensorIndex tensor = intermediate("constant");
    set_values(tensor, values);
    return tensor;
}

TensorIndex GraphWriter::integers(const Shape& values) {
    return constant(Array::from_integers(Int64, {std::ssize(values)}, values));
}

TensorIndex GraphWriter::integer(int64_t value) {
    return constant(Array::from_integers(Int64, {}, {value}));
}

TensorIndex GraphWriter::number(double value, ElementType type) {
    return constant(Array::from_doubles(type, {}, {value}));
}

TensorIndex GraphWriter::reals(const Shape& shape, const std::vector<double>& values) {
    return constant(Array::from_doubles(Float32, shape, values));
}

Tensors GraphWriter::op_with_outputs(size_t count, const std::string& type, const Tensors& inputs,
                                     Attributes attributes) {
    Tensors outputs;
    while (outputs.size() < count) outputs.push_back(intermediate(type));
    append({"", type, "", kOpset, inputs, outputs, std::move(attributes)});
    return outputs;
}

TensorIndex GraphWriter::op(const std::string& type, const Tensors& inputs, Attributes attributes) {
    return op_with_outputs(1, type, inputs, std::move(attributes))[0];
}

TensorIndex GraphWriter::cast(TensorIndex x, ElementType type) {
    return op("Cast", {x}, {{"to", static_cast<int64_t>(type)}});
}

TensorIndex GraphWriter::slice(TensorIndex x, int64_t axis, int64_t begin, int64_t end, int64_t step) {
    return op("Slice",
              {x, integers({begin}), integers({end}), integers({axis}), step == 1 ? omitted() : integers({step})});
}

TensorIndex GraphWriter::reduce(const std::string& type, TensorIndex x, int64_t axis) {
    return op(type, {x, integers({axis})}, {{"keepdims", int64_t{0}}});
}

void GraphWriter::finish() {
    compact(model, values_);
    values_.clear();
    omitted_.reset();
}

}  // namespace tp::importer
