#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "runtime/model/element_type.hpp"
#include "runtime/model/shape.hpp"

// State may lie in a buffer that has room for more along some axis. This finds the bytes of a part of it.
namespace tp::execute {

/// Extents or coordinates, in a form that takes no allocation.
struct Box {
    std::array<int64_t, kMaxRank> along{};
    size_t rank = 0;

    Box() = default;
    Box(const Shape& shape) : rank(shape.size()) { std::ranges::copy(shape, along.begin()); }

    /// The elements in a box of these extents.
    int64_t count() const {
        return std::accumulate(along.begin(), along.begin() + rank, int64_t{1}, std::multiplies());
    }

    /// A copy with another number for one axis. An axis that it does not have is ignored.
    Box with(int axis, int64_t number) const {
        Box result = *this;
        if (axis >= 0 && axis < static_cast<int>(rank)) result.along[axis] = number;
        return result;
    }
    /// The coordinates that are 0 but for one axis.
    Box corner(int axis = -1, int64_t position = 0) const {
        Box origin;
        origin.rank = rank;
        return origin.with(axis, position);
    }
};

/// Where a part lies in a row-major tensor: that tensor's extents, and the part's first coordinates.
struct Place {
    Box whole;
    Box first;
};

/// Calls visit(offset in `a`, offset in `b`, size) for each stretch of bytes in which a part is contiguous in both.
template <typename Visit>
void each_stretch(ElementType type, const Box& part, const Place& a, const Place& b, Visit visit) {
    size_t outer = part.rank;
    int64_t size = element_size(type);
    for (bool whole = true; outer > 0 && whole; --outer) {
        const int64_t extent = part.along[outer - 1];
        size *= extent;
        whole = extent == a.whole.along[outer - 1] && extent == b.whole.along[outer - 1];
    }
    int64_t stretches = size > 0 ? 1 : 0;
    for (size_t axis = 0; axis < outer; ++axis) stretches *= part.along[axis];
    const auto offset = [&](const Place& place, int64_t stretch) {
        int64_t total = 0;
        int64_t stride = element_size(type);
        for (size_t axis = part.rank; axis-- > 0; stride *= place.whole.along[axis]) {
            total += (place.first.along[axis] + (axis < outer ? stretch % part.along[axis] : 0)) * stride;
            if (axis < outer) stretch /= part.along[axis];
        }
        return total;
    };
    for (int64_t stretch = 0; stretch < stretches; ++stretch) visit(offset(a, stretch), offset(b, stretch), size);
}

}  // namespace tp::execute
