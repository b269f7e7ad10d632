#pragma once

#include <tensorpass_inspect.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

// A tensor's values in host memory, with their statistics and comparisons.
namespace tp::inspector {

using Extents = std::vector<int64_t>;

/// Returns the bytes in one element, or 0 for a type that cannot run.
int type_size(int32_t type);
const char* type_name(int32_t type);
bool is_real(int32_t type);

/// Formats a shape as "1×3×224×224", or as "scalar".
std::string shape_text(const Extents& shape);

struct Values {
    int32_t type = TP_FLOAT32;
    Extents shape;
    const void* data = nullptr;
    /// Keeps `data` alive.
    std::shared_ptr<const void> owner;

    static Values of(const tp_array& array, std::shared_ptr<const void> owner = nullptr);
    tp_array array() const;

    int64_t count() const;
    size_t bytes() const { return count() * type_size(type); }
    double at(int64_t index) const;

    /// Returns the shortest text that reads back as the same element.
    std::string text(int64_t index) const;

    /// Formats an element's coordinates, such as "[0, 2, 17, 5]".
    std::string position_text(int64_t index) const;
};

struct Statistics {
    static constexpr int kBins = 96;

    explicit Statistics(const Values& values);

    /// These three cover only the finite elements, and are 0 if there are none.
    double minimum = 0;
    double maximum = 0;
    double mean = 0;
    /// A range that leaves out up to half a percent of the elements at each end.
    double low = 0;
    double high = 0;
    int64_t nans = 0;
    int64_t infinities = 0;
    /// The index of the first element that is NaN or infinite, or -1.
    int64_t first_special = -1;
    std::array<int64_t, kBins> histogram{};
};

struct Reading {
    explicit Reading(Values given) : values(std::move(given)), statistics(values) {}

    Values values;
    Statistics statistics;
};

/// The largest difference between two tensors, as a fraction of the largest finite expected magnitude. It is infinite
/// if their shapes differ, or if they have NaN or infinities in different places.
struct Difference {
    Difference() = default;
    Difference(const Values& actual, const Values& expected);

    double share = 0;
    /// The index of the element that differs most, or -1.
    int64_t index = -1;
};

}  // namespace tp::inspector
