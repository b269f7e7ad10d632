#pragma once

#include <map>

#include "values.hpp"

namespace tp::inspector {

/// A copy of what a run gave. It owns its values, so it outlives its model.
struct KeptRun {
    std::string title;
    /// The passes, time and weights, as text.
    std::string cost;
    /// The real values of tensors, by name.
    std::map<std::string, std::shared_ptr<const Reading>, std::less<>> tensors;
};

}  // namespace tp::inspector
