// TFLite's recurrent layers. Each keeps its state in inputs that are variables.
#include <algorithm>

#include "editor/importer/tflite/subgraph.hpp"

namespace tp::importer::tflite {
namespace {

using Activation = fb::ActivationFunctionType;

std::string activation_name(Activation activation) {
    switch (activation) {
        case Activation::NONE: return "Affine";
        case Activation::RELU: return "Relu";
        case Activation::TANH: return "Tanh";
        default: Node::refuse("that activation");
    }
}

/// How the first input is laid out. A single step has no axis of time.
enum class Time : uint8_t { First, Second, Absent };

/// Runs one of ONNX's cells in one direction. `inputs` are W, R and B, and then any peepholes, without the axis of
/// directions. `states` are the numbers of the inputs that hold the state.
TensorIndex run_cell(Node& n, const char* type, Time time, const Tensors& inputs, const Shape& states,
                     Attributes attributes) {
    GraphWriter& w = n.w;
    Tensors all{time == Time::Absent   ? w.unsqueeze(n.plain(0), {0})
                : time == Time::Second ? n.permuted(0, {1, 0, 2})
                                       : n.plain(0)};
    for (size_t i = 0; i < 3; ++i) all.push_back(w.unsqueeze(inputs[i], {0}));
    all.push_back(w.omitted());
    for (const int64_t state : states) all.push_back(w.unsqueeze(n.plain(state), {0}));
    if (inputs.size() > 3) all.push_back(w.unsqueeze(inputs[3], {0}));
    const bool is_own = std::ranges::count(attributes, "cell_clip", &Attribute::name) > 0;
    const Tensors results = w.op_with_outputs(1 + states.size(), type, all, std::move(attributes));
    if (is_own) {
        w.last().domain = kOwnDomain;
        w.last().version = 1;
    }
    for (size_t i = 0; i < states.size(); ++i) n.set_state(states[i], w.squeeze(results[1 + i], {0}));
    const TensorIndex y = w.squeeze(results[0], time == Time::Absent ? Shape{0, 1} : Shape{1});
    return time == Time::Second ? w.transpose(y, {1, 0, 2}) : y;
}

/// ONNX has a second bias, for the recurrent weights.
TensorIndex with_second_bias(GraphWriter& w, TensorIndex bias) {
    return w.op("Pad", {bias, w.concat({w.integers({0}), w.op("Shape", {bias})}, 0)});
}

void rnn(Node& n, Time time, Activation activation) {
    n.give(run_cell(n, "RNN", time, {n.plain(1), n.plain(2), with_second_bias(n.w, n.plain(3))}, {4},
                    {{"activations", std::vector{activation_name(activation)}}}));
}

/// The 17 inputs from `first` on are the input weights, recurrent weights, peepholes, biases and projection. Each group
/// has the input, forget, cell and output gates in turn, and the peepholes lack the cell's.
template <typename Options>
TensorIndex lstm(Node& n, Time time, int64_t first, int64_t state, const std::string& direction = "forward") {
    GraphWriter& w = n.w;
    const auto& options = n.options<Options>();
    if (n.has(first + 15)) Node::refuse("a projection");
    // ONNX's order is input, output, forget and cell. An omitted input gate is one minus the forget gate.
    const auto gates = [&](int64_t group, bool has_cell) {
        Tensors parts{n.has(group) ? n.plain(group) : w.op("Neg", {n.plain(group + 1)}),
                      n.plain(group + (has_cell ? 3 : 2)), n.plain(group + 1)};
        if (has_cell) parts.push_back(n.plain(group + 2));
        return w.concat(parts, 0);
    };
    Tensors inputs{gates(first, true), gates(first + 4, true), with_second_bias(w, gates(first + 11, true))};
    if (n.has(first + 9)) inputs.push_back(gates(first + 8, false));
    // A quantised cell's state also saturates.
    float limit = options.cell_clip();
    if (const Tensor cell = n.declared(state + 1);
        cell.is_low_precision() && (limit <= 0 || cell.quantisation.real_max < limit))
        limit = cell.quantisation.real_max;
    const std::string activation = activation_name(options.fused_activation_function());
    Attributes attributes{{"direction", direction},
                          {"activations", std::vector<std::string>{"Sigmoid", activation, activation}}};
    if (limit > 0) attributes.push_back({"cell_clip", limit});
    return run_cell(n, "LSTM", time, inputs, {state, state + 1}, attributes);
}

void refuse_layer_norm(const Node& n) {
    if (n.has(21)) Node::refuse("layer normalisation");
}

void single_lstm(Node& n) {
    if (n.options<fb::LSTMOptions>().kernel_type() != 0) Node::refuse("the basic kernel");
    refuse_layer_norm(n);
    n.give(lstm<fb::LSTMOptions>(n, Time::Absent, 1, 18));
}

template <typename Options>
Time time_of(const Node& n) {
    return n.options<Options>().time_major() ? Time::First : Time::Second;
}

void sequence_lstm(Node& n) {
    using Options = fb::UnidirectionalSequenceLSTMOptions;
    if (n.options<Options>().diagonal_recurrent_tensors()) Node::refuse("diagonal recurrent weights");
    refuse_layer_norm(n);
    n.give(lstm<Options>(n, time_of<Options>(n), 1, 18));
}

void bidirectional_lstm(Node& n) {
    using Options = fb::BidirectionalSequenceLSTMOptions;
    if (n.has(39)) Node::refuse("an auxiliary input");
    const Tensors both{lstm<Options>(n, time_of<Options>(n), 1, 35),
                       lstm<Options>(n, time_of<Options>(n), 18, 37, "reverse")};
    if (n.options<Options>().merge_outputs()) return n.give(n.w.concat(both, 2));
    for (const int64_t i : {0, 1}) n.give(both[i], i);
}

/// Each filter remembers its last few projections of the input, and weights those over time. A unit sums `rank`
/// filters.
void svdf(Node& n) {
    GraphWriter& w = n.w;
    const auto& options = n.options<fb::SVDFOptions>();
    const Shape memory = n.extents(2, 2);
    const TensorIndex newest = w.unsqueeze(w.op("MatMul", {n.plain(0), n.permuted(1, {1, 0})}), {2});
    const TensorIndex history = w.concat({w.slice(w.reshape(n.plain(4), {0, memory[0], memory[1]}), 2, 1), newest}, 2);
    n.set_state(4, w.reshape(history, {0, -1}));
    const TensorIndex y =
        w.reduce("ReduceSum", w.reshape(w.op("Mul", {history, n.plain(2)}), {0, -1, options.rank() * memory[1]}), 2);
    n.give(n.has(3) ? w.op("Add", {y, n.plain(3)}) : y, options.fused_activation_function());
}

constexpr Converter kConverters[] = {
    {"RNN", [](Node& n) { rnn(n, Time::Absent, n.options<fb::RNNOptions>().fused_activation_function()); }},
    {"UNIDIRECTIONAL_SEQUENCE_RNN",
     [](Node& n) {
         rnn(n, time_of<fb::SequenceRNNOptions>(n), n.options<fb::SequenceRNNOptions>().fused_activation_function());
     }},
    {"LSTM", single_lstm},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", sequence_lstm},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", bidirectional_lstm},
    {"SVDF", svdf},
};

}  // namespace

std::span<const Converter> recurrent_converters() {
    return kConverters;
}

}  // namespace tp::importer::tflite
