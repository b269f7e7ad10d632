#pragma once

#include <vector>

#include "runtime/model/bytes.hpp"
#include "runtime/model/element_type.hpp"
#include "runtime/model/shape.hpp"

namespace tp {

/// A tensor's values in host memory: row-major, little-endian, unpadded.
struct Array {
    ElementType type = ElementType::Float32;
    Shape shape;
    Bytes bytes;

    /// Converts each value to `type`.
    static Array from_doubles(ElementType type, Shape shape, const std::vector<double>& values);
    static Array from_integers(ElementType type, Shape shape, const std::vector<int64_t>& values);

    int64_t count() const { return element_count(shape); }

    /// One element of any type, converted. A uint64 keeps its bits as an integer; a float is truncated and saturated.
    double real(int64_t index) const;
    int64_t integer(int64_t index) const;

    std::vector<double> reals() const;
    std::vector<int64_t> integers() const;
};

/// Truncates toward zero and saturates; NaN gives 0.
int64_t saturate_to_int64(double value);

}  // namespace tp
