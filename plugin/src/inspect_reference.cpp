#include "plugin/src/inspect.hpp"
#include "runtime/ir/evaluation/evaluator.hpp"
#include "runtime/model/scopes.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/support.hpp"

using namespace tp;
using namespace tp::plugin;

struct tp_reference {
    std::shared_ptr<const Model> model;
    ir::Builder builder;
    ir::Evaluator evaluator{builder.program()};
    std::vector<std::optional<ir::Value>> values;
    bool has_values = true;
};

namespace {

ir::Value declare(ir::Builder& builder, const Tensor& tensor, const tp_array& given) {
    if (given.rank < 0 || given.rank > kMaxRank)
        fail(Fault::Shape, "input {} was given the rank {}; give 0 to {}", quote(tensor.name), given.rank, kMaxRank);
    if (given.type != static_cast<int32_t>(tensor.type)) {
        fail(Fault::Type, "input {} is {}, but was given {}", quote(tensor.name), to_string(tensor.type),
             to_string(static_cast<ElementType>(given.type)));
    }
    const Shape shape(given.dims, given.dims + given.rank);
    const size_t bytes = element_count(shape) * element_size(tensor.type);
    std::optional<Array> values;
    if (given.data != nullptr || bytes == 0) values = Array{tensor.type, shape, Bytes::copy_of(given.data, bytes)};
    return builder.input(tensor.name, tensor.type, shape, values);
}

/// A reference that has its inputs, and nothing else yet.
struct Started {
    Started(const tp_model_view* model, const tp_array* given, uint32_t count) {
        made->model = model_of(model);
        const std::vector<TensorIndex>& wanted = made->model->main().inputs;
        if (count != wanted.size())
            fail(Fault::InvalidArgument, "'input_count' is {}, but the model has {}", count, wanted.size());
        for (uint32_t i = 0; i < count; ++i) {
            inputs.push_back(declare(made->builder, made->model->tensors[wanted[i]], required(given, "inputs")[i]));
            made->has_values = made->has_values && (given[i].data != nullptr || inputs.back().count() == 0);
        }
    }

    ops::Decisions decisions() const { return made->has_values ? ops::Decisions::OnCpu : ops::Decisions::OnGpu; }

    std::unique_ptr<tp_reference> made = std::make_unique<tp_reference>();
    std::vector<ir::Value> inputs;
};

/// Gives the index, among the operators of all graphs, of the innermost one that an error of lowering names. Its
/// message starts with the operator `index` of `graph`, and goes on with each one that is nested in that.
int32_t innermost(const tp_model_view& view, uint32_t graph, size_t index, std::string_view message) {
    const Model& model = *model_of(&view);
    const auto prefix = [&](const Operator& op) { return describe(model, op) + ": "; };
    const Operator& outer = model.graphs[graph].operators[index];
    message.remove_prefix(std::min(prefix(outer).size(), message.size()));
    for (const GraphRef inner : subgraphs(outer)) {
        const std::vector<Operator>& operators = model.graphs[inner.index].operators;
        for (size_t i = 0; i < operators.size(); ++i) {
            if (message.starts_with(prefix(operators[i]))) return innermost(view, inner.index, i, message);
        }
    }
    return static_cast<int32_t>(view.graphs[graph].first_operator + index);
}

}  // namespace

tp_status tp_reference_create(const tp_model_view* model, const tp_array* inputs, uint32_t input_count,
                              tp_reference** reference, tp_error* error) {
    return guarded(nullptr, error, [&] {
        *required(reference, "reference") = nullptr;
        Started started(model, inputs, input_count);
        tp_reference& made = *started.made;
        made.values = ops::lower_graph(*made.model, made.builder, started.inputs, started.decisions()).values;
        *reference = started.made.release();
    });
}

tp_status tp_reference_trace(const tp_model_view* model, const tp_array* inputs, uint32_t input_count,
                             tp_reference** reference, int32_t* refused, tp_error* error) {
    return guarded(nullptr, error, [&] {
        *required(reference, "reference") = nullptr;
        *required(refused, "refused") = -1;
        Started started(model, inputs, input_count);
        tp_reference& made = *started.made;
        ops::require_supported(*made.model);
        made.builder.budget().limit_work(ops::kMaxLoweringWork);
        made.builder.budget().limit_steps(ops::kMaxLoweringSteps + static_cast<int64_t>(made.model->blob.size()));
        ops::GraphWalker walker(*made.model, made.builder, started.decisions(), false);
        const Graph& graph = made.model->main();
        for (uint32_t i = 0; i < input_count; ++i) walker.define(graph.inputs[i], started.inputs[i]);
        size_t next = 0;
        try {
            for (; next < graph.operators.size(); ++next) walker.lower(graph.operators[next]);
        } catch (const Error& refusal) {
            *refused = innermost(*model, 0, next, refusal.what());
        } catch (const ir::Undecided&) {  // NOLINT(bugprone-empty-catch)
            // The rest is a later segment, whose shapes only a run can tell.
        }
        made.values = walker.values();
        *reference = started.made.release();
    });
}

tp_status tp_reference_get(tp_reference* reference, uint32_t tensor, int compute, tp_array* array, tp_error* error) {
    return guarded(nullptr, error, [&] {
        *required(array, "array") = {.rank = -1};
        const size_t count = required(reference, "reference")->values.size();
        if (tensor >= count) fail(Fault::InvalidArgument, "'tensor' is {}, but there are {}", tensor, count);
        if (compute && !reference->has_values)
            fail(Fault::MissingInput, "values were asked for, but an input has none; give them all");
        const std::optional<ir::Value>& value = reference->values[tensor];
        if (!value) return;
        Shape shape = value->shape.lengths();
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            if (value->shape[axis].is_counted()) shape[axis] = -1;
        }
        *array =
            array_of(value->type, shape, compute ? reference->evaluator.evaluate(value->id).bytes.data() : nullptr);
    });
}

void tp_reference_destroy(tp_reference* reference) {
    delete reference;
}
