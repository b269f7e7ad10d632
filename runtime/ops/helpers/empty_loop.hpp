#pragma once

#include "runtime/ops/call.hpp"

// A Loop or Scan with no iterations still has scan outputs, and later operators need their types and shapes.
namespace tp::ops {

/// Returns placeholders for the outputs of `body` from `first` on. They have the types and shapes that an iteration on
/// `inputs` would give, but no meaningful values. An extent that would depend on data is 0.
///
/// The body is lowered separately from the program, on made-up data in which no tensor is empty. If that fails, the
/// model's declared types and shapes are used. Throws ir::Undecided if the body reads a size that the GPU has yet to
/// compute.
std::vector<Value> empty_loop_outputs(const Call& c, const Graph& body, const std::vector<Value>& inputs, size_t first);

}  // namespace tp::ops
