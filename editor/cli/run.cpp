#include <algorithm>
#include <deque>

#include "editor/cli/commands.hpp"
#include "editor/cli/images.hpp"
#include "editor/cli/input_files.hpp"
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
    const Device device(arguments.device);
    Pictures pictures(device, model);
    const std::vector<Array> inputs = read_inputs(model, paths, pictures);
    write_outputs(model, Session(device.context, file, arguments.plan).run(inputs), pictures, arguments.output);
}

}  // namespace tp::cli
