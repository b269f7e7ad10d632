// TFLite's loops, branches, calls and resource variables.
#include <utility>

#include "editor/importer/tflite/subgraph.hpp"

namespace tp::importer::tflite {
namespace {

using Operands = std::vector<Operand>;

Operands inputs_from(Node& n, int64_t first) {
    Operands inputs;
    for (int64_t i = first; i < n.input_count(); ++i) inputs.push_back(n.operand(i));
    return inputs;
}

Operands call(Node& n, int64_t subgraph, Operands inputs, int64_t outputs) {
    Operands results = n.conversion.convert(subgraph, std::move(inputs));
    if (std::ssize(results) != outputs)
        reject("subgraph {} has {} outputs, but needs {}", subgraph, results.size(), outputs);
    return results;
}

/// Adds a graph, whose operators `write` writes. It returns the graph's inputs and outputs.
template <typename Write>
GraphRef add_graph(GraphWriter& w, Write write) {
    const auto index = static_cast<uint32_t>(w.model.graphs.size());
    w.model.graphs.emplace_back();
    const uint32_t outer = std::exchange(w.graph, index);
    const std::pair<Tensors, Tensors> ends = write();
    std::tie(w.model.graphs[index].inputs, w.model.graphs[index].outputs) = ends;
    w.graph = outer;
    return {index};
}

void branch(Node& n) {
    GraphWriter& w = n.w;
    const auto side = [&](int64_t subgraph) {
        return add_graph(w, [&] {
            Tensors outputs;
            for (Operand& result : call(n, subgraph, inputs_from(n, 1), n.output_count()))
                outputs.push_back(n.conversion.real(result));
            return std::pair(Tensors(), outputs);
        });
    };
    const auto& options = n.options<fb::IfOptions>();
    const TensorIndex condition = n.plain(0);
    const Tensors results = w.op_with_outputs(
        n.output_count(), "If", {condition},
        {{"then_branch", side(options.then_subgraph_index())}, {"else_branch", side(options.else_subgraph_index())}});
    for (int64_t i = 0; i < n.output_count(); ++i) n.give(w.op("Identity", {results[i]}), i);
}

/// The condition is converted twice: before the loop, and at the end of its body. Values that the body passes on
/// unchanged, as it does the weights, are not carried.
void loop(Node& n) {
    GraphWriter& w = n.w;
    const auto& options = n.options<fb::WhileOptions>();
    const int64_t count = n.input_count();
    const fb::SubGraph& body = entry(n.conversion.file.model.subgraphs(), options.body_subgraph_index(), "subgraph");
    if (n.output_count() != count || length(body.inputs()) != count || length(body.outputs()) != count)
        reject("its body does not fit its inputs and outputs");
    const auto goes_on = [&](const Operands& values) {
        return w.reshape(n.conversion.plain(call(n, options.cond_subgraph_index(), values, 1)[0]), {});
    };
    Shape carried;
    Tensors inputs{w.omitted(), goes_on(inputs_from(n, 0))};
    for (int64_t i = 0; i < count; ++i) {
        if (body.inputs()->Get(i) == body.outputs()->Get(i)) {
            n.give(n.operand(i), i);
        } else {
            carried.push_back(i);
            inputs.push_back(n.conversion.real(n.operand(i)));
        }
    }
    if (carried.empty()) reject("its body changes nothing");
    const GraphRef graph = add_graph(w, [&] {
        Tensors before{w.intermediate("iteration"), w.intermediate("condition")};
        Operands values = inputs_from(n, 0);
        for (const int64_t i : carried)
            values[i] = {.plain = before.emplace_back(w.intermediate("state")), .name = values[i].name};
        values = call(n, options.body_subgraph_index(), values, count);
        Tensors after{goes_on(values)};
        for (const int64_t i : carried) after.push_back(n.conversion.real(values[i]));
        return std::pair(before, after);
    });
    const Tensors results = w.op_with_outputs(carried.size(), "Loop", inputs, {{"body", graph}});
    for (size_t i = 0; i < carried.size(); ++i) n.give(w.op("Identity", {results[i]}), carried[i]);
}

/// A composite names an operator that some runtimes have, and gives a subgraph that does the same.
void composite(Node& n) {
    const auto* options = n.op.builtin_options_2_as_StableHLOCompositeOptions();
    if (options == nullptr) reject("it names no subgraph");
    for (int64_t i = 0;
         const Operand& result : call(n, options->decomposition_subgraph_index(), inputs_from(n, 0), n.output_count()))
        n.give(result, i++);
}

void call_once(Node& n) {
    n.conversion.initialising = true;
    n.conversion.convert(n.options<fb::CallOnceOptions>().init_subgraph_index(), {});
    n.conversion.initialising = false;
}

void variable_handle(Node& n) {
    const auto& options = n.options<fb::VarHandleOptions>();
    const std::string name = std::string(text(options.container())) + std::string(text(options.shared_name()));
    n.conversion.file.expansion.spend(name.size(), "its names");
    n.give(Operand{.variable = name.empty() ? n.result().name : name});
}

std::string variable_of(Node& n) {
    if (!n.operand(0).variable) reject("its first input is no variable");
    return n.operand(0).variable.value();
}

void assign_variable(Node& n) {
    if (!n.conversion.initialising) return n.conversion.assign(variable_of(n), n.plain(1));
    if (n.w.graph != 0) Node::refuse("a variable inside a loop or a branch");
    n.conversion.variables[variable_of(n)].initial = n.operand(1);
}

constexpr Converter kConverters[] = {
    {"IF", branch},
    {"WHILE", loop},
    {"STABLEHLO_COMPOSITE", composite},
    {"CALL_ONCE", call_once},
    {"VAR_HANDLE", variable_handle},
    {"READ_VARIABLE", [](Node& n) { n.give(n.conversion.read(variable_of(n), n.result())); }},
    {"ASSIGN_VARIABLE", assign_variable},
};

}  // namespace

std::span<const Converter> control_converters() {
    return kConverters;
}

}  // namespace tp::importer::tflite
