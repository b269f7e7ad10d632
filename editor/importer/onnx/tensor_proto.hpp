#pragma once

#include <onnx/onnx_pb.h>

#include "editor/importer/onnx/external_data.hpp"
#include "runtime/model/array.hpp"

// Converts ONNX's tensors to arrays, from each of the forms in which ONNX stores them.
namespace tp::importer {

/// Converts a dense tensor. If `files` is null, external data is refused. bfloat16 becomes float32. An unsupported type
/// keeps ONNX's raw layout, and strings are stored one after another, each with a terminating zero.
Array to_array(const onnx::TensorProto& proto, ExternalData* files);

/// Converts a sparse tensor to a dense array, whose size is charged to `expansion`.
Array to_array(const onnx::SparseTensorProto& proto, ExternalData* files, Expansion& expansion);

}  // namespace tp::importer
