#pragma once

#include "runtime/compile/request.hpp"
#include "runtime/compile/stages/layer_tuning.hpp"
#include "runtime/compile/stages/mode.hpp"

namespace tp::compile {

/// The most bytes that the tensors in one convolution's Winograd domain may take at a time.
int64_t scratch_limit(const ir::Program& program);

/// Rewrites products as others that the device computes faster, where the layer's tuning allows. A 3x3 convolution may
/// use Winograd's method, and a deep sum with a small result may be split into parts that run side by side.
/// `weight_bytes` sizes the FoldingBudget.
ir::Program choose_algorithms(ir::Program program, const LayerTuning& tuning, const Options& options, const Mode& mode,
                              size_t weight_bytes);

}  // namespace tp::compile
