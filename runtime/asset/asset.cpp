#include "runtime/asset/asset.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/asset/properties.hpp"
#include "runtime/model/foreign_files.hpp"
#include "runtime/model/validate.hpp"

namespace tp::asset {
namespace {

static_assert(std::endian::native == std::endian::little, "the checksum and the blob are stored as memory holds them");

constexpr uint32_t kVersion = 1;
constexpr size_t kArchiveOffset = kMagic.size() + sizeof(uint64_t);
/// The archive starts with its byte order, the version, and the size of the blob.
constexpr size_t kBlobSizeOffset = kArchiveOffset + 1 + sizeof(kVersion);
constexpr int64_t kBlobAlignment = 64;

/// Returns the checksum of everything after the checksum field. The magic before that field is compared exactly
/// instead.
uint64_t checksum(std::span<const std::byte> file) {
    const std::span<const std::byte> rest = file.subspan(std::min(file.size(), kArchiveOffset));
    return XXH3_64bits(rest.data(), rest.size());
}

size_t blob_offset(size_t archive_size) {
    return round_up(static_cast<int64_t>(kArchiveOffset + archive_size), kBlobAlignment);
}

/// `file` is the whole file or its start, and `actual` is the checksum of all its `size` bytes.
void check_envelope(const Bytes& file, size_t size, uint64_t actual) {
    if (!has_magic(file)) {
        fail(Fault::BadModel, "{}",
             identify_foreign_file(file.span())
                 .value_or("this is not a Tensorpass asset, or its start is damaged; make one from an ONNX file with "
                           "`tensorpass import`"));
    }
    const bool has_archive = file.size() > kArchiveOffset;
    uint64_t stored = 0;
    if (has_archive) std::memcpy(&stored, file.data() + kMagic.size(), sizeof(stored));
    if (!has_archive || stored != actual) {
        fail(
            Fault::BadModel,
            "the checksum does not match the asset's {} bytes, so it was truncated or altered; copy or import it again",
            size);
    }
}

/// `start` holds the file up to at least the end of its archive.
Model read_model(const Bytes& start, const Blob& file) {
    const std::string_view archive = as_text(start.span()).substr(kArchiveOffset);
    if (archive[0] != 1) malformed("it is not little-endian");
    Reader reader(archive);
    if (const auto version = reader.number<uint32_t>(); version != kVersion) {
        fail(Fault::Unsupported,
             "the asset has format version {}, and this Tensorpass reads version {}; update Tensorpass, or import the "
             "model again with this version",
             version, kVersion);
    }
    const auto blob_size = reader.number<uint64_t>();
    Model model;
    reader.sized(model);
    const size_t offset = blob_offset(reader.position());
    if (offset > file.size() || blob_size != file.size() - offset) {
        malformed(fmt::format("{} bytes of tensor data at offset {} do not end the file", blob_size, offset));
    }
    model.blob = file.from(offset);
    validate(model);
    return model;
}

}  // namespace

Bytes encode(const Model& model) {
    Writer writer;
    writer.numbers(kVersion, static_cast<uint64_t>(model.blob.size()));
    writer.sized(model);
    const std::string_view archive = writer.written();
    const size_t offset = blob_offset(archive.size());
    if (offset + model.blob.size() > kMaxFileBytes) {
        fail(Fault::Unsupported, "the asset would take {} bytes, past the limit of {}; use a smaller model",
             offset + model.blob.size(), kMaxFileBytes);
    }
    std::vector<std::byte> file(offset + model.blob.size());
    std::memcpy(file.data(), kMagic.data(), kMagic.size());
    std::memcpy(file.data() + kArchiveOffset, archive.data(), archive.size());
    std::ranges::copy(model.blob.whole().span(), file.data() + offset);
    const uint64_t sum = checksum(file);
    std::memcpy(file.data() + kMagic.size(), &sum, sizeof(sum));
    return Bytes(std::move(file));
}

Model decode(const Bytes& file) {
    check_envelope(file, file.size(), checksum(file.span()));
    return read_model(file, file);
}

Model open(const std::filesystem::path& path, uint64_t least_streamed) {
    const uint64_t size = regular_file_size(path);
    if (size < std::max<uint64_t>(least_streamed, kBlobSizeOffset + sizeof(uint64_t)) || size > kMaxFileBytes)
        return load(path);
    const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> sum(XXH3_createState(), XXH3_freeState);
    if (!sum) throw std::bad_alloc();
    XXH3_64bits_reset(sum.get());
    Bytes first;
    const Blob file = Blob::of_file(path, [&](std::span<const std::byte> piece) {
        if (first.size() == 0) {
            first = Bytes::copy_of(piece.data(), piece.size());
            piece = piece.subspan(kArchiveOffset);
        }
        XXH3_64bits_update(sum.get(), piece.data(), piece.size());
    });
    return naming_file(path, [&] {
        check_envelope(first, file.size(), XXH3_64bits_digest(sum.get()));
        uint64_t blob_size = 0;
        std::memcpy(&blob_size, first.data() + kBlobSizeOffset, sizeof blob_size);
        const size_t before_blob = file.size() - std::min<uint64_t>(blob_size, file.size());
        return read_model(before_blob <= first.size() ? first : file.slice(0, before_blob), file);
    });
}

Model load(const std::filesystem::path& path) {
    const Bytes file = read_file(path);
    return naming_file(path, [&] { return decode(file); });
}

void save(const Model& model, const std::filesystem::path& path) {
    write_file(path, encode(model).span());
}

}  // namespace tp::asset
