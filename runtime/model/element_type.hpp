#pragma once

#include <cstdint>
#include <string>

namespace tp {

/// Numbered as in ONNX's TensorProto.DataType. A model may hold a number that is not listed here (a string or an 8-bit
/// float, say): it can be inspected, and is refused by name when it would run.
enum class ElementType : int32_t {
    Undefined = 0,
    Float32 = 1,
    Uint8 = 2,
    Int8 = 3,
    Uint16 = 4,
    Int16 = 5,
    Int32 = 6,
    Int64 = 7,
    Bool = 9,
    Float16 = 10,
    Float64 = 11,
    Uint32 = 12,
    Uint64 = 13,
    /// Only for narrowed tensors, two to a byte with the first in the low bits; see quantisation.hpp.
    Uint4 = 21,
    Int4 = 22,
};

/// True for the types listed above, but for Undefined and those of four bits.
bool is_supported(ElementType type);
bool is_float(ElementType type);
bool is_signed_integer(ElementType type);
bool is_unsigned_integer(ElementType type);
bool is_integer(ElementType type);

/// Bytes an element takes (one for Bool); 0 for a type that is not supported.
int element_size(ElementType type);

/// "float32", "int64"; ONNX's other types have their names too.
std::string to_string(ElementType type);

float half_to_float(uint16_t bits);

/// Rounds to nearest, ties to even; values beyond the range become infinities.
uint16_t half_from_double(double value);

}  // namespace tp
