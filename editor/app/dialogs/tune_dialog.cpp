#include "editor/app/dialogs/tune_dialog.hpp"

#include "editor/app/dialogs/dialog.hpp"
#include "editor/toolkit/program/exit_status.hpp"

namespace tp::editor {

TuneDialog::TuneDialog(const Document& document, tensorpass::Instance& instance) {
    std::vector<Shape> shapes;
    for (const TensorIndex input : document.model.main().inputs) {
        const tp_tensor_info info = instance.tensor(document.model.tensors[input].name.c_str());
        shapes.emplace_back(info.dims, info.dims + info.rank);
    }
    task_.start([file = toolkit::ModelFile{document.model, document.encoded}, shapes](inspector::Progress& progress) {
        return toolkit::tune(file, shapes, [&](float share) {
            progress.share = share;
            return !progress.cancelled;
        });
    });
}

void TuneDialog::draw_result(const toolkit::Tuned& result) const {
    ui::text(result.renderer, ui::kDim);
    if (result.software) ui::text("This driver runs shaders on the CPU, so these are not a GPU's times.", ui::kWarning);
    ui::text(result.summary());
    ui::mark("tuned", result.summary());
    for (const std::string& rejection : result.rejections) ui::text(rejection, ui::kWarning);
    if (!ui::begin_table("layers", {{"Layer"}, {"Variant", 8}, {"Default, ms", 6}, {"Best, ms", 6}}, {0, ui::em(14)}))
        return;
    ui::table_rows(result.layers.size(), -1, [&](int row) {
        const toolkit::Tuned::Layer& layer = result.layers[row];
        ui::text(layer.key);
        ImGui::TableNextColumn();
        ui::text(layer.variant.empty() ? "default" : layer.variant, layer.variant.empty() ? ui::kDim : ui::kGood);
        for (const double time : {layer.default_ms, layer.best_ms}) {
            ImGui::TableNextColumn();
            ui::text_right(fmt::format("{:.3f}", time));
        }
    });
    ImGui::EndTable();
}

TuneDialog::Outcome TuneDialog::draw() {
    if (!begin_dialog("Tune for this device", 56)) return Outcome::Open;
    try {
        if (task_.ready()) tuned = task_.take();
    } catch (const std::exception& error) {
        problem_ = toolkit::message_of(error);
    }
    if (busy()) {
        ui::text(task_.cancelled() ? "Stopping after this variant…"
                                   : "Checking and timing each variant of the kernels…");
        ImGui::ProgressBar(task_.share(), {-1, 0}, "");
    }
    if (!problem_.empty()) ui::paragraph(problem_, ui::kBad);
    if (tuned) draw_result(*tuned);

    const char* leave = busy() ? "Cancel" : "Close";
    align_buttons({leave, "Save…"});
    if (ui::button(leave) || escape_pressed()) task_.cancel();
    ImGui::SameLine();
    Outcome outcome = task_.cancelled() && !busy() ? Outcome::Closed : Outcome::Open;
    if (ui::primary_button("Save…", "Adds to a tuning file, for tp_context_desc.tuning", tuned.has_value()))
        outcome = Outcome::WantsSaving;
    end_dialog(outcome != Outcome::Open);
    return outcome;
}

}  // namespace tp::editor
