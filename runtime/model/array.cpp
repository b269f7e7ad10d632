#include "runtime/model/array.hpp"

#include <cmath>
#include <cstring>
#include <limits>

namespace tp {
namespace {

template <typename T>
T read(const Bytes& bytes, int64_t index) {
    T value;
    std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
    return value;
}

template <typename Stored, typename T, typename Convert>
Bytes encode(const std::vector<T>& values, Convert convert) {
    std::vector<std::byte> bytes(values.size() * sizeof(Stored));
    for (size_t i = 0; i < values.size(); ++i) {
        const auto stored = static_cast<Stored>(convert(values[i]));
        std::memcpy(&bytes[i * sizeof(Stored)], &stored, sizeof(Stored));
    }
    return Bytes(std::move(bytes));
}

template <typename T>
Bytes encode(ElementType type, const std::vector<T>& values) {
    const auto same = [](T value) { return value; };
    const auto whole = [](T value) -> int64_t {
        if constexpr (std::is_floating_point_v<T>) {
            return saturate_to_int64(value);
        } else {
            return value;
        }
    };
    if (type == ElementType::Float16) return encode<uint16_t>(values, half_from_double);
    if (type == ElementType::Float32) return encode<float>(values, same);
    if (type == ElementType::Float64) return encode<double>(values, same);
    if (type == ElementType::Bool) return encode<uint8_t>(values, [](T value) { return value != 0; });
    switch (element_size(type)) {
        case 1: return encode<uint8_t>(values, whole);
        case 2: return encode<uint16_t>(values, whole);
        case 4: return encode<uint32_t>(values, whole);
        default: return encode<uint64_t>(values, whole);
    }
}

}  // namespace

Array from_bfloat16(const Shape& shape, std::span<const std::byte> halves) {
    std::vector<std::byte> floats(2 * halves.size());
    for (size_t i = 0; i < halves.size(); ++i) floats[i / 2 * 4 + 2 + i % 2] = halves[i];
    return {ElementType::Float32, shape, Bytes(std::move(floats))};
}

int64_t saturate_to_int64(double value) {
    if (std::isnan(value)) return 0;
    if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
    if (value <= -0x1p63) return std::numeric_limits<int64_t>::min();
    return static_cast<int64_t>(value);
}

Array Array::from_doubles(ElementType type, Shape shape, const std::vector<double>& values) {
    return {type, std::move(shape), encode(type, values)};
}

Array Array::from_integers(ElementType type, Shape shape, const std::vector<int64_t>& values) {
    return {type, std::move(shape), encode(type, values)};
}

double Array::real(int64_t index) const {
    switch (type) {
        case ElementType::Float16: return half_to_float(read<uint16_t>(bytes, index));
        case ElementType::Float32: return read<float>(bytes, index);
        case ElementType::Float64: return read<double>(bytes, index);
        case ElementType::Uint64: return static_cast<double>(read<uint64_t>(bytes, index));
        default: return static_cast<double>(integer(index));
    }
}

int64_t Array::integer(int64_t index) const {
    switch (type) {
        case ElementType::Bool: return read<uint8_t>(bytes, index) != 0;
        case ElementType::Int8: return read<int8_t>(bytes, index);
        case ElementType::Uint8: return read<uint8_t>(bytes, index);
        case ElementType::Int16: return read<int16_t>(bytes, index);
        case ElementType::Uint16: return read<uint16_t>(bytes, index);
        case ElementType::Int32: return read<int32_t>(bytes, index);
        case ElementType::Uint32: return read<uint32_t>(bytes, index);
        case ElementType::Int64:
        case ElementType::Uint64: return read<int64_t>(bytes, index);
        default: return is_float(type) ? saturate_to_int64(real(index)) : 0;
    }
}

std::vector<double> Array::reals() const {
    std::vector<double> values(count());
    for (size_t i = 0; i < values.size(); ++i) values[i] = real(static_cast<int64_t>(i));
    return values;
}

std::vector<int64_t> Array::integers() const {
    std::vector<int64_t> values(count());
    for (size_t i = 0; i < values.size(); ++i) values[i] = integer(static_cast<int64_t>(i));
    return values;
}

}  // namespace tp
