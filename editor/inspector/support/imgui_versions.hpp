#pragma once

#include <imgui.h>

// Wraps the calls that changed between Dear ImGui 1.86 and 1.92. It avoids obsolete functions, which a host may turn
// off.
namespace tp::inspector::ui {

#if IMGUI_VERSION_NUM >= 18970
constexpr ImGuiSelectableFlags kAllowOverlap = ImGuiSelectableFlags_AllowOverlap;
#else
constexpr ImGuiSelectableFlags kAllowOverlap = ImGuiSelectableFlags_AllowItemOverlap;
#endif

bool key_pressed(ImGuiKey key, bool repeat = true);

/// Stops the mouse wheel from scrolling the window while the mouse is over the last item.
void claim_wheel();

/// Pushes a font at the size that it was added with. Null keeps the current font.
void push_font(ImFont* font);
bool font_has(ImWchar character);

void outline(ImDrawList& draw, ImVec2 min, ImVec2 max, ImU32 colour, float rounding, float thickness);
/// Draws the list's path, without closing it.
void stroke(ImDrawList& draw, ImU32 colour, float thickness);

}  // namespace tp::inspector::ui
