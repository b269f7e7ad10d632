#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace tp::execute {

/// A copy on the host of what was written to a small input. Planning reads it if the values steer the model, which
/// means that they decide a shape or a branch.
class SteeringValue {
public:
    /// Empty if the input is too large, or its data is only on the GPU.
    std::span<const std::byte> bytes() const { return bytes_; }

    /// A value is watched while the plan may depend on it.
    void set_watched(bool watched) { watched_ = watched; }

    /// Makes room beforehand, so that replace() cannot fail.
    void reserve(size_t bytes) { bytes_.reserve(std::min(bytes, kLargest)); }

    /// Returns true if a watched value has changed, so that another plan may be needed.
    [[nodiscard]] bool replace(std::span<const std::byte> bytes) {
        if (bytes.size() > kLargest) bytes = {};
        const bool changed = !std::ranges::equal(bytes_, bytes);
        bytes_.assign(bytes.begin(), bytes.end());
        return changed && watched_;
    }

private:
    static constexpr size_t kLargest = 4096;

    std::vector<std::byte> bytes_;
    bool watched_ = true;
};

}  // namespace tp::execute
