#include "editor/app/dialogs/selftest_dialog.hpp"

#include "editor/app/dialogs/dialog.hpp"
#include "editor/inspector/support/imgui_versions.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "editor/toolkit/running/session.hpp"

namespace tp::editor {

void SelfTestDialog::start() {
    report_.reset();
    text_.clear();
    problem_.clear();
    const toolkit::SelfTestOptions options{.only = only_, .flags = only_.empty() ? "" : "--only " + only_};
    task_.start([options](inspector::Progress& progress) {
        toolkit::Device device;
        return toolkit::self_test(device.context, options, [&](float share) {
            progress.share = share;
            return !progress.cancelled;
        });
    });
}

void SelfTestDialog::take_result() {
    try {
        text_ = report_.emplace(task_.take()).text();
    } catch (const std::exception& error) {
        problem_ = toolkit::message_of(error);
    }
}

void SelfTestDialog::draw_status() {
    if (busy()) {
        ui::text(task_.cancelled() ? "Stopping after this case…" : "Checking and timing the kernels…");
        ImGui::ProgressBar(task_.share(), {-1, 0}, "");
        ui::mark("self-test progress");
        return;
    }
    ui::paragraph(
        "This checks every kernel on this device against the CPU, and times the main ones. It takes about a minute. "
        "Attach its report to a bug.",
        ui::kDim);
    field_label("Only", "Runs only the cases whose names contain this");
    ui::input("only", only_, "Every case", ui::em(18));
    ImGui::SameLine();
    if (ui::primary_button("Start")) start();
    if (!problem_.empty()) ui::paragraph(problem_, ui::kBad);
    if (!report_) return;
    ui::text(report_->verdict(), report_->failures.empty() ? ui::kGood : ui::kBad);
    ui::mark("self-test verdict", report_->verdict());
}

SelfTestDialog::Outcome SelfTestDialog::draw(ImFont* monospace) {
    if (task_.ready()) take_result();
    if (!(report_ ? begin_dialog("Self-test", 56, 60) : begin_dialog("Self-test", 36))) return Outcome::Open;
    draw_status();
    if (report_) {
        const float buttons = ImGui::GetFrameHeightWithSpacing();
        ui::push_font(monospace);
        ImGui::InputTextMultiline("##report", text_.data(), text_.size() + 1, {-1, -buttons},
                                  ImGuiInputTextFlags_ReadOnly);
        ImGui::PopFont();
    }

    const char* leave = busy() ? "Cancel" : "Close";
    align_buttons({leave, "Copy", "Save…"});
    if (ui::button(leave) || escape_pressed()) task_.cancel();
    Outcome outcome = task_.cancelled() && !busy() ? Outcome::Closed : Outcome::Open;
    ImGui::SameLine();
    if (ui::button("Copy", "Copy the report", report_.has_value())) ImGui::SetClipboardText(text_.c_str());
    ImGui::SameLine();
    if (ui::button("Save…", "Save the report as text", report_.has_value())) outcome = Outcome::WantsSaving;
    end_dialog(outcome != Outcome::Open);
    return outcome;
}

}  // namespace tp::editor
