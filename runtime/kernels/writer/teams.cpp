#include "runtime/kernels/writer/teams.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/model/shape.hpp"

namespace tp::kernels {
namespace {

/// Sixteen members that each read a vec4 cover 256 bytes, which is whole cache lines on every GPU.
constexpr int kCoalescedTeam = 16;
/// A member is given at most this many steps, so that a slice of a pass stays short.
constexpr int64_t kLongestShare = 64;
/// With fewer rows than this, whole rows do not keep a device busy.
constexpr int64_t kRowsToFill = 256;
/// The most elements of a row that one invocation takes. Several loops over them stay within kMaxLoopSteps.
constexpr int64_t kLongestRun = 4096;

}  // namespace

int team_size(const Tuning& tuning, int64_t items, int64_t steps, bool interleaved, int most) {
    int size = 1;
    const auto needs_more = [&] {
        return items * size < tuning.parallelism || (!interleaved && size < kCoalescedTeam) ||
               steps > size * kLongestShare;
    };
    while (size < most && int64_t{2} * size <= steps && needs_more()) size *= 2;
    return size;
}

ir::Size chunk_length(const Tuning& tuning, const ir::Size& rows, const ir::Size& length) {
    // An interleaved team is at most a quarter of its workgroup.
    const int64_t longest = kLongestRun * (tuning.shares_rows ? tuning.team_workgroup / 4 : 1);
    // A row that is usually short may have a capacity well past that, and still keep within the limit on loops.
    if (length.typical() <= (rows.typical() < kRowsToFill ? tuning.reduce_serial : longest) &&
        length.capacity() <= 3 * longest)
        return length;
    const auto balanced = static_cast<int64_t>(std::ceil(2 * std::sqrt(static_cast<double>(length.typical()))));
    return std::min(round_up(std::max(tuning.reduce_chunk, balanced), 4), longest);
}

int power_of_two_for(int64_t number, int least, int most) {
    return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(number, least, most))));
}

}  // namespace tp::kernels
