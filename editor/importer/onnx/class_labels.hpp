#pragma once

#include <onnx/onnx_pb.h>

#include "editor/importer/expansion.hpp"
#include "runtime/model/model.hpp"

namespace tp::importer {

/// Makes a classifier give only tensors of numbers. A ZipMap gives its probabilities, and a label that is text becomes
/// the number of its class. Returns the outputs' labels, and notes on what has changed.
Metadata number_classes(onnx::GraphProto& graph, Expansion& expansion);

}  // namespace tp::importer
