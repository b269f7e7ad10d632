#pragma once

#include "runtime/ir/program.hpp"
#include "runtime/kernels/devices/device.hpp"

namespace tp::compile {

/// Cuts each constant that is too large for the device to bind into pieces. A product becomes several, with some of the
/// output channels each, and a lookup in a table looks in every piece.
ir::Program split_weights(ir::Program program, const kernels::Device& device);

}  // namespace tp::compile
