#pragma once

#include <filesystem>

#include "runtime/model/file.hpp"
#include "runtime/model/model.hpp"

// Reads and writes .tpass files, whose format is specified in docs/reference/asset-format.md.
namespace tp::asset {

/// The first bytes of every asset. As in PNG, they reveal a transfer that dropped the high bit or changed line endings.
inline constexpr std::string_view kMagic = "\x89TPASS\r\n";

inline bool has_magic(const Bytes& file) {
    return as_text(file.span()).starts_with(kMagic);
}

/// Returns the bytes of the asset. The same model always gives the same bytes.
Bytes encode(const Model& model);

/// Verifies the checksum, then reads and validates the model. The model's blob shares its memory with `file`.
Model decode(const Bytes& file);

/// Reads a file and decodes it. Error messages name the file.
Model load(const std::filesystem::path& path);

#ifdef _WIN32
/// Windows would not let an importer replace an asset that is open.
constexpr uint64_t kLeastStreamedBytes = UINT64_MAX;
#else
constexpr uint64_t kLeastStreamedBytes = uint64_t{64} << 20;
#endif

/// Like load(), but if the file has at least `least_streamed` bytes, the model's blob stays in it.
Model open(const std::filesystem::path& path, uint64_t least_streamed = kLeastStreamedBytes);

/// Writes the asset atomically: `path` holds either its old contents or the whole asset.
void save(const Model& model, const std::filesystem::path& path);

}  // namespace tp::asset
