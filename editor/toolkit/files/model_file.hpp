#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/model/model.hpp"

// The MODEL argument, and the shapes of its inputs.
namespace tp::toolkit {

struct ModelFile {
    /// With the pinned shapes applied.
    Model model;
    /// What the plugin loads.
    Bytes asset;
};

/// By the magic; by the name too, so that a damaged asset is refused as an asset.
bool is_asset(const std::filesystem::path& path);

/// Imports an ONNX file in memory. `pins` may change its fixed dimensions, but only an asset's free ones.
ModelFile load_model(const std::filesystem::path& path, const std::vector<PinnedShape>& pins = {});

/// As load_model(), but takes a model that cannot run too.
Model inspect_model(const std::filesystem::path& path, const std::vector<PinnedShape>& pins);

/// Whether `shape` has the tensor's rank and its fixed dimensions.
bool fits(const Tensor& tensor, const std::vector<Dimension>& shape);

/// Null if the model was imported with none for that input or output.
const ImageConvention* stored_convention(const Model& model, const std::string& tensor);

struct InputShapes {
    /// In the graph's order.
    std::vector<Shape> shapes;
    /// A sentence for each input whose shape was assumed.
    std::vector<std::string> notes;
};

/// Takes a free leading dimension, and its symbol anywhere, to be a batch of 1. Any other free dimension is refused.
InputShapes settle_shapes(const Model& model);

/// "float32 1x3x224x224", as far as the model declares it.
std::string declared_type(const Tensor& tensor);

struct SettingLine {
    const char* label;
    std::string text;
};

/// A line for each image convention, state pair and kept operator, and for the precision.
std::vector<SettingLine> describe_settings(const ImportSettings& settings);

}  // namespace tp::toolkit
