#pragma once

#include <onnx/onnx_pb.h>

#include "runtime/model/model.hpp"

namespace tp::fuzz {

/// Replaces the graphs and opsets in `proto` with the model's. Tensors are named by their indices, and lose their
/// quantisation.
void write_onnx(const Model& model, onnx::ModelProto& proto);

}  // namespace tp::fuzz
