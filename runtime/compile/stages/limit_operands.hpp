#pragma once

#include "runtime/compile/request.hpp"
#include "runtime/ir/program.hpp"

namespace tp::compile {

/// For a device with fewer storage blocks than lowering assumes, splits each primitive that reads more values than a
/// pass can bind. Fusion joins the parts again where constants leave room.
ir::Program limit_operands(ir::Program program, const Options& options, const kernels::Limits& limits);

}  // namespace tp::compile
