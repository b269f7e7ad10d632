#include "plugin/src/inspect.hpp"
#include "runtime/ir/evaluation/evaluator.hpp"
#include "runtime/ops/lower.hpp"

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

}  // namespace

tp_status tp_reference_create(const tp_model_view* model, const tp_array* inputs, uint32_t input_count,
                              tp_reference** reference, tp_error* error) {
    return guarded(nullptr, error, [&] {
        *required(reference, "reference") = nullptr;
        auto made = std::make_unique<tp_reference>();
        made->model = model_of(model);
        const std::vector<TensorIndex>& wanted = made->model->main().inputs;
        if (input_count != wanted.size())
            fail(Fault::InvalidArgument, "'input_count' is {}, but the model has {}", input_count, wanted.size());
        std::vector<ir::Value> values;
        for (uint32_t i = 0; i < input_count; ++i) {
            values.push_back(declare(made->builder, made->model->tensors[wanted[i]], required(inputs, "inputs")[i]));
            made->has_values = made->has_values && (inputs[i].data != nullptr || values.back().count() == 0);
        }
        const ops::Decisions decisions = made->has_values ? ops::Decisions::OnCpu : ops::Decisions::OnGpu;
        made->values = ops::lower_graph(*made->model, made->builder, values, decisions).values;
        *reference = made.release();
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
