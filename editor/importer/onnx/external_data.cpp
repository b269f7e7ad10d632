#include "editor/importer/onnx/external_data.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/model/element_type.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/foreign_files.hpp"
#include "runtime/model/validate.hpp"

namespace tp::importer {
namespace {

namespace fs = std::filesystem;

/// Each read is charged this many extra bytes, since opening a file takes as long as reading them.
constexpr uint64_t kBytesPerRead = 2048;

uint64_t parse_size(const onnx::StringStringEntryProto& entry) {
    uint64_t value = 0;
    const char* end = entry.value().data() + entry.value().size();
    const std::from_chars_result result = std::from_chars(entry.value().data(), end, value);
    if (result.ec != std::errc() || result.ptr != end) {
        fail(Fault::BadModel, "its external data has the {} {}, which is no number of bytes; export the model again",
             entry.key(), quote(entry.value()));
    }
    return value;
}

bool is_inside(const fs::path& folder, const fs::path& path) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

/// Whether two files belong to one repository of a Hugging Face cache. That has their contents in the folder "blobs",
/// and only links to those in its "snapshots". `root` is the model's folder, and `file` has no links.
bool are_cached_together(const fs::path& model, const fs::path& root, const fs::path& file) {
    std::error_code error;
    const fs::path blobs = file.parent_path();
    const fs::path snapshots = blobs.parent_path() / "snapshots";
    return blobs.filename() == "blobs" && is_inside(snapshots, root) && real_path(model, error).parent_path() == blobs;
}

/// Returns the path of an external data file, and refuses one outside the model's folder. The location is checked as
/// text before the file system is touched, and again once its symbolic links are resolved.
fs::path locate_inside(const fs::path& model, const std::string& location) {
    if (location.size() > kMaxNameBytes) {
        fail(Fault::Unsupported, "the name of its external data file is past the limit of {} bytes; shorten it",
             kMaxNameBytes);
    }
    const auto require_inside = [&](bool inside) {
        if (inside) return;
        fail(Fault::BadModel,
             "its external data is at {}, which is not inside the model's folder; save the model with its data beside "
             "it",
             quote(location));
    };
    require_inside(!location.empty() && location.find('\0') == std::string::npos);
    const fs::path relative = path_from_utf8(location).lexically_normal();
    require_inside(!relative.has_root_path() && *relative.begin() != "..");
    std::error_code error;
    const fs::path root = real_path(model.parent_path(), error);
    fs::path file = error ? root : real_path(root / relative, error);
    if (error || !fs::exists(file, error))
        fail(Fault::File, "its external data file {} is missing; put that file beside the model", quote(location));
    require_inside(is_inside(root, file) || are_cached_together(model, root, file));
    return file;
}

}  // namespace

const ExternalData::File& ExternalData::find(const std::string& location) {
    if (const auto known = by_location_.find(location); known != by_location_.end()) return known->second;
    const fs::path path = locate_inside(model_, location);
    const uint64_t size = regular_file_size(path);
    // Check only for a Git LFS pointer. Raw weights could start with the signature of any other format by chance.
    std::vector<std::byte> start(std::min<uint64_t>(size, kLfsMagic.size()));
    read_file_range(path, 0, start);
    if (as_text(start) == kLfsMagic)
        fail(Fault::File, "its external data file {}: {}", quote(location), identify_foreign_file(start).value_or(""));
    if (counted_.insert(path).second) expansion_.add_file(std::min(size, kMaxFileBytes));
    return by_location_[location] = {path, size};
}

std::vector<std::byte> ExternalData::read(const onnx::TensorProto& proto, uint64_t expected) {
    const bool sized =
        is_supported(static_cast<ElementType>(proto.data_type())) || proto.data_type() == onnx::TensorProto::BFLOAT16;
    std::string location;
    uint64_t offset = 0;
    std::optional<uint64_t> length;
    for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
        if (entry.key() == "location") location = entry.value();
        if (entry.key() == "offset") offset = parse_size(entry);
        if (entry.key() == "length") length = parse_size(entry);
    }
    const File& file = find(location);
    const uint64_t size = length.value_or(sized ? expected : file.size - std::min(offset, file.size));
    if (offset > file.size || size > file.size - offset) {
        fail(Fault::BadModel, "it needs {} bytes at offset {} of {}, which has only {}; copy that file again", size,
             offset, quote(location), file.size);
    }
    if (size > (sized ? expected : kMaxFileBytes)) {
        fail(Fault::BadModel, "its external data has {} bytes, more than its shape takes; export the model again",
             size);
    }
    expansion_.spend(std::max(size, kBytesPerRead), "its external data");
    std::vector<std::byte> bytes(size);
    read_file_range(file.path, offset, bytes);
    return bytes;
}

}  // namespace tp::importer
