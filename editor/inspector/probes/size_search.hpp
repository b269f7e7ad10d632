#pragma once

#include <functional>

#include "values.hpp"

// Finds sizes that a model takes, by trying them.
namespace tp::inspector {

/// An extent of the inputs that the model leaves free, and the value that it has now.
struct FreeSize {
    std::string name;
    int64_t value = 0;
};

struct FittingSizes {
    /// A sentence such as "The model takes multiples of 32 for height and width." A rule like that was tried at several
    /// sizes. Sizes outside it may fit too.
    std::string rule;
    /// Up to two choices near the present values, each with a value for every free size. All were tried, and fit.
    std::vector<Extents> offers;
};

/// Searches around sizes that do not fit. `hints` are extents worth trying early. The result is empty if nothing fits.
FittingSizes find_sizes(const std::vector<FreeSize>& sizes, const Extents& hints,
                        const std::function<bool(const Extents&)>& fits);

}  // namespace tp::inspector
