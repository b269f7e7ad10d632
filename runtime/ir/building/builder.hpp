#pragma once

#include <functional>
#include <map>

#include "runtime/ir/building/lowering_budget.hpp"
#include "runtime/ir/evaluation/evaluator.hpp"
#include "runtime/ir/program.hpp"

namespace tp::ir {

/// No primitive reads more values than this, so that any one fits the eight storage blocks of OpenGL 4.3. Longer lists
/// (Sum, Concat) are built as chains or trees, which fusion merges again where it can.
constexpr size_t kMaxOperands = 7;

/// Appends primitives to a program. Shapes and types that do not fit are refused with Fault::Shape and Fault::Type, in
/// words that read well after an operator's name.
class Builder {
public:
    Builder() = default;
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;

    /// The operator that later primitives are attributed to.
    void set_source(int source) { source_ = source; }

    /// Names a value, unless it has a name.
    void name(const Value& value, const std::string& name);

    Value input(const std::string& name, ElementType type, Shape shape, std::optional<Array> values = std::nullopt);
    Value constant(Array values);

    /// See views.hpp for the usual ones.
    Value view(ElementType type, Shape shape, std::vector<Region> regions);

    /// The result has the type of the expression.
    Value map(Shape shape, const std::function<Expr(const Coords& at)>& body);

    /// A map over the broadcast of the inputs' shapes, given their elements.
    Value elementwise(const std::vector<Value>& inputs, const std::function<Expr(const std::vector<Expr>& x)>& body);

    /// `over` has a coordinate for each of `extents`. Floats are summed in at least float32.
    Value reduce(Op op, Shape shape, Shape extents,
                 const std::function<Expr(const Coords& at, const Coords& over)>& body);

    /// Both have rank 2 or more; batch axes broadcast.
    Value matmul(const Value& a, const Value& b);

    /// `spatial` is the result's spatial extents. Pads may be negative.
    Value conv(const Value& input, const Value& weights, const Shape& spatial, ConvGeometry geometry);

    /// A map of `type` whose elements are (level - zero) * scale; see Dequantisation.
    Value dequantise(ElementType type, const Dequantisation& dequantisation);

    /// The same elements, with `counted` in place of what the value had. What is built on a counted value is counted
    /// too, or else throws Undecided.
    Value with_count(const Value& value, std::optional<Counted> counted);
    const std::optional<Counted>& counted(const Value& value) const { return program_.definitions[value.id].counted; }

    /// Appends any primitive as it is.
    Value add(ElementType type, Shape shape, Primitive primitive);

    /// True if the value follows from constants alone, and not from any input's data.
    bool is_constant(const Value& value) const { return constant_[value.id]; }

    /// The values, worked out on the CPU: for those that decide a shape. The program then holds only for the inputs'
    /// values that were read; if one was not given, Fault::MissingInput names it.
    Array host(const Value& value);

    /// Whether host() would leave enough of the budget for work that cannot be done without.
    bool is_cheap(const Value& value) { return budget_.can_spare(steps_to_host(value, missing(value))); }

    /// Every primitive, and every call of host(), is charged to it.
    LoweringBudget& budget() { return budget_; }

    const Program& program() const { return program_; }
    Program finish(const std::vector<Value>& outputs);

private:
    Value append(Definition definition);
    Counted inherit_count(const Definition& definition);
    std::vector<ValueId> missing(const Value& value);
    double steps_to_host(const Value& value, const std::vector<ValueId>& missing) const;

    Program program_;
    Evaluator evaluator_{program_};
    LoweringBudget budget_;
    std::vector<bool> constant_;
    /// By a count and a lower bound than its own: the lesser of the two.
    std::map<std::pair<ValueId, int64_t>, ValueId> cropped_counts_;
    int source_ = kNoOperator;
};

/// NumPy's rule.
Shape broadcast(const Shape& a, const Shape& b);

}  // namespace tp::ir
