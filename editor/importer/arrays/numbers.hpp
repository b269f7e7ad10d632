#pragma once

#include <string_view>

#include "runtime/model/array.hpp"

// Numbers that were written as text, and changing the element type of numbers.
namespace tp::importer {

/// Collects numbers from text. They stay int64 while all are written as integers, so that large ones are exact.
class Numbers {
public:
    /// Appends a number such as "-1.5e3", "+2", "nan" or "true". Returns false, and appends nothing, for other text.
    bool append(std::string_view text);

    size_t size() const { return reals_.empty() ? integers_.size() : reals_.size(); }

    /// Returns the numbers as int64 or float64. The shape must have size() elements.
    Array array(Shape shape) const;

private:
    /// Only one of these is in use.
    std::vector<int64_t> integers_;
    std::vector<double> reals_;
};

/// Converts an array to another type. Floats are rounded to the nearest that the type has. Any other change of a value
/// throws Fault::Type: a fraction or NaN for an integer, a number out of range, or one but 0 and 1 for a boolean.
Array converted(const Array& array, ElementType type);

}  // namespace tp::importer
