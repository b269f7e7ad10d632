#pragma once

#include "runtime/compile/stages/write_passes.hpp"

// Streaming cuts passes into parts and interleaves them, so that only a moving piece of a large tensor needs to exist.
// That piece lives in a ring buffer. Nothing is computed twice: whatever a reader still needs from earlier parts, such
// as the rows above a convolution's window, stays in the ring.
namespace tp::compile {

/// The passes in the order in which they run, with the parts of a streamed pass as passes of their own.
struct Schedule {
    graph::Graph graph;
    /// Indexed by Pass::tag.
    std::vector<PassNote> notes;
};

/// Finds the values of at least `least_bytes` that could live in rings, because they are written and read in the same
/// order.
std::vector<ir::ValueId> find_streamable(const Passes& passes, int64_t least_bytes);

/// Cuts each pass that uses a ring into at least `parts` parts, and each pass that uses scratch into parts whose
/// scratch fits `scratch_limit` bytes. Other passes stay whole. Returns nothing if a ring would be larger than
/// `block_bytes`.
std::optional<Schedule> stream(const Passes& passes, int64_t parts, int64_t scratch_limit, int64_t block_bytes);

}  // namespace tp::compile
