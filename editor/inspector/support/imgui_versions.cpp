#include "imgui_versions.hpp"

#include <imgui_internal.h>

namespace tp::inspector::ui {

bool key_pressed(ImGuiKey key, bool repeat) {
#if IMGUI_VERSION_NUM >= 18700
    return ImGui::IsKeyPressed(key, repeat);
#else
    return ImGui::IsKeyPressed(ImGui::GetKeyIndex(key), repeat);
#endif
}

void claim_wheel() {
#if IMGUI_VERSION_NUM >= 18900
    ImGui::SetItemKeyOwner(ImGuiKey_MouseWheelY);
#else
    ImGui::SetItemUsingMouseWheel();
#endif
}

void push_font(ImFont* font) {
#if IMGUI_VERSION_NUM >= 19200
    ImGui::PushFont(font, font != nullptr ? font->LegacySize : 0);
#else
    ImGui::PushFont(font != nullptr ? font : ImGui::GetFont());
#endif
}

bool font_has(ImWchar character) {
#if IMGUI_VERSION_NUM >= 19200
    return ImGui::GetFontBaked()->FindGlyphNoFallback(character) != nullptr;
#else
    return ImGui::GetFont()->FindGlyphNoFallback(character) != nullptr;
#endif
}

void outline(ImDrawList& draw, ImVec2 min, ImVec2 max, ImU32 colour, float rounding, float thickness) {
#if IMGUI_VERSION_NUM >= 19280
    draw.AddRect(min, max, colour, rounding, thickness);
#else
    draw.AddRect(min, max, colour, rounding, 0, thickness);
#endif
}

void stroke(ImDrawList& draw, ImU32 colour, float thickness) {
#if IMGUI_VERSION_NUM >= 19280
    draw.PathStroke(colour, thickness);
#else
    draw.PathStroke(colour, 0, thickness);
#endif
}

}  // namespace tp::inspector::ui
