#pragma once

#include <onnx/onnx_pb.h>

#include "runtime/model/model.hpp"

namespace tp::fuzz {

/// Puts the model's graphs and opsets in the place of those in `proto`. Tensors are named by their rows, and lose their
/// quantisation.
void write_onnx(const Model& model, onnx::ModelProto& proto);

}  // namespace tp::fuzz
