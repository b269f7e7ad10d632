#include "editor/toolkit/results/choices.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "editor/importer/text.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

using Json = nlohmann::json;

constexpr int64_t kLargestLabelFile = 16 << 20;
constexpr size_t kMostLabels = 1 << 20;

std::string labels_key(const std::string& output) {
    return output + ": labels";
}

void set_entry(Metadata& metadata, const std::string& key, std::optional<std::string> value) {
    std::erase_if(metadata.entries, [&](const MetadataEntry& entry) { return entry.key == key; });
    if (value) metadata.entries.push_back({key, std::move(*value)});
}

void set_labels(Metadata& metadata, Labels labels, const std::string& source) {
    set_entry(metadata, labels_key(labels.output), source);
    std::erase_if(metadata.labels, [&](const Labels& other) { return other.output == labels.output; });
    metadata.labels.push_back(std::move(labels));
}

inspector::View parsed(std::string_view text, const std::string& tensor) {
    try {
        return inspector::parse_view(text);
    } catch (const std::invalid_argument& error) {
        fail(Fault::InvalidArgument, "the view of {} cannot be read: {}", quote(tensor), printable(error.what()));
    }
}

/// Splits "[NAME=]REST" at the longest name of one of these tensors. With no such name, it gives the first output's.
std::pair<std::string, std::string_view> split_name(const Model& model, const std::vector<TensorIndex>& tensors,
                                                    std::string_view argument) {
    const std::string* found = nullptr;
    for (const TensorIndex index : tensors) {
        const std::string& name = model.tensors[index].name;
        if (argument.starts_with(name + "=") && (found == nullptr || name.size() > found->size())) found = &name;
    }
    if (found != nullptr) return {*found, argument.substr(found->size() + 1)};
    return {model.tensors[model.main().outputs.at(0)].name, argument};
}

/// Reads a list, or a dictionary whose keys are the classes' numbers, such as the id2label of a config.json. Returns
/// no names for any other JSON.
std::vector<std::string> names_in_json(const Json& whole) {
    const Json& json = whole.contains("id2label") ? whole["id2label"] : whole;
    std::vector<std::string> names;
    for (size_t i = 0; i < json.size(); ++i) {
        if (!json.is_array() && !json.contains(std::to_string(i))) return {};
        const Json& entry = json.is_array() ? json[i] : json[std::to_string(i)];
        // Keras's class index gives each class a code and then a name.
        const Json& name = entry.is_array() && !entry.empty() ? entry.back() : entry;
        if (!name.is_string()) return {};
        names.push_back(name.get<std::string>());
    }
    return names;
}

/// Broken JSON must not be read as lines, which would shift every name. A first line such as [PAD] is no JSON.
bool starts_as_json(std::string_view text) {
    const std::string_view start = importer::trimmed(text);
    const size_t next = start.find_first_not_of(" \t\r\n", 1);
    return start.starts_with('{') ||
           (start.starts_with('[') && next != start.npos && start.find_first_of("\"'") == next);
}

std::vector<std::string> read_labels(const std::filesystem::path& path) {
    const Bytes file = read_file(path, kLargestLabelFile);
    std::string_view text = as_text(file.span());
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        fail(Fault::File, "{} is in UTF-16; save it in UTF-8", quote_path(path));
    std::vector<std::string> names;
    if (const Json json = Json::parse(text, nullptr, false); json.is_structured()) {
        names = names_in_json(json);
    } else if (text.find('\0') == std::string_view::npos && !starts_as_json(text)) {
        for (const std::string_view line : importer::split(text, '\n')) {
            names.emplace_back(importer::trimmed(line.substr(0, line.find('\r'))));
            if (names.size() > kMostLabels + 1) break;
        }
        while (!names.empty() && names.back().empty()) names.pop_back();
    }
    if (names.empty() || names.size() > kMostLabels) {
        fail(Fault::File, "{} does not list from 1 to {} classes; give a name on each line, or a JSON list of them",
             quote_path(path), kMostLabels);
    }
    return names;
}

}  // namespace

std::optional<inspector::View> stored_view(const Model& model, const std::string& tensor) {
    const std::string* text = model.metadata.find(inspector::view_key(tensor));
    return text != nullptr ? std::optional(parsed(*text, tensor)) : std::nullopt;
}

void store_view(Model& model, const std::string& tensor, const std::optional<inspector::View>& view) {
    set_entry(model.metadata, inspector::view_key(tensor),
              view ? std::optional(inspector::view_text(*view)) : std::nullopt);
}

void store_labels(Model& model, const std::string& output, const std::filesystem::path& file) {
    set_labels(model.metadata, {output, read_labels(file)}, "from " + to_utf8(file.filename()));
}

void apply_view_argument(Model& model, std::string_view argument) {
    std::vector<TensorIndex> ports = model.main().outputs;
    ports.insert(ports.end(), model.main().inputs.begin(), model.main().inputs.end());
    const auto [name, text] = split_name(model, ports, argument);
    if (const size_t end = text.find_first_of("=,"); end != std::string_view::npos && text[end] == '=')
        fail(Fault::UnknownName, "the model has no input or output named {} to view", quote(text.substr(0, end)));
    store_view(model, name, parsed(text, name));
}

void apply_labels_argument(Model& model, std::string_view argument) {
    const auto [name, path] = split_name(model, model.main().outputs, argument);
    store_labels(model, name, path_from_utf8(path));
}

void copy_choices(const Model& earlier, Model& model) {
    for (const MetadataEntry& entry : earlier.metadata.entries) {
        const std::string name = entry.key.substr(0, entry.key.rfind(": "));
        const bool is_view = entry.key == inspector::view_key(name);
        const Labels* labels = entry.key == labels_key(name) ? earlier.metadata.labels_of(name) : nullptr;
        if (!is_view && labels == nullptr) continue;
        const auto tensor = std::ranges::find(model.tensors, name, &Tensor::name);
        if (tensor == model.tensors.end()) continue;
        if (is_view) set_entry(model.metadata, entry.key, entry.value);
        if (!is_view && std::ranges::count(model.main().outputs, tensor - model.tensors.begin()) > 0)
            set_labels(model.metadata, *labels, entry.value);
    }
}

}  // namespace tp::toolkit
