#include "editor/importer/tflite/metadata.hpp"

#include <fmt/ranges.h>
#include <tflite_metadata_generated.h>
#include <zip.h>

#include <cmath>
#include <memory>

#include "editor/importer/text.hpp"

namespace tp::importer::tflite {
namespace {

/// Reads a file from the zip archive at the end of the model.
std::optional<std::string> packed_file(const File& file, const std::string& name) {
    constexpr uint64_t kMostBytes = uint64_t{4} << 20;
    // Opening the archive reads its whole directory, which may be as large as the file.
    file.expansion.spend(file.bytes.size() / 16, "its label files");
    zip_source_t* source = zip_source_buffer_create(file.bytes.data(), file.bytes.size(), 0, nullptr);
    const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open_from_source(source, ZIP_RDONLY, nullptr),
                                                           zip_discard);
    if (!archive) zip_source_free(source);
    zip_stat_t facts;
    if (!archive || zip_stat(archive.get(), name.c_str(), 0, &facts) != 0 || facts.size > kMostBytes)
        return std::nullopt;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(zip_fopen_index(archive.get(), facts.index, 0),
                                                                   zip_fclose);
    std::string contents(facts.size, '\0');
    if (!member || zip_fread(member.get(), contents.data(), contents.size()) != std::ssize(contents))
        return std::nullopt;
    return contents;
}

/// Whether so many labels could name an axis. They may lack the background, or name both sides of a single score.
bool could_name(size_t labels, const Tensor& tensor) {
    if (!tensor.shape || tensor.shape->empty()) return true;
    const auto count = static_cast<int64_t>(labels);
    const auto fits = [&](const auto& axis) { return axis.size == count || axis.size == count + 1; };
    return tensor.shape->back().is_free() || tensor.shape->back().size < count ||
           std::ranges::any_of(*tensor.shape, fits);
}

/// Reads an output's first file of labels, which has one on each line. Any others are translations.
void add_labels(const File& file, const fb::TensorMetadata& given, const Tensor& tensor, Metadata& metadata) {
    const std::string& output = tensor.name;
    constexpr size_t kMostLabels = size_t{1} << 18;
    for (int64_t i = 0; i < length(given.associated_files()); ++i) {
        const fb::AssociatedFile& listed = *given.associated_files()->Get(i);
        if (listed.type() != fb::AssociatedFileType::TENSOR_AXIS_LABELS &&
            listed.type() != fb::AssociatedFileType::TENSOR_VALUE_LABELS)
            continue;
        const std::optional<std::string> contents = packed_file(file, std::string(text(listed.name())));
        std::string_view lines = contents ? std::string_view(*contents) : "";
        if (lines.starts_with("\xEF\xBB\xBF")) lines.remove_prefix(3);
        const std::vector<std::string_view> names = split(lines.substr(0, lines.find_last_not_of("\r\n") + 1), '\n');
        if (lines.empty() || names.size() > kMostLabels) {
            metadata.notes.push_back(
                fmt::format("the labels of {} are not kept, because their file cannot be read", quote(output)));
            return;
        }
        // Some files list their outputs in another order than the graph does.
        if (listed.type() == fb::AssociatedFileType::TENSOR_AXIS_LABELS && !could_name(names.size(), tensor)) {
            metadata.notes.push_back(fmt::format("the {} labels of {} are not kept, because they fit none of its axes",
                                                 names.size(), quote(output)));
            return;
        }
        file.expansion.spend(lines.size() + names.size() * sizeof(std::string), "its label files");
        Labels& labels = metadata.labels.emplace_back(Labels{output});
        for (const std::string_view name : names) labels.names.emplace_back(trimmed(name));
        return;
    }
}

/// The normalisation is (byte - mean) / deviation. A model that takes uint8 takes the bytes themselves.
std::optional<ImageConvention> convention_of(const Tensor& input, const fb::NormalizationOptions* given) {
    if (!input.shape || input.shape->size() != 4 || input.layout != TensorLayout::Nhwc) return std::nullopt;
    ImageConvention image{.layout = TensorLayout::Nhwc, .luma = input.shape->back().size == 1, .scale = 255};
    if (!(*input.shape)[1].is_free() && !(*input.shape)[2].is_free()) image.fit = Fit::Stretch;
    if (input.type == ElementType::Uint8) return image;
    if (given == nullptr || length(given->mean()) == 0 || length(given->std()) == 0) return std::nullopt;
    // A convention gives a quantised input its quantised values.
    const Quantisation& quantisation = input.quantisation;
    const float scale = quantisation.scales.empty() ? 1 : quantisation.scales[0];
    const float zero = quantisation.zero_points.empty() ? 0 : static_cast<float>(quantisation.zero_points[0]);
    for (int64_t i = 0; i < std::ssize(image.mean); ++i) {
        image.deviation[i] = scale * given->std()->Get(std::min(i, length(given->std()) - 1));
        image.mean[i] = given->mean()->Get(std::min(i, length(given->mean()) - 1)) - zero * image.deviation[i];
    }
    const bool is_valid = std::ranges::all_of(image.mean, [](float x) { return std::isfinite(x); }) &&
                          std::ranges::all_of(image.deviation, [](float x) { return std::isnormal(x); });
    return is_valid ? std::optional(image) : std::nullopt;
}

class MetadataReader {
public:
    MetadataReader(const File& file, Model& model) : file_(file), model_(model) {}

    void add(const std::string& key, std::string_view value) {
        if (value.empty()) return;
        file_.expansion.spend(sizeof(MetadataEntry) + key.size() + value.size(), "its metadata");
        model_.metadata.entries.push_back({key, std::string(value)});
    }

    void read(const fb::ModelMetadata& given) {
        add("name", text(given.name()));
        add("description", text(given.description()));
        add("version", text(given.version()));
        add("author", text(given.author()));
        add("license", text(given.license()));
        if (length(given.subgraph_metadata()) == 0) return;
        const fb::SubGraphMetadata& main = *given.subgraph_metadata()->Get(0);
        const Graph& graph = model_.main();
        for (int64_t i = 0; i < std::min(length(main.input_tensor_metadata()), std::ssize(graph.inputs)); ++i)
            read_input(*main.input_tensor_metadata()->Get(i), model_.tensors[graph.inputs[i]]);
        for (int64_t i = 0; i < std::min(length(main.output_tensor_metadata()), std::ssize(graph.outputs)); ++i) {
            const std::string& name = model_.tensors[graph.outputs[i]].name;
            add(name + ": description", text(main.output_tensor_metadata()->Get(i)->description()));
            add_labels(file_, *main.output_tensor_metadata()->Get(i), model_.tensors[graph.outputs[i]],
                       model_.metadata);
        }
    }

private:
    void read_input(const fb::TensorMetadata& given, const Tensor& input) {
        add(input.name + ": description", text(given.description()));
        const fb::NormalizationOptions* normalisation = nullptr;
        for (int64_t i = 0; i < length(given.process_units()) && normalisation == nullptr; ++i)
            normalisation = given.process_units()->Get(i)->options_as_NormalizationOptions();
        for (const bool is_mean : {true, false}) {
            const auto* values = normalisation == nullptr ? nullptr
                                 : is_mean                ? normalisation->mean()
                                                          : normalisation->std();
            if (length(values) > 0)
                add(input.name + (is_mean ? ": mean" : ": deviation"),
                    fmt::to_string(fmt::join(std::vector<float>(values->begin(), values->end()), ", ")));
        }
        const fb::Content* content = given.content();
        if (const fb::AudioProperties* audio =
                content == nullptr ? nullptr : content->content_properties_as_AudioProperties())
            add(input.name + ": sample_rate", std::to_string(audio->sample_rate()));
        if (normalisation == nullptr &&
            (content == nullptr || content->content_properties_as_ImageProperties() == nullptr))
            return;
        if (const std::optional<ImageConvention> image = convention_of(input, normalisation))
            model_.settings.images.push_back({input.name, *image});
    }

    const File& file_;
    Model& model_;
};

}  // namespace

void read_metadata(const File& file, Model& model) {
    MetadataReader reader(file, model);
    reader.add("producer", text(file.model.description()));
    for (int64_t i = 0; i < length(file.model.metadata()); ++i) {
        const fb::Metadata& listed = *file.model.metadata()->Get(i);
        if (text(listed.name()) != "TFLITE_METADATA") continue;
        // The copy is aligned as the tables need.
        const Bytes stored = file.buffer(listed.buffer());
        const Bytes bytes =
            Bytes::copy_of(stored.data(), std::min<size_t>(stored.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
        flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
        if (fb::VerifyModelMetadataBuffer(verifier)) return reader.read(*fb::GetModelMetadata(bytes.data()));
        model.metadata.notes.emplace_back("the model's metadata is damaged, and is not kept");
        return;
    }
}

}  // namespace tp::importer::tflite
