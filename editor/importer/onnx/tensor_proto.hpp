#pragma once

#include <onnx/onnx_pb.h>

#include "editor/importer/onnx/external_data.hpp"
#include "runtime/model/array.hpp"

// ONNX's tensors to arrays, in each of the ways that ONNX stores them.
namespace tp::importer {

/// With no `files`, external data is refused. A type that is not supported keeps ONNX's raw layout, and strings are
/// stored one after another, each with a terminating zero.
Array to_array(const onnx::TensorProto& proto, ExternalData* files);

/// The dense form, which is charged to `expansion`.
Array to_array(const onnx::SparseTensorProto& proto, ExternalData* files, Expansion& expansion);

}  // namespace tp::importer
