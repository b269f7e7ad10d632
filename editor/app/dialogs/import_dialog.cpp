#include "editor/app/dialogs/import_dialog.hpp"

#include <algorithm>
#include <set>

#include "editor/app/dialogs/dialog.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/edits/state_pairs.hpp"
#include "editor/importer/option_text.hpp"
#include "editor/inspector/support/text.hpp"
#include "editor/toolkit/files/model_file.hpp"
#include "runtime/model/file.hpp"
#include "runtime/ops/support.hpp"

namespace tp::editor {
namespace {

/// Formats a shape in the form that parse_pinned_shape() reads.
std::string shape_text(const std::vector<Dimension>& shape) {
    const bool plain = std::ranges::none_of(shape, &Dimension::is_free);
    std::string text;
    for (const Dimension& dimension : shape) {
        text += text.empty() ? "" : plain ? "x" : ",";
        text += !dimension.is_free()       ? std::to_string(dimension.size)
                : dimension.symbol.empty() ? "?"
                                           : dimension.symbol;
    }
    return text.empty() ? "scalar" : text;
}

std::vector<Dimension> parse_shape(const std::string& text) {
    return importer::parse_pinned_shape("shape=" + text).shape;
}

/// The names of an input's free dimensions, given the text of its pin.
std::set<std::string> symbols_of(const Tensor& input, const std::string& pin) {
    std::set<std::string> symbols;
    for (const Dimension& dimension : pin.empty() ? input.shape.value_or(std::vector<Dimension>()) : parse_shape(pin)) {
        if (names_one_extent(dimension)) symbols.insert(dimension.symbol);
    }
    return symbols;
}

template <typename Enum>
void choose(const char* name, Enum& value, const std::vector<std::string>& choices) {
    int index = static_cast<int>(value);
    field_label(name);
    if (ui::combo(name, index, choices, ImGui::GetContentRegionAvail().x)) value = static_cast<Enum>(index);
}

}  // namespace

ImportDialog::ImportDialog(Origin given, const importer::ImportOptions& options,
                           std::unique_ptr<ConventionPreview> preview, ImFont* const& bold)
    : origin(std::move(given)),
      precision(origin, options.shrinking, bold),
      fitting_(options.fitting, bold),
      kept_(options.kept_operators),
      preview_(std::move(preview)),
      bold_(bold) {
    list_ports(options);
}

void ImportDialog::list_ports(const importer::ImportOptions& options) {
    problem.clear();
    fitted_ = origin.model;
    try {
        if (options.fitting != fitted_.settings.fitting)
            fitted_ = importer::apply_options(origin.model, options, origin.folder());
    } catch (const Error& error) {
        problem = error.what();
    }
    for (const TensorIndex input : fitted_.main().inputs) {
        const auto declared = std::ranges::find(origin.model.tensors, fitted_.tensors[input].name, &Tensor::name);
        if (declared != origin.model.tensors.end() && declared->kind == TensorKind::Input)
            fitted_.tensors[input].shape = declared->shape;
    }
    const Model& model = fitted_;
    // An appended model brings settings of its own.
    const bool is_refitted = model.settings.fitting != origin.model.settings.fitting;
    unsupported_ = ops::find_unsupported(model).size();
    ports_.clear();
    suggested_.clear();
    state_choices_ = {"None"};
    for (const TensorIndex input : model.main().inputs) ports_.push_back({&model.tensors[input], true});
    for (const TensorIndex output : model.main().outputs) {
        if (model.tensors[output].kind != TensorKind::Input) ports_.push_back({&model.tensors[output]});
        state_choices_.push_back(model.tensors[output].name);
    }
    for (Port& port : ports_) {
        const std::string& name = port.tensor->name;
        for (const PinnedShape& pin : options.shapes) {
            if (pin.input == name) port.shape = shape_text(pin.shape);
        }
        for (const ImageSetting& image : is_refitted ? model.settings.images : options.images) {
            if (image.tensor == name) port.image = image.convention;
        }
    }
    pair(is_refitted ? model.settings.state_pairs : options.state_pairs);
    for (const Reservation& each : options.reservations) reserved_[each.symbol] = static_cast<int>(each.capacity);
    for (const importer::StateSuggestion& each : importer::suggest_state_pairs(model))
        suggested_.insert(suggested_.end(), each.pairs.begin(), each.pairs.end());
}

void ImportDialog::pair(const std::vector<StatePair>& pairs) {
    for (Port& port : ports_) {
        for (const StatePair& pair : pairs) {
            const auto output = std::find(state_choices_.begin() + 1, state_choices_.end(), pair.output);
            if (pair.input != port.tensor->name || output == state_choices_.end()) continue;
            port.state = static_cast<int>(output - state_choices_.begin());
            port.batch_axis = pair.batch_axis;
        }
    }
}

importer::ImportOptions ImportDialog::options() const {
    importer::ImportOptions options{
        .kept_operators = kept_, .shrinking = precision.shrinking(), .fitting = fitting_.fitting()};
    for (const Port& port : ports_) {
        const std::string& name = port.tensor->name;
        if (!port.shape.empty()) options.shapes.push_back({name, parse_shape(port.shape)});
        if (port.image) options.images.push_back({name, *port.image});
        if (port.state > 0) options.state_pairs.push_back({state_choices_[port.state], name, port.batch_axis});
    }
    std::set<std::string> symbols;
    for (const Port& port : ports_) {
        if (port.is_input) symbols.merge(symbols_of(*port.tensor, port.shape));
    }
    for (const auto& [symbol, capacity] : reserved_) {
        if (capacity > 0 && symbols.contains(symbol)) options.reservations.push_back({symbol, capacity});
    }
    return options;
}

void ImportDialog::draw_list() {
    ui::heading("Model", bold_);
    if (ui::selectable(kPrecision, selected_ == kPrecision)) selected_ = kPrecision;
    ui::text("Precision");
    ui::mark("page Precision");
    ui::text(importer::kPrecisionNames.at(static_cast<size_t>(precision.shrinking().precision)), ui::kDim);
    ImGui::Spacing();
    if (ui::selectable(kFitting, selected_ == kFitting)) selected_ = kFitting;
    ui::text("Fit to a game");
    ui::mark("page Fitting");
    const Fitting steps = fitting_.fitting();
    const size_t count =
        steps.appended.size() + steps.constants.size() + steps.tails.size() + (steps.outputs.empty() ? 0 : 1);
    ui::text(count == 0 ? "unchanged" : inspector::plural(static_cast<int64_t>(count), "step", "steps"), ui::kDim);
    ImGui::Spacing();
    if (!suggested_.empty() && std::ranges::count(ports_, 0, &Port::state) == std::ssize(ports_)) {
        ui::paragraph(fmt::format("This model seems to have {}.",
                                  inspector::plural(std::ssize(suggested_), "state pair", "state pairs")),
                      ui::kDim);
        if (ui::button("Feed state back")) pair(suggested_);
        ImGui::Spacing();
    }
    for (int index = 0; index < std::ssize(ports_); ++index) {
        const Port& port = ports_[index];
        if (index == 0 || port.is_input != ports_[index - 1].is_input)
            ui::heading(port.is_input ? "Inputs" : "Outputs", bold_);
        if (ui::selectable(index, index == selected_)) selected_ = index;
        ui::text(port.tensor->name);
        ui::mark("port " + port.tensor->name);
        const std::string shape =
            port.shape.empty() ? toolkit::declared_type(*port.tensor) : to_string(port.tensor->type) + " " + port.shape;
        ui::text(shape + (port.image ? ", image" : "") + (port.state > 0 ? ", state" : ""), ui::kDim);
        ImGui::Spacing();
    }
}

void ImportDialog::draw_convention(ImageConvention& convention) {
    choose("Layout", convention.layout, {"Automatic", "NCHW", "NHWC"});
    choose("Fit", convention.fit, {"Exact", "Stretch", "Crop", "Letterbox", "Pad"});
    if (convention.fit == Fit::Pad) {
        field_label("Multiple", "Free extents are rounded up to this");
        ImGui::InputInt("##multiple", &convention.multiple);
    } else {
        convention.multiple = 1;
    }
    choose("Colours", convention.colour_space, {"As stored", "sRGB", "Linear"});
    constexpr const char* kFormula = "tensor = (colour × scale - mean) / deviation, with colours from 0 to 1";
    field_label("Scale", kFormula);
    ImGui::InputFloat("##scale", &convention.scale, 0, 0, "%g");
    field_label("Mean", kFormula);
    ImGui::InputFloat4("##mean", convention.mean.data(), "%g");
    field_label("Deviation", kFormula);
    ImGui::InputFloat4("##deviation", convention.deviation.data(), "%g");
    field_label("");
    for (const auto& [name, flag] : {std::pair("BGR", &convention.bgr),
                                     {"Luma", &convention.luma},
                                     {"Flip", &convention.flip},
                                     {"HDR", &convention.hdr}}) {
        ImGui::Checkbox(name, flag);
        ui::mark(name);
        ImGui::SameLine();
    }
    ImGui::NewLine();
}

void ImportDialog::draw_preview(const Port& port) {
    if (!port.is_input)
        return ui::paragraph("An output is converted back: colour = (tensor × deviation + mean) / scale.", ui::kDim);
    Tensor pinned = *port.tensor;
    try {
        if (!port.shape.empty()) pinned.shape = parse_shape(port.shape);
    } catch (const Error&) {
        return;  // The user may still be typing. Importing will report the error.
    }
    const std::optional<PictureAxes> axes = picture_axes(pinned, port.image->layout);
    if (!axes) return ui::paragraph("A preview needs one picture of rank 4, with 1, 3 or 4 channels.", ui::kDim);
    const float width = ImGui::GetContentRegionAvail().x;
    preview_->draw(pinned, trial_shape(fitted_, pinned, axes), *port.image, {width, width});
}

void ImportDialog::draw_image(Port& port) {
    const auto presets = importer::convention_presets();
    std::vector<std::string> choices{"Not set"};
    int index = port.image ? static_cast<int>(presets.size()) + 1 : 0;
    const auto with_preset = [&](const ImageConvention& preset) {
        ImageConvention convention = port.image.value_or(preset);
        std::tie(convention.scale, convention.mean, convention.deviation, convention.bgr, convention.luma) =
            std::tie(preset.scale, preset.mean, preset.deviation, preset.bgr, preset.luma);
        return convention;
    };
    for (const importer::ConventionPreset& preset : presets) {
        if (port.image == with_preset(preset.convention)) index = static_cast<int>(choices.size());
        choices.push_back(fmt::format("{}: {}", preset.name, preset.description));
    }
    choices.emplace_back("Custom");
    field_label("Image", "How a texture's colours become this tensor's numbers");
    if (ui::combo("preset", index, choices, ImGui::GetContentRegionAvail().x)) {
        if (index == 0) return port.image.reset();
        port.image = index <= std::ssize(presets) ? with_preset(presets[index - 1].convention)
                                                  : port.image.value_or(ImageConvention());
    }
    if (!port.image) return;
    if (ImGui::BeginChild("convention", {-ui::em(12.5F), 0})) draw_convention(*port.image);
    ImGui::EndChild();
    ImGui::SameLine();
    if (ImGui::BeginChild("preview")) draw_preview(port);
    ImGui::EndChild();
}

void ImportDialog::draw_reservations(const Port& port) {
    std::set<std::string> symbols;
    try {
        symbols = symbols_of(*port.tensor, port.shape);
    } catch (const Error&) {
        return;  // The user may still be typing. Importing will report the error.
    }
    for (int id = 0; const std::string& symbol : symbols) {
        field_label(id == 0 ? "Reserve" : "",
                    "No length up to this needs another plan or more memory. 0 reserves nothing.");
        ImGui::PushID(id++);
        ImGui::SetNextItemWidth(ui::em(6));
        ImGui::InputInt("##capacity", &reserved_[symbol], 0);
        ui::mark("reserve " + symbol);
        ImGui::PopID();
        ImGui::SameLine();
        ui::text(symbol, ui::kDim);
    }
}

void ImportDialog::draw_port(Port& port) {
    ui::heading(port.tensor->name, bold_);
    ImGui::Separator();
    if (port.is_input) {
        field_label(
            "Shape",
            "Pins the shape. Each dimension is a number, a symbol or ?, as in 1x3x224x224 or batch,3,?,?. Leave it "
            "empty to keep the model's.");
        ui::input("shape", port.shape,
                  ui::legible(port.tensor->shape ? shape_text(*port.tensor->shape) : "any").c_str(), -1);
        draw_reservations(port);
        field_label("State from", "After each run, that output becomes this input");
        if (ui::combo("state", port.state, state_choices_, ImGui::GetContentRegionAvail().x))
            port.batch_axis = importer::kInferBatchAxis;
        if (port.state > 0) {
            std::vector<std::string> axes{"Automatic"};
            for (size_t axis = 0; port.tensor->shape && axis < port.tensor->shape->size(); ++axis)
                axes.push_back(std::to_string(axis));
            int axis = port.batch_axis + 1;
            choose("Batch axis", axis, axes);
            port.batch_axis = axis - 1;
        }
    }
    draw_image(port);
}

ImportDialog::Outcome ImportDialog::draw() {
    if (!begin_dialog("Import settings", 54, 31)) return Outcome::Open;
    ui::text(to_utf8(origin.source.empty() ? origin.asset : origin.source), ui::kDim);
    if (unsupported_ > 0) {
        ui::text(inspector::plural(static_cast<int64_t>(unsupported_), "part", "parts") +
                     " of this model cannot run. It opens for inspection only.",
                 ui::kWarning);
    }
    const float footer = ImGui::GetFrameHeightWithSpacing() + (problem.empty() ? 0 : ui::em(3.6F));
    if (ImGui::BeginChild("ports", {ui::em(16), -footer}, true)) draw_list();
    ImGui::EndChild();
    ImGui::SameLine(0, ui::em(0.8F));
    ImGui::PushID(selected_);
    Outcome outcome = Outcome::Open;
    Port* port = selected_ < 0 || ports_.empty() ? nullptr : &ports_[selected_];
    if (ImGui::BeginChild("port", {0, -footer})) {
        if (port != nullptr) draw_port(*port);
        if (selected_ == kPrecision && precision.draw([this] { return options(); })) outcome = Outcome::WantsSamples;
        try {
            if (selected_ == kFitting && fitting_.draw(fitted_)) list_ports(options());
        } catch (const Error& error) {
            problem = error.what();
        }
    }
    ImGui::EndChild();
    ImGui::PopID();
    if (port == nullptr || !port->image || !port->is_input) preview_->stop();
    if (!problem.empty()) {
        if (ImGui::BeginChild("problem", {0, -ImGui::GetFrameHeightWithSpacing()})) ui::paragraph(problem, ui::kBad);
        ImGui::EndChild();
        ui::mark("problem", problem);
    }
    align_buttons({"Cancel", "Import"});
    if (ui::button("Cancel") || (escape_pressed() && !ImGui::GetIO().WantTextInput)) outcome = Outcome::Cancelled;
    ImGui::SameLine();
    if (ui::primary_button("Import")) outcome = Outcome::Confirmed;
    end_dialog(outcome != Outcome::Open);
    return outcome;
}

}  // namespace tp::editor
