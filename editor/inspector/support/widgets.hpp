#pragma once

#include <imgui.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "imgui_versions.hpp"

// Dear ImGui widgets that take users' text as text: never as a format, a label or an identifier.
namespace tp::inspector {

// As templates, these yield to Dear ImGui's own where a host defines IMGUI_DEFINE_MATH_OPERATORS.
template <typename = void>
ImVec2 operator+(ImVec2 a, ImVec2 b) {
    return {a.x + b.x, a.y + b.y};
}
template <typename = void>
ImVec2 operator-(ImVec2 a, ImVec2 b) {
    return {a.x - b.x, a.y - b.y};
}
template <typename = void>
ImVec2 operator*(ImVec2 a, float factor) {
    return {a.x * factor, a.y * factor};
}

namespace ui {

constexpr ImU32 kText = IM_COL32(226, 229, 235, 255);
constexpr ImU32 kDim = IM_COL32(150, 157, 170, 255);
constexpr ImU32 kAccent = IM_COL32(110, 175, 255, 255);
constexpr ImU32 kGood = IM_COL32(112, 204, 140, 255);
constexpr ImU32 kWarning = IM_COL32(240, 190, 90, 255);
constexpr ImU32 kBad = IM_COL32(255, 120, 115, 255);
constexpr ImU32 kCanvas = IM_COL32(19, 21, 26, 255);
constexpr ImU32 kLine = IM_COL32(54, 59, 70, 255);

/// Lengths are multiples of the font's size, so that everything follows the display's scale.
inline float em(float count = 1) {
    return ImGui::GetFontSize() * count;
}

ImU32 with_alpha(ImU32 colour, float alpha);
ImU32 mix(ImU32 from, ImU32 to, float share);

/// Escapes control characters, and those that the font lacks.
std::string legible(std::string_view text);

/// legible(), shortened with an ellipsis to fit.
std::string fitted(std::string_view text, float width);
float width_of(std::string_view text);

/// One line, shortened to the room there is, with the whole as a tooltip. A right click copies it.
void text(std::string_view text, ImU32 colour = kText, ImFont* font = nullptr);
void text_right(std::string_view value, ImU32 colour = kText);
/// Wrapped. A right click copies it.
void paragraph(std::string_view text, ImU32 colour = kText);
/// A dim paragraph in the middle of an otherwise empty pane.
void placeholder(std::string_view text);
void heading(std::string_view title, ImFont* font);

/// As text(), and true when clicked.
bool link(std::string_view label);
/// Spans a table's row or a list's width. The text follows on the same line.
bool selectable(int id, bool selected);
bool button(const char* label, const char* tip = nullptr, bool enabled = true);
bool primary_button(const char* label, const char* tip = nullptr, bool enabled = true);
/// A button that looks pressed while `on`.
bool toggle(const char* label, bool on, const char* tip = nullptr);
bool tab(int id, std::string_view label, bool active);
/// Ends a row of tabs.
void end_tabs();
bool combo(const char* id, int& index, const std::vector<std::string>& choices, float width);
bool input(const char* id, std::string& value, const char* hint, float width, ImGuiInputTextFlags flags = 0);
void tooltip(std::string_view text);

/// Stays on the line if an item this wide fits there.
void flow(float width);
float button_width(const char* label);

/// A table of names and values. After property() comes the value's widget.
bool begin_properties(const char* id, float name_width = 7);
void property(std::string_view name);
void property(std::string_view name, std::string_view value);

struct Column {
    const char* name;
    /// In em; 0 shares what is left.
    float width = 0;
    /// Until the user shows it from the header's menu.
    bool hidden = false;
};
/// A scrolling table with a fixed header. It scrolls sideways rather than squeeze a column.
bool begin_table(const char* id, const std::vector<Column>& columns, ImVec2 size = {}, ImGuiTableFlags flags = 0);

/// Calls `row` with the index of each row in sight, and first scrolls to `reveal`, unless that is -1.
template <typename Row>
void table_rows(size_t count, int reveal, Row row) {
    const float height = em() + 2 * ImGui::GetStyle().CellPadding.y;
    const float top = static_cast<float>(reveal) * height;
    const float room = ImGui::GetWindowHeight() - 2 * height;
    if (reveal >= 0 && (top < ImGui::GetScrollY() || top > ImGui::GetScrollY() + room))
        ImGui::SetScrollY(top - room / 2);
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(count), height);
    while (clipper.Step()) {
        for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index) {
            ImGui::TableNextRow();
            ImGui::TableNextColumn();
            ImGui::PushID(index);
            row(index);
            ImGui::PopID();
        }
    }
}

/// A bar between two panes. `share` is the first one's part of `length`.
void splitter(const char* id, bool vertical, float& share, float length);
float splitter_size();

/// An area that takes the mouse, for custom drawing, clipped until it is destroyed.
struct Canvas {
    Canvas(const char* id, ImVec2 wanted);
    Canvas(const Canvas&) = delete;
    Canvas& operator=(const Canvas&) = delete;
    ~Canvas() { draw->PopClipRect(); }

    /// Dragging moves `pan`, which is the content's origin in the canvas; the wheel scales `zoom` about the mouse.
    /// True if either changed.
    bool navigate(ImVec2& pan, float& zoom, float least, float most) const;

    ImDrawList* draw;
    ImVec2 origin;
    ImVec2 size;
    ImVec2 mouse;
    bool hovered;
    bool active;
    /// Released without having been dragged.
    bool clicked;
};

/// Whether this character was typed outside any text field, while the current window's root has the focus.
bool typed(char character);

/// Where a named thing was drawn and what it said, for tests that drive the window.
struct Landmark {
    std::string name;
    std::string text;
    ImVec2 min;
    ImVec2 max;
};
/// While this is not null, landmarks are added to it.
inline std::vector<Landmark>* landmarks = nullptr;
void mark(std::string_view name, std::string_view text, ImVec2 min, ImVec2 max);
/// The last item.
void mark(std::string_view name, std::string_view text = {});

}  // namespace ui
}  // namespace tp::inspector
