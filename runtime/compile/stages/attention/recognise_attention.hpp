#pragma once

#include "runtime/ir/program.hpp"
#include "runtime/kernels/devices/device.hpp"

namespace tp::compile {

/// Finds each product of a softmax of a product, and replaces it by an Attention primitive. It looks only at
/// primitives, so it does not matter whether the model names the operator or spells it out.
ir::Program recognise_attention(ir::Program program, const kernels::Tuning& tuning);

}  // namespace tp::compile
