#pragma once

#include <onnx/onnx_pb.h>

#include "runtime/model/model.hpp"

namespace tp::importer {

/// Copies the file's producer, description and properties into a valid model. Properties that list classes give labels,
/// and those that describe pictures give image conventions.
void read_metadata(const onnx::ModelProto& proto, Model& model);

}  // namespace tp::importer
