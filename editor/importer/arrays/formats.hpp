#pragma once

#include "editor/importer/arrays/array_files.hpp"

// The readers behind read_array(). Their errors leave it to the caller to name the file.
namespace tp::importer {

/// Fills its argument with the next bytes of a file.
using ReadNext = std::function<void(std::span<std::byte>)>;

/// Reads a .npy file of `size` bytes. It refuses a bad header before it reads or makes room for the elements.
Array read_npy(uint64_t size, const ReadNext& next, const ShapeCheck& check);

Array read_npz(const std::filesystem::path& path, const std::string& member, const ShapeCheck& check);

/// docs/reference/input-files.md states the forms of table that this takes.
Array decode_csv(std::string_view text, const Warn& warn);

}  // namespace tp::importer
