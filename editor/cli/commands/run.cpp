#include <deque>

#include "editor/cli/commands.hpp"
#include "editor/importer/arrays/array_files.hpp"
#include "editor/toolkit/files/input_files.hpp"
#include "editor/toolkit/files/sound_files.hpp"
#include "editor/toolkit/running/picture_conversion.hpp"
#include "editor/toolkit/running/session.hpp"
#include "runtime/model/file.hpp"

namespace tp::cli {
namespace {

namespace fs = std::filesystem;

/// Creates a folder and any missing parents. The destructor removes those that it created, if they are still empty.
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

/// Writes the outputs to files in `folder`. No existing file is replaced until all the new ones have been written.
void write_outputs(const Model& model, const std::vector<Array>& outputs, const toolkit::Pictures& pictures,
                   int sample_rate, const fs::path& folder) {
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
        if (const auto wav = sample_rate > 0 ? toolkit::encode_sound(outputs[i], sample_rate) : std::nullopt)
            stage("wav", *wav);
    }
    for (StagedFile& file : files) file.commit();
    fmt::print("{}", listing);
}

}  // namespace

void run_command(const Arguments& arguments) {
    const toolkit::ModelFile file =
        toolkit::load_model(arguments.model, arguments.options.shapes, arguments.options.images);
    const Model& model = file.model;
    const toolkit::GivenInputs given = toolkit::assign_inputs(model, arguments.inputs, warn);
    toolkit::require_inputs(model, given);
    const toolkit::Device device(arguments.device);
    toolkit::Pictures pictures(device, model);
    const std::vector<Array> inputs =
        toolkit::read_inputs(model, given, pictures, {arguments.sample_rate, false, warn});
    write_outputs(model, toolkit::Session(device.context, file, arguments.plan).run(inputs), pictures,
                  arguments.sample_rate, arguments.output);
}

}  // namespace tp::cli
