#include "editor/importer/arrays/array_files.hpp"

#include <algorithm>
#include <cctype>

#include "editor/importer/onnx/parse_proto.hpp"
#include "editor/importer/onnx/tensor_proto.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/foreign_files.hpp"

namespace tp::importer {
namespace {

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

Array read_array(const std::filesystem::path& path) {
    const std::string extension = lower_case_extension(path);
    const bool is_pb = extension == ".pb";
    const Bytes file = read_file(path, is_pb ? kMaxProtoBytes : kMaxFileBytes);
    return naming_file(path, [&] {
        if (!is_pb && extension != ".npy") fail(Fault::File, "its extension is unknown; give a .npy or .pb file");
        return is_pb ? decode_pb(file) : decode_npy(file);
    });
}

void write_npy(const Array& array, const std::filesystem::path& path) {
    write_file(path, encode_npy(array).span());
}

}  // namespace tp::importer
