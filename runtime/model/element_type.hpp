#pragma once

#include <cstdint>
#include <string>

namespace tp {

/// The types of elements, numbered as in ONNX's TensorProto.DataType. A model may hold a number that is not listed
/// here, such as that of a string or an 8-bit float. Such a model can be inspected, but running it is refused with the
/// type's name.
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
    /// No tensor runs as this type. Import widens it to float32, and a Cast to it only rounds.
    Bfloat16 = 16,
    /// These two are only for low-precision tensors (see Quantisation::real_type). Two elements share a byte, with the
    /// first in the low bits.
    Uint4 = 21,
    Int4 = 22,
};

/// Returns true for the types listed above, except Undefined, Bfloat16 and the 4-bit types.
bool is_supported(ElementType type);
bool is_float(ElementType type);
bool is_signed_integer(ElementType type);
bool is_unsigned_integer(ElementType type);
bool is_integer(ElementType type);

/// Returns the bytes that an element takes, which is 1 for Bool, or 0 if the type is not supported.
int element_size(ElementType type);

/// Returns a name such as "float32". The ONNX types that are not supported have names too.
std::string to_string(ElementType type);

float half_to_float(uint16_t bits);

/// Returns the bits of the nearest float16, with ties to even. Values beyond its range become infinities.
uint16_t half_from_double(double value);

}  // namespace tp
