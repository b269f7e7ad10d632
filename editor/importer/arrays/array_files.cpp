#include "editor/importer/arrays/array_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "editor/importer/arrays/formats.hpp"
#include "editor/importer/onnx/parse_proto.hpp"
#include "editor/importer/onnx/tensor_proto.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/foreign_files.hpp"

namespace tp::importer {
namespace {

constexpr uint64_t kMaxTableBytes = uint64_t{256} << 20;

Array decode_pb(const Bytes& file) {
    onnx::TensorProto proto;
    if (!parse_proto(as_text(file.span()), proto) || !proto.has_data_type()) {
        fail(Fault::BadModel, "{}",
             identify_foreign_file(file.span())
                 .value_or("this is not an ONNX tensor, or is cut short or damaged; save it again"));
    }
    Array array = to_array(proto, nullptr);
    if (!is_supported(array.type)) {
        fail(Fault::Unsupported, "its element type {} is not supported; save it as float32 or an integer type",
             to_string(array.type));
    }
    return array;
}

}  // namespace

std::string lower_case_extension(const std::filesystem::path& path) {
    std::string extension = to_utf8(path.extension());
    for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return extension;
}

bool is_array_file(const std::filesystem::path& path) {
    return std::ranges::count(kArrayExtensions, lower_case_extension(path)) > 0;
}

bool is_table_file(const std::filesystem::path& path) {
    const std::string extension = lower_case_extension(path);
    return extension == ".csv" || extension == ".tsv";
}

Array read_array(const std::filesystem::path& path, const ReadOptions& options) {
    const std::string extension = lower_case_extension(path);
    const uint64_t size = regular_file_size(path);
    const uint64_t limit = is_table_file(path) ? kMaxTableBytes : extension == ".pb" ? kMaxProtoBytes : kMaxFileBytes;
    if (size > limit)
        fail(Fault::File, "{} has {} bytes, past the limit of {}; use a smaller file", quote_path(path), size, limit);
    return naming_file(path, [&] {
        if (extension == ".npz") return read_npz(path, options.member, options.check);
        if (extension == ".npy") {
            uint64_t offset = 0;
            const auto next = [&](std::span<std::byte> part) {
                read_file_range(path, std::exchange(offset, offset + part.size()), part);
            };
            return read_npy(size, next, options.check);
        }
        if (!is_array_file(path))
            fail(Fault::File, "its extension is unknown; give one of {}", fmt::join(kArrayExtensions, ", "));
        const Bytes file = read_file(path, limit);
        const auto warn = [&](const std::string& text) { options.warn(quote_path(path) + ": " + text); };
        Array array = is_table_file(path) ? decode_csv(as_text(file.span()), warn) : decode_pb(file);
        options.check(array.shape);
        return array;
    });
}

void write_npy(const Array& array, const std::filesystem::path& path) {
    write_file(path, encode_npy(array).span());
}

}  // namespace tp::importer
