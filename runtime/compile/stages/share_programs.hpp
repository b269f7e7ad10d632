#pragma once

#include <functional>

#include "runtime/compile/stages/write_passes.hpp"

namespace tp::compile {

/// Writes the kernel of a pass again with Target::any_shape, or gives nothing for a pass that must stay as it is.
using AnyShape = std::function<std::optional<kernels::Kernel>(size_t pass)>;

/// Gives one program to light passes that differ only in their extents, which become uniforms. That saves compiling,
/// and slows only passes that are a small part of the work.
void share_programs(Passes& passes, const AnyShape& rewrite);

}  // namespace tp::compile
