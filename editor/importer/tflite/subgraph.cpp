#include "editor/importer/tflite/subgraph.hpp"

#include <algorithm>
#include <set>

#include "runtime/model/quantisation.hpp"
#include "runtime/model/validate.hpp"

namespace tp::importer::tflite {
namespace {

using enum ElementType;

/// About what the ONNX operators and tensors of one of TFLite's operators take in memory.
constexpr uint64_t kBytesPerOperator = 2048;
constexpr size_t kLongestStem = 256;
/// The most values in a constant that gives axes, extents or the like.
constexpr int64_t kLongestList = 4096;

TensorIndex add_weights(GraphWriter& w, const std::string& name, const Weights& weights) {
    const TensorIndex tensor =
        w.add({.name = name, .kind = TensorKind::Initializer, .quantisation = weights.quantisation});
    const Array& values = weights.values;
    w.set_values(tensor, {weights.stored, values.shape,
                          is_nibble(weights.stored) ? to_nibbles(values.bytes.span()) : values.bytes});
    return tensor;
}

TensorIndex transposed_alike(GraphWriter& w, TensorIndex tensor, const Shape& order) {
    return quantised_like(w.model, tensor, w.transpose(tensor, order));
}

/// Keeps an operator that has no conversion, so that it can be inspected, dropped, refused with the others, or
/// supplied by the host.
void keep(Node& n, const std::string& type) {
    Operator op{"", type, "tflite", 1};
    for (int64_t i = 0; i < n.input_count(); ++i) {
        Operand* operand = n.has(i) && !n.operand(i).variable ? &n.operand(i) : nullptr;
        op.inputs.push_back(operand == nullptr   ? n.w.omitted()
                            : operand->imaginary ? operand->plain.value()
                                                 : n.plain(i));
    }
    for (int64_t i = 0; i < n.output_count(); ++i) op.outputs.push_back(n.w.intermediate("result"));
    n.w.append(op);
    for (int64_t i = 0; i < n.output_count(); ++i) n.give(op.outputs[i], i);
}

/// An operator that only moves a complex tensor is converted once for each part.
void convert_node(Node& n, void (*convert)(Node&)) {
    if (!n.has(0) || !n.operand(0).imaginary ||
        std::ranges::count(movement_converters(), convert, &Converter::convert) == 0)
        return convert(n);
    const Operand whole = n.operand(0);
    Tensors imaginary;
    n.operand(0) = {whole.imaginary};
    convert(n);
    for (int64_t i = 0; i < n.output_count(); ++i) imaginary.push_back(n.conversion.plain(n.output(i)));
    n.operand(0) = {whole.plain};
    convert(n);
    for (int64_t i = 0; i < n.output_count() && !is_supported(n.result(i).type); ++i)
        n.output(i) = {.plain = n.conversion.plain(n.output(i)), .imaginary = imaginary[i]};
    n.operand(0) = whole;
}

}  // namespace

TensorIndex quantised_like(Model& model, TensorIndex source, TensorIndex moved) {
    if (model.tensors[source].quantisation.kind == Quantisation::Kind::PerTensor) {
        model.tensors[moved].type = model.tensors[source].type;
        model.tensors[moved].quantisation = model.tensors[source].quantisation;
    }
    return moved;
}

const std::map<std::string_view, void (*)(Node&)>& converters() {
    static const auto kAll = [] {
        std::map<std::string_view, void (*)(Node&)> all;
        for (const auto list : {arithmetic_converters(), control_converters(), detection_converters(),
                                layer_converters(), movement_converters(), recurrent_converters()}) {
            for (const Converter& converter : list) all[converter.name] = converter.convert;
        }
        return all;
    }();
    return kAll;
}

TensorIndex Conversion::plain(Operand& operand) {
    if (operand.imaginary) Node::refuse("complex numbers");
    if (!operand.plain && operand.weights) {
        file.expansion.spend(operand.weights->values.bytes.size(), "its constants");
        operand.plain = add_weights(w, operand.name, *operand.weights);
    }
    if (!operand.plain && !operand.planar) reject("tensor {} is read, but nothing writes it", quote(operand.name));
    if (!operand.plain) operand.plain = transposed_alike(w, *operand.planar, {0, 2, 3, 1});
    return *operand.plain;
}

TensorIndex Conversion::planar(Operand& operand) {
    if (!operand.planar) operand.planar = permuted(operand, {0, 3, 1, 2});
    return *operand.planar;
}

TensorIndex Conversion::permuted(Operand& operand, const Shape& order) {
    if (operand.weights) {
        file.expansion.spend(operand.weights->values.bytes.size(), "its constants");
        return add_weights(w, operand.name, transposed(*operand.weights, order));
    }
    const TensorIndex tensor = plain(operand);
    const auto& shape = w.model.tensors[tensor].shape;
    if (shape && shape->size() == order.size()) return transposed_alike(w, tensor, order);
    return w.transpose(w.op("Expand", {tensor, w.integers(Shape(order.size(), 1))}), order);
}

std::vector<Operand> Conversion::convert(int64_t subgraph, std::vector<Operand> inputs) {
    if (++depth > kMaxGraphDepth)
        fail(Fault::Unsupported, "subgraphs nest past the limit of {}; flatten the model's control flow",
             kMaxGraphDepth);
    const fb::SubGraph& graph = entry(file.model.subgraphs(), subgraph, "subgraph");
    if (length(graph.inputs()) != std::ssize(inputs))
        reject("subgraph {} has {} inputs, but is given {}", subgraph, length(graph.inputs()), inputs.size());
    file.expansion.spend(sizeof(Operand) * (1 + length(graph.tensors()) + length(graph.outputs())), "its subgraphs");
    std::vector<Operand> operands(length(graph.tensors()));
    const auto operand = [&](int64_t index) -> Operand& {
        entry(graph.tensors(), index, "tensor");
        return operands[index];
    };
    std::set<std::string> variable_names;
    for (size_t i = 0; i < operands.size(); ++i) {
        const fb::Tensor& tensor = *graph.tensors()->Get(i);
        operands[i] = {.weights = tensor.is_variable() ? std::nullopt : file.weights(tensor),
                       .name = file.describe(tensor).name};
        // A variable is known by its name.
        if (tensor.is_variable() && !variable_names.insert(operands[i].name).second)
            operands[i].name += fmt::format("_{}", i);
    }
    for (size_t i = 0; i < inputs.size(); ++i) operand(graph.inputs()->Get(i)) = std::move(inputs[i]);
    const std::string outer_stem = w.stem;
    for (int64_t index = 0; index < length(graph.operators()); ++index) {
        const fb::Operator& op = *graph.operators()->Get(index);
        file.expansion.spend(kBytesPerOperator * (1 + length(op.inputs()) / 4 + length(op.outputs())), "its operators");
        const std::string type = file.name_of(op);
        const std::string name = length(op.outputs()) > 0 ? operand(op.outputs()->Get(0)).name : type;
        w.stem = name.size() <= kLongestStem ? name : "tensor";
        try {
            Node node(*this, graph, op, operands);
            const auto found = converters().find(type);
            found == converters().end() ? keep(node, type) : convert_node(node, found->second);
        } catch (const Error& error) {
            fail(error.fault(), "{} writing {}: {}", printable(type), quote(name), error.what());
        }
    }
    w.stem = outer_stem;
    std::vector<Operand> outputs;
    for (const int64_t index : numbers(graph.outputs())) outputs.push_back(operand(index));
    --depth;
    return outputs;
}

TensorIndex Conversion::read(const std::string& variable, const Tensor& like) {
    if (w.graph != 0) Node::refuse("a variable inside a loop or a branch");
    Variable& state = variables[variable];
    if (state.current) return *state.current;
    const ElementType type = like.is_low_precision() ? Float32 : like.type;
    state.current = state.input = w.add({variable, TensorKind::Input, type, like.shape});
    const auto is_zero = [](const Weights& weights) {
        return weights.quantisation.zero_points.empty() &&
               std::ranges::all_of(weights.values.bytes.span(), [](std::byte byte) { return byte == std::byte{0}; });
    };
    if (state.initial && !(state.initial->weights && is_zero(*state.initial->weights))) {
        // State starts as zeros, so one more variable says whether a run has been made.
        const TensorIndex started =
            w.op("Greater", {read(std::string(kHasRun), {.type = Float32, .shape = {{{1, ""}}}}), w.number(0)});
        state.current = w.op("Where", {w.reshape(started, {}), *state.input, plain(*state.initial)});
    }
    return *state.current;
}

void Conversion::assign(const std::string& variable, TensorIndex value) {
    if (w.graph != 0) Node::refuse("a variable inside a loop or a branch");
    variables[variable].current = value;
}

Node::Node(Conversion& shared, const fb::SubGraph& subgraph, const fb::Operator& node, std::vector<Operand>& operands)
    : conversion(shared),
      w(shared.w),
      op(node),
      subgraph_(subgraph),
      operands_(operands),
      first_new_(static_cast<TensorIndex>(w.model.tensors.size())) {}

const void* Node::empty_table() {
    static const flatbuffers::DetachedBuffer kBuffer = [] {
        flatbuffers::FlatBufferBuilder builder;
        builder.Finish(flatbuffers::Offset<flatbuffers::Table>(builder.EndTable(builder.StartTable())));
        return builder.Release();
    }();
    return flatbuffers::GetRoot<flatbuffers::Table>(kBuffer.data());
}

void Node::refuse(std::string_view what) {
    fail(Fault::Unsupported, "it is not supported with {}", what);
}

const fb::Tensor& Node::tensor_of(const flatbuffers::Vector<int32_t>* indices, int64_t i) const {
    if (i >= length(indices) || indices->Get(i) < 0)
        reject("it lacks its {} {}", indices == op.inputs() ? "input" : "output", i);
    return entry(subgraph_.tensors(), indices->Get(i), "tensor");
}

Operand& Node::operand(int64_t i) {
    const fb::Tensor& tensor = tensor_of(op.inputs(), i);
    Operand& found = operands_[op.inputs()->Get(i)];
    // A constant with no elements has no data either.
    if (!found.plain && !found.planar && !found.weights && !tensor.is_variable()) {
        const Tensor row = declared(i);
        const std::optional<Shape> shape = fixed_shape(row);
        if (shape && is_supported(row.type) && element_count(*shape) == 0)
            found.weights = Weights{{row.type, *shape}, row.type};
    }
    if (tensor.is_variable()) found = {.plain = conversion.read(found.name, declared(i)), .name = found.name};
    return found;
}

Operand& Node::output(int64_t i) {
    tensor_of(op.outputs(), i);
    return operands_[op.outputs()->Get(i)];
}

void Node::follow_layout(int64_t count) {
    for (int64_t i = 0; i < count; ++i) is_planar = is_planar || operand(i).is_planar;
    is_planar = is_planar && result().shape->size() <= 4;
}

int64_t Node::axis(int64_t given) const {
    constexpr std::array<int64_t, 4> kPlanar{0, 2, 3, 1};
    if (is_planar && (given < -4 || given >= 4)) reject("there is no axis {} in a tensor of rank 4", given);
    return is_planar ? kPlanar[(given + 4) % 4] : given;
}

const Array& Node::constant(int64_t i) {
    const std::optional<Weights>& weights = operand(i).weights;
    if (!weights) refuse(fmt::format("an input {} that is not a constant", i));
    if (weights->values.count() > kLongestList)
        reject("its input {} has {} values, which is too many", i, weights->values.count());
    return weights->values;
}

Shape Node::integers(int64_t i) {
    Shape values = constant(i).integers();
    for (int64_t& value : values) value = std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
    return values;
}

int64_t Node::integer(int64_t i) {
    if (constant(i).count() != 1) reject("its input {} must hold one value", i);
    return integers(i)[0];
}

double Node::real(int64_t i) {
    integer(i);
    return constant(i).real(0);
}

TensorIndex Node::list(int64_t i) {
    return operand(i).weights ? w.integers(integers(i)) : w.reshape(w.cast(plain(i), Int64), {-1});
}

Tensor Node::declared(int64_t i) const {
    return conversion.file.describe(tensor_of(op.inputs(), i));
}

Tensor Node::result(int64_t i) const {
    return conversion.file.describe(tensor_of(op.outputs(), i));
}

Shape Node::extents(int64_t i, size_t rank) const {
    const std::vector<Dimension> shape = declared(i).shape.value();
    if (shape.size() != rank) reject("its input {} has the shape {}, but must have {} axes", i, to_string(shape), rank);
    Shape sizes(rank);
    std::ranges::transform(shape, sizes.begin(), &Dimension::size);
    return sizes;
}

TensorIndex Node::number_like(int64_t i, double value) {
    const Tensor like = declared(i);
    return w.number(value, like.is_low_precision() || !is_supported(like.type) ? Float32 : like.type);
}

TensorIndex Node::activated(TensorIndex tensor, fb::ActivationFunctionType activation) {
    using enum fb::ActivationFunctionType;
    const auto bound = [&](double value) {
        const Tensor like = result();
        return w.number(value, like.is_low_precision() || !is_supported(like.type) ? Float32 : like.type);
    };
    switch (activation) {
        case NONE: return tensor;
        case RELU: return w.op("Relu", {tensor});
        case RELU_N1_TO_1: return w.op("Clip", {tensor, bound(-1), bound(1)});
        case RELU6: return w.op("Clip", {tensor, bound(0), bound(6)});
        case TANH: return w.op("Tanh", {tensor});
        default: refuse("that fused activation");
    }
}

void Node::give(TensorIndex tensor, int64_t i) {
    Tensor row = result(i);
    const Tensor& made = w.model.tensors[tensor];
    if (tensor < first_new_ || made.kind != TensorKind::Intermediate || made.shape || made.is_low_precision() ||
        made.type != Undefined)
        tensor = w.op("Identity", {tensor});
    // Converters declare no axes where they do not know the shape.
    std::vector<Dimension> shape = row.shape.value();
    if (is_planar && shape.size() == 4) std::rotate(shape.begin() + 1, shape.begin() + 3, shape.end());
    row.shape = shape.empty() ? std::nullopt : std::optional(shape);
    if (is_planar && row.quantisation.kind == Quantisation::Kind::PerChannel)
        row.quantisation.axis = static_cast<int32_t>(axis(row.quantisation.axis));
    if (!is_supported(row.type)) row = {row.name, TensorKind::Intermediate};
    Operand& value = output(i) = {.is_planar = is_planar, .name = row.name};
    (is_planar ? value.planar : value.plain) = tensor;
    row.name = w.unused_name(row.name);
    w.model.tensors[tensor] = std::move(row);
}

void Node::give(const Operand& value, int64_t i) {
    Operand copy = value;
    copy.name = output(i).name;
    output(i) = std::move(copy);
}

void Node::set_state(int64_t i, TensorIndex value) {
    if (tensor_of(op.inputs(), i).is_variable()) conversion.assign(operand(i).name, value);
}

}  // namespace tp::importer::tflite
