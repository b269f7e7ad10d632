#pragma once

#include <imgui.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "imgui_versions.hpp"

// Dear ImGui widgets that are safe for users' text. They never interpret it as a format string, a label or an
// identifier.
namespace tp::inspector {

// These are templates so that Dear ImGui's own operators take precedence if a host defines IMGUI_DEFINE_MATH_OPERATORS.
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

/// Returns a multiple of the font's size. Lengths are given this way so that they follow the display's scale.
inline float em(float count = 1) {
    return ImGui::GetFontSize() * count;
}

ImU32 with_alpha(ImU32 colour, float alpha);
ImU32 mix(ImU32 from, ImU32 to, float share);

/// Escapes control characters, and those that the font lacks.
std::string legible(std::string_view text);

/// Returns legible() text, shortened with an ellipsis to fit the width.
std::string fitted(std::string_view text, float width);
float width_of(std::string_view text);

/// Draws one line of text. If it does not fit, it is shortened and a tooltip shows all of it. A right click copies it.
void text(std::string_view text, ImU32 colour = kText, ImFont* font = nullptr);
void text_right(std::string_view value, ImU32 colour = kText);
/// Draws wrapped text. A right click copies it.
void paragraph(std::string_view text, ImU32 colour = kText);
/// Draws a dim paragraph in the middle of an otherwise empty pane.
void placeholder(std::string_view text);
void heading(std::string_view title, ImFont* font);

/// Draws text as text() does, and returns true when it is clicked.
bool link(std::string_view label);
/// Draws a selectable area across a table's row or a list's width. Draw its text next, and it appears on the same line.
bool selectable(int id, bool selected);
bool button(const char* label, const char* tip = nullptr, bool enabled = true);
bool primary_button(const char* label, const char* tip = nullptr, bool enabled = true);
/// Draws a button that looks pressed while `on` is true.
bool toggle(const char* label, bool on, const char* tip = nullptr);
bool tab(int id, std::string_view label, bool active);
/// Ends a row of tabs.
void end_tabs();
bool combo(const char* id, int& index, const std::vector<std::string>& choices, float width);
bool input(const char* id, std::string& value, const char* hint, float width, ImGuiInputTextFlags flags = 0);
void tooltip(std::string_view text);

/// Keeps the next item on the current line if an item this wide fits there.
void flow(float width);
float button_width(const char* label);

/// Begins a table of names and values. After the form of property() that takes only a name, draw the value's widget.
bool begin_properties(const char* id, float name_width = 7);
void property(std::string_view name);
void property(std::string_view name, std::string_view value);

struct Column {
    const char* name;
    /// The width in em. Columns with a width of 0 share the remaining space.
    float width = 0;
    /// A hidden column can be shown from the header's menu.
    bool hidden = false;
};
/// Begins a scrolling table with a fixed header. It scrolls sideways rather than squeeze a column.
bool begin_table(const char* id, const std::vector<Column>& columns, ImVec2 size = {}, ImGuiTableFlags flags = 0);

/// Calls `row` with the index of each visible row. It first scrolls to the row `reveal`, unless that is -1.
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

/// Draws a bar that can be dragged between two panes. `share` is the first pane's fraction of `length`.
void splitter(const char* id, bool vertical, float& share, float length);
float splitter_size();

/// An area for custom drawing that receives mouse input. Drawing is clipped to it until it is destroyed.
struct Canvas {
    Canvas(const char* id, ImVec2 wanted);
    Canvas(const Canvas&) = delete;
    Canvas& operator=(const Canvas&) = delete;
    ~Canvas() { draw->PopClipRect(); }

    /// Handles panning and zooming. Dragging moves `pan`, which is the content's origin in the canvas, and the wheel
    /// scales `zoom` about the mouse. Returns true if either changed.
    bool navigate(ImVec2& pan, float& zoom, float least, float most) const;

    ImDrawList* draw;
    ImVec2 origin;
    ImVec2 size;
    ImVec2 mouse;
    bool hovered;
    bool active;
    /// Whether the mouse button was released without a drag.
    bool clicked;
};

/// Whether this character was typed outside any text field, while the current window's root has the focus.
bool typed(char character);

/// Records where a named widget was drawn and the text that it showed, for tests that drive the window.
struct Landmark {
    std::string name;
    std::string text;
    ImVec2 min;
    ImVec2 max;
};
/// While this is not null, landmarks are added to it.
inline std::vector<Landmark>* landmarks = nullptr;
void mark(std::string_view name, std::string_view text, ImVec2 min, ImVec2 max);
/// Records the last item that was drawn as a landmark.
void mark(std::string_view name, std::string_view text = {});

}  // namespace ui
}  // namespace tp::inspector
