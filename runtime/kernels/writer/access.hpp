#pragma once

#include "runtime/kernels/kernel.hpp"
#include "runtime/kernels/writer/glsl.hpp"

// Logical loads as reads of memory.
namespace tp::kernels {

/// The largest unit that a stored value can be read in, and the smallest that it can be written in.
glsl::Unit largest_unit(const Target& target, ir::ValueId id);
glsl::Unit smallest_unit(ElementType type);

/// Restates each Load's arguments as the address of a unit (its number, or a texel's x and y), then a lane in that
/// unit. Addresses are clamped wherever they might leave the tensor.
ir::Expr to_physical(const Target& target, const ir::Expr& expr);

/// Equal for physical loads that read the same unit.
uint64_t unit_key(const ir::Expr& physical_load);

}  // namespace tp::kernels
