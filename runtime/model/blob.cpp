#include "runtime/model/blob.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <mutex>

#include "runtime/model/file.hpp"
#include "runtime/model/shape.hpp"

namespace tp {
namespace {

/// A file is read and checked in pieces of this size.
constexpr size_t kPieceBytes = size_t{64} << 10;

using Range = std::pair<size_t, size_t>;

/// The first piece that a range touches, and the piece after its last.
Range pieces_of(size_t offset, size_t size) {
    return {offset / kPieceBytes, ceil_div(static_cast<int64_t>(offset + size), kPieceBytes)};
}

}  // namespace

Digest digest_of(std::span<const std::byte> bytes, const Digest& before) {
    const XXH128_hash_t own = XXH3_128bits(bytes.data(), bytes.size());
    const std::array<uint64_t, 4> words{before.first, before.second, own.high64, own.low64};
    const XXH128_hash_t both = XXH3_128bits(words.data(), sizeof words);
    return {both.high64, both.low64};
}

struct Blob::Source {
    /// Holds everything, unless there is a file.
    Bytes memory;

    std::filesystem::path path;
    size_t file_size = 0;
    /// The digest of each piece, as it was when the file was opened.
    std::vector<Digest> pieces;

    /// Guards the members below.
    std::mutex mutex;
    std::ifstream file;
    std::map<Range, Bytes> small_ranges;
    std::map<Range, Digest> digests;

    /// Reads the pieces in a range, with no check of what they hold.
    std::vector<std::byte> read(Range range) {
        const size_t offset = range.first * kPieceBytes;
        std::vector<std::byte> bytes(std::min(range.second * kPieceBytes, file_size) - offset);
        file.clear();
        file.seekg(static_cast<std::streamoff>(offset));
        if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) changed();
        return bytes;
    }

    Bytes read_checked(size_t offset, size_t size) {
        const auto [first, end] = pieces_of(offset, size);
        const Bytes bytes(read({first, end}));
        for (size_t piece = first; piece < end; ++piece) {
            const std::span<const std::byte> rest = bytes.span().subspan((piece - first) * kPieceBytes);
            if (digest_of(rest.first(std::min(rest.size(), kPieceBytes))) != pieces[piece]) changed();
        }
        return bytes.slice(offset - first * kPieceBytes, size);
    }

    [[noreturn]] void changed() const {
        fail(Fault::File, "{} was overwritten or has become unreadable since it was opened; load it again",
             quote_path(path));
    }
};

Blob::Blob(Bytes bytes) : source_(std::make_shared<Source>()), size_(bytes.size()) {
    source_->memory = std::move(bytes);
}

Blob Blob::of_file(const std::filesystem::path& path, const std::function<void(std::span<const std::byte>)>& visit) {
    Blob blob;
    Source& source = *blob.source_;
    source.path = path;
    source.file_size = blob.size_ = regular_file_size(path);
    source.file = open_to_read(path);
    for (size_t piece = 0; piece < pieces_of(0, blob.size_).second; ++piece) {
        const std::vector<std::byte> bytes = source.read({piece, piece + 1});
        source.pieces.push_back(digest_of(bytes));
        visit(bytes);
    }
    return blob;
}

Blob Blob::from(size_t offset) const {
    Blob rest = *this;
    rest.start_ += offset;
    rest.size_ -= offset;
    return rest;
}

Bytes Blob::slice(size_t offset, size_t size) const {
    offset += start_;
    if (source_->pieces.empty()) return source_->memory.slice(offset, size);
    const std::lock_guard lock(source_->mutex);
    if (size > kSmallBytes) return source_->read_checked(offset, size);
    Bytes& kept = source_->small_ranges[{offset, size}];
    if (kept.size() != size) kept = Bytes::copy_of(source_->read_checked(offset, size).data(), size);
    return kept;
}

Digest Blob::digest(size_t offset, size_t size) const {
    offset += start_;
    if (!source_->pieces.empty()) {
        const auto [first, end] = pieces_of(offset, size);
        return digest_of(std::as_bytes(std::span(source_->pieces).subspan(first, end - first)),
                         {offset % kPieceBytes, size});
    }
    const std::lock_guard lock(source_->mutex);
    const auto [entry, added] = source_->digests.try_emplace({offset, size});
    if (added) entry->second = digest_of(source_->memory.span().subspan(offset, size));
    return entry->second;
}

}  // namespace tp
