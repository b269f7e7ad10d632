#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "runtime/model/bytes.hpp"

namespace tp {

/// A hash that is long enough to stand for what was hashed.
using Digest = std::pair<uint64_t, uint64_t>;

/// Hashes some bytes, together with the digest of what came before them.
Digest digest_of(std::span<const std::byte> bytes, const Digest& before = {});

/// The bytes of a model's tensors. They are either in memory, or in a file that is read whenever they are needed.
/// Copies are cheap, and any thread may use one.
class Blob {
public:
    /// A range of a file that is no larger than this stays in memory once it has been read.
    static constexpr size_t kSmallBytes = size_t{64} << 10;

    Blob(Bytes bytes = {});

    /// Keeps a file open, so that renaming or deleting it does no harm. It reads the file once, and gives each piece to
    /// `visit` in order.
    static Blob of_file(const std::filesystem::path& path,
                        const std::function<void(std::span<const std::byte>)>& visit);

    size_t size() const { return size_; }

    /// The bytes from `offset` to the end.
    Blob from(size_t offset) const;

    /// Gives a range, which must lie inside. Throws Fault::File if the file no longer holds what it held when opened.
    Bytes slice(size_t offset, size_t size) const;
    Bytes whole() const { return slice(0, size_); }

    /// Ranges with equal digests hold equal bytes. This never reads the file, and hashes a range of memory only once.
    Digest digest(size_t offset, size_t size) const;

private:
    struct Source;

    std::shared_ptr<Source> source_;
    size_t start_ = 0;
    size_t size_ = 0;
};

}  // namespace tp
