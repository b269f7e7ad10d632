#pragma once

#include <cstdint>
#include <functional>

// Replaces operator new, to watch the calls that libtensorpass makes on any thread, by itself or through the C++
// library or fmt. Those of the driver and of the tests do not count.
namespace tp::test {

struct Allocations {
    int64_t made = 0;
    /// Of those, the ones not yet freed.
    int64_t live = 0;
};

Allocations plugin_allocations(const std::function<void()>& action);

/// The blocks from operator new that are not yet freed, whoever made them.
int64_t live_blocks();

/// Within plugin_allocations(): one throws std::bad_alloc, after this many more have succeeded. -1 calls that off.
void fail_allocation_after(int64_t successes);

}  // namespace tp::test
