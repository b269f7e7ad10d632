#pragma once

#include "runtime/compile/stages/fusion/fuse.hpp"
#include "runtime/compile/stages/layer_tuning.hpp"

namespace tp::compile {

/// Joins tasks that one kernel can run together: the statistics of a softmax or norm with its result, the layers of a
/// small MLP, a depthwise convolution with the pointwise one after it, and outputs of equal shape.
Tasks merge_tasks(const FoldedProgram& folded, Tasks tasks, const LayerTuning& tuning, const Mode& mode);

}  // namespace tp::compile
