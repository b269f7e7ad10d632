#include "runtime/ops/graph_walker.hpp"

#include <algorithm>

#include "runtime/ir/primitives/deferred.hpp"
#include "runtime/ir/primitives/input.hpp"
#include "runtime/model/quantisation.hpp"
#include "runtime/ops/custom/custom_operators.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/quantised_values.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

// What lowering an operator and throwing an exception cost, in ir::LoweringBudget's units of work. The primitives are
// charged separately, but loops and branches may lower an operator many times without making any.
constexpr int64_t kWorkPerOperator = 16;
constexpr int64_t kWorkPerException = 256;
/// How many characters or list entries of a name, a message or an attribute count as one unit of work.
constexpr int64_t kEntriesPerUnit = 16;

template <typename T>
int64_t entries_in(const T& value) {
    int64_t entries = 1;
    if constexpr (std::is_same_v<T, std::vector<std::string>>) {
        for (const std::string& text : value) entries += kEntriesPerUnit + std::ssize(text);
    } else if constexpr (std::ranges::sized_range<T>) {
        entries += std::ssize(value);
    }
    return entries;
}

int64_t work_to_read(const Operator& op) {
    int64_t entries = 0;
    for (const Attribute& attribute : op.attributes)
        entries += std::visit([](const auto& value) { return entries_in(value); }, attribute.value);
    return kWorkPerOperator + std::ssize(op.inputs) + std::ssize(op.outputs) + entries / kEntriesPerUnit;
}

Origin input_origin(const Value& value, const ir::Input& input, bool resumes) {
    if (resumes) return input.values ? Origin::Number : Origin::Data;
    if (value.count() > (is_float(value.type) ? 1 : Call::kMaxList)) return Origin::Data;
    if (is_float(value.type)) return Origin::Number;
    return input.values ? Origin::Settings : Origin::UnknownSettings;
}

/// Adds an initializer without reading it.
Value add_deferred(ir::Builder& builder, const Tensor& tensor, const Blob& blob) {
    const Tensor place{.type = tensor.type, .shape = tensor.shape, .offset = tensor.offset, .size = tensor.size};
    const Digest stored = blob.digest(tensor.offset, tensor.size);
    return builder.add(unpacked_type(tensor.type), fixed_shape(tensor).value(),
                       ir::Deferred{[place, blob] { return read_initializer(place, blob); },
                                    digest_of(std::as_bytes(std::span(&tensor.type, 1)), stored)});
}

}  // namespace

std::vector<Value> GraphWalker::graph(const Graph& graph, const std::vector<Value>& inputs) {
    if (inputs.size() != graph.inputs.size()) {
        fail(Fault::InvalidArgument, "the graph has {} input(s), but {} were given", graph.inputs.size(),
             inputs.size());
    }
    builder_.budget().spend_work(kWorkPerOperator + 2 * std::ssize(graph.outputs));
    for (size_t i = 0; i < inputs.size(); ++i) define(graph.inputs[i], inputs[i]);
    for (const Operator& op : graph.operators) lower(op);
    std::vector<Value> outputs;
    outputs.reserve(graph.outputs.size());
    for (const TensorIndex index : graph.outputs) outputs.push_back(value(index));
    return outputs;
}

void GraphWalker::lower(const Operator& op) {
    // An enclosing operator may catch the exception and try another way, so a failure is charged to the budget too.
    const auto named = [&](const std::exception& cause) {
        std::string message = describe(model_, op) + ": " + cause.what();
        builder_.budget().note_work(kWorkPerException + std::ssize(message) / kEntriesPerUnit);
        return message;
    };
    try {
        builder_.budget().spend_work(work_to_read(op));
        std::ranges::any_of(op.inputs, [&](TensorIndex input) { return is_counted(input); }) ? apply_to_counted(op)
                                                                                             : apply(op);
    } catch (const Error& error) {
        throw Error(error.fault(), named(error));
    } catch (const ir::Undecided& undecided) {
        throw ir::Undecided(named(undecided));
    }
}

void GraphWalker::apply(const Operator& op) {
    if (is_kept(model_, op)) return lower_custom(*this, op);
    Call call(*this, op);
    call.set_output(0, find_row(op.type, op.version, op.domain)->lower(call));
}

// Lowers an operator with an input whose true length along one axis is a count that the GPU computes. The builder
// checks that the primitives can carry that count. The operator might also use the axis's upper bound as a number, as
// Shape does, or a Slice from the end. To detect that, it is also lowered for a length of 1, and the output shapes are
// compared. If they disagree, this throws ir::Undecided.
void GraphWalker::apply_to_counted(const Operator& op) {
    const auto follows = [&](TensorIndex output, const Shape& for_one) {
        if (!is_counted(output)) return false;
        const Value& result = *values_[output];
        const int axis = builder_.counted(result)->axis;
        return for_one == spliced(result.shape, axis, {1});
    };
    try {
        std::vector<std::pair<TensorIndex, Value>> originals;
        for (const TensorIndex input : op.inputs) {
            if (!is_counted(input)) continue;
            const Value original = originals.emplace_back(input, *values_[input]).second;
            const Shape shape = spliced(original.shape, builder_.counted(original)->axis, {1});
            define(input, builder_.view(original.type, shape, {}));
        }
        std::exception_ptr failure;
        std::vector<Shape> shapes;
        try {
            apply(op);
            for (const TensorIndex output : op.outputs) shapes.push_back(values_[output].value_or(Value{}).shape);
        } catch (const std::runtime_error&) {
            failure = std::current_exception();
        }
        for (const auto& [input, original] : originals) define(input, original);
        if (failure) std::rethrow_exception(failure);

        apply(op);
        bool fits = true;
        for (size_t i = 0; i < shapes.size(); ++i) {
            fits =
                fits && (model_.tensors[op.outputs[i]].kind == TensorKind::Empty || follows(op.outputs[i], shapes[i]));
        }
        if (fits) return;
    } catch (const Error&) {
        // The operator may accept the true count. If it does not, the same error is thrown again once the count is
        // known.
        builder_.budget().spend_work(kWorkPerException);
    }
    throw ir::Undecided("it depends on a size that the GPU decides");
}

const Value& GraphWalker::stored(TensorIndex index) {
    if (!values_[index]) {
        const Tensor& tensor = model_.tensors[index];
        if (tensor.kind != TensorKind::Initializer) {
            fail(Fault::BadModel, "the tensor {} is read, but nothing writes it", quote(tensor.name));
        }
        define(index, tensor.size <= Blob::kSmallBytes ? builder_.constant(model_.initializer(index))
                                                       : add_deferred(builder_, tensor, model_.blob));
    }
    return *values_[index];
}

const Value& GraphWalker::value(TensorIndex index) {
    const Tensor& tensor = model_.tensors[index];
    if (!tensor.is_low_precision()) return stored(index);
    if (!reals_[index]) reals_[index] = to_reals(builder_, stored(index), tensor);
    return *reals_[index];
}

void GraphWalker::define(TensorIndex index, const Value& value) {
    const Tensor& tensor = model_.tensors[index];
    if (value.rank() > kMaxRank) {
        fail(Fault::Unsupported, "the tensor {} would have {} axes, past the limit of {}", quote(tensor.name),
             value.rank(), kMaxRank);
    }
    builder_.budget().spend_work(2 + std::ssize(tensor.name) / kEntriesPerUnit);
    values_[index] = tensor.is_low_precision() ? to_stored(builder_, value, tensor) : value;
    reals_[index].reset();
    builder_.name(*values_[index], tensor.name);
}

Origin GraphWalker::origin(const Value& value) {
    if (builder_.is_constant(value)) return Origin::Settings;
    while (origins_.size() <= value.id) {
        const ir::Definition& definition = builder_.program().definitions[origins_.size()];
        const auto* input = definition.as<ir::Input>();
        Origin found = input != nullptr ? input_origin(definition.value, *input, resumes_) : Origin::Settings;
        if ((input == nullptr && !definition.primitive->is_foldable()) || definition.counted) found = Origin::Data;
        if (random_key_ && random_key_->id == definition.value.id) found = Origin::Data;
        for (const ir::ValueId operand : operands(definition)) found = std::max(found, origins_[operand]);
        origins_.push_back(found);
    }
    return origins_[value.id];
}

Value GraphWalker::bounded(const Value& value, int axis, const Value& count) {
    if (on_cpu() || builder_.is_constant(count)) return section(builder_, value, axis, 0, host(count).integer(0));
    // The bound is at least 2, because an axis of extent 1 has no coordinate by which the count could be tracked.
    const Shape shape = spliced(value.shape, axis, {std::max<int64_t>(value.shape[axis], 2)});
    return builder_.with_count(pad_to(builder_, value, shape), ir::Counted{axis, count.id});
}

Value GraphWalker::random_key() {
    constexpr ElementType kWord = ElementType::Uint32;
    if (!random_key_)
        random_key_ = builder_.input("random key", kWord, {4}, Array::from_integers(kWord, {4}, {0, 0, 0, 0}));
    return *random_key_;
}

Array GraphWalker::host(const Value& value) {
    if (on_cpu()) return builder_.host(value);
    const ir::Program& program = builder_.program();
    const bool from_host = !resumes_ && program.definitions[value.id].as<ir::Input>() != nullptr;
    if (origin(value) == Origin::Data && !from_host) throw ir::Undecided("it needs values that the GPU computes");
    return builder_.host(value);
}

}  // namespace tp::ops
