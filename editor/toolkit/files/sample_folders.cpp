#include "editor/toolkit/files/sample_folders.hpp"

#include <algorithm>
#include <array>

#include "editor/toolkit/files/sound_files.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

namespace fs = std::filesystem;

/// Lists a folder in sorted order, leaving out hidden entries.
std::vector<fs::path> entries_of(const fs::path& folder) {
    std::error_code error;
    std::vector<fs::path> paths;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        if (!to_utf8(entry->path().filename()).starts_with('.')) paths.push_back(entry->path());
    }
    if (error)
        fail(Fault::File, "cannot list {}: {}; name a folder of sample inputs", quote_path(folder), error.message());
    std::ranges::sort(paths);
    return paths;
}

bool is_sample_file(const fs::path& path) {
    return is_array_file(path) || is_picture_file(path) || is_sound_file(path);
}

/// The formats that release 1.0 took as samples. Files beside them, such as a table of labels, are no samples.
bool is_usual_sample(const fs::path& path) {
    constexpr std::array kExtensions{".npy", ".pb", ".png", ".jpg", ".jpeg"};
    return std::ranges::count(kExtensions, importer::lower_case_extension(path)) > 0;
}

void skip(const fs::path& path, const char* reason, const Warn& warn) {
    warn(fmt::format("{} is skipped, because {}", quote_path(path), reason));
}

/// Throws if a sample lacks an input that is not state.
void require_complete(const Model& model, const GivenInputs& sample, const fs::path& path, const char* kind) {
    for (size_t i = 0; i < sample.size(); ++i) {
        const Tensor& input = model.tensors[model.main().inputs[i]];
        if (!sample[i] && pair_feeding(model, input) == nullptr)
            fail(Fault::File, "{} has no {} input_{} for {}; add one", quote_path(path), kind, i, quote(input.name));
    }
}

std::optional<GivenInputs> sample_in(const Model& model, const fs::path& folder, const Warn& warn) {
    const std::vector<TensorIndex>& inputs = model.main().inputs;
    const auto input_for = [&](const std::string& stem) -> std::optional<size_t> {
        // The number comes first, since Keras names its first input input_1.
        for (size_t i = 0; i < inputs.size(); ++i) {
            if (stem == fmt::format("input_{}", i)) return i;
        }
        for (size_t i = 0; i < inputs.size(); ++i) {
            if (stem == model.tensors[inputs[i]].name) return i;
        }
        return std::nullopt;
    };
    GivenInputs sample(inputs.size());
    std::vector<fs::path> others;
    bool has_any = false;
    for (const fs::path& file : entries_of(folder)) {
        const std::string stem = to_utf8(file.stem());
        const std::optional<size_t> input = is_sample_file(file) ? input_for(stem) : std::nullopt;
        if (input && !sample[*input]) {
            sample[*input] = GivenInput{file};
            has_any = true;
        } else if (!stem.starts_with("output_")) {  // ONNX's test cases keep their expected outputs here.
            others.push_back(file);
        }
    }
    if (!has_any) {
        skip(folder, "it is a folder with no file such as input_0.npy", warn);
        return std::nullopt;
    }
    require_complete(model, sample, folder, "file");
    for (const fs::path& file : others) skip(file, "it is for no input that lacks a file", warn);
    return sample;
}

}  // namespace

std::vector<GivenInputs> find_samples(const Model& model, const fs::path& folder, const Warn& warn) {
    const auto needed = std::ranges::count_if(
        model.main().inputs, [&](TensorIndex input) { return pair_feeding(model, model.tensors[input]) == nullptr; });
    std::vector<GivenInputs> samples;
    std::vector<fs::path> files;
    for (const fs::path& entry : entries_of(folder)) {
        if (std::error_code ignored; !fs::is_directory(entry, ignored)) {
            files.push_back(entry);
        } else if (std::optional<GivenInputs> sample = sample_in(model, entry, warn)) {
            samples.push_back(std::move(*sample));
        }
    }
    const bool has_folders = !samples.empty();
    const bool has_usual = needed == 1 && std::ranges::any_of(files, is_usual_sample);
    for (const fs::path& file : files) {
        if (!is_sample_file(file)) {
            skip(file, "it is not named as an array, a picture or a sound that can be read", warn);
        } else if (has_folders) {
            skip(file, "the other samples are folders", warn);
        } else if (has_usual && !is_usual_sample(file)) {
            skip(file, "the folder has .npy, .pb, PNG or JPEG files, which are then the only samples", warn);
        } else if (needed != 1 && importer::lower_case_extension(file) != ".npz") {
            skip(file, "it holds one input, and the model needs several", warn);
        } else {
            samples.push_back(assign_inputs(model, {to_utf8(absolute_path(file))}, warn));
            require_complete(model, samples.back(), file, "array");
        }
    }
    if (!samples.empty()) return samples;
    fail(Fault::File, "{} holds no samples{}; put {}, or a folder with input_0.npy and so on, in it for each",
         quote_path(folder),
         files.empty() ? "" : fmt::format(", though it has files such as {}", quote_path(files[0].filename())),
         needed == 1 ? "an array, a picture or a sound" : "a .npz file");
}

}  // namespace tp::toolkit
