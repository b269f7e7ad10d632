#pragma once

#include "runtime/kernels/kernel.hpp"

// The tiled kernels that products.cpp chooses among. Each returns nothing if its tensors cannot be bound in windows.
namespace tp::kernels {

/// Writes the dense, depthwise or transposed kernel for a Conv.
std::optional<Kernel> write_conv(const Target& target, const Task& task, const ir::Definition& product);

/// Writes the kernel for a MatMul, or for a Conv that is pointwise.
std::optional<Kernel> write_matmul(const Target& target, const Task& task, const ir::Definition& definition);

/// Whether write_conv() handles a Conv's geometry.
bool conv_has_kernel(const ir::Program& program, const ir::Definition& product);

/// Whether a Conv is a matrix product: 1x1, with one group and no stride or padding.
bool is_pointwise(const ir::Program& program, const ir::Definition& product);

}  // namespace tp::kernels
