#pragma once

#include <filesystem>

#include "runtime/model/file.hpp"
#include "runtime/model/model.hpp"

// The .tpass file; docs/reference/asset-format.md specifies it.
namespace tp::asset {

/// The first bytes of every asset. As in PNG, they show a transfer that dropped the high bit or changed line ends.
inline constexpr std::string_view kMagic = "\x89TPASS\r\n";

inline bool has_magic(const Bytes& file) {
    return as_text(file.span()).starts_with(kMagic);
}

/// The same model always gives the same bytes.
Bytes encode(const Model& model);

/// Checks the checksum and validates the model, whose blob then shares `file`.
Model decode(const Bytes& file);

/// As decode(); messages name the file.
Model load(const std::filesystem::path& path);

/// Atomic: `path` holds either what it held before or the whole asset.
void save(const Model& model, const std::filesystem::path& path);

}  // namespace tp::asset
