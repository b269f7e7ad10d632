#include <algorithm>
#include <deque>

#include "editor/cli/commands.hpp"
#include "editor/cli/images.hpp"
#include "editor/cli/session.hpp"
#include "editor/importer/array_files.hpp"
#include "editor/importer/pinned_shapes.hpp"
#include "runtime/model/file.hpp"

namespace tp::cli {
namespace {

namespace fs = std::filesystem;

bool names_a_file(std::string_view text) {
    std::error_code ignored;
    return fs::exists(path_from_utf8(text), ignored);
}

/// Where "NAME=FILE" splits; nothing for a bare "FILE". Names and paths may both hold '=', so the longest input's name
/// that is followed by an existing file wins, then the whole as a file, and what remains is split for a refusal.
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

const StatePair* pair_feeding(const Model& model, const Tensor& input) {
    const auto found = std::ranges::find(model.settings.state_pairs, input.name, &StatePair::input);
    return found == model.settings.state_pairs.end() ? nullptr : &*found;
}

/// A file for each input, in the graph's order; a state may have none. Bare files go to the inputs that no argument
/// names, and to states only if there are more than the others need.
std::vector<std::optional<fs::path>> assign_files(const Model& model, const std::vector<std::string>& arguments) {
    const std::vector<TensorIndex>& inputs = model.main().inputs;
    std::vector<std::optional<std::string>> named(model.tensors.size());
    std::deque<std::string> bare;
    for (const std::string& argument : arguments) {
        const std::optional<size_t> separator = find_separator(model, argument);
        if (!separator) {
            bare.push_back(argument);
            continue;
        }
        const std::string name = argument.substr(0, *separator);
        std::optional<std::string>& file = named[importer::find_input(model, name)];
        if (file) fail(Fault::InvalidArgument, "input {} was given two files; give it one", quote(name));
        file = argument.substr(*separator + 1);
    }
    if (arguments.size() > inputs.size()) {
        fail(Fault::InvalidArgument, "{} files were given for a model of {} inputs; give one for each",
             arguments.size(), inputs.size());
    }
    const auto needs_file = [&](TensorIndex i) { return !named[i] && !pair_feeding(model, model.tensors[i]); };
    const bool skips_states = std::ssize(bare) <= std::ranges::count_if(inputs, needs_file);
    std::vector<std::optional<fs::path>> files;
    for (const TensorIndex index : inputs) {
        const Tensor& input = model.tensors[index];
        if (skips_states && !named[index] && !needs_file(index)) {
            files.emplace_back();
            continue;
        }
        if (!named[index] && bare.empty()) {
            fail(Fault::MissingInput, "input {} ({}) has no file; add --input {}=FILE", quote(input.name),
                 declared_type(input), printable(input.name));
        }
        files.emplace_back(path_from_utf8(named[index] ? *named[index] : bare.front()));
        if (!named[index]) bare.pop_front();
    }
    return files;
}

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

/// Makes a folder and those above it. When it goes, so do those that it made and that are still empty.
class MadeFolders {
public:
    void make(const fs::path& folder) {
        std::error_code error;
        fs::path partial;
        for (const fs::path& part : folder) {
            partial /= part;
            if (fs::is_directory(partial, error)) continue;
            if (!fs::create_directory(partial, error)) {
                fail(Fault::File, "cannot make the folder {}: {}; name another --output-dir", quote_path(partial),
                     error.message());
            }
            made_.push_front(partial);
        }
    }

    ~MadeFolders() {
        std::error_code ignored;
        for (const fs::path& folder : made_) fs::remove(folder, ignored);
    }

private:
    std::deque<fs::path> made_;
};

/// No file is replaced until every one has been written.
void write_outputs(const Model& model, const std::vector<Array>& outputs, const Pictures& pictures,
                   const fs::path& folder) {
    MadeFolders folders;
    folders.make(folder);
    std::deque<StagedFile> files;
    std::string listing;
    for (size_t i = 0; i < outputs.size(); ++i) {
        const std::string& name = model.tensors[model.main().outputs[i]].name;
        const auto stage = [&](const char* extension, const Bytes& bytes) {
            const fs::path path = folder / fmt::format("output_{}.{}", i, extension);
            files.emplace_back(path, bytes.span());
            listing += fmt::format("{}: {} {} {}\n", printable(to_utf8(path)), quote(name), to_string(outputs[i].type),
                                   to_string(outputs[i].shape));
        };
        stage("npy", importer::encode_npy(outputs[i]));
        if (const std::optional<Bytes> png = pictures.encode_png(outputs[i], name)) stage("png", *png);
    }
    for (StagedFile& file : files) file.commit();
    fmt::print("{}", listing);
}

}  // namespace

void run_command(const Arguments& arguments) {
    const ModelFile file = load_model(arguments.model);
    const Model& model = file.model;
    const std::vector<std::optional<fs::path>> paths = assign_files(model, arguments.inputs);
    const Device device(arguments.minimal_device);
    Pictures pictures(device, model);
    const auto input = [&](size_t i) -> const Tensor& { return model.tensors[model.main().inputs[i]]; };
    std::vector<Array> inputs(paths.size());
    for (size_t i = 0; i < paths.size(); ++i) {
        if (!paths[i]) continue;
        inputs[i] = is_array_file(*paths[i]) ? read_array_for(*paths[i], input(i)) : pictures.read(*paths[i], input(i));
    }
    for (size_t i = 0; i < paths.size(); ++i) {
        if (!paths[i]) inputs[i] = initial_state(model, input(i), inputs);
    }
    write_outputs(model, Session(device.context, file, arguments.plan).run(inputs), pictures, arguments.output);
}

}  // namespace tp::cli
