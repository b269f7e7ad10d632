#pragma once

#include <concepts>
#include <functional>
#include <set>

#include "runtime/ir/building/lowering_budget.hpp"
#include "runtime/ir/building/shape_values.hpp"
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
    /// The program's sizes follow from `symbols`, or else from symbols of its own.
    explicit Builder(std::shared_ptr<Symbols> symbols = nullptr);
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;

    /// Sets the operator that the following primitives are attributed to.
    void set_source(int source) { source_ = source; }

    /// Loops may be rolled if none of their tables needs more bytes than this. It starts as 0, which forbids that.
    int64_t rolled_bytes() const { return in_rolled_loop_ ? 0 : rolled_bytes_; }
    void set_rolled_bytes(int64_t bytes) { rolled_bytes_ = bytes; }
    /// Whether the following primitives are the body of a rolled loop. Such loops do not nest.
    bool in_rolled_loop() const { return in_rolled_loop_; }
    void set_in_rolled_loop(bool inside) { in_rolled_loop_ = inside; }

    /// Names a value, unless it has a name already.
    void name(const Value& value, const std::string& name);

    /// Adds an input of the program. Its `values` are needed only if they decide a shape. See Input for
    /// `elements`.
    Value input(const std::string& name, ElementType type, Sizes shape, std::optional<Array> values = std::nullopt,
                Sizes elements = {});

    Value constant(Array values);

    /// Adds a list of sizes as a tensor of int64, with any shape that has one element for each.
    Value sizes(Sizes shape, const Sizes& elements);

    Value zeros(ElementType type, Sizes shape);

    /// Adds a view of any regions. movement.hpp has functions for the usual ones.
    Value view(ElementType type, const Shape& shape, std::vector<Region> regions);

    /// Adds a map whose element at the coordinates `at` is body(at). The result has the type of that expression.
    Value map(Sizes shape, const std::function<Expr(const Coords& at)>& body);

    /// Adds a map over the broadcast shape of the inputs. `body` is given one element of each input.
    Value elementwise(const std::vector<Value>& inputs, const std::function<Expr(const std::vector<Expr>& x)>& body);

    /// Adds a reduction. `over` has a coordinate for each of `extents`. Floats are summed in at least float32.
    Value reduce(Op op, Sizes shape, Sizes extents,
                 const std::function<Expr(const Coords& at, const Coords& over)>& body);

    /// Adds a matrix product. Both operands have rank 2 or more, and their batch axes are broadcast.
    Value matmul(const Value& a, const Value& b);

    /// Adds a convolution whose result has the spatial extents `spatial`. Pads may be negative.
    Value conv(const Value& input, const Value& weights, const Sizes& spatial, ConvGeometry geometry);

    /// Adds a map of `type` whose elements are (quantised - zero) * scale.
    Value dequantise(ElementType type, const Dequantisation& dequantisation);

    /// Makes a size of an int32 scalar that the GPU computes, which must lie from 0 to `limit`.
    Size count(const Value& scalar, const Size& limit);

    /// Adds any primitive, without checking that its operands fit. A result with no elements becomes a constant.
    Value add(ElementType type, Sizes shape, PrimitivePtr primitive);

    template <std::derived_from<Primitive> Kind>
    Value add(ElementType type, Sizes shape, Kind primitive) {
        return add(type, std::move(shape), std::make_shared<const Kind>(std::move(primitive)));
    }

    /// Whether the value follows from constants alone, and not from any input.
    bool is_constant(const Value& value) const { return constant_[value.id]; }

    /// Computes a value on the CPU, usually because it decides a shape. The program is then right only for the input
    /// values that this read. If an input's values are needed and were not given, Fault::MissingInput names it.
    Array host(const Value& value);

    /// Like host(), for integers or booleans. The result follows the symbols and the input values that it comes from
    /// where it can, and the program is then right for all of those that meet its conditions.
    Sizes host_sizes(const Value& value);

    /// The size that a number of any type is, if it is a whole number of moderate magnitude and can be followed.
    std::optional<Size> whole_size(const Value& scalar);

    /// See ShapeValues::follows_sizes().
    bool follows_sizes(const Value& value) { return shape_values_.follows_sizes(value); }

    /// Gives a small value that follows from sizes alone as a constant, or else as a map with no operands.
    Value simplified(const Value& value);

    /// The inputs whose elements host_sizes() has used.
    const std::set<ValueId>& inputs_in_sizes() const { return shape_values_.inputs_used(); }

    /// Whether host() would leave enough of the budget for the work that cannot be avoided.
    bool is_cheap(const Value& value) { return budget_.can_spare(steps_to_host(value, missing(value))); }

    /// The budget that every primitive and every call of host() is charged to.
    LoweringBudget& budget() { return budget_; }

    const Program& program() const { return program_; }

    /// Sets the outputs and moves the program out of the builder.
    Program finish(const std::vector<Value>& outputs);

private:
    std::vector<ValueId> missing(const Value& value);
    double steps_to_host(const Value& value, const std::vector<ValueId>& missing) const;

    Program program_;
    Evaluator evaluator_{program_};
    LoweringBudget budget_;
    std::vector<bool> constant_;
    ShapeValues shape_values_{*this};
    int64_t rolled_bytes_ = 0;
    bool in_rolled_loop_ = false;
    int source_ = kNoOperator;
};

/// The shape that two shapes broadcast to, by NumPy's rule.
Sizes broadcast(const Sizes& a, const Sizes& b);

}  // namespace tp::ir
