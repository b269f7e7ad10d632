#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

#include "editor/importer/expansion.hpp"
#include "runtime/model/model.hpp"

namespace tp::importer {

/// Replaces each call of a function that the model defines by the function's nodes, unless the host keeps that operator
/// for itself. What a call brings in is named "CALL#N/NAME", where N counts the calls.
void inline_functions(onnx::ModelProto& model, const std::vector<KeptOperator>& kept, Expansion& expansion);

}  // namespace tp::importer
