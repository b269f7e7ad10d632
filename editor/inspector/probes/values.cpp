#include "values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace tp::inspector {
namespace {

struct TypeFacts {
    const char* name;
    int size;
};

TypeFacts facts(int32_t type) {
    constexpr std::array<TypeFacts, 14> kTypes{{{"?", 0},
                                                {"float32", 4},
                                                {"uint8", 1},
                                                {"int8", 1},
                                                {"uint16", 2},
                                                {"int16", 2},
                                                {"int32", 4},
                                                {"int64", 8},
                                                {"string", 0},
                                                {"bool", 1},
                                                {"float16", 2},
                                                {"float64", 8},
                                                {"uint32", 4},
                                                {"uint64", 8}}};
    return kTypes[type >= 0 && type < std::ssize(kTypes) ? type : 0];
}

template <typename T>
T load(const void* data, int64_t index) {
    T value;
    std::memcpy(&value, static_cast<const char*>(data) + index * sizeof(T), sizeof(T));
    return value;
}

float widen(uint16_t half) {
    const int exponent = half >> 10 & 31;
    const int fraction = half & 1023;
    const float special = fraction == 0 ? INFINITY : NAN;
    const float finite = std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction), exponent - 25);
    return (half >> 15 ? -1.0F : 1.0F) * (exponent == 31 ? special : finite);
}

/// Calls `use` with the element in its own type.
template <typename Use>
auto with_element(const Values& values, int64_t index, Use use) {
    switch (values.type) {
        case TP_FLOAT32: return use(load<float>(values.data, index));
        case TP_FLOAT16: return use(widen(load<uint16_t>(values.data, index)));
        case TP_FLOAT64: return use(load<double>(values.data, index));
        case TP_INT8: return use(load<int8_t>(values.data, index));
        case TP_INT16: return use(load<int16_t>(values.data, index));
        case TP_INT32: return use(load<int32_t>(values.data, index));
        case TP_INT64: return use(load<int64_t>(values.data, index));
        case TP_UINT16: return use(load<uint16_t>(values.data, index));
        case TP_UINT32: return use(load<uint32_t>(values.data, index));
        case TP_UINT64: return use(load<uint64_t>(values.data, index));
        default: return use(load<uint8_t>(values.data, index));
    }
}

}  // namespace

int type_size(int32_t type) {
    return facts(type).size;
}

const char* type_name(int32_t type) {
    return facts(type).name;
}

bool is_real(int32_t type) {
    return type == TP_FLOAT32 || type == TP_FLOAT16 || type == TP_FLOAT64;
}

std::string shape_text(const Extents& shape) {
    std::string text;
    for (const int64_t extent : shape) text += (text.empty() ? "" : "×") + std::to_string(extent);
    return text.empty() ? "scalar" : text;
}

Values Values::of(const tp_array& array, std::shared_ptr<const void> owner) {
    return {array.type, Extents(array.dims, array.dims + std::max(array.rank, 0)), array.data, std::move(owner)};
}

tp_array Values::array() const {
    tp_array array{type, static_cast<int32_t>(shape.size()), {}, data};
    std::copy(shape.begin(), shape.end(), array.dims);
    return array;
}

int64_t Values::count() const {
    int64_t count = 1;
    for (const int64_t extent : shape) count *= extent;
    return count;
}

double Values::at(int64_t index) const {
    return with_element(*this, index, [](auto element) { return static_cast<double>(element); });
}

std::string Values::text(int64_t index) const {
    if (type == TP_BOOL) return at(index) != 0 ? "true" : "false";
    if (std::isnan(at(index))) return "NaN";
    return with_element(*this, index, [](auto element) {
        std::array<char, 32> digits{};
        return std::string(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), element).ptr);
    });
}

std::string Values::position_text(int64_t index) const {
    std::string text;
    for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
        text.insert(0, (axis > 0 ? ", " : "") + std::to_string(index % shape[axis]));
    }
    return "[" + text + "]";
}

Statistics::Statistics(const Values& values) {
    const int64_t count = values.count();
    int64_t finite = 0;
    for (int64_t i = 0; i < count; ++i) {
        const double value = values.at(i);
        if (!std::isfinite(value)) {
            ++(std::isnan(value) ? nans : infinities);
            if (first_special < 0) first_special = i;
            continue;
        }
        minimum = finite == 0 ? value : std::min(minimum, value);
        maximum = finite == 0 ? value : std::max(maximum, value);
        mean += value;
        ++finite;
    }
    if (finite > 0) mean /= static_cast<double>(finite);
    const double per_unit = maximum > minimum ? kBins / (maximum - minimum) : 0;
    for (int64_t i = 0; i < count; ++i) {
        const double bin = (values.at(i) - minimum) * per_unit;
        if (std::isfinite(bin)) ++histogram[std::min(static_cast<int>(bin), kBins - 1)];
    }
    const auto outlying_bins = [&](auto bin) {
        int bins = 0;
        for (int64_t outliers = *bin; bins < kBins / 2 - 1 && outliers * 200 < finite; outliers += *++bin) ++bins;
        return bins;
    };
    low = minimum + (maximum - minimum) / kBins * outlying_bins(histogram.begin());
    high = maximum - (maximum - minimum) / kBins * outlying_bins(histogram.rbegin());
}

Difference::Difference(const Values& actual, const Values& expected) {
    if (actual.shape != expected.shape) {
        share = INFINITY;
        return;
    }
    // A tensor smaller than this is nearly zero, so its differences are measured against this value instead.
    double magnitude = 1e-3;
    double largest = 0;
    for (int64_t i = 0, count = expected.count(); i < count; ++i) {
        const double a = actual.at(i);
        const double e = expected.at(i);
        if (std::isfinite(e)) magnitude = std::max(magnitude, std::abs(e));
        if (a == e || (std::isnan(a) && std::isnan(e))) continue;
        const double error = std::isfinite(a) && std::isfinite(e) ? std::abs(a - e) : INFINITY;
        if (error > largest) index = i;
        largest = std::max(largest, error);
    }
    share = largest / magnitude;
}

}  // namespace tp::inspector
