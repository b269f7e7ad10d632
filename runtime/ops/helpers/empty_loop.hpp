#pragma once

#include "runtime/ops/call.hpp"

// A Loop or Scan that takes no turn still gives scan outputs, and later operators need their types and shapes.
namespace tp::ops {

/// Stand-ins for the outputs of `body` from `first` on: they have the types and shapes that a turn on `inputs` would
/// give, and no meaningful values. An extent that would follow from data is 0.
///
/// The body is lowered apart from the program, on made-up data in which nothing is empty. If that fails too, the
/// model's declarations are used. Throws ir::Undecided if the body reads a size that the GPU has yet to give.
std::vector<Value> rehearse(const Call& c, const Graph& body, const std::vector<Value>& inputs, size_t first);

}  // namespace tp::ops
