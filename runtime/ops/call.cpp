#include "runtime/ops/call.hpp"

#include <algorithm>

#include "runtime/ir/evaluation/interpreter.hpp"
#include "runtime/model/quantisation.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

template <typename T>
const T* find(const Operator& op, std::string_view name) {
    return std::get_if<T>(op.attribute(name));
}

bool is_present(const Model& model, const std::vector<TensorIndex>& tensors, size_t i) {
    return i < tensors.size() && model.tensors[tensors[i]].kind != TensorKind::Empty;
}

Value at_most(const Value& value, size_t i, int64_t most) {
    if (value.count() <= most) return value;
    fail(Fault::Shape, "its input {} holds {} values, but may hold at most {}", i, value.count(), most);
}

}  // namespace

Call::Call(GraphWalker& walker, const Operator& op, int64_t version, const Given* given, bool sets_outputs)
    : builder(walker.builder()), opset(version), walker_(walker), op_(op), given_(given), sets_outputs_(sets_outputs) {}

Value Call::as(std::string_view type, int64_t version, const std::vector<Value>& inputs) const {
    const Given given(inputs.begin(), inputs.end());
    Call inner(walker_, op_, version, &given, false);
    return find_row(type, version)->lower(inner);
}

Value Call::hand_over(std::string_view type, int64_t version, const Given& inputs) const {
    Call inner(walker_, op_, version, &inputs, sets_outputs_);
    return find_row(type, version)->lower(inner);
}

Value Call::apply(std::string_view type, const std::vector<Value>& inputs, std::vector<Attribute> attributes) const {
    const Operator op{.attributes = std::move(attributes)};
    return Call(walker_, op).as(type, kNewestOpset, inputs);
}

bool Call::has_input(size_t i) const {
    return given_ ? i < given_->size() && (*given_)[i] : is_present(walker_.model(), op_.inputs, i);
}

std::optional<Value> Call::optional_input(size_t i) const {
    return has_input(i) ? std::optional(input(i)) : std::nullopt;
}

bool Call::holds_nibbles(size_t i) const {
    return !given_ && has_input(i) && is_nibble(walker_.model().tensors[op_.inputs[i]].type);
}

const Value& Call::input(size_t i) const {
    if (!has_input(i)) fail(Fault::BadModel, "its input {} is omitted, but is required in opset {}", i, opset);
    return given_ ? (*given_)[i].value() : walker_.value(op_.inputs[i]);
}

std::vector<Value> Call::inputs() const {
    std::vector<Value> values;
    for (size_t i = 0; i < input_count(); ++i) {
        values.push_back(input(i));
        require_same_type(values.front(), values.back());
    }
    return values;
}

const Value& Call::typed(size_t i, bool fits, const char* expected) const {
    if (fits) return input(i);
    fail(Fault::Type, "{} is {}, but must be {}",
         given_ ? "an input" : "its input " + quote(walker_.model().tensors[op_.inputs[i]].name),
         to_string(input(i).type), expected);
}

const Value& Call::floats(size_t i) const {
    return typed(i, is_float(input(i).type), "of a floating-point type");
}

const Value& Call::numbers(size_t i) const {
    return typed(i, input(i).type != ElementType::Bool, "of a numeric type");
}

const Value& Call::indices(size_t i) const {
    return typed(i, is_integer(input(i).type), "of an integer type");
}

const Value& Call::booleans(size_t i) const {
    return typed(i, input(i).type == ElementType::Bool, "bool");
}

Expr Call::scalar(size_t i) const {
    const Value& value = input(i);
    if (value.count() != 1) {
        fail(Fault::Shape, "its input {} has the shape {}, but must hold one value", i, to_string(value.shape));
    }
    if (builder.is_constant(value)) return ir::literal(value.type, ir::element(walker_.host(value), 0));
    return load(value, Coords(value.shape.size(), Index(0)));
}

bool Call::has_output(size_t i) const {
    return sets_outputs_ && is_present(walker_.model(), op_.outputs, i);
}

void Call::set_output(size_t i, const Value& value) {
    if (has_output(i)) walker_.define(op_.outputs[i], value);
}

int64_t Call::integer(std::string_view name, int64_t fallback) const {
    const auto* value = find<int64_t>(op_, name);
    return value != nullptr ? *value : fallback;
}

double Call::real(std::string_view name, double fallback) const {
    const auto* value = find<float>(op_, name);
    return value != nullptr ? *value : fallback;
}

std::string_view Call::text(std::string_view name, std::string_view fallback) const {
    const auto* value = find<std::string>(op_, name);
    return value != nullptr && !value->empty() ? std::string_view(*value) : fallback;
}

Shape Call::integers(std::string_view name, const Shape& fallback, int64_t most) const {
    const auto* value = find<Shape>(op_, name);
    if (value == nullptr || value->empty()) return fallback;
    if (std::ssize(*value) > most)
        fail(Fault::Shape, "its attribute '{}' holds {} values, but may hold at most {}", name, value->size(), most);
    return *value;
}

std::vector<double> Call::reals(std::string_view name) const {
    const auto* value = find<std::vector<float>>(op_, name);
    return value != nullptr ? std::vector<double>(value->begin(), value->end()) : std::vector<double>();
}

const Value& Call::tensor(std::string_view name) const {
    return walker_.value(find<TensorRef>(op_, name)->index);
}

std::vector<std::string> Call::texts(std::string_view name) const {
    const auto* value = find<std::vector<std::string>>(op_, name);
    return value != nullptr ? *value : std::vector<std::string>();
}

const Graph& Call::graph(std::string_view name) const {
    return walker_.model().graphs[find<GraphRef>(op_, name)->index];
}

ElementType Call::type(std::string_view name, ElementType fallback) const {
    const auto named = static_cast<ElementType>(integer(name, static_cast<int64_t>(fallback)));
    return named == ElementType::Bfloat16 ? ElementType::Float32 : named;
}

int Call::axis(int rank, int64_t fallback) const {
    return normalise_axis(integer("axis", fallback), rank);
}

Array Call::host(size_t i, int64_t most) const {
    return walker_.host(at_most(input(i), i, most));
}

Shape Call::host_integers(size_t i, int64_t most) const {
    if (input(i).count() == 0) return {};
    indices(i);
    return host(i, most).integers();
}

Sizes Call::host_sizes(size_t i, int64_t most) const {
    if (input(i).count() == 0) return {};
    return walker_.host_sizes(at_most(indices(i), i, most));
}

bool Call::is_input_since(size_t i, int moved) const {
    if (opset < moved && has_input(i)) {
        fail(Fault::BadModel, "it has an input {}, which exists from opset {}, but the model's opset is {}", i, moved,
             opset);
    }
    return opset >= moved;
}

std::optional<Sizes> Call::list(std::string_view name, size_t i, int moved, int64_t most) const {
    if (is_input_since(i, moved)) return has_input(i) ? std::optional(host_sizes(i, most)) : std::nullopt;
    return has(name) ? std::optional<Sizes>(integers(name, {}, most)) : std::nullopt;
}

int normalise_axis(int64_t axis, int rank) {
    if (axis < -rank || axis >= rank) fail(Fault::Shape, "there is no axis {} in a tensor of rank {}", axis, rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> normalise_axes(const Shape& axes, int rank) {
    std::vector<int> result;
    for (const int64_t given : axes) {
        const int axis = normalise_axis(given, rank);
        if (std::ranges::count(result, axis) > 0) fail(Fault::Shape, "the axis {} is listed twice", axis);
        result.push_back(axis);
    }
    return result;
}

std::vector<int> axes_from(int first, int rank) {
    std::vector<int> axes;
    for (int axis = first; axis < rank; ++axis) axes.push_back(axis);
    return axes;
}

Size in_range(std::string_view what, const Size& value, const Size& low, const Size& high) {
    // The limit on elements is checked for every tensor's capacity, so it need not be a condition.
    if (value >= low && (high.is(kMaxElements) ? value.length() <= kMaxElements : bool{value <= high})) return value;
    fail(Fault::Shape, "{} is {}, but must be from {} to {}", what, value, low, high);
}

void require_length(std::string_view what, const Size& found, const Size& expected) {
    if (found != expected) fail(Fault::Shape, "{} has {} value(s), but needs {}", what, found, expected);
}

void require_rank(const Value& value, int least, int most) {
    if (value.rank() >= least && value.rank() <= most) return;
    fail(Fault::Shape, "an input has the shape {}, but must have {} axes", to_string(value.shape),
         least == most ? std::to_string(least) : fmt::format("{} to {}", least, most));
}

void require_shape(std::string_view what, const Value& value, const Sizes& expected) {
    if (value.shape == expected) return;
    fail(Fault::Shape, "{} has the shape {}, but must have {}", what, to_string(value.shape), to_string(expected));
}

void require_broadcasts_to(std::string_view what, const Value& value, const Sizes& shape) {
    if (ir::broadcast(value.shape, shape) == shape) return;
    fail(Fault::Shape, "{} has the shape {}, but must broadcast to {}", what, to_string(value.shape), to_string(shape));
}

void require_same_type(const Value& a, const Value& b) {
    if (a.type == b.type) return;
    fail(Fault::Type, "its inputs are {} and {}, but must have one type", to_string(a.type), to_string(b.type));
}

}  // namespace tp::ops
