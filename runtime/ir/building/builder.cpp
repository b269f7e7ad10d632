#include "runtime/ir/building/builder.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/evaluation/interpreter.hpp"
#include "runtime/ir/primitives/constant.hpp"
#include "runtime/ir/primitives/input.hpp"
#include "runtime/ir/primitives/matmul.hpp"
#include "runtime/ir/sizes/symbols.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

Sizes batch_axes(const Value& matrix) {
    return {matrix.shape.begin(), matrix.shape.end() - 2};
}

/// Whether `extent` is at least 1 whenever a tensor of `shape` has elements.
bool implies_some(const Sizes& shape, const Size& extent) {
    return !extent.is_fixed() && std::ranges::any_of(shape, [&](const Size& other) { return surely(extent >= other); });
}

Sizes with_matrix(Sizes batch, const Size& rows, const Size& columns) {
    batch.insert(batch.end(), {rows, columns});
    return batch;
}

void require_one_number_type(const Value& a, const Value& b) {
    if (a.type == b.type && a.type != ElementType::Bool) return;
    fail(Fault::Type, "its operands are {} and {}, but must be numbers of one type", to_string(a.type),
         to_string(b.type));
}

}  // namespace

Sizes broadcast(const Sizes& a, const Sizes& b) {
    Sizes result = a.size() > b.size() ? a : b;
    const Sizes& shorter = a.size() > b.size() ? b : a;
    for (size_t i = 0; i < shorter.size(); ++i) {
        Size& extent = result[result.size() - shorter.size() + i];
        // Two sizes that are both 1 at present are more likely to be equal than to stay 1.
        if (surely(shorter[i] == 1)) continue;
        if (surely(extent == 1) || (extent.length() == 1 && shorter[i].length() != 1 && extent == 1)) {
            extent = shorter[i];
        } else if ((extent.length() == shorter[i].length() || extent.is_counted() || shorter[i].is_counted()) &&
                   extent == shorter[i]) {
            if (shorter[i].is_fixed()) extent = shorter[i];
        } else if (shorter[i] != 1) {
            fail(Fault::Shape, "the shapes {} and {} do not broadcast", to_string(a), to_string(b));
        }
    }
    return result;
}

Builder::Builder(std::shared_ptr<Symbols> symbols) {
    program_.symbols = symbols ? std::move(symbols) : std::make_shared<Symbols>();
}

void Builder::name(const Value& value, const std::string& name) {
    std::string& current = program_.definitions[value.id].name;
    if (current.empty()) current = name;
}

Value Builder::add(ElementType type, Sizes shape, PrimitivePtr primitive) {
    if (!is_supported(type)) fail(Fault::Unsupported, "the element type {} is not supported", to_string(type));
    Definition definition{{0, type, std::move(shape)}, std::move(primitive), source_};
    budget_.spend_work(work_to_build(definition));
    const bool is_input = definition.as<Input>() != nullptr;
    if (definition.value.count().is(0) && !is_input) {
        definition.primitive = definition.value.shape.is_fixed()
                                   ? PrimitivePtr(std::make_shared<Constant>(Array{type, definition.value.shape, {}}))
                                   : std::make_shared<Map>(literal(type, 0.0));
    }

    const std::vector<ValueId> read = operands(definition);
    if (read.size() > kMaxOperands) throw std::logic_error("a primitive reads too many values");
    constant_.push_back(definition.is_foldable() &&
                        std::ranges::all_of(read, [&](ValueId id) { return constant_[id]; }));
    definition.value.id = static_cast<ValueId>(program_.definitions.size());
    if (is_input) program_.inputs.push_back(definition.value.id);
    return program_.definitions.emplace_back(std::move(definition)).value;
}

Size Builder::count(const Value& scalar, const Size& limit) {
    const size_t number = std::ranges::find(program_.counts, scalar.id) - program_.counts.begin();
    if (number == program_.counts.size()) program_.counts.push_back(scalar.id);
    return program_.symbols->count(number, limit);
}

Value Builder::dequantise(ElementType type, const Dequantisation& dequantisation) {
    const Value quantised = program_.value(dequantisation.quantised);
    Expr element = load(quantised, coordinates(quantised.shape));
    // Converting a signed integer takes one instruction, and an unsigned one may take several.
    if (is_integer(quantised.type)) element = cast(element, ElementType::Int32);
    element = cast(element, dequantisation.zero.type());
    return add(type, quantised.shape,
               Map{cast((element - dequantisation.zero) * dequantisation.scale, type), dequantisation});
}

Value Builder::input(const std::string& input_name, ElementType type, Sizes shape, std::optional<Array> values,
                     Sizes elements) {
    if (element_count(shape).is(0)) values = Array{type, shape.lengths(), {}};
    Value value = add(type, std::move(shape), Input{std::move(values), std::move(elements)});
    name(value, input_name);
    return value;
}

Value Builder::constant(Array values) {
    const ElementType type = values.type;
    Sizes shape = values.shape;
    return add(type, std::move(shape), Constant{std::move(values)});
}

Value Builder::sizes(Sizes shape, const Sizes& elements) {
    if (elements.is_fixed()) return constant(Array::from_integers(ElementType::Int64, shape, elements));
    std::vector<Expr> list;
    list.reserve(elements.size());
    for (const Size& element : elements) list.push_back(length(element, ElementType::Int64));
    const Index position = flatten(coordinates(shape), shape);
    return add(ElementType::Int64, std::move(shape), Map{pick(list, position)});
}

Value Builder::zeros(ElementType type, Sizes shape) {
    return shape.is_fixed() ? view(type, shape, {}) : add(type, std::move(shape), Map{literal(type, 0.0)});
}

Value Builder::view(ElementType type, const Shape& shape, std::vector<Region> regions) {
    std::erase_if(regions, [](const Region& region) { return element_count(region.size) == 0; });
    return add(type, shape, View{std::move(regions)});
}

Value Builder::map(Sizes shape, const std::function<Expr(const Coords&)>& body) {
    element_count(shape);  // Refuses a shape that is too large.
    const Expr expr = body(coordinates(shape));
    return add(expr.type(), std::move(shape), Map{expr});
}

Value Builder::elementwise(const std::vector<Value>& inputs,
                           const std::function<Expr(const std::vector<Expr>&)>& body) {
    Sizes shape;
    for (const Value& input : inputs) shape = broadcast(shape, input.shape);
    return map(shape, [&](const Coords& at) {
        std::vector<Expr> elements;
        elements.reserve(inputs.size());
        for (const Value& input : inputs) elements.push_back(load_broadcast(input, at));
        return body(elements);
    });
}

Value Builder::reduce(Op op, Sizes shape, Sizes extents,
                      const std::function<Expr(const Coords&, const Coords&)>& body) {
    element_count(shape);  // Refuses a shape that is too large.
    const Size count = element_count(extents);
    const Expr expr = body(coordinates(shape), coordinates(extents, static_cast<int64_t>(shape.size())));
    if (count.is(0)) return add(expr.type(), std::move(shape), Map{identity(op, expr.type())});
    if (count.is(1)) return add(expr.type(), std::move(shape), Map{expr});
    return add(expr.type(), std::move(shape), Reduce{op, std::move(extents), expr});
}

Value Builder::matmul(const Value& a, const Value& b) {
    require_one_number_type(a, b);
    if (a.rank() < 2 || b.rank() < 2 || a.shape.back() != b.shape[b.rank() - 2]) {
        fail(Fault::Shape, "matrices of shapes {} and {} cannot be multiplied", to_string(a.shape), to_string(b.shape));
    }
    const Sizes batch = broadcast(batch_axes(a), batch_axes(b));
    const Size rows = a.shape[a.rank() - 2];
    const Size depth = a.shape.back();
    const Size columns = b.shape.back();
    // The kernels take at least one step of the sum, unless the result is empty too.
    if (!implies_some(with_matrix(batch, rows, columns), depth) && depth == 0)
        return zeros(a.type, with_matrix(batch, rows, columns));
    const Value left = expand(*this, a, with_matrix(batch, rows, depth));
    const Value right = element_count(batch_axes(b)).is(1) ? reshape(*this, b, {depth, columns})
                                                           : expand(*this, b, with_matrix(batch, depth, columns));
    return add(a.type, with_matrix(batch, rows, columns), MatMul{left.id, right.id});
}

Value Builder::conv(const Value& input, const Value& weights, const Sizes& spatial, ConvGeometry geometry) {
    require_one_number_type(input, weights);
    const int64_t groups = geometry.groups;
    const bool ranks_fit = input.shape.size() == spatial.size() + 2 && weights.rank() == input.rank();
    if (!ranks_fit || groups < 1 || groups > kMaxElements || weights.shape[0] % groups != 0 ||
        input.shape[1] != (geometry.transposed ? weights.shape[0] : weights.shape[1] * groups)) {
        fail(Fault::Shape, "an input of shape {} does not fit weights of shape {} in {} group(s)",
             to_string(input.shape), to_string(weights.shape), groups);
    }
    Sizes shape{input.shape[0], geometry.transposed ? weights.shape[1] * groups : weights.shape[0]};
    shape.insert(shape.end(), spatial.begin(), spatial.end());
    const auto is_empty = [&](const Size& extent) { return !implies_some(shape, extent) && extent == 0; };
    if (std::ranges::any_of(input.shape, is_empty) || weights.count() == 0) return zeros(input.type, shape);
    return add(input.type, shape, Conv{input.id, weights.id, std::move(geometry)});
}

std::vector<ValueId> Builder::missing(const Value& value) {
    std::vector<ValueId> ids = evaluator_.missing(value.id);
    for (const ValueId id : ids) budget_.spend_work(work_to_build(program_.definitions[id]));
    return ids;
}

double Builder::steps_to_host(const Value& value, const std::vector<ValueId>& missing) const {
    // The caller will also read each element of the result once.
    auto steps = static_cast<double>(value.count().length());
    for (const ValueId id : missing) steps += steps_to_evaluate(program_, program_.definitions[id]);
    return steps;
}

Array Builder::host(const Value& value) {
    const std::vector<ValueId> ids = missing(value);
    std::vector<ValueId> consulted;
    for (const ValueId id : ids) {
        const Definition& definition = program_.definitions[id];
        const auto* input = definition.as<Input>();
        if (input == nullptr) continue;
        if (!input->values) {
            fail(Fault::MissingInput, "a shape depends on the values of the input {}; write it from host memory first",
                 quote(definition.name));
        }
        consulted.push_back(id);
    }
    budget_.spend_steps(steps_to_host(value, ids));
    for (const ValueId id : consulted) {
        const auto input = std::make_shared<Input>(*program_.definitions[id].as<Input>());
        input->consulted = true;
        program_.definitions[id].primitive = input;
    }
    return evaluator_.evaluate(value.id);
}

Sizes Builder::host_sizes(const Value& value) {
    const std::optional<std::vector<Expr>> elements = is_constant(value) ? std::nullopt : shape_values_.elements(value);
    if (!elements) return host(value).integers();
    Sizes sizes;
    for (const Expr& element : *elements) sizes.push_back(decided_size(element));
    return sizes;
}

std::optional<Size> Builder::whole_size(const Value& scalar) {
    const std::optional<std::vector<Expr>> elements = is_constant(scalar)
                                                          ? std::vector{literal(scalar.type, element(host(scalar), 0))}
                                                          : shape_values_.elements(scalar);
    return elements ? whole_number(elements->front()) : std::nullopt;
}

Value Builder::simplified(const Value& value) {
    if (!shape_values_.follows_sizes(value) || program_.definitions[value.id].primitive->operands().empty())
        return value;
    const std::optional<std::vector<Expr>> elements = shape_values_.elements(value);
    if (!elements) return value;
    return add(value.type, value.shape, Map{pick(*elements, flatten(coordinates(value.shape), value.shape))});
}

Program Builder::finish(const std::vector<Value>& outputs) {
    for (const Value& output : outputs) program_.outputs.push_back(output.id);
    return std::move(program_);
}

}  // namespace tp::ir
