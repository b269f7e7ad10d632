#include <xxhash.h>

#include <utility>

#include "editor/importer/edits/fold_quantisation.hpp"
#include "editor/importer/importer.hpp"
#include "editor/importer/onnx/convert.hpp"
#include "editor/importer/onnx/functions.hpp"
#include "editor/importer/onnx/parse_proto.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/foreign_files.hpp"
#include "runtime/model/validate.hpp"

namespace tp::importer {
namespace {

namespace fs = std::filesystem;

onnx::ModelProto parse(const Bytes& file) {
    onnx::ModelProto proto;
    if (parse_proto(as_text(file.span()), proto) && proto.graph().output_size() > 0) return proto;
    if (asset::has_magic(file)) {
        fail(Fault::BadModel, "this is already a Tensorpass asset; use it as it is, or import its .onnx source");
    }
    fail(Fault::BadModel, "{}",
         identify_foreign_file(file.span())
             .value_or("this is not an ONNX model with outputs, or is cut short or damaged; copy or export it again"));
}

}  // namespace

Model decode_onnx(Bytes file, const fs::path& path, const ImportOptions& options) {
    const uint64_t file_hash = XXH3_64bits(file.data(), file.size());
    Expansion expansion;
    expansion.add_file(file.size());
    onnx::ModelProto proto = parse(std::exchange(file, {}));
    inline_functions(proto, options.kept_operators, expansion);
    Model model = convert(proto, fs::absolute(path).parent_path(), expansion);
    model.settings.source_path = to_utf8(path.filename());
    // Hashing the blob as well makes the hash cover the external data.
    model.settings.source_hash = XXH3_64bits_withSeed(model.blob.whole().data(), model.blob.size(), file_hash);
    validate(model);
    fold_quantisation(model, options.kept_operators, expansion);
    return apply_options(std::move(model), options);
}

Model read_onnx(const fs::path& path, const ImportOptions& options) {
    Bytes file = read_file(path, kMaxProtoBytes);
    return naming_file(path, [&] { return decode_onnx(std::move(file), path, options); });
}

}  // namespace tp::importer
