#pragma once

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// The Suppress primitive on the CPU. Its working space is zero.
Array suppress(const Value& result, const Array& boxes, const Array& scores, float overlap, int64_t most);

}  // namespace tp::ir
