#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>

// How much room a plan leaves for each size that may change.
namespace tp::compile {

/// Says which number of a request a symbol stands for.
struct Source {
    enum class Kind : uint8_t {
        /// An input's extent along the axis `index`.
        Extent,
        /// The value of an input's element `index`.
        Element,
        /// The height (0) or the width (1) of an output's texture.
        Picture,
        /// The rows of a partial batch.
        Rows,
    };

    Kind kind = Kind::Extent;
    size_t port = 0;
    size_t index = 0;

    auto operator<=>(const Source&) const = default;
};

using Capacities = std::map<Source, int64_t>;

/// Planning tries these in order, until the tensors fit the device.
enum class Room : uint8_t {
    /// What the host has reserved, and what earlier plans had.
    Wanted,
    /// A little more than the present lengths.
    Tight,
    /// The present lengths, and the plan serves no others.
    Exact,
};

/// Chooses a capacity. `reserved` and `earlier` are 0 if the host reserved nothing, and if no plan came before.
int64_t choose_capacity(int64_t length, int64_t reserved, int64_t earlier, Room room);

}  // namespace tp::compile
