#pragma once

#include <concepts>
#include <functional>
#include <map>

#include "runtime/ir/building/lowering_budget.hpp"
#include "runtime/ir/evaluation/evaluator.hpp"
#include "runtime/ir/primitives/conv.hpp"
#include "runtime/ir/primitives/map.hpp"
#include "runtime/ir/primitives/reduce.hpp"
#include "runtime/ir/primitives/view.hpp"
#include "runtime/ir/program.hpp"

namespace tp::ir {

/// The most values that one primitive may read. With its result, that fills the eight storage blocks of OpenGL 4.3.
/// Operators with more inputs (Sum, Concat) are built as chains or trees, which fusion merges again where it can.
constexpr size_t kMaxOperands = 7;

/// Appends primitives to a program. It refuses shapes and types that do not fit with Fault::Shape and Fault::Type, in
/// words that read well after an operator's name.
class Builder {
public:
    Builder() = default;
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;

    /// Sets the operator that the following primitives are attributed to.
    void set_source(int source) { source_ = source; }

    /// Names a value, unless it has a name already.
    void name(const Value& value, const std::string& name);

    /// Adds an input of the program. Its `values` are needed only if they decide a shape.
    Value input(const std::string& name, ElementType type, Shape shape, std::optional<Array> values = std::nullopt);

    Value constant(Array values);

    /// Adds a view of any regions. movement.hpp has functions for the usual ones.
    Value view(ElementType type, Shape shape, std::vector<Region> regions);

    /// Adds a map whose element at the coordinates `at` is body(at). The result has the type of that expression.
    Value map(Shape shape, const std::function<Expr(const Coords& at)>& body);

    /// Adds a map over the broadcast shape of the inputs. `body` is given one element of each input.
    Value elementwise(const std::vector<Value>& inputs, const std::function<Expr(const std::vector<Expr>& x)>& body);

    /// Adds a reduction. `over` has a coordinate for each of `extents`. Floats are summed in at least float32.
    Value reduce(Op op, Shape shape, Shape extents,
                 const std::function<Expr(const Coords& at, const Coords& over)>& body);

    /// Adds a matrix product. Both operands have rank 2 or more, and their batch axes are broadcast.
    Value matmul(const Value& a, const Value& b);

    /// Adds a convolution whose result has the spatial extents `spatial`. Pads may be negative.
    Value conv(const Value& input, const Value& weights, const Shape& spatial, ConvGeometry geometry);

    /// Adds a map of `type` whose elements are (quantised - zero) * scale.
    Value dequantise(ElementType type, const Dequantisation& dequantisation);

    /// Gives the same elements with another count, or with none. Whatever is built on a counted value is counted too;
    /// where that is impossible, the builder throws Undecided.
    Value with_count(const Value& value, std::optional<Counted> counted);
    const std::optional<Counted>& counted(const Value& value) const { return program_.definitions[value.id].counted; }

    /// Adds any primitive, without checking that its operands fit. A result with no elements becomes a constant.
    Value add(ElementType type, Shape shape, PrimitivePtr primitive);

    template <std::derived_from<Primitive> Kind>
    Value add(ElementType type, Shape shape, Kind primitive) {
        return add(type, std::move(shape), std::make_shared<const Kind>(std::move(primitive)));
    }

    /// Whether the value follows from constants alone, and not from any input.
    bool is_constant(const Value& value) const { return constant_[value.id]; }

    /// Computes a value on the CPU, usually because it decides a shape. The program is then right only for the input
    /// values that this read. If an input's values are needed and were not given, Fault::MissingInput names it.
    Array host(const Value& value);

    /// Whether host() would leave enough of the budget for the work that cannot be avoided.
    bool is_cheap(const Value& value) { return budget_.can_spare(steps_to_host(value, missing(value))); }

    /// The budget that every primitive and every call of host() is charged to.
    LoweringBudget& budget() { return budget_; }

    const Program& program() const { return program_; }

    /// Sets the outputs and moves the program out of the builder.
    Program finish(const std::vector<Value>& outputs);

private:
    Counted inherit_count(const Definition& definition);
    std::vector<ValueId> missing(const Value& value);
    double steps_to_host(const Value& value, const std::vector<ValueId>& missing) const;

    Program program_;
    Evaluator evaluator_{program_};
    LoweringBudget budget_;
    std::vector<bool> constant_;
    /// For a count and a bound that crops it, the value that holds the smaller of the two.
    std::map<std::pair<ValueId, int64_t>, ValueId> cropped_counts_;
    int source_ = kNoOperator;
};

/// The shape that two shapes broadcast to, by NumPy's rule.
Shape broadcast(const Shape& a, const Shape& b);

}  // namespace tp::ir
