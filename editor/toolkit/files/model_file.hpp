#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/model/model.hpp"

// Loads the model that the user names, whether a source or an asset, and chooses the shapes of its inputs.
namespace tp::toolkit {

struct ModelFile {
    /// The model, with the pinned shapes applied.
    Model model;
    /// The plugin loads either this encoded asset or, if it is empty, the file at `path`.
    Bytes asset;
    std::filesystem::path path;
};

/// Whether the file starts with an asset's magic number or has an asset's extension. The extension counts so that a
/// damaged asset is reported as one.
bool is_asset(const std::filesystem::path& path);

/// Loads an asset, or imports a source in memory. `pins` may change any dimension of a source's inputs, but
/// only the free dimensions of an asset's. `images` replace the conventions of their tensors in ModelFile::model.
ModelFile load_model(const std::filesystem::path& path, const std::vector<PinnedShape>& pins = {},
                     const std::vector<ImageSetting>& images = {});

/// Like load_model(), but also accepts a model that cannot run.
Model inspect_model(const std::filesystem::path& path, const std::vector<PinnedShape>& pins);

/// Whether `shape` has the tensor's rank and its fixed dimensions.
bool fits(const Tensor& tensor, const std::vector<Dimension>& shape);

/// Returns the image convention that an input or output was imported with, or null if it has none.
const ImageConvention* stored_convention(const Model& model, const std::string& tensor);

struct InputShapes {
    /// A shape for each input, in the graph's order.
    std::vector<Shape> shapes;
    /// A sentence for each input whose shape was assumed.
    std::vector<std::string> notes;
};

/// Chooses a fixed shape for each input. A free first dimension is taken to be a batch of 1, as is every dimension with
/// the same symbol. Throws if any other dimension is free.
InputShapes settle_shapes(const Model& model);

/// Returns as much of a tensor's type and shape as the model declares, such as "float32 1x3x224x224".
std::string declared_type(const Tensor& tensor);

struct SettingLine {
    const char* label;
    std::string text;
};

/// Returns a line of text for each step of fitting, image convention, state pair and kept operator, and one for the
/// precision.
std::vector<SettingLine> describe_settings(const ImportSettings& settings);

}  // namespace tp::toolkit
