#include "editor/toolkit/files/model_file.hpp"

#include <algorithm>
#include <set>

#include "editor/importer/arrays/array_files.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/importer.hpp"
#include "editor/importer/option_text.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/model/validate.hpp"
#include "runtime/ops/support.hpp"

namespace tp::toolkit {
namespace {

namespace fs = std::filesystem;

/// Applies shapes to the model of the asset at `path`.
Model with_pins(Model model, const fs::path& path, const std::vector<PinnedShape>& pins) {
    return naming_file(path, [&] {
        for (const PinnedShape& pin : pins) {
            const Tensor& input = model.tensors[importer::find_input(model, pin.input)];
            if (fits(input, pin.shape)) continue;
            fail(Fault::Shape, "input {} has the shape {}, not {}; to change that, import the model with --shape",
                 quote(input.name), to_string(*input.shape), to_string(pin.shape));
        }
        // The settings record how the asset was imported, so shapes that are pinned only for this use must not change
        // them.
        const ImportSettings settings = model.settings;
        importer::pin_shapes(model, pins);
        model.settings = settings;
        return std::move(model);
    });
}

[[noreturn]] void refuse_free(const Tensor& input) {
    std::string pattern = input.shape ? "" : "AxBx...";
    for (const Dimension& dimension : input.shape.value_or(std::vector<Dimension>())) {
        pattern += (pattern.empty() ? "" : "x") + (dimension.is_free() ? "N" : std::to_string(dimension.size));
    }
    fail(Fault::MissingInput, "input {} is {}; give numbers for its free dimensions with --shape {}={}",
         quote(input.name), declared_type(input), printable(input.name), pattern);
}

}  // namespace

bool is_asset(const fs::path& path) {
    std::vector<std::byte> start(std::min<uint64_t>(regular_file_size(path), asset::kMagic.size()));
    read_file_range(path, 0, start);
    return as_text(start) == asset::kMagic || importer::lower_case_extension(path) == ".tpass";
}

ModelFile load_model(const fs::path& path, const std::vector<PinnedShape>& pins,
                     const std::vector<ImageSetting>& images) {
    if (is_asset(path)) {
        ModelFile file{with_pins(asset::open(path), path, pins), {}, path};
        importer::ImportOptions options = importer::stored_options(file.model);
        importer::merge_options(options, {.images = images});
        file.model.settings.images = std::move(options.images);
        naming_file(path, [&] {
            if (!images.empty()) validate_settings(file.model);
            // The plugin checks this too, but it would cut a long report short.
            ops::require_supported(file.model);
        });
        return file;
    }
    const Bytes encoded = asset::encode(importer::import_source(path, {pins, images}));
    return {asset::decode(encoded), encoded};
}

Model inspect_model(const fs::path& path, const std::vector<PinnedShape>& pins) {
    return is_asset(path) ? with_pins(asset::load(path), path, pins) : importer::read_source(path, {pins});
}

bool fits(const Tensor& tensor, const std::vector<Dimension>& shape) {
    const auto admits = [](const Dimension& declared, const Dimension& given) {
        return declared.is_free() || declared.size == given.size;
    };
    return !tensor.shape || std::ranges::equal(*tensor.shape, shape, admits);
}

const ImageConvention* stored_convention(const Model& model, const std::string& tensor) {
    const auto found = std::ranges::find(model.settings.images, tensor, &ImageSetting::tensor);
    return found == model.settings.images.end() ? nullptr : &found->convention;
}

InputShapes settle_shapes(const Model& model) {
    std::set<std::string> batch_symbols;
    for (const TensorIndex index : model.main().inputs) {
        const Tensor& input = model.tensors[index];
        if (!input.shape) refuse_free(input);
        if (!input.shape->empty()) batch_symbols.insert(input.shape->front().symbol);
    }
    batch_symbols.erase("");

    InputShapes result;
    for (const TensorIndex index : model.main().inputs) {
        const Tensor& input = model.tensors[index];
        Shape& shape = result.shapes.emplace_back();
        for (const Dimension& dimension : *input.shape) {
            if (dimension.is_free() && !shape.empty() && !batch_symbols.contains(dimension.symbol)) refuse_free(input);
            shape.push_back(dimension.is_free() ? 1 : dimension.size);
        }
        if (!fixed_shape(input)) {
            result.notes.push_back(
                fmt::format("input {} has a free batch dimension, taken as 1: {}; --shape sets another",
                            quote(input.name), to_string(shape)));
        }
    }
    return result;
}

std::string declared_type(const Tensor& tensor) {
    return to_string(tensor.type) + " " + (tensor.shape ? to_string(*tensor.shape) : "of any shape");
}

std::vector<SettingLine> describe_settings(const ImportSettings& settings) {
    std::vector<SettingLine> lines;
    lines.reserve(settings.images.size() + settings.state_pairs.size() + settings.kept_operators.size());
    const Fitting& fitting = settings.fitting;
    for (const auto& [label, texts] : {std::pair("appended", &fitting.appended),
                                       {"constant", &fitting.constants},
                                       {"head", &fitting.heads},
                                       {"tail", &fitting.tails}}) {
        for (const std::string& text : *texts) lines.push_back({label, quote(text)});
    }
    if (!fitting.tokenizer.empty()) lines.push_back({"tokenizer", quote(fitting.tokenizer)});
    for (const ImageSetting& image : settings.images) {
        lines.push_back({"image", quote(image.tensor) + " " + importer::convention_text(image.convention)});
    }
    for (const StatePair& pair : settings.state_pairs) {
        lines.push_back({"state", fmt::format("{} feeds {}, batch axis {}", quote(pair.output), quote(pair.input),
                                              pair.batch_axis)});
    }
    for (const Reservation& each : settings.reservations)
        lines.push_back({"reserved", fmt::format("{} up to {}", quote(each.symbol), each.capacity)});
    for (const KeptOperator& kept : settings.kept_operators) {
        lines.push_back({"kept", printable(kept.domain + ":" + kept.type)});
    }
    if (const Shrinking& shrinking = settings.shrinking; shrinking.precision != Shrinking::Precision::Unchanged) {
        std::string text = importer::kPrecisionNames.at(static_cast<size_t>(shrinking.precision));
        if (!shrinking.samples.empty()) text += ", samples in " + quote(shrinking.samples);
        for (const std::string& name : shrinking.keep_float) text += ", " + quote(name) + " in float";
        lines.push_back({"precision", text});
    }
    return lines;
}

}  // namespace tp::toolkit
