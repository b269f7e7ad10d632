#include "runtime/ops/graph_walker.hpp"

#include <algorithm>

#include "runtime/ir/primitives/deferred.hpp"
#include "runtime/ir/primitives/input.hpp"
#include "runtime/ir/primitives/suppress.hpp"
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
    if (!value.shape.is_fixed() || value.count() > (is_float(value.type) ? 1 : Call::kMaxList)) return Origin::Data;
    if (is_float(value.type)) return Origin::Number;
    return input.values ? Origin::Settings : Origin::UnknownSettings;
}

/// Whether the CPU could not compute a definition even from known operands.
bool needs_gpu(const ir::Definition& definition) {
    const Expr* body = definition.primitive->stored_expression();
    if (std::ranges::any_of(definition.value.shape, &Size::is_counted)) return true;
    if (body == nullptr) return !definition.primitive->is_foldable() && definition.as<ir::Suppress>() == nullptr;
    return (*body)->follows_lengths &&
           std::ranges::any_of(ir::post_order({*body}), [](const Expr& node) { return node->number.is_counted(); });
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
        const auto is_counted = [&](TensorIndex input) {
            return values_[input] && std::ranges::any_of(values_[input]->shape, &Size::is_counted);
        };
        if (decisions_ == Decisions::BetweenSegments && std::ranges::any_of(op.inputs, is_counted))
            throw ir::Undecided("it depends on a size that the GPU decides");
        apply(op);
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
    values_[index] = tensor.is_low_precision() ? to_stored(builder_, value, tensor) : builder_.simplified(value);
    reals_[index].reset();
    builder_.name(*values_[index], tensor.name);
}

Origin GraphWalker::origin(const Value& value) {
    if (builder_.is_constant(value)) return Origin::Settings;
    while (origins_.size() <= value.id) {
        const ir::Definition& definition = builder_.program().definitions[origins_.size()];
        const auto* input = definition.as<ir::Input>();
        Origin found = input != nullptr ? input_origin(definition.value, *input, resumes_) : Origin::Settings;
        if (input == nullptr && needs_gpu(definition)) found = Origin::Data;
        if (random_key_ && random_key_->id == definition.value.id) found = Origin::Data;
        for (const ir::ValueId operand : operands(definition)) found = std::max(found, origins_[operand]);
        origins_.push_back(found);
    }
    return origins_[value.id];
}

Size GraphWalker::counted(const Value& count, const Size& limit) {
    return on_cpu() || builder_.is_constant(count) ? Size(host(count).integer(0)) : builder_.count(count, limit);
}

Cache* GraphWalker::cache(const Value& value) const {
    const auto found = std::ranges::find(caches_, value.id, &Cache::input);
    return found == caches_.end() ? nullptr : &*found;
}

Value GraphWalker::random_key() {
    // Each iteration needs numbers of its own.
    if (builder_.in_rolled_loop()) throw ir::Undecided("it is random");
    constexpr ElementType kWord = ElementType::Uint32;
    if (!random_key_)
        random_key_ = builder_.input("random key", kWord, {4}, Array::from_integers(kWord, {4}, {0, 0, 0, 0}));
    return *random_key_;
}

void GraphWalker::require_on_host(const Value& value) {
    const bool from_host = !resumes_ && builder_.program().definitions[value.id].as<ir::Input>() != nullptr;
    if (!on_cpu() && !from_host && origin(value) == Origin::Data)
        throw ir::Undecided("it needs values that the GPU computes");
}

Array GraphWalker::host(const Value& value) {
    require_on_host(value);
    return builder_.host(value);
}

std::optional<Size> GraphWalker::whole_size(const Value& scalar) {
    if (!builder_.follows_sizes(scalar)) require_on_host(scalar);
    return builder_.whole_size(scalar);
}

Sizes GraphWalker::host_sizes(const Value& value) {
    if (!builder_.follows_sizes(value)) require_on_host(value);
    return builder_.host_sizes(value);
}

}  // namespace tp::ops
