#pragma once

#include "runtime/compile/request.hpp"

namespace tp::compile {

/// Rewrites a program into the forms that have kernels:
/// - A tiled primitive whose kernel does not apply becomes a reduction.
/// - A long reduction is split into several shorter ones.
/// - Each output, and each operand of a tiled primitive, becomes a copy. That gives it a value of its own, which can
/// have
///   the layout that it needs. Fusion removes the copies that turn out to change nothing.
ir::Program legalise(const ir::Program& program, const Options& options, const kernels::Tuning& tuning);

}  // namespace tp::compile
