#pragma once

#include <algorithm>
#include "runtime/ir/sizes/size.hpp"
#include "runtime/kernels/devices/device.hpp"

// Decides how invocations share work. A team is a set of invocations of one workgroup that share an item.
namespace tp::kernels {

/// How a kernel's workgroups divide into teams. shaders/library/entry.glsl is the other half of this.
struct Teams {
    int workgroup = 0;
    /// The number of members of a team. If it is above 1, both it and `workgroup` are powers of two.
    int size = 1;
    /// Whether neighbouring invocations belong to neighbouring items, instead of to the same team. Whichever are
    /// neighbours should read neighbouring memory.
    bool interleaved = false;
    /// Whether members are numbered so that they can exchange values by subgroup shuffles.
    bool subgroups = false;
    /// See dispatch::Launch.
    ir::Size period;
    /// Whether invocations pass values to each other by readInvocationARB(), for which all of them must be running.
    bool broadcasts = false;

    bool cooperative() const { return size > 1 || !period.is(0) || broadcasts; }
};

/// Returns how many invocations, up to `most`, should share each of `items` loops of `steps` steps.
int team_size(const Tuning& tuning, int64_t items, int64_t steps, bool interleaved, int most);

/// Returns how many elements of a row one item should take, if there are `rows` rows of this length to reduce or scan.
/// It is the whole length, or a multiple of four that is at least four times the number of chunks.
ir::Size chunk_length(const Tuning& tuning, const ir::Size& rows, const ir::Size& length);

/// Returns how many periods one dispatch may run within the driver's limit on loops, if each takes `steps` steps.
inline int64_t periods_within_limit(int64_t steps) {
    return std::max<int64_t>(2 * kMaxLoopSteps / steps, 1);
}

/// Returns the least power of two that is not below `number`, limited to the range from `least` to `most`.
int power_of_two_for(int64_t number, int least, int most);

}  // namespace tp::kernels
