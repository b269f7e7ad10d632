#include "catalogue.hpp"

#include <algorithm>
#include <tensorpass.hpp>

namespace tp::inspector {

ModelView view_of(tp_instance instance) {
    const tp_model_view* view = nullptr;
    tensorpass::call(tp_inspect_model, instance, &view);
    return {view, tp_inspect_free_model};
}

bool is_meaningful(std::string_view symbol) {
    const bool is_numbered =
        symbol.size() > 1 && symbol[0] == 's' && symbol.find_first_not_of("0123456789", 1) == symbol.npos;
    return !symbol.empty() && !is_numbered && symbol != "?" && symbol != "None" && !symbol.starts_with("unk__") &&
           symbol.find("DynamicDimension") == symbol.npos && symbol.find("_dim_") == symbol.npos;
}

Catalogue::Catalogue(ModelView given)
    : view(std::move(given)),
      tensors(view->tensors, view->tensor_count),
      operators(view->operators, view->operator_count),
      graphs(view->graphs, view->graph_count),
      facts(tensors.size()),
      graph_of_operator(operators.size()),
      owner_of_graph(graphs.size(), -1) {
    for (int graph = 0; graph < std::ssize(graphs); ++graph) {
        for (const uint32_t input : items(graphs[graph].inputs)) facts[input].graph = graph;
        std::fill_n(graph_of_operator.begin() + graphs[graph].first_operator, graphs[graph].operator_count, graph);
    }
    for (int tensor = 0; tensor < std::ssize(tensors); ++tensor) facts[tensor].source = tensor;
    for (int op = 0; op < std::ssize(operators); ++op) {
        for (const uint32_t input : items(operators[op].inputs)) {
            std::vector<int>& consumers = facts[input].consumers;
            if (consumers.empty() || consumers.back() != op) consumers.push_back(op);
        }
        for (const uint32_t output : items(operators[op].outputs)) {
            facts[output].producer = op;
            facts[output].graph = graph_of_operator[op];
        }
        for (const tp_attribute_view& attribute : attributes(operators[op])) {
            for (const uint32_t graph : items(attribute.graphs)) owner_of_graph[graph] = op;
        }
        const tp_operator_view& each = operators[op];
        if (*each.unsupported != '\0') {
            unsupported.push_back(op);
        } else if (each.type == std::string_view("Identity") && *each.domain == '\0' && each.inputs.count == 1 &&
                   each.outputs.count == 1 && tensors[each.outputs.data[0]].kind != TP_KIND_EMPTY) {
            facts[each.outputs.data[0]].source = facts[each.inputs.data[0]].source;
        }
    }
    for (int tensor = 0; tensor < std::ssize(tensors); ++tensor) {
        facts[tensor].array = tensors[tensor].array;
        int& holder = by_name_.emplace(tensors[tensor].name, tensor).first->second;
        // Subgraphs may reuse a name. The main graph's tensor wins, and a name that only subgraphs share finds no
        // tensor.
        if (holder == tensor || (holder >= 0 && facts[holder].graph == 0)) continue;
        holder = facts[tensor].graph == 0 ? tensor : -1;
    }
}

void Catalogue::set_shapes(const std::vector<tp_array>& arrays) {
    for (size_t i = 0; i < facts.size(); ++i) {
        facts[i].planned = arrays[i].rank >= 0;
        facts[i].array = facts[i].planned ? arrays[i] : tensors[i].array;
    }
    ++revision;
}

int Catalogue::find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? -1 : found->second;
}

const tp_array& Catalogue::array(int tensor) const {
    return refusal.op >= 0 && tensors[tensor].kind != TP_KIND_INITIALIZER ? refusal.reached[tensor]
                                                                          : facts[tensor].array;
}

std::string Catalogue::shape(int tensor) const {
    const tp_array& known = array(tensor);
    std::string text = known.rank == 0 ? "scalar" : "";
    for (int axis = 0; axis < known.rank; ++axis) {
        const char* symbol = is_meaningful(tensors[tensor].symbols[axis]) ? tensors[tensor].symbols[axis] : "?";
        text += axis > 0 ? "×" : "";
        text += known.dims[axis] >= 0 ? std::to_string(known.dims[axis]) : symbol;
    }
    return text;
}

const char* Catalogue::type(int tensor) const {
    if (refusal.op >= 0 && refusal.reached[tensor].rank >= 0) return type_name(refusal.reached[tensor].type);
    if (facts[tensor].planned) return type_name(facts[tensor].array.type);
    return tensors[tensor].array.type == TP_TYPE_UNKNOWN ? "" : tensors[tensor].type_name;
}

const char* Catalogue::kind(int tensor) const {
    constexpr std::array kKinds{"input", "output", "intermediate", "weight", "empty"};
    return kKinds[tensors[tensor].kind];
}

int64_t Catalogue::bytes(int tensor) const {
    if (tensors[tensor].kind == TP_KIND_INITIALIZER) return static_cast<int64_t>(tensors[tensor].bytes);
    const tp_array& known = array(tensor);
    // Declared shapes are unchecked hints, so their product could overflow an integer.
    double bytes = known.rank < 0 || type_size(known.type) == 0 ? -1 : type_size(known.type);
    for (int axis = 0; axis < known.rank && bytes >= 0; ++axis) {
        bytes = known.dims[axis] < 0 ? -1 : bytes * static_cast<double>(known.dims[axis]);
    }
    return bytes < 0x1p53 ? static_cast<int64_t>(bytes) : -1;
}

const char* Catalogue::operator_name(int op) const {
    const tp_operator_view& view = operators[op];
    return *view.name != '\0' || view.outputs.count == 0 ? view.name : tensors[view.outputs.data[0]].name;
}

}  // namespace tp::inspector
