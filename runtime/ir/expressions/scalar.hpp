#pragma once

#include <cstdint>

#include "runtime/model/element_type.hpp"

// The operations of scalar expressions, and what each means. The shader library must agree with apply().
namespace tp::ir {

enum class Op : uint8_t {
    // Leaves.
    Literal,
    Parameter,
    Coordinate,
    Load,
    // Index arithmetic: int32 that never overflows, with floor division.
    Linear,
    FloorDiv,
    FloorMod,
    Clamp,
    AtLeast,
    // Any type.
    Cast,
    BitCast,
    Select,
    Less,
    LessEqual,
    Equal,
    // Numbers. Integers wrap; their Div and Rem truncate toward zero, and give 0 for a divisor of 0. Min and Max pass
    // NaN on.
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    Min,
    Max,
    Neg,
    Abs,
    // Floats. Round takes ties to even.
    Floor,
    Round,
    Sqrt,
    Exp,
    Log,
    Logistic,
    Tanh,
    Erf,
    Sin,
    Cos,
    Atan,
    IsNan,
    // Logical on bool, bitwise on integers. Shifts take unsigned types, and give 0 from the type's width up.
    And,
    Or,
    Xor,
    Not,
    ShiftLeft,
    ShiftRight,
};

/// In lower case; the shader library calls its function "tp_" and this.
const char* name(Op op);

/// Floats use `real`. Integers and bool use `integer`, a uint64 keeping its bits there.
union Scalar {
    int64_t integer = 0;
    double real;

    static Scalar of_real(double value) {
        Scalar scalar;
        scalar.real = value;
        return scalar;
    }
};

/// Applies an operation from Less on to operands of `type`; `b` is ignored by unary ones. Arithmetic on float16 keeps
/// float32's precision: values round to float16 only in a cast or when stored.
Scalar apply(Op op, ElementType type, Scalar a, Scalar b);

/// Floats become integers by truncation, saturating at 32 bits (64 for the 64-bit types); narrower integers then wrap.
Scalar convert(Scalar value, ElementType from, ElementType to);

/// Between a float and the unsigned integer of its width, keeping the bits. A NaN's payload may change.
Scalar reinterpret(Scalar value, ElementType from, ElementType to);

/// The ends of a type's range: infinities for floats.
Scalar lowest(ElementType type);
Scalar highest(ElementType type);

}  // namespace tp::ir
