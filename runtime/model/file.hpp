#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/model/bytes.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/paths.hpp"

// Reads and writes whole files. A failure throws Fault::File, with a message that names the file.
namespace tp {

constexpr uint64_t kMaxFileBytes = uint64_t{4} << 30;

inline std::string_view as_text(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Returns the size of a regular file. Refuses anything else, such as a folder, a pipe or a device.
uint64_t regular_file_size(const std::filesystem::path& path);

/// Opens a file to read its bytes.
std::ifstream open_to_read(const std::filesystem::path& path);

/// Fills `destination` with the file's bytes from `offset` on. Refuses a file that is too short.
void read_file_range(const std::filesystem::path& path, uint64_t offset, std::span<std::byte> destination);

/// Returns a file's contents. Refuses a file larger than `limit` before reading any of it.
Bytes read_file(const std::filesystem::path& path, uint64_t limit = kMaxFileBytes);

/// Calls `action`, and puts the file's name before the message of any Error that it throws.
template <typename Action>
auto naming_file(const std::filesystem::path& path, Action action) {
    try {
        return action();
    } catch (const Error& error) {
        fail(error.fault(), "{}: {}", quote_path(path), error.what());
    }
}

/// Writes a file's new contents to the disk under a temporary name beside it. The file itself is untouched until
/// commit(), so a caller can stage several files and replace them only if all could be written.
class StagedFile {
public:
    StagedFile(const std::filesystem::path& path, std::span<const std::byte> bytes);
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;
    ~StagedFile();

    /// Replaces the file in one step. A symbolic link is followed, and an existing file keeps its permissions.
    void commit();

private:
    std::filesystem::path path_;
    std::filesystem::path temporary_;
};

/// Writes a file atomically: `path` holds either its old contents or all of `bytes`.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

}  // namespace tp
