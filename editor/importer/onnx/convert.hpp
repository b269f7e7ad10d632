#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "editor/importer/expansion.hpp"
#include "runtime/model/model.hpp"

namespace tp::importer {

/// Converts the graph node by node, and puts the nodes in running order. The result is not yet validated. External data
/// is read from beside `path`.
Model convert(const onnx::ModelProto& proto, const std::filesystem::path& path, Expansion& expansion);

}  // namespace tp::importer
