#include "editor/cli/input_files.hpp"

#include <algorithm>

#include "editor/importer/array_files.hpp"
#include "editor/importer/pinned_shapes.hpp"
#include "runtime/model/file.hpp"

namespace tp::cli {
namespace {

namespace fs = std::filesystem;

bool is_array_file(const fs::path& path) {
    const std::string extension = importer::lower_case_extension(path);
    return extension == ".npy" || extension == ".pb";
}

Array read_array_for(const fs::path& path, const Tensor& input) {
    Array array = importer::read_array(path);
    if (array.type != input.type) {
        fail(Fault::Type, "{} holds {}, but input {} is {}; convert the file to that type", quote_path(path),
             to_string(array.type), quote(input.name), to_string(input.type));
    }
    if (!fits(input, importer::fixed_dimensions(array.shape))) {
        fail(Fault::Shape,
             "{} has the shape {}, but input {} is {}; give data that fits, or import the model with --shape",
             quote_path(path), to_string(array.shape), quote(input.name), declared_type(input));
    }
    return array;
}

/// Zeros. A free dimension follows a given input's of the same symbol, and else the batch follows the first one's.
Array initial_state(const Model& model, const Tensor& state, const std::vector<Array>& inputs) {
    const auto extent_of = [&](const Dimension& dimension, bool is_batch) -> std::optional<int64_t> {
        if (!dimension.is_free()) return dimension.size;
        std::optional<int64_t> batch;
        for (size_t i = 0; i < inputs.size(); ++i) {
            const Shape& given = inputs[i].shape;
            const Tensor& input = model.tensors[model.main().inputs[i]];
            for (size_t axis = 0; input.shape && !dimension.symbol.empty() && axis < given.size(); ++axis) {
                if ((*input.shape)[axis] == dimension) return given[axis];
            }
            if (!batch && !given.empty() && !pair_feeding(model, input)) batch = given[0];
        }
        return is_batch ? std::optional(batch.value_or(1)) : std::nullopt;
    };
    Shape shape;
    for (const Dimension& dimension : state.shape.value_or(std::vector<Dimension>())) {
        const auto extent = extent_of(dimension, std::ssize(shape) == pair_feeding(model, state)->batch_axis);
        if (extent) shape.push_back(*extent);
    }
    if (!state.shape || shape.size() != state.shape->size()) {
        fail(Fault::MissingInput, "the state {} is {}, and no other input settles that; add --input {}=FILE",
             quote(state.name), declared_type(state), printable(state.name));
    }
    return {state.type, shape, Bytes(std::vector<std::byte>(element_count(shape) * element_size(state.type)))};
}

/// Sorted, and without hidden ones.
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
    const std::string extension = importer::lower_case_extension(path);
    return is_array_file(path) || extension == ".png" || extension == ".jpg" || extension == ".jpeg";
}

}  // namespace

const StatePair* pair_feeding(const Model& model, const Tensor& input) {
    const auto found = std::ranges::find(model.settings.state_pairs, input.name, &StatePair::input);
    return found == model.settings.state_pairs.end() ? nullptr : &*found;
}

std::vector<Array> read_inputs(const Model& model, const InputFiles& files, Pictures& pictures) {
    const auto input = [&](size_t i) -> const Tensor& { return model.tensors[model.main().inputs[i]]; };
    std::vector<Array> inputs(files.size());
    for (size_t i = 0; i < files.size(); ++i) {
        if (const auto& file = files[i])
            inputs[i] = is_array_file(*file) ? read_array_for(*file, input(i)) : pictures.read(*file, input(i));
    }
    for (size_t i = 0; i < files.size(); ++i) {
        if (!files[i]) inputs[i] = initial_state(model, input(i), inputs);
    }
    return inputs;
}

std::vector<InputFiles> find_samples(const Model& model, const fs::path& folder) {
    const std::vector<TensorIndex>& inputs = model.main().inputs;
    std::vector<size_t> needed;
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (pair_feeding(model, model.tensors[inputs[i]]) == nullptr) needed.push_back(i);
    }
    std::vector<InputFiles> sets;
    std::vector<InputFiles> singles;
    for (const fs::path& entry : entries_of(folder)) {
        InputFiles files(inputs.size());
        if (std::error_code ignored; !fs::is_directory(entry, ignored)) {
            if (needed.size() == 1 && is_sample_file(entry)) singles.emplace_back(files)[needed[0]] = entry;
            continue;
        }
        for (const fs::path& file : entries_of(entry)) {
            for (size_t i = 0; i < inputs.size(); ++i) {
                if (file.stem() == fmt::format("input_{}", i) && is_sample_file(file)) files[i] = file;
            }
        }
        if (files == InputFiles(inputs.size())) continue;
        for (const size_t i : needed) {
            if (!files[i])
                fail(Fault::File, "{} has no file input_{} for {}; add one", quote_path(entry), i,
                     quote(model.tensors[inputs[i]].name));
        }
        sets.push_back(std::move(files));
    }
    if (!sets.empty() || !singles.empty()) return sets.empty() ? singles : sets;
    fail(Fault::File, "{} holds no samples; put {}a folder for each, with input_0.npy and so on, in it",
         quote_path(folder), needed.size() == 1 ? ".npy, .pb, PNG or JPEG files, or " : "");
}

}  // namespace tp::cli
