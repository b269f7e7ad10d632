#include "editor/toolkit/files/input_files.hpp"

#include <algorithm>
#include <deque>

#include "editor/importer/arrays/array_files.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/toolkit/files/data_files.hpp"
#include "editor/toolkit/files/model_file.hpp"
#include "editor/toolkit/files/sound_files.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

namespace fs = std::filesystem;

bool names_a_file(std::string_view text) {
    std::error_code ignored;
    return fs::exists(path_from_utf8(text), ignored);
}

/// Returns the position of the '=' that splits "NAME=FILE", or nothing for a bare "FILE". Names and paths may both
/// contain '='. The first choice is the longest input name that is followed by an existing file, and the second is the
/// whole argument as a file. Anything else is split so that the error can name its parts.
std::optional<size_t> find_separator(const Model& model, std::string_view argument) {
    std::optional<size_t> named;
    std::optional<size_t> existing;
    for (const TensorIndex input : model.main().inputs) {
        const std::string& name = model.tensors[input].name;
        if (!argument.starts_with(name + "=")) continue;
        named = std::max(named.value_or(0), name.size());
        if (names_a_file(argument.substr(name.size() + 1))) existing = std::max(existing.value_or(0), name.size());
    }
    if (existing) return existing;
    if (names_a_file(argument) || argument.find('=') == std::string_view::npos) return std::nullopt;
    return named.value_or(argument.find('='));
}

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
    return std::ranges::count(data_extensions(true), importer::lower_case_extension(path)) > 0;
}

}  // namespace

const StatePair* pair_feeding(const Model& model, const Tensor& input) {
    const auto found = std::ranges::find(model.settings.state_pairs, input.name, &StatePair::input);
    return found == model.settings.state_pairs.end() ? nullptr : &*found;
}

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
    const StatePair& pair = *pair_feeding(model, state);
    const Tensor& output = model.tensors[*std::ranges::find(model.main().outputs, pair.output,
                                                            [&](TensorIndex i) { return model.tensors[i].name; })];
    Shape shape;
    for (const Dimension& dimension : state.shape.value_or(std::vector<Dimension>())) {
        std::optional<int64_t> extent = extent_of(dimension, std::ssize(shape) == pair.batch_axis);
        // A cache starts empty along the one axis that grows.
        if (!extent && output.shape && (*output.shape)[shape.size()] != dimension && std::ranges::count(shape, 0) == 0)
            extent = 0;
        if (extent) shape.push_back(*extent);
    }
    if (!state.shape || shape.size() != state.shape->size()) {
        fail(Fault::MissingInput, "the state {} is {}, and no other input settles that; add --input {}=FILE",
             quote(state.name), declared_type(state), printable(state.name));
    }
    return {state.type, shape, Bytes(std::vector<std::byte>(element_count(shape) * element_size(state.type)))};
}

InputFiles assign_files(const Model& model, const std::vector<std::string>& arguments) {
    const std::vector<TensorIndex>& inputs = model.main().inputs;
    InputFiles files(inputs.size());
    std::deque<fs::path> bare;
    for (const std::string& argument : arguments) {
        const std::optional<size_t> separator = find_separator(model, argument);
        if (!separator) {
            bare.push_back(path_from_utf8(argument));
            continue;
        }
        const std::string name = argument.substr(0, *separator);
        auto& file = files[std::ranges::find(inputs, importer::find_input(model, name)) - inputs.begin()];
        if (file) fail(Fault::InvalidArgument, "input {} was given two files; give it one", quote(name));
        file = path_from_utf8(argument.substr(*separator + 1));
    }
    if (arguments.size() > inputs.size()) {
        fail(Fault::InvalidArgument, "{} files were given for a model of {} inputs; give one for each",
             arguments.size(), inputs.size());
    }
    const bool skips_states = arguments.size() < inputs.size();
    for (size_t i = 0; i < inputs.size() && !bare.empty(); ++i) {
        if (files[i] || (skips_states && pair_feeding(model, model.tensors[inputs[i]]) != nullptr)) continue;
        files[i] = bare.front();
        bare.pop_front();
    }
    if (!bare.empty()) {
        fail(Fault::InvalidArgument, "only states are left for {}; say which it is for, as NAME=FILE",
             quote_path(bare.front()));
    }
    return files;
}

Array read_array_for(const fs::path& path, const Tensor& input) {
    Array array = read_array_file(path);
    if (array.type != input.type) {
        fail(Fault::Type, "{} holds {}, but input {} is {}; convert the file to that type", quote_path(path),
             to_string(array.type), quote(input.name), to_string(input.type));
    }
    if (!fits(input, importer::fixed_dimensions(array.shape))) {
        fail(Fault::Shape,
             "{} has the shape {}, but input {} is {}; give data that fits, or import the model with that shape",
             quote_path(path), to_string(array.shape), quote(input.name), declared_type(input));
    }
    return array;
}

void require_files(const Model& model, const InputFiles& files) {
    for (size_t i = 0; i < files.size(); ++i) {
        const Tensor& input = model.tensors[model.main().inputs[i]];
        if (files[i] || pair_feeding(model, input) != nullptr) continue;
        fail(Fault::MissingInput, "input {} ({}) has no file; add --input {}=FILE", quote(input.name),
             declared_type(input), printable(input.name));
    }
}

std::vector<Array> read_inputs(const Model& model, const InputFiles& files, Pictures& pictures, int sample_rate) {
    const auto input = [&](size_t i) -> const Tensor& { return model.tensors[model.main().inputs[i]]; };
    std::vector<Array> inputs(files.size());
    for (size_t i = 0; i < files.size(); ++i) {
        const auto& file = files[i];
        if (file && is_sound_file(*file)) {
            inputs[i] = read_sound_for(*file, input(i), sample_rate > 0 ? sample_rate : sample_rate_of(model));
        } else if (file) {
            inputs[i] = is_array_file(*file) ? read_array_for(*file, input(i)) : pictures.read(*file, input(i));
        }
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

}  // namespace tp::toolkit
