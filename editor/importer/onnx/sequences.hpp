#pragma once

#include "runtime/model/model.hpp"

namespace tp::importer {

/// Rewrites a valid model so that it has only tensors. A sequence gets a second tensor, for its elements' shapes, as
/// runtime/ops/onnx/sequences.cpp describes. An optional gets a boolean that says whether it is present.
void expand_sequences(Model& model, const std::vector<KeptOperator>& kept);

}  // namespace tp::importer
