#pragma once

#include "runtime/ir/building/builder.hpp"

// Loops whose number of iterations is a size. A rolled loop has its body once, and the GPU runs those passes
// repeatedly.
namespace tp::ir {

/// Builds one iteration from its number and the states before it. It gives the next states, and then any values of
/// which all iterations are to be stacked.
using LoopBody = std::function<std::vector<Value>(const Index& step, const std::vector<Value>& states)>;

/// Builds a rolled loop, and gives its last states and then its stacks. It gives nothing if the loop is short enough to
/// unroll, if the builder forbids rolling, or if the body cannot be built without knowing the iteration.
std::optional<std::vector<Value>> try_rolled(Builder& builder, const Size& steps, const std::vector<Value>& states,
                                             const LoopBody& body);

/// The same, but unrolls the loop where it cannot be rolled. It must have at least one iteration.
std::vector<Value> iterate(Builder& builder, const Size& steps, std::vector<Value> states, const LoopBody& body);

/// Joins values of one shape along a new first axis.
Value stacked(Builder& builder, const std::vector<Value>& values);

/// Returns `step` as an index that is read from memory. As a literal, it would give each of the `steps` unrolled copies
/// of a body its own shaders.
Index step_index(Builder& builder, int64_t step, int64_t steps);

}  // namespace tp::ir
