#pragma once

#include <cstdint>
#include <functional>

// Replaces operator new, to watch the calls that libtensorpass makes on any thread, by itself or through the C++
// library or fmt. Those of the driver and of the tests do not count.
namespace tp::test {

struct Allocations {
    int64_t made = 0;
    /// How many of those have not been freed.
    int64_t live = 0;
};

Allocations plugin_allocations(const std::function<void()>& action);

/// Returns the number of blocks from operator new that are not yet freed, whoever allocated them.
int64_t live_blocks();

/// Within plugin_allocations(), makes an allocation throw std::bad_alloc after `successes` more have succeeded. -1
/// cancels that.
void fail_allocation_after(int64_t successes);

}  // namespace tp::test
