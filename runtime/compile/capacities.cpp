#include "runtime/compile/capacities.hpp"

#include <algorithm>
#include <bit>

#include "runtime/model/shape.hpp"

namespace tp::compile {
namespace {

constexpr int64_t kLeastCapacity = 4;

/// A capacity doubles up to here. Past it, it grows by half, because an image grows along two axes at once.
constexpr int64_t kLargestToDouble = 256;

/// Adds at most a sixteenth.
int64_t rounded(int64_t length) {
    const auto unit = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(length)) / 16);
    return length == 0 ? kLeastCapacity : round_up(length, std::max<int64_t>(unit, 1));
}

}  // namespace

int64_t choose_capacity(int64_t length, int64_t reserved, int64_t earlier, Room room) {
    if (room == Room::Exact) return length;
    if (room == Room::Tight) return rounded(length);
    const int64_t held = std::max(reserved, earlier);
    if (held > 0 && length <= held) return held;
    return std::max(rounded(length), held <= kLargestToDouble ? 2 * held : held + held / 2);
}

}  // namespace tp::compile
