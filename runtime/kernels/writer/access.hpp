#pragma once

#include "runtime/kernels/kernel.hpp"
#include "runtime/kernels/writer/glsl.hpp"

// Converts loads at a tensor's coordinates into reads of memory.
namespace tp::kernels {

/// Returns the largest unit in which a stored value can be read or written.
glsl::Unit largest_unit(const Target& target, ir::ValueId id);
/// Returns the smallest unit in which elements of `type` can be written: one element, or one 32-bit word of them.
glsl::Unit smallest_unit(ElementType type);

/// Rewrites the arguments of each Load in `expr` as the address of a unit, followed by a lane in that unit. The address
/// is the unit's index, or a texel's x and y. It is clamped wherever it might lie outside the tensor.
ir::Expr to_physical(const Target& target, const ir::Expr& expr);

/// Returns a key that is equal for physical loads that read the same unit.
uint64_t unit_key(const ir::Expr& physical_load);

/// Whether `expr` reads a texture through the area filter. Its loops take so many of kMaxLoopSteps that an invocation
/// has room for only one vec4 of the expression.
bool loops_over_texels(const Target& target, const ir::Expr& expr);

}  // namespace tp::kernels
