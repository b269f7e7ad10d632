#include "editor/importer/onnx/metadata.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "editor/importer/text.hpp"

namespace tp::importer {
namespace {

/// Reads the names from a list or a dictionary, as Python or JSON writes it. A dictionary's keys must be 0, 1, 2 and so
/// on. Returns none for any other text.
std::vector<std::string> quoted_names(std::string_view text) {
    const bool has_keys = text.starts_with('{');
    std::vector<std::string> names;
    std::string key;
    bool in_key = has_keys;
    for (size_t at = 1; at < text.size(); ++at) {
        const char letter = text[at];
        if (in_key) {
            if (std::isdigit(static_cast<unsigned char>(letter)) != 0) key += letter;
            if (letter == ':' && std::exchange(key, "") != std::to_string(names.size())) return {};
            in_key = letter != ':';
        } else if (letter == '"' || letter == '\'') {
            size_t end = at + 1;
            while (end < text.size() && text[end] != letter) end += text[end] == '\\' ? 2 : 1;
            if (end >= text.size()) return {};
            // JSON's escapes include the usual ones of Python. A name with any other stays as it is written.
            const std::string written(text.substr(at + 1, end - at - 1));
            const nlohmann::json name = nlohmann::json::parse('"' + written + '"', nullptr, false);
            names.push_back(name.is_string() ? name.get<std::string>() : written);
            at = end;
            in_key = has_keys;
        }
    }
    return names;
}

std::vector<std::string> class_names(const Metadata& metadata) {
    for (const char* key : {"names", "labels", "classes", "class_names", "id2label"}) {
        const std::string* text = metadata.find(key);
        if (text == nullptr) continue;
        if (text->starts_with('{') || text->starts_with('[')) return quoted_names(*text);
        const std::vector<std::string_view> parts = split(*text, text->find('\n') != std::string::npos ? '\n' : ',');
        std::vector<std::string> names;
        names.reserve(parts.size());
        for (const std::string_view part : parts) names.emplace_back(trimmed(part));
        if (names.back().empty()) names.pop_back();
        if (names.size() > 1) return names;
    }
    return {};
}

/// The labels go to each output that has an axis for them. Failing that, they go to the first, as a detector's do.
void add_labels(Model& model) {
    constexpr size_t kMostOutputs = 16;
    const std::vector<std::string> names = class_names(model.metadata);
    std::vector<Labels>& labels = model.metadata.labels;
    if (names.empty() || !labels.empty()) return;
    for (const TensorIndex index : model.main().outputs) {
        const Tensor& output = model.tensors[index];
        if (output.shape && std::ranges::count(*output.shape, std::ssize(names), &Dimension::size) > 0 &&
            labels.size() < kMostOutputs)
            labels.push_back({output.name, names});
    }
    if (labels.empty()) labels.push_back({model.tensors[model.main().outputs[0]].name, names});
}

/// Reads the properties that ONNX defines for pictures, whose keys and values may be in either case.
std::optional<ImageConvention> described_convention(const Metadata& metadata) {
    std::map<std::string, std::string, std::less<>> properties{{"image.nominalpixelrange", "nominalrange_0_255"}};
    for (MetadataEntry entry : metadata.entries) {
        for (std::string* text : {&entry.key, &entry.value})
            std::ranges::transform(*text, text->begin(), [](unsigned char letter) { return std::tolower(letter); });
        properties[entry.key] = entry.value;
    }
    const std::string& format = properties["image.bitmappixelformat"];
    const std::string& gamma = properties["image.colorspacegamma"];
    const std::string& range = properties["image.nominalpixelrange"];
    if (format.empty()) return std::nullopt;
    ImageConvention image{.bgr = format.starts_with("bgr"), .luma = format.starts_with("gray")};
    if (!gamma.empty()) image.colour_space = gamma == "linear" ? ColourSpace::Linear : ColourSpace::Srgb;
    if (range == "nominalrange_0_255") image.scale = 255;
    if (range == "normalized_1_1") image.mean = image.deviation = {0.5F, 0.5F, 0.5F, 0.5F};
    if (range == "nominalrange_16_235") {
        image.scale = 235 - 16;
        image.mean.fill(-16);
    }
    return image;
}

void add_conventions(const onnx::GraphProto& graph, Model& model) {
    const std::optional<ImageConvention> described = described_convention(model.metadata);
    std::set<std::string_view> denoted;
    for (const auto* ports : {&graph.input(), &graph.output()}) {
        for (const onnx::ValueInfoProto& port : *ports) {
            if (port.type().denotation() == "IMAGE") denoted.insert(port.name());
        }
    }
    const std::string* author = model.metadata.find("author");
    const bool is_yolo = author != nullptr && *author == "Ultralytics";
    for (const Tensor& tensor : model.tensors) {
        const bool is_input = tensor.kind == TensorKind::Input;
        if ((!is_input && tensor.kind != TensorKind::Output) || !tensor.shape || tensor.shape->size() != 4) continue;
        if (described && (denoted.empty() ? is_input : denoted.contains(tensor.name))) {
            model.settings.images.push_back({tensor.name, *described});
        } else if (is_yolo && is_input && is_float(tensor.type)) {
            const std::string* task = model.metadata.find("task");
            const Fit fit = task != nullptr && *task == "classify" ? Fit::Crop : Fit::Letterbox;
            model.settings.images.push_back({tensor.name, {.fit = (*tensor.shape)[2].is_free() ? Fit::Exact : fit}});
        }
    }
}

}  // namespace

void read_metadata(const onnx::ModelProto& proto, Model& model) {
    std::vector<MetadataEntry>& entries = model.metadata.entries;
    const auto add = [&](const char* key, std::string_view value) {
        if (!value.empty()) entries.push_back({key, std::string(value)});
    };
    for (const onnx::StringStringEntryProto& entry : proto.metadata_props())
        entries.push_back({entry.key(), entry.value()});
    add("producer", trimmed(proto.producer_name() + " " + proto.producer_version()));
    add("description", proto.doc_string().empty() ? proto.graph().doc_string() : proto.doc_string());
    add("domain", proto.domain());
    if (proto.model_version() != 0) add("model_version", std::to_string(proto.model_version()));
    add_labels(model);
    add_conventions(proto.graph(), model);
}

}  // namespace tp::importer
