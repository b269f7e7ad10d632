#pragma once

#include <vector>

#include "runtime/model/bytes.hpp"
#include "runtime/model/element_type.hpp"
#include "runtime/model/shape.hpp"

namespace tp {

/// A tensor's values in host memory. They are row-major, little-endian and unpadded.
struct Array {
    ElementType type = ElementType::Float32;
    Shape shape;
    Bytes bytes;

    /// These make an array by converting each of `values` to `type`.
    static Array from_doubles(ElementType type, Shape shape, const std::vector<double>& values);
    static Array from_integers(ElementType type, Shape shape, const std::vector<int64_t>& values);

    int64_t count() const { return element_count(shape); }

    /// These return one element, converted from the array's type. integer() truncates and saturates a float, and keeps
    /// the bits of a uint64.
    double real(int64_t index) const;
    int64_t integer(int64_t index) const;

    std::vector<double> reals() const;
    std::vector<int64_t> integers() const;
};

/// Widens bfloat16 values to float32. There must be two bytes for each element of the shape.
Array from_bfloat16(const Shape& shape, std::span<const std::byte> halves);

/// Truncates toward zero and saturates; NaN gives 0.
int64_t saturate_to_int64(double value);

}  // namespace tp
