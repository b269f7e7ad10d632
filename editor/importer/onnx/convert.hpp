#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "editor/importer/expansion.hpp"
#include "runtime/model/model.hpp"

namespace tp::importer {

/// The model's graph, node for node and in running order; not yet validated. External data comes from `folder`.
Model convert(const onnx::ModelProto& proto, const std::filesystem::path& folder, Expansion& expansion);

}  // namespace tp::importer
