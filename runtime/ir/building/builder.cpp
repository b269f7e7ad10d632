#include "runtime/ir/building/builder.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "runtime/ir/analysis/counted.hpp"
#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/primitives/constant.hpp"
#include "runtime/ir/primitives/input.hpp"
#include "runtime/ir/primitives/matmul.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

Shape batch_axes(const Value& matrix) {
    return {matrix.shape.begin(), matrix.shape.end() - 2};
}

Shape with_matrix(Shape batch, int64_t rows, int64_t columns) {
    batch.insert(batch.end(), {rows, columns});
    return batch;
}

void require_one_number_type(const Value& a, const Value& b) {
    if (a.type == b.type && a.type != ElementType::Bool) return;
    fail(Fault::Type, "its operands are {} and {}, but must be numbers of one type", to_string(a.type),
         to_string(b.type));
}

}  // namespace

Shape broadcast(const Shape& a, const Shape& b) {
    Shape result = a.size() > b.size() ? a : b;
    const Shape& shorter = a.size() > b.size() ? b : a;
    for (size_t i = 0; i < shorter.size(); ++i) {
        int64_t& extent = result[result.size() - shorter.size() + i];
        if (extent == 1) extent = shorter[i];
        if (shorter[i] != 1 && shorter[i] != extent) {
            fail(Fault::Shape, "the shapes {} and {} do not broadcast", to_string(a), to_string(b));
        }
    }
    return result;
}

void Builder::name(const Value& value, const std::string& name) {
    std::string& current = program_.definitions[value.id].name;
    if (current.empty()) current = name;
}

Value Builder::add(ElementType type, Shape shape, PrimitivePtr primitive) {
    if (!is_supported(type)) fail(Fault::Unsupported, "the element type {} is not supported", to_string(type));
    Definition definition{{0, type, std::move(shape)}, std::move(primitive), source_};
    budget_.spend_work(work_to_build(definition));
    const bool is_input = definition.as<Input>() != nullptr;
    if (definition.value.count() == 0 && !is_input)
        definition.primitive = std::make_shared<Constant>(Array{type, definition.value.shape, {}});

    const std::vector<ValueId> read = operands(definition);
    if (read.size() > kMaxOperands) throw std::logic_error("a primitive reads too many values");
    if (std::ranges::any_of(read, [&](ValueId id) { return program_.definitions[id].counted.has_value(); }))
        definition.counted = inherit_count(definition);
    constant_.push_back(definition.primitive->is_foldable() &&
                        std::ranges::all_of(read, [&](ValueId id) { return constant_[id]; }));
    definition.value.id = static_cast<ValueId>(program_.definitions.size());
    if (is_input) program_.inputs.push_back(definition.value.id);
    return program_.definitions.emplace_back(std::move(definition)).value;
}

/// Follows the count of a definition's operands. If the definition crops the counted axis, it crops the count too.
Counted Builder::inherit_count(const Definition& definition) {
    budget_.spend_work(work_to_expand(definition));
    Counted counted = follow_count(program_, definition);
    const int64_t bound = definition.value.shape[counted.axis];
    const bool crops = std::ranges::any_of(operands(definition), [&](ValueId id) {
        const Definition& source = program_.definitions[id];
        return source.counted && source.value.shape[source.counted->axis] > bound;
    });
    if (!crops) return counted;
    const auto [entry, added] = cropped_counts_.emplace(std::pair(counted.count, bound), 0);
    if (added) {
        const Expr lesser = minimum(load(program_.value(counted.count), {}), static_cast<double>(bound));
        entry->second = add(ElementType::Int32, {}, Map{lesser}).id;
    }
    counted.count = entry->second;
    return counted;
}

Value Builder::with_count(const Value& value, std::optional<Counted> counted) {
    const Shape strides = contiguous_strides(value.shape);
    const std::optional<Counted> own = std::exchange(program_.definitions[value.id].counted, std::nullopt);
    Value copy = view(value.type, value.shape, {{value.id, value.shape, 0, strides, 0, strides}});
    program_.definitions[value.id].counted = own;
    program_.definitions[copy.id].counted = counted;
    if (counted) constant_[copy.id] = false;
    return copy;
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

Value Builder::input(const std::string& input_name, ElementType type, Shape shape, std::optional<Array> values) {
    if (element_count(shape) == 0) values = Array{type, shape, {}};
    Value value = add(type, std::move(shape), Input{std::move(values)});
    name(value, input_name);
    return value;
}

Value Builder::constant(Array values) {
    const ElementType type = values.type;
    Shape shape = values.shape;
    return add(type, std::move(shape), Constant{std::move(values)});
}

Value Builder::view(ElementType type, Shape shape, std::vector<Region> regions) {
    std::erase_if(regions, [](const Region& region) { return element_count(region.size) == 0; });
    return add(type, std::move(shape), View{std::move(regions)});
}

Value Builder::map(Shape shape, const std::function<Expr(const Coords&)>& body) {
    element_count(shape);  // Refuses a shape that is too large.
    const Expr expr = body(coordinates(shape));
    return add(expr.type(), std::move(shape), Map{expr});
}

Value Builder::elementwise(const std::vector<Value>& inputs,
                           const std::function<Expr(const std::vector<Expr>&)>& body) {
    Shape shape;
    for (const Value& input : inputs) shape = broadcast(shape, input.shape);
    return map(shape, [&](const Coords& at) {
        std::vector<Expr> elements;
        elements.reserve(inputs.size());
        for (const Value& input : inputs) elements.push_back(load_broadcast(input, at));
        return body(elements);
    });
}

Value Builder::reduce(Op op, Shape shape, Shape extents,
                      const std::function<Expr(const Coords&, const Coords&)>& body) {
    element_count(shape);  // Refuses a shape that is too large.
    const int64_t count = element_count(extents);
    const Expr expr = body(coordinates(shape), coordinates(extents, static_cast<int64_t>(shape.size())));
    if (count == 0) return add(expr.type(), std::move(shape), Map{identity(op, expr.type())});
    if (count == 1) return add(expr.type(), std::move(shape), Map{expr});
    return add(expr.type(), std::move(shape), Reduce{op, std::move(extents), expr});
}

Value Builder::matmul(const Value& a, const Value& b) {
    require_one_number_type(a, b);
    if (a.rank() < 2 || b.rank() < 2 || a.shape.back() != b.shape[b.rank() - 2]) {
        fail(Fault::Shape, "matrices of shapes {} and {} cannot be multiplied", to_string(a.shape), to_string(b.shape));
    }
    const Shape batch = broadcast(batch_axes(a), batch_axes(b));
    const int64_t rows = a.shape[a.rank() - 2];
    const int64_t depth = a.shape.back();
    const int64_t columns = b.shape.back();
    if (depth == 0) return view(a.type, with_matrix(batch, rows, columns), {});
    const Value left = expand(*this, a, with_matrix(batch, rows, depth));
    const Value right = element_count(batch_axes(b)) == 1 ? reshape(*this, b, {depth, columns})
                                                          : expand(*this, b, with_matrix(batch, depth, columns));
    return add(a.type, with_matrix(batch, rows, columns), MatMul{left.id, right.id});
}

Value Builder::conv(const Value& input, const Value& weights, const Shape& spatial, ConvGeometry geometry) {
    require_one_number_type(input, weights);
    const int64_t groups = geometry.groups;
    const bool ranks_fit = input.shape.size() == spatial.size() + 2 && weights.rank() == input.rank();
    if (!ranks_fit || groups < 1 || groups > kMaxElements || weights.shape[0] % groups != 0 ||
        input.shape[1] != (geometry.transposed ? weights.shape[0] : weights.shape[1] * groups)) {
        fail(Fault::Shape, "an input of shape {} does not fit weights of shape {} in {} group(s)",
             to_string(input.shape), to_string(weights.shape), groups);
    }
    Shape shape{input.shape[0], geometry.transposed ? weights.shape[1] * groups : weights.shape[0]};
    shape.insert(shape.end(), spatial.begin(), spatial.end());
    if (input.count() == 0 || weights.count() == 0) return view(input.type, shape, {});
    return add(input.type, shape, Conv{input.id, weights.id, std::move(geometry)});
}

std::vector<ValueId> Builder::missing(const Value& value) {
    std::vector<ValueId> ids = evaluator_.missing(value.id);
    for (const ValueId id : ids) budget_.spend_work(work_to_build(program_.definitions[id]));
    return ids;
}

double Builder::steps_to_host(const Value& value, const std::vector<ValueId>& missing) const {
    // The caller will also read each element of the result once.
    auto steps = static_cast<double>(value.count());
    for (const ValueId id : missing) steps += steps_to_evaluate(program_, program_.definitions[id]);
    return steps;
}

Array Builder::host(const Value& value) {
    const std::vector<ValueId> ids = missing(value);
    std::vector<std::pair<ValueId, Array>> consulted;
    for (const ValueId id : ids) {
        const Definition& definition = program_.definitions[id];
        const auto* input = definition.as<Input>();
        if (input == nullptr) continue;
        if (!input->values) {
            fail(Fault::MissingInput, "a shape depends on the values of the input {}; write it from host memory first",
                 quote(definition.name));
        }
        consulted.emplace_back(id, *input->values);
    }
    budget_.spend_steps(steps_to_host(value, ids));
    for (const auto& [id, values] : consulted)
        program_.definitions[id].primitive = std::make_shared<Input>(values, true);
    return evaluator_.evaluate(value.id);
}

Program Builder::finish(const std::vector<Value>& outputs) {
    for (const Value& output : outputs) program_.outputs.push_back(output.id);
    return std::move(program_);
}

}  // namespace tp::ir
