// Between a quantised tensor's stored levels and its real values, on the host.
#pragma once

#include <span>
#include <utility>

#include "runtime/model/model.hpp"

namespace tp {

/// Integers of four bits. In arrays and in programs they are held as those of eight.
constexpr bool is_nibble(ElementType type) {
    return type == ElementType::Int4 || type == ElementType::Uint4;
}
ElementType unpacked_type(ElementType type);
/// `packed` must have a byte for each two elements.
Array from_nibbles(const Array& packed);
/// The low four bits of each byte.
Bytes to_nibbles(std::span<const std::byte> quantised);

/// The least and greatest level of an integer type of up to 32 bits.
std::pair<int64_t, int64_t> quantised_range(ElementType type);
/// Sets real_min and real_max to the ends of what the levels can stand for.
void set_real_range(Tensor& tensor);

/// The shape of the scales of a tensor of `shape`. Refuses one that they do not fit.
Shape scales_shape(const Tensor& tensor, std::span<const int64_t> shape);
/// Refuses a quantisation that contradicts itself or the tensor's type and declared shape.
void validate_quantisation(const Tensor& tensor);

/// Between float32 and levels of the held type. Ties round to even, and levels saturate. dequantise() gives as many
/// elements as `reals` holds, and may be given levels that lie at the end of the same memory. Neither allocates.
void quantise(const Tensor& tensor, std::span<const int64_t> shape, std::span<const std::byte> reals,
              std::span<std::byte> quantised);
void dequantise(const Tensor& tensor, std::span<const int64_t> shape, std::span<const std::byte> quantised,
                std::span<std::byte> reals);

/// "per channel: 64 scales on axis 0, real range -1 to 1"; empty for a tensor that is neither quantised nor narrowed.
std::string describe_quantisation(const Tensor& tensor);

}  // namespace tp
