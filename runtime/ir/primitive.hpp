#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/ir/value.hpp"
#include "runtime/model/array.hpp"
#include "runtime/model/blob.hpp"

namespace tp::ir {

struct Dequantisation;
struct Program;
class Primitive;

using PrimitivePtr = std::shared_ptr<const Primitive>;

/// The values that have been computed on the CPU.
using Arrays = std::unordered_map<ValueId, Array>;

/// What a primitive may be fused with. An epilogue is an elementwise expression that a kernel applies to each result
/// before storing it.
enum class Fusion : uint8_t {
    /// It computes nothing, because its elements come from outside the program.
    Source,
    /// Its element expression can be substituted into its readers, or be another kernel's epilogue. It needs no kernel
    /// of its own.
    Elementwise,
    /// Elementwise operands can be substituted into its element expression, and it takes an epilogue. It needs no
    /// kernel of its own.
    Reduction,
    /// Its kernel asks for each operand in a certain layout, can read it through views and dequantisation, and takes
    /// an epilogue.
    Tiled,
    /// It fuses with nothing. Its operands are stored, so its kernel may read any element any number of times.
    Opaque,
};

/// Says how to compute one element of a result. The variables of `body` are the element's coordinates, followed by one
/// for each of `extents`. If there are extents, the element combines `body` over all of them with `op`.
struct ElementExpression {
    Expr body;
    Sizes extents;
    /// Add, Mul, Min or Max.
    Op op = Op::Add;
};

/// An operation that defines one value of a program. Each subclass has a file in primitives/, and the compile stages
/// learn what they need through this interface. Primitives are immutable, so programs can share them.
///
/// In each method, `result` is the value that the primitive defines, and `program` holds its operands.
class Primitive {
public:
    virtual ~Primitive() = default;

    /// What the primitive may be fused with.
    virtual Fusion fusion() const = 0;

    /// The values that it reads, in a fixed order. A value may be listed more than once.
    virtual std::vector<ValueId> operands() const = 0;

    /// A copy that reads other values: one for each entry of operands(), with the same shape.
    virtual PrimitivePtr with_operands(const std::vector<Value>& values) const = 0;

    /// Its printed form, such as "matmul %0 %2".
    virtual std::string text() const = 0;

    /// Builds the expression for one element, if the primitive can be written as one. This is how views are fused, and
    /// how a tiled primitive runs when its kernel does not apply.
    virtual std::optional<ElementExpression> element_expression(const Program& program, const Value& result) const;

    /// An expression that loads what one element depends on, whatever its own value. Its variables are the element's
    /// coordinates, and then any others. Batches are followed through it. The default is the body of
    /// element_expression().
    virtual std::optional<Expr> dependence(const Program& program, const Value& result) const;

    /// Computes the result on the CPU, given its operands in `known`. The default interprets element_expression().
    virtual Array evaluate(const Program& program, const Value& result, const Arrays& known) const;

    /// What evaluate() costs, in the CPU steps of LoweringBudget. The number can be too large for any integer type.
    virtual double evaluation_steps(const Program& program, const Value& result) const;

    /// Whether the result is a constant that the CPU can compute whenever the operands are, and its shape is fixed.
    virtual bool is_foldable() const { return true; }

    /// The earlier value whose memory it writes, if any. It is then computed even if no later value reads it.
    virtual std::optional<ValueId> overwrites() const { return std::nullopt; }

    /// A hash of all that decides the result, other than its type, its shape and its operands. A constant is
    /// deferred only if all the primitives that compute it have one.
    virtual std::optional<Digest> digest() const { return std::nullopt; }

    /// The multiply-adds of a convolution or matrix product by the direct algorithm, for reports and cost estimates.
    virtual Size multiply_adds(const Program& /*program*/, const Value& /*result*/) const { return 0; }

    /// The first words of the key under which the tuner stores its choice of kernel, or "" if there is nothing to tune.
    virtual std::string tuning_name() const { return ""; }

    /// The body of the element expression, if the primitive stores it and need not build it. Otherwise null.
    virtual const Expr* stored_expression() const { return nullptr; }

    /// The number of axes that element_expression() does index arithmetic on, which decides what building it costs.
    virtual int64_t index_axes(const Value& result) const { return result.rank(); }

    /// Null unless the primitive does nothing but dequantise another value.
    virtual const Dequantisation* dequantisation() const { return nullptr; }

protected:
    /// The CPU steps that it takes to convert an element and keep it.
    static constexpr double kStepsPerElement = 8;
};

}  // namespace tp::ir
