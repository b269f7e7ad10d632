#include <xxhash.h>

#include <algorithm>

#include "editor/importer/edits/graph_editing.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/edits/state_pairs.hpp"
#include "editor/importer/edits/trial.hpp"
#include "editor/importer/fitting/append.hpp"
#include "editor/importer/fitting/ports.hpp"
#include "editor/importer/fitting/tails.hpp"
#include "editor/importer/importer.hpp"
#include "editor/importer/onnx/parse_proto.hpp"
#include "editor/importer/onnx/read_onnx.hpp"
#include "editor/importer/tflite/read_tflite.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/validate.hpp"
#include "runtime/ops/support.hpp"

namespace tp::importer {

namespace {

namespace fs = std::filesystem;

template <typename Item, typename Key>
void merge(std::vector<Item>& stored, const std::vector<Item>& given, Key key) {
    std::erase_if(stored, [&](const Item& item) { return std::ranges::count(given, std::invoke(key, item), key) > 0; });
    stored.insert(stored.end(), given.begin(), given.end());
}

/// The model as its file has it, with the settings that its metadata and its variables imply.
Model convert_file(Bytes file, const fs::path& path, const std::vector<KeptOperator>& kept) {
    const uint64_t file_hash = XXH3_64bits(file.data(), file.size());
    Expansion expansion;
    expansion.add_file(file.size());
    Model model = is_tflite(file) ? read_tflite(file, expansion) : read_onnx(std::move(file), path, kept, expansion);
    model.settings.source_path = to_utf8(path.filename());
    // Hashing the blob as well makes the hash cover the external data.
    model.settings.source_hash = XXH3_64bits_withSeed(model.blob.whole().data(), model.blob.size(), file_hash);
    return model;
}

/// Takes the steps of fitting that come before the shapes are pinned.
void fit_inputs(Model& model, const Fitting& fitting, const fs::path& folder) {
    for (const std::string& text : fitting.appended) {
        const AppendedModel appended = parse_appended_model(text);
        const fs::path path = path_in(folder, appended.path);
        Bytes file = read_file(path, kMaxProtoBytes);
        naming_file(path, [&] {
            append_model(model, convert_file(std::move(file), path, model.settings.kept_operators), appended.joins);
        });
    }
    for (const std::string& text : fitting.constants) fix_input(model, text, folder);
    if (fitting.tokenizer.empty()) return;
    constexpr int64_t kLargestTokenizer = 256 << 20;
    const Bytes tokenizer = read_file(path_in(folder, fitting.tokenizer), kLargestTokenizer);
    std::erase_if(model.metadata.entries, [](const MetadataEntry& entry) { return entry.key == kTokenizerKey; });
    model.metadata.entries.push_back({std::string(kTokenizerKey), std::string(as_text(tokenizer.span()))});
}

}  // namespace

ImportOptions stored_options(const Model& model) {
    const ImportSettings& settings = model.settings;
    return {settings.pinned_shapes, settings.images,       settings.state_pairs, settings.kept_operators,
            settings.shrinking,     settings.reservations, settings.fitting};
}

void merge_options(ImportOptions& options, const ImportOptions& given) {
    merge(options.shapes, given.shapes, &PinnedShape::input);
    merge(options.images, given.images, &ImageSetting::tensor);
    merge(options.state_pairs, given.state_pairs, &StatePair::input);
    merge(options.reservations, given.reservations, &Reservation::symbol);
    merge(options.kept_operators, given.kept_operators, std::identity{});
    merge(options.fitting.constants, given.fitting.constants,
          [](const std::string& text) { return text.substr(0, text.rfind('=')); });
    for (const auto list : {&Fitting::appended, &Fitting::heads, &Fitting::tails, &Fitting::outputs}) {
        if (!(given.fitting.*list).empty()) options.fitting.*list = given.fitting.*list;
    }
    if (!given.fitting.tokenizer.empty()) options.fitting.tokenizer = given.fitting.tokenizer;
}

Model apply_options(Model model, const ImportOptions& options, const fs::path& folder) {
    ImportSettings& settings = model.settings;
    const bool fits = options.fitting != settings.fitting;
    if (fits && settings.fitting != Fitting())
        fail(Fault::InvalidArgument, "the model has been fitted already; to change how, import its source");
    settings.kept_operators = options.kept_operators;
    settings.images.clear();
    settings.state_pairs.clear();
    const std::vector<std::string> ports = port_names(model);
    if (fits) fit_inputs(model, options.fitting, folder);
    // What is left are the settings that appended models brought.
    merge(settings.images, options.images, &ImageSetting::tensor);
    merge(settings.state_pairs, expand_state_patterns(model, options.state_pairs), &StatePair::input);
    settings.reservations = options.reservations;
    settings.fitting = options.fitting;

    const std::optional<Model> unpinned = settings.state_pairs.empty() ? std::nullopt : std::optional(model);
    pin_shapes(model, options.shapes);
    if (fits) {
        prepend_heads(model, options.fitting.heads);
        append_tails(model, options.fitting.tails, folder);
        if (!options.fitting.outputs.empty()) choose_outputs(model, options.fitting.outputs);
        forget_lost_ports(model, ports);
    }
    drop_unneeded(model);
    // Sort the settings, so that the order of the flags does not affect the asset.
    std::ranges::stable_sort(settings.images, {}, &ImageSetting::tensor);
    std::ranges::stable_sort(settings.state_pairs, {}, &StatePair::input);
    std::ranges::stable_sort(settings.reservations, {}, &Reservation::symbol);
    std::ranges::sort(settings.kept_operators, {}, [](const KeptOperator& k) { return std::tie(k.domain, k.type); });
    if (unpinned) complete_state_pairs(model, *unpinned);
    validate_settings(model);
    validate(model);
    require_state_agreement(model);
    return model;
}

Model decode_source(Bytes file, const fs::path& path, const ImportOptions& options) {
    Model model = convert_file(std::move(file), path, options.kept_operators);
    ImportOptions all = stored_options(model);
    merge_options(all, options);
    return apply_options(std::move(model), all, absolute_path(path).parent_path());
}

Model read_source(const fs::path& path, const ImportOptions& options) {
    Bytes file = read_file(path, kMaxProtoBytes);
    return naming_file(path, [&] { return decode_source(std::move(file), path, options); });
}

Model finish_import(Model model) {
    ops::require_supported(model);
    const std::optional<ir::Program> program = try_lowering(model);
    // The outputs that import has made are not declared anywhere.
    if (!program && (model.settings.fitting != Fitting() || !model.metadata.labels.empty())) declare_outputs(model);
    for (size_t i = 0; program && i < program->outputs.size(); ++i) {
        Tensor& tensor = model.tensors[model.main().outputs[i]];
        const ir::Value& value = program->value(program->outputs[i]);
        tensor.type = value.type;
        tensor.shape = fixed_dimensions(value.shape.lengths());
        for (int axis = 0; axis < value.rank(); ++axis) {
            if (value.shape[axis].is_counted()) (*tensor.shape)[axis] = {};
        }
    }
    // The outputs' true types and shapes may contradict their quantisation or their state pairs.
    validate(model);
    return model;
}

Model import_source(const std::filesystem::path& path, const ImportOptions& options) {
    Model model = read_source(path, options);
    return naming_file(path, [&] { return finish_import(std::move(model)); });
}

}  // namespace tp::importer
