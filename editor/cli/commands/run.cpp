#include <deque>

#include "editor/cli/commands.hpp"
#include "editor/importer/arrays/array_files.hpp"
#include "editor/toolkit/files/input_files.hpp"
#include "editor/toolkit/files/sound_files.hpp"
#include "editor/toolkit/results/run_results.hpp"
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
        if (folder.empty() || fs::is_directory(folder, error)) return;
        if (folder.has_relative_path()) make(folder.parent_path());
        if (fs::is_directory(folder, error)) return;  // Its last part was empty, or dots.
        if (!fs::create_directory(folder, error)) {
            fail(Fault::File, "cannot make the folder {}: {}; name another --output-dir", quote_path(folder),
                 error.message());
        }
        made_.push_front(folder);
    }

    ~MadeFolders() {
        std::error_code ignored;
        for (const fs::path& folder : made_) fs::remove(folder, ignored);
    }

private:
    std::deque<fs::path> made_;
};

/// Draws an output on the picture that its input came from, or on the input itself if that came from an array.
Bytes draw_overlay(const toolkit::RunResults& results, size_t output, const toolkit::Pictures& pictures) {
    const toolkit::Pictures::Original* original = pictures.original(results.picture_input(output).value());
    return original != nullptr ? results.overlay_png(output, original->pixels, original->mapping)
                               : results.overlay_png(output);
}

size_t first_with_overlay(const toolkit::RunResults& results, size_t outputs) {
    for (size_t i = 0; i < outputs; ++i) {
        if (results.picture_input(i)) return i;
    }
    fail(Fault::InvalidArgument,
         "no output is known to be boxes, keypoints, a mask or classes of an input picture; say what one means with "
         "--view, or leave out --overlay");
}

/// Writes the files that the flags ask for, and then prints them and each output's summary. No existing file is
/// replaced until all the new ones have been written.
void report(const Model& model, const std::vector<Array>& inputs, const std::vector<Array>& outputs,
            const toolkit::Pictures& pictures, const Arguments& arguments) {
    const toolkit::RunResults results(model, inputs, outputs);
    const size_t overlaid = arguments.overlay.empty() ? outputs.size() : first_with_overlay(results, outputs.size());
    const bool saves = !arguments.output.empty();
    MadeFolders folders;
    folders.make(arguments.output);
    std::deque<StagedFile> files;
    std::string listing;
    for (size_t i = 0; i < outputs.size(); ++i) {
        const std::string& name = model.tensors[model.main().outputs[i]].name;
        const std::string heading =
            fmt::format("{} {} {}\n", quote(name), to_string(outputs[i].type), to_string(outputs[i].shape));
        const auto stage = [&](const fs::path& path, const Bytes& bytes) {
            files.emplace_back(path, bytes.span());
            listing += printable(to_utf8(path)) + ": " + heading;
        };
        const auto in_folder = [&](const char* extension) {
            return arguments.output / fmt::format("output_{}.{}", i, extension);
        };
        if (saves) {
            const int rate = arguments.sample_rate;
            stage(in_folder("npy"), importer::encode_npy(outputs[i]));
            if (const auto png = pictures.encode_png(outputs[i], name)) stage(in_folder("png"), *png);
            if (const auto wav = rate > 0 ? toolkit::encode_sound(outputs[i], rate) : std::nullopt)
                stage(in_folder("wav"), *wav);
        }
        if (i == overlaid || (saves && results.picture_input(i))) {
            const Bytes overlay = draw_overlay(results, i, pictures);
            if (saves) stage(in_folder("overlay.png"), overlay);
            if (i == overlaid) stage(arguments.overlay, overlay);
        } else if (!saves) {
            listing += heading;
        }
        for (const std::string& line : results.summary(i)) listing += "  " + line + "\n";
    }
    for (StagedFile& file : files) file.commit();
    fmt::print("{}", listing);
}

/// Refuses an overlay that would be misnamed, or would replace what it is drawn on.
void check_overlay(const fs::path& overlay, const toolkit::GivenInputs& given) {
    if (importer::lower_case_extension(overlay) != ".png")
        fail(Fault::InvalidArgument, "the overlay {} would be a PNG file; end its name in .png", quote_path(overlay));
    for (const std::optional<toolkit::GivenInput>& input : given) {
        if (std::error_code ignored; input && fs::equivalent(input->file, overlay, ignored))
            fail(Fault::File, "the overlay {} is an input too; name another file", quote_path(overlay));
    }
}

}  // namespace

void run_command(const Arguments& arguments) {
    toolkit::ModelFile file = toolkit::load_model(arguments.model, arguments.options.shapes, arguments.options.images);
    apply_meanings(arguments, file.model);
    const Model& model = file.model;
    const toolkit::GivenInputs given = toolkit::assign_inputs(model, arguments.inputs, warn);
    toolkit::require_inputs(model, given);
    if (!arguments.overlay.empty()) check_overlay(arguments.overlay, given);
    const toolkit::Device device(arguments.device);
    toolkit::Pictures pictures(device, model);
    const std::vector<Array> inputs =
        toolkit::read_inputs(model, given, pictures, {arguments.sample_rate, false, warn});
    report(model, inputs, toolkit::Session(device.context, file, arguments.plan).run(inputs), pictures, arguments);
}

}  // namespace tp::cli
