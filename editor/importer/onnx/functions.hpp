#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

#include "editor/importer/expansion.hpp"
#include "runtime/model/model.hpp"

namespace tp::importer {

/// Replaces each call of a function that the model defines with the function's nodes, unless the host supplies that
/// operator itself. Each inlined name becomes "CALL#N/NAME", where N counts the calls.
void inline_functions(onnx::ModelProto& model, const std::vector<KeptOperator>& kept, Expansion& expansion);

}  // namespace tp::importer
