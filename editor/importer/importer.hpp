#pragma once

#include <filesystem>
#include <vector>

#include "runtime/model/model.hpp"

// ONNX to the stored model; docs/importing.md describes it.
namespace tp::importer {

/// Converts any valid ONNX file, whether or not its operators can run, and applies `pins` as pin_shapes() does. The
/// result is validated, and depends only on the file's name and contents, not on where it lies.
Model read_onnx(const std::filesystem::path& path, const std::vector<PinnedShape>& pins = {});

/// read_onnx(), then refuses a model that cannot run, with one report of all that is unsupported. If every input's
/// shape is fixed it also lowers the model once, so that shapes which do not fit are refused here, and the outputs get
/// their true types and shapes.
Model import_onnx(const std::filesystem::path& path, const std::vector<PinnedShape>& pins = {});

}  // namespace tp::importer
