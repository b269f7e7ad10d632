#pragma once

#include <filesystem>

#include "runtime/model/model.hpp"

// The .tpass file; docs/asset-format.md specifies it.
namespace tp::asset {

/// The same model always gives the same bytes.
Bytes encode(const Model& model);

/// Checks the checksum and validates the model, whose blob then shares `file`.
Model decode(const Bytes& file);

/// As decode(); messages name the file.
Model load(const std::filesystem::path& path);

/// Atomic: `path` holds either what it held before or the whole asset.
void save(const Model& model, const std::filesystem::path& path);

}  // namespace tp::asset
