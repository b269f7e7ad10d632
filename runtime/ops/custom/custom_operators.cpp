#include "runtime/ops/custom/custom_operators.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/ir/primitives/custom.hpp"
#include "runtime/model/error.hpp"
#include "runtime/ops/call.hpp"

namespace tp::ops {
namespace {

static_assert(kMaxCustomInputs <= ir::kMaxOperands);

using Definitions = std::vector<std::shared_ptr<const CustomOperator>>;

std::shared_ptr<const CustomOperator> find_last(const Definitions& definitions, const KeptOperator& name) {
    const auto found = std::find_if(definitions.rbegin(), definitions.rend(),
                                    [&](const auto& custom) { return custom->name == name; });
    return found == definitions.rend() ? nullptr : *found;
}

template <typename Number>
std::optional<std::vector<double>> numbers_in(const AttributeValue& value, bool is_list) {
    if (const auto* one = std::get_if<Number>(&value); one && !is_list) return std::vector<double>(1, *one);
    const auto* list = std::get_if<std::vector<Number>>(&value);
    if (list && is_list) return std::vector<double>(list->begin(), list->end());
    return std::nullopt;
}

std::vector<double> attribute_numbers(const Operator& op, const CustomAttribute& declared) {
    const AttributeValue* value = op.attribute(declared.name);
    if (value == nullptr) {
        if (declared.is_required) fail(Fault::BadModel, "it lacks the required attribute {}", quote(declared.name));
        return std::vector<double>(declared.is_list ? 0 : 1, declared.fallback);
    }
    const auto numbers = (declared.is_integer ? numbers_in<int64_t> : numbers_in<float>)(*value, declared.is_list);
    if (!numbers) {
        fail(Fault::Type, "its attribute {} is not {} {}, as it was registered; register it as the kind that it is",
             quote(declared.name), declared.is_list ? "a list of" : "one", declared.is_integer ? "int" : "float");
    }
    if (numbers->size() > kMaxCustomList) {
        fail(Fault::Unsupported, "its attribute {} has {} numbers, past the limit of {}; make it an input",
             quote(declared.name), numbers->size(), kMaxCustomList);
    }
    const auto too_wide = [](double number) { return number < INT32_MIN || number > INT32_MAX; };
    if (declared.is_integer && std::ranges::any_of(*numbers, too_wide)) {
        fail(Fault::Unsupported, "its attribute {} does not fit GLSL's 32-bit int; make it an input",
             quote(declared.name));
    }
    return *numbers;
}

void check_node(const Operator& op, const CustomOperator& custom) {
    if (op.inputs.size() > kMaxCustomInputs || op.outputs.size() > kMaxCustomOutputs) {
        fail(Fault::Unsupported, "it has {} inputs and {} outputs, past a custom operator's limits of {} and {}",
             op.inputs.size(), op.outputs.size(), kMaxCustomInputs, kMaxCustomOutputs);
    }
    for (const Attribute& attribute : op.attributes) {
        if (std::ranges::count(custom.attributes, attribute.name, &CustomAttribute::name) > 0) continue;
        fail(Fault::Unsupported, "its attribute {} was not declared when the operator was registered; declare it",
             quote(attribute.name));
    }
    for (const CustomAttribute& declared : custom.attributes) attribute_numbers(op, declared);
}

void check_output(size_t index, const TensorType& output) {
    if (!is_supported(output.type)) {
        fail(Fault::Type, "its shape function gave output {} no supported element type; set one", index);
    }
    if (std::ranges::any_of(output.shape, [](int64_t extent) { return extent < 0; })) {
        fail(Fault::Shape, "its shape function gave output {} the extents [{}], but none may be negative", index,
             fmt::join(output.shape, ", "));
    }
    element_count(output.shape);
}

}  // namespace

void attach_custom_operators(Model& model, const Definitions& registered) {
    std::vector<std::string> missing;
    for (const KeptOperator& kept : model.settings.kept_operators) {
        model.custom_operators.push_back(find_last(registered, kept));
        if (!model.custom_operators.back()) missing.push_back(quote(kept.domain + ":" + kept.type));
    }
    if (!missing.empty()) {
        fail(Fault::Unsupported,
             "the model needs custom operators that are not registered: {}; call tp_context_register_operator for each "
             "before loading it",
             fmt::join(missing, ", "));
    }
    for (const Graph& graph : model.graphs) {
        for (const Operator& op : graph.operators) {
            try {
                if (const auto custom = find_last(model.custom_operators, {op.domain, op.type}))
                    check_node(op, *custom);
            } catch (const Error& error) {
                fail(error.fault(), "{}: {}", describe(model, op), error.what());
            }
        }
    }
}

void lower_custom(GraphWalker& walker, const Operator& op) {
    const auto custom = find_last(walker.model().custom_operators, {op.domain, op.type});
    if (!custom) fail(Fault::MissingInput, "only a host that registers this operator can run it");
    Call call(walker, op);
    CustomSignature signature;
    std::vector<ir::ValueId> inputs;
    for (size_t i = 0; i < op.inputs.size(); ++i) {
        TensorType& input = signature.inputs.emplace_back();
        if (!call.has_input(i)) continue;
        // The host's function takes numbers. Without one, the plan need not depend on them.
        input = {call.input(i).type, custom->infer ? Shape(call.input(i).shape) : call.input(i).shape.lengths()};
        inputs.push_back(call.input(i).id);
    }
    for (const CustomAttribute& declared : custom->attributes) {
        signature.attributes.push_back(attribute_numbers(op, declared));
    }
    signature.outputs.assign(op.outputs.size(), signature.inputs.empty() ? TensorType() : signature.inputs[0]);
    if (custom->infer) custom->infer(signature);
    for (size_t i = 0; i < op.outputs.size(); ++i) check_output(i, signature.outputs[i]);

    // An extent that an output shares with the first input stays that size, so later shaders serve other lengths too.
    const Sizes first = call.has_input(0) ? call.input(0).shape : Sizes{};
    std::vector<Sizes> shapes;
    for (const TensorType& output : signature.outputs) {
        Sizes& shape = shapes.emplace_back(output.shape);
        for (size_t axis = 0; axis < std::min(shape.size(), first.size()); ++axis) {
            if (output.shape[axis] == first[axis].length()) shape[axis] = first[axis];
        }
    }
    const auto shared = std::make_shared<const CustomSignature>(std::move(signature));
    for (size_t i = 0; i < op.outputs.size(); ++i)
        call.set_output(
            i, call.builder.add(shared->outputs[i].type, shapes[i], ir::Custom{custom, shared, inputs, shapes, i}));
}

}  // namespace tp::ops
