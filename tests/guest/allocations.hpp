#pragma once

#include <cstdint>
#include <functional>

namespace tp::test {

/// The calls of operator new, on any thread, that libtensorpass makes during `action`, by itself or through the C++
/// library or fmt. Those of the driver and of the tests do not count.
int64_t plugin_allocations(const std::function<void()>& action);

}  // namespace tp::test
