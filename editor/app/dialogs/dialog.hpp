#pragma once

#include <algorithm>

#include "editor/inspector/support/widgets.hpp"

namespace tp::editor {

namespace ui = inspector::ui;

/// Opens or continues a centred modal window. Sizes are in em, and with no height it fits its contents. If this returns
/// true, call end_dialog().
inline bool begin_dialog(const char* title, float width, float height = 0) {
    const ImVec2 screen = ImGui::GetIO().DisplaySize;
    if (!ImGui::IsPopupOpen(title)) ImGui::OpenPopup(title);
    ImGui::SetNextWindowPos({screen.x / 2, screen.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
    ImGui::SetNextWindowSize(
        {std::min(ui::em(width), screen.x - ui::em()), std::min(ui::em(height), screen.y - ui::em())});
    return ImGui::BeginPopupModal(title, nullptr, ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove);
}

inline void end_dialog(bool close) {
    if (close) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
}

/// Draws the label of the next field, and makes that field fill the rest of the line.
inline void field_label(const char* name, const char* tip = nullptr) {
    ImGui::AlignTextToFramePadding();
    ui::text(name, ui::kDim);
    if (tip != nullptr && ImGui::IsItemHovered()) ui::tooltip(tip);
    ImGui::SameLine(ui::em(5.8F));
    ImGui::SetNextItemWidth(-1);
}

inline bool escape_pressed() {
    return ImGui::IsWindowFocused() && ui::key_pressed(ImGuiKey_Escape, false);
}

/// Moves the cursor so that buttons with these labels end at the right edge.
inline void align_buttons(std::initializer_list<const char*> labels) {
    float slack = ImGui::GetContentRegionAvail().x + ImGui::GetStyle().ItemSpacing.x;
    for (const char* label : labels) slack -= ui::button_width(label) + ImGui::GetStyle().ItemSpacing.x;
    ImGui::SetCursorPosX(ImGui::GetCursorPosX() + std::max(slack, 0.0F));
}

}  // namespace tp::editor
