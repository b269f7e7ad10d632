#include "runtime/model/file.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <random>
#include <thread>

#ifdef _WIN32
#include <io.h>
#else
#include <fcntl.h>
#include <unistd.h>
#endif

namespace tp {
namespace {

namespace fs = std::filesystem;
using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

#ifdef _WIN32
constexpr bool kOnWindows = true;
#else
constexpr bool kOnWindows = false;
#endif
/// Windows' C library counts the bytes of a read or a write in an int.
constexpr size_t kMostBytesAtOnce = size_t{1} << 30;

std::error_code last_error() {
    return {errno, std::generic_category()};
}

[[noreturn]] void cannot_read(const fs::path& path, std::string_view reason) {
    fail(Fault::File, "cannot read {}: {}; check the path and its permissions", quote_path(path), reason);
}

[[noreturn]] void cannot_write(const fs::path& path, std::string_view reason) {
    fail(Fault::File, "cannot write {}: {}; name a file in a writable folder with free space", quote_path(path),
         reason);
}

/// Writes the bytes and flushes them to the disk, which the standard streams cannot do. Without that, a crash could
/// keep a later rename but lose the data.
bool write_durably(std::FILE* file, std::span<const std::byte> bytes) {
    for (size_t at = 0; at < bytes.size(); at += kMostBytesAtOnce) {
        if (std::fwrite(&bytes[at], std::min(bytes.size() - at, kMostBytesAtOnce), 1, file) != 1) return false;
    }
    if (std::fflush(file) != 0) return false;
#ifdef _WIN32
    return _commit(_fileno(file)) == 0;
#else
    return fsync(fileno(file)) == 0;
#endif
}

/// Writes a file that has no name until it is complete, so that a killed process leaves nothing behind. Returns false
/// if that fails, as it does on a file system without O_TMPFILE.
bool create_unseen([[maybe_unused]] const fs::path& path, [[maybe_unused]] std::span<const std::byte> bytes) {
#ifdef O_TMPFILE
    const int descriptor = open((path.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    const OpenFile file(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"), std::fclose);
    return file && write_durably(file.get(), bytes) &&
           linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor).c_str(), AT_FDCWD, path.c_str(),
                  AT_SYMLINK_FOLLOW) == 0;
#else
    return false;
#endif
}

std::error_code create(const fs::path& path, std::span<const std::byte> bytes) {
    if (create_unseen(path, bytes)) return {};
#ifdef _WIN32
    const OpenFile file(_wfopen(path.c_str(), L"wb"), std::fclose);
#else
    const OpenFile file(std::fopen(path.c_str(), "wbx"), std::fclose);
#endif
    return file && write_durably(file.get(), bytes) ? std::error_code() : last_error();
}

}  // namespace

uint64_t regular_file_size(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) cannot_read(path, error.message());
    if (!fs::is_regular_file(status)) cannot_read(path, fs::is_directory(status) ? "it is a folder" : "it is no file");
    // Windows' C library gives a link's own size.
    const uint64_t size = fs::file_size(kOnWindows ? real_path(path, error) : path, error);
    if (error) cannot_read(path, error.message());
    return size;
}

std::ifstream open_to_read(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) cannot_read(path, last_error().message());
    return file;
}

void read_file_range(const fs::path& path, uint64_t offset, std::span<std::byte> destination) {
    std::ifstream file = open_to_read(path);
    file.seekg(static_cast<std::streamoff>(offset));
    for (size_t at = 0; at < destination.size(); at += kMostBytesAtOnce) {
        const auto count = static_cast<std::streamsize>(std::min(destination.size() - at, kMostBytesAtOnce));
        if (!file.read(reinterpret_cast<char*>(&destination[at]), count))
            cannot_read(path, fmt::format("it ends before byte {}", offset + destination.size()));
    }
}

Bytes read_file(const fs::path& path, uint64_t limit) {
    const uint64_t size = regular_file_size(path);
    if (size > limit) {
        fail(Fault::File, "{} has {} bytes, past the limit of {}; use a smaller file", quote_path(path), size, limit);
    }
    std::vector<std::byte> bytes(size);
    read_file_range(path, 0, bytes);
    return Bytes(std::move(bytes));
}

StagedFile::StagedFile(const fs::path& path, std::span<const std::byte> bytes) {
    std::error_code error;
    std::error_code ignored;
    path_ = kOnWindows || fs::is_symlink(path, ignored) ? real_path(path, error) : path;
    if (error) cannot_write(path, error.message());
    const fs::file_status existing = fs::status(path_, error);
    if (!fs::status_known(existing)) cannot_write(path, error.message());
    if (fs::exists(existing) && !fs::is_regular_file(existing)) {
        cannot_write(path, fs::is_directory(existing) ? "it is a folder" : "it is no regular file");
    }
    std::random_device random;
    temporary_ = path_.parent_path() / fmt::format(".tensorpass-{:08x}{:08x}.tmp", random(), random());
    error = create(temporary_, bytes);
    if (error) {
        fs::remove(temporary_, ignored);
        cannot_write(path, error.message());
    }
    // On Windows, a temporary file that was read-only could not be removed.
    if (!kOnWindows && fs::exists(existing)) fs::permissions(temporary_, existing.permissions(), ignored);
}

StagedFile::~StagedFile() {
    std::error_code ignored;
    if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void StagedFile::commit() {
    std::error_code error;
    fs::rename(temporary_, path_, error);
    // Windows cannot replace a file that is open, as it may be for a moment in a game or a virus scanner.
    for (int tries = 0; kOnWindows && error && tries < 50; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        fs::rename(temporary_, path_, error);
    }
    if (kOnWindows && error) {
        fail(Fault::File, "cannot replace {}; close the programs that have it open, and check that it is not read-only",
             quote_path(path_));
    }
    if (error) cannot_write(path_, error.message());
    temporary_.clear();
}

void write_file(const fs::path& path, std::span<const std::byte> bytes) {
    StagedFile(path, bytes).commit();
}

}  // namespace tp
