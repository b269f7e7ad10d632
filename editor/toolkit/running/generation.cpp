#include "editor/toolkit/running/generation.hpp"

#include <algorithm>

#include "editor/importer/importer.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

namespace fs = std::filesystem;

/// Fits a model further, however it has been fitted already.
Model refitted(Model model, const Fitting& fitting) {
    const importer::ImportOptions options{
        .state_pairs = model.settings.state_pairs, .kept_operators = model.settings.kept_operators, .fitting = fitting};
    model.settings.fitting = {};
    return importer::finish_import(importer::apply_options(std::move(model), options));
}

ModelFile in_memory(const Model& model) {
    const Bytes encoded = asset::encode(model);
    return {asset::decode(encoded), encoded};
}

}  // namespace

bool has_generate_tail(const Model& model) {
    return std::ranges::count(model.settings.fitting.tails, "generate") > 0;
}

bool takes_tokens(const Model& model) {
    if (model.main().inputs.empty()) return false;
    if (has_generate_tail(model)) return true;
    const Tensor& first = model.tensors[model.main().inputs[0]];
    return (first.type == ElementType::Int64 || first.type == ElementType::Int32) && first.shape &&
           first.shape->size() == 2;
}

Model with_generate_tail(Model model) {
    if (has_generate_tail(model)) return model;
    return refitted(std::move(model), {.tails = {"generate"}});
}

ModelFile load_decoder(const fs::path& path, const std::vector<PinnedShape>& pins) {
    if (is_asset(path)) {
        if (ModelFile file = load_model(path, pins); has_generate_tail(file.model)) return file;
    }
    Model model = inspect_model(path, pins);
    return naming_file(path, [&] { return in_memory(with_generate_tail(std::move(model))); });
}

ModelFile load_encoder(const fs::path& path) {
    Model model = inspect_model(path, {});
    Fitting fitting;
    if (!model.main().outputs.empty()) fitting.outputs = {model.tensors[model.main().outputs[0]].name};
    if (!model.main().inputs.empty()) {
        const Tensor& first = model.tensors[model.main().inputs[0]];
        if (first.shape && first.shape->size() == 3) fitting.heads = {"logmel"};
    }
    return naming_file(path, [&] { return in_memory(refitted(std::move(model), fitting)); });
}

std::optional<tensorpass::Tokenizer> stored_tokenizer(const Model& model) {
    const std::string* json = model.metadata.find(kTokenizerKey);
    if (json == nullptr) return std::nullopt;
    return tensorpass::Tokenizer({.size = sizeof(tp_tokenizer_desc), .data = json->data(), .data_size = json->size()});
}

std::optional<tensorpass::Tokenizer> find_tokenizer(const Model& model, const fs::path& path) {
    if (std::optional<tensorpass::Tokenizer> stored = stored_tokenizer(model)) return stored;
    const fs::path folder = normal_path(absolute_path(path)).parent_path();
    for (const fs::path& place : {folder, folder.filename() == "onnx" ? folder.parent_path() : folder}) {
        if (fs::exists(place / kTokenizerKey)) return tensorpass::Tokenizer(to_utf8(place / kTokenizerKey));
    }
    return std::nullopt;
}

}  // namespace tp::toolkit
