#pragma once

#include "runtime/kernels/writer/writer.hpp"

// The kernel families behind write_kernel(). Each gives nothing if its tensors cannot be windowed.
namespace tp::kernels {

/// `scattered` is slower, and copes with oversized tensors that are read across their whole length at once.
std::optional<Kernel> write_map(const Target& target, const Task& task, bool scattered);
std::optional<Kernel> write_reduce(const Target& target, const Task& task, ir::ValueId reduction, bool scattered);

std::optional<Kernel> write_conv(const Target& target, const Task& task, const ir::Definition& product);

/// A MatMul, or a Conv for which is_pointwise() holds.
std::optional<Kernel> write_matmul(const Target& target, const Task& task, const ir::Definition& definition);

std::optional<Kernel> write_winograd(const Target& target, const Task& task, const ir::Definition& definition);
std::optional<Kernel> write_suppress(const Target& target, const ir::Definition& definition);
std::optional<Kernel> write_custom(const Target& target, const ir::Definition& definition);

bool conv_has_kernel(const ir::Program& program, const ir::Definition& product);
bool is_pointwise(const ir::Program& program, const ir::Definition& product);

/// The task's result at `coords`, given the anchor's value there.
ir::Expr epilogue(const Task& task, const ir::Coords& coords, const ir::Expr& anchor);

}  // namespace tp::kernels
