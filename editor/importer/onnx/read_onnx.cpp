#include "editor/importer/onnx/read_onnx.hpp"

#include <algorithm>
#include <utility>

#include "editor/importer/edits/fold_quantisation.hpp"
#include "editor/importer/onnx/class_labels.hpp"
#include "editor/importer/onnx/convert.hpp"
#include "editor/importer/onnx/functions.hpp"
#include "editor/importer/onnx/head_sizes.hpp"
#include "editor/importer/onnx/metadata.hpp"
#include "editor/importer/onnx/parse_proto.hpp"
#include "editor/importer/onnx/sequences.hpp"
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
        fail(Fault::BadModel, "this is already a Tensorpass asset; use it as it is, or import its source");
    }
    fail(Fault::BadModel, "{}",
         identify_foreign_file(file.span())
             .value_or("this is not an ONNX or TFLite model with outputs, or is cut short or damaged; copy or export "
                       "it again"));
}

}  // namespace

Model read_onnx(Bytes file, const fs::path& path, const std::vector<KeptOperator>& kept, Expansion& expansion) {
    onnx::ModelProto proto = parse(std::exchange(file, {}));
    inline_functions(proto, kept, expansion);
    Metadata classes = number_classes(*proto.mutable_graph(), expansion);
    // A ZipMap has become an Identity, and some classifiers use no other operator of ONNX's own.
    if (std::ranges::none_of(proto.opset_import(),
                             [](const auto& opset) { return opset.domain().empty() || opset.domain() == "ai.onnx"; }) &&
        !classes.notes.empty())
        proto.add_opset_import()->set_version(1);
    Model model = convert(proto, absolute_path(path), expansion);
    model.metadata.labels = std::move(classes.labels);
    model.metadata.notes.insert(model.metadata.notes.end(), classes.notes.begin(), classes.notes.end());
    validate(model);
    read_metadata(proto, model);
    expand_sequences(model, kept);
    fold_quantisation(model, kept, expansion);
    settle_head_sizes(model);
    return model;
}

}  // namespace tp::importer
