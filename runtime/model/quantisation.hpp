// Converts between a tensor's quantised values and its real values, on the host.
#pragma once

#include <span>
#include <utility>

#include "runtime/model/model.hpp"

namespace tp {

/// Returns true for the 4-bit integer types.
constexpr bool is_nibble(ElementType type) {
    return type == ElementType::Int4 || type == ElementType::Uint4;
}
/// Returns the type that arrays and programs use for `type`: an 8-bit type for a 4-bit one, and otherwise `type`
/// itself.
ElementType unpacked_type(ElementType type);
/// Unpacks 4-bit values into a byte each. `packed` must have one byte for every two elements.
Array from_nibbles(const Array& packed);
/// Packs the low four bits of each byte, two to a byte.
Bytes to_nibbles(std::span<const std::byte> quantised);

/// Returns the least and the greatest value of an integer type of up to 32 bits.
std::pair<int64_t, int64_t> quantised_range(ElementType type);
/// Sets real_min and real_max to the least and greatest real values that the tensor can represent.
void set_real_range(Tensor& tensor);

/// Returns the shape of the tensor's scales when the tensor has `shape`. Refuses a shape that the scales do not fit.
Shape scales_shape(const Tensor& tensor, std::span<const int64_t> shape);
/// Refuses a quantisation that contradicts itself or the tensor's type and declared shape.
void validate_quantisation(const Tensor& tensor);

/// Converts float32 to quantised values of the unpacked type, without allocating. Ties round to even, and results
/// saturate.
void quantise(const Tensor& tensor, std::span<const int64_t> shape, std::span<const std::byte> reals,
              std::span<std::byte> quantised);
/// Converts quantised values of the unpacked type to float32, without allocating. It fills `reals`, and `quantised` may
/// lie at the end of that same memory.
void dequantise(const Tensor& tensor, std::span<const int64_t> shape, std::span<const std::byte> quantised,
                std::span<std::byte> reals);

/// Returns text such as "per channel: 64 scales on axis 0, real range -1 to 1". It is empty for a tensor that is
/// neither quantised nor low-precision.
std::string describe_quantisation(const Tensor& tensor);

}  // namespace tp
