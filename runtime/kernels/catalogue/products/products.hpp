#pragma once

#include "runtime/kernels/kernel.hpp"

// The tiled kernels that products.cpp chooses among. Each returns nothing if its tensors cannot be bound in windows.
namespace tp::kernels {

/// Writes the dense, depthwise or transposed kernel for a Conv.
std::optional<Kernel> write_conv(const Target& target, const Task& task, const ir::Definition& product);

/// Writes the register-tiled kernel for a product that Matrices can view.
std::optional<Kernel> write_matmul(const Target& target, const Task& task, const ir::Definition& definition);

/// Writes the kernel that tiles both operands in shared memory. block_columns() must not be 0.
std::optional<Kernel> write_blocks(const Target& target, const Task& task, const ir::Definition& definition);

/// Writes the kernel for a dense layer that has earlier layers as its inner tasks.
std::optional<Kernel> write_mlp(const Target& given, const Task& task, const ir::Definition& last);

/// Returns how many columns a workgroup of write_blocks() covers, or 0 if that kernel does not suit the product.
int64_t block_columns(const Target& target, const ir::Definition& definition);

/// Whether write_conv() handles a Conv's geometry.
bool conv_has_kernel(const ir::Program& program, const ir::Definition& product);

}  // namespace tp::kernels
