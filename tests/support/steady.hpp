#pragma once

#include "tests/support/allocations.hpp"
#include "tests/support/rig.hpp"

namespace tp::test {

/// Whether `action` makes the plugin plan, compile or allocate. Planning and making a buffer both take host memory.
inline bool costs_anything(Rig& rig, const std::function<void()>& action) {
    const int64_t compiles = rig.monitor.counts.compiles();
    return plugin_allocations(action).made > 0 || rig.monitor.counts.compiles() > compiles;
}

}  // namespace tp::test
