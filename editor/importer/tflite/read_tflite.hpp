#pragma once

#include "editor/importer/expansion.hpp"
#include "runtime/model/model.hpp"

namespace tp::importer {

bool is_tflite(const Bytes& file);

/// Converts a TFLite file to a validated model of ONNX operators. One that it has no conversion for stays, in the
/// domain "tflite". Variables become state pairs, whose tensors follow the model's own inputs and outputs.
Model read_tflite(const Bytes& file, Expansion& expansion);

}  // namespace tp::importer
