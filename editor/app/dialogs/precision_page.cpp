#include "editor/app/dialogs/precision_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "editor/app/dialogs/dialog.hpp"
#include "editor/toolkit/program/exit_status.hpp"

namespace tp::editor {

void PrecisionPage::measure(const importer::ImportOptions& options) {
    measured_ = options.shrinking;
    problem_.clear();
    measuring_.start([origin = origin_, options](inspector::Progress& progress) {
        const Model model = importer::finish_import(importer::apply_options(origin.model, options, origin.folder()));
        return shrink(origin, model, options.shrinking, progress).report;
    });
}

void PrecisionPage::draw_keep(int row, const std::string& name, const std::string& text) {
    std::vector<std::string>& kept = chosen_.keep_float;
    bool keeps = std::ranges::count(kept, name) > 0;
    ImGui::PushID(row);
    if (ImGui::Checkbox("##keep", &keeps)) {
        std::erase(kept, name);
        if (keeps) kept.insert(std::ranges::lower_bound(kept, name), name);
    }
    ImGui::PopID();
    ui::mark("keep " + name);
    ImGui::SameLine();
    ui::text(text);
}

void PrecisionPage::draw_report(const toolkit::ShrinkReport& report) {
    if (measured_ != chosen_) ui::text("The choices have changed since this was measured.", ui::kWarning);
    ui::text(report.size_text());
    ui::mark("shrunk size", report.size_text());
    ui::heading("Against float32, " + report.basis_text(), bold_);
    for (const toolkit::ShrinkReport::Output& output : report.outputs)
        ui::text(output.name + ": " + toolkit::ShrinkReport::error_text(output));
    for (const std::string& warning : report.warnings) ui::paragraph(warning, ui::kWarning);
    for (const std::string& note : report.notes) ui::paragraph(note, ui::kWarning);
    ui::heading("Operators that add most error; tick to keep in float", bold_);
    int row = 0;
    for (const toolkit::ShrinkReport::Loss& loss : report.losses)
        draw_keep(row++, loss.name, fmt::format("{:.3f}%  {} {}", 100 * loss.added_error, loss.type, loss.name));
}

bool PrecisionPage::draw(const std::function<importer::ImportOptions()>& options) {
    ui::heading("Precision", bold_);
    ImGui::Separator();
    int precision = static_cast<int>(chosen_.precision);
    field_label("Store as", "Inputs and outputs stay float32");
    if (ui::combo("precision", precision,
                  {"As in the file", "float16 weights and activations", "8-bit weights", "4-bit weights",
                   "8-bit weights and activations"},
                  ImGui::GetContentRegionAvail().x))
        chosen_.precision = static_cast<Shrinking::Precision>(precision);
    bool browses = false;
    try {
        if (measuring_.ready()) report_ = measuring_.take();
        if (chosen_.precision == Shrinking::Precision::Unchanged) return false;
        field_label("Samples",
                    "A folder of pictures, .npy or .pb files, from the model's folder. 8-bit activations need it; the "
                    "others use noise without it.");
        ui::input("samples", chosen_.samples, "A folder of inputs",
                  -ui::button_width("Browse…") - ImGui::GetStyle().ItemSpacing.x);
        ImGui::SameLine();
        browses = ui::button("Browse…");
        field_label("");
        if (measuring_.active()) {
            if (ui::button("Stop")) measuring_.cancel();
            ImGui::SameLine();
            ImGui::ProgressBar(measuring_.share(), {-1, 0}, "");
        } else if (ui::button("Measure", "Shrinks a copy, and compares it with the model as it is")) {
            measure(options());
        }
    } catch (const std::exception& error) {
        if (!measuring_.cancelled()) problem_ = toolkit::message_of(error);
    }
    if (!problem_.empty()) ui::paragraph(problem_, ui::kBad);
    if (report_) draw_report(*report_);
    int row = 0;
    for (const std::string& name : std::vector(chosen_.keep_float)) {
        if (!report_ || std::ranges::count(report_->losses, name, &toolkit::ShrinkReport::Loss::name) == 0)
            draw_keep(--row, name, "In float: " + name);
    }
    return browses;
}

}  // namespace tp::editor
