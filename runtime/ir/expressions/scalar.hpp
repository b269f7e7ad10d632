#pragma once

#include <cstdint>

#include "runtime/model/element_type.hpp"

// The operations of scalar expressions, and what each means. The shader library must agree with apply().
namespace tp::ir {

enum class Op : uint8_t {
    // Leaves.
    Literal,
    Parameter,
    Length,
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
    // Numbers. Integers wrap; their Div and Rem truncate toward zero, and give 0 for a divisor of 0. Min and Max
    // propagate NaN.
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
    // Floats. Round takes ties to even. RoundDiv takes only float32, and is Round of Div. A shader gets it right even
    // at a near tie if the quotient is below 2^20, but may give a zero either sign.
    Floor,
    Round,
    RoundDiv,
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

/// The operation's name in lower case. Its function in the shader library has this name with the prefix "tp_".
const char* name(Op op);

/// One element of any type. Floats use `real`. Integers and bool use `integer`, which holds a uint64 as its bits.
union Scalar {
    int64_t integer = 0;
    double real;

    static Scalar of_real(double value) {
        Scalar scalar;
        scalar.real = value;
        return scalar;
    }
};

/// Applies Less, or any operation listed after it, to operands of `type`. Unary ones ignore `b`. Arithmetic on float16
/// keeps float32's precision: values round to float16 only in a cast or when stored.
Scalar apply(Op op, ElementType type, Scalar a, Scalar b);

/// Converts between types. A float becomes an integer by truncation, and saturates at 32 bits, or at 64 for the 64-bit
/// types. For a smaller integer type the result then wraps.
Scalar convert(Scalar value, ElementType from, ElementType to);

/// Reads a float as the unsigned integer of its width, or the reverse. A NaN's payload may change.
Scalar reinterpret(Scalar value, ElementType from, ElementType to);

/// The two ends of a type's range. For floats they are the infinities.
Scalar lowest(ElementType type);
Scalar highest(ElementType type);

}  // namespace tp::ir
