#pragma once

#include <filesystem>

#include "editor/importer/expansion.hpp"
#include "runtime/model/model.hpp"

namespace tp::importer {

/// Converts an ONNX file to a validated model. `path` says where its external data is.
Model read_onnx(Bytes file, const std::filesystem::path& path, const std::vector<KeptOperator>& kept,
                Expansion& expansion);

}  // namespace tp::importer
