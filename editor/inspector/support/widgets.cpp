#include "widgets.hpp"

#include <imgui_internal.h>

#include <algorithm>
#include <cmath>

#include "text.hpp"

namespace tp::inspector::ui {
namespace {

/// Longer text is cut to this length before it is laid out.
constexpr size_t kMostShown = 4000;

void offer_copy(std::string_view text) {
    if (!ImGui::IsItemHovered()) return;
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Right)) ImGui::SetClipboardText(std::string(text).c_str());
    if (ImGui::IsMouseDown(ImGuiMouseButton_Right)) tooltip("Copied");
}

void plain(const std::string& text, ImU32 colour) {
    ImGui::PushStyleColor(ImGuiCol_Text, colour);
    ImGui::TextUnformatted(text.data(), text.data() + text.size());
    ImGui::PopStyleColor();
}

std::string legible_lines(std::string_view text) {
    std::string lines;
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos && lines.size() < kMostShown;) {
        lines += legible(text.substr(0, end)) + "\n";
        text.remove_prefix(end + 1);
    }
    return lines + legible(text);
}

bool coloured_button(const char* label, const char* tip, bool enabled, ImU32 colour) {
    ImGui::PushStyleColor(ImGuiCol_Button, colour);
    ImGui::PushStyleColor(ImGuiCol_ButtonHovered, mix(colour, kText, 0.12F));
    const bool pressed = button(label, tip, enabled);
    ImGui::PopStyleColor(2);
    return pressed;
}

}  // namespace

ImU32 with_alpha(ImU32 colour, float alpha) {
    return (colour & ~IM_COL32_A_MASK) | static_cast<ImU32>(alpha * 255) << IM_COL32_A_SHIFT;
}

ImU32 mix(ImU32 from, ImU32 to, float share) {
    return ImGui::ColorConvertFloat4ToU32(
        ImLerp(ImGui::ColorConvertU32ToFloat4(from), ImGui::ColorConvertU32ToFloat4(to), share));
}

std::string legible(std::string_view text) {
    std::string result;
    while (!text.empty() && result.size() < kMostShown) {
        const auto byte = static_cast<unsigned char>(text.front());
        unsigned code = byte;
        const int length = byte < 0x80 ? 1 : ImTextCharFromUtf8(&code, text.data(), text.data() + text.size());
        const std::string_view character = text.substr(0, std::max(length, 1));
        if (code == '\n') {
            result += "\\n";
        } else if (code >= ' ' && code != 0x7f && code != IM_UNICODE_CODEPOINT_INVALID &&
                   (code < 0x80 || font_has(static_cast<ImWchar>(code)))) {
            result += character;
        } else if (character == "×" || character == "…") {
            result += character == "×" ? "x" : "...";
        } else if (code >= 0x80 && code != IM_UNICODE_CODEPOINT_INVALID) {
            result += sprint("\\u%04X", code);
        } else {
            for (const char part : character) result += sprint("\\x%02X", static_cast<unsigned char>(part));
        }
        text.remove_prefix(character.size());
    }
    return text.empty() ? result : result + "...";
}

float width_of(std::string_view text) {
    return text.empty() ? 0 : ImGui::CalcTextSize(text.data(), text.data() + text.size()).x;
}

std::string fitted(std::string_view text, float width) {
    std::string whole = legible(text);
    if (width_of(whole) <= width + 1) return whole;
    const std::string ellipsis = legible("…");
    const char* end = nullptr;
    ImGui::GetFont()->CalcTextSizeA(em(), std::max(width - width_of(ellipsis), 1.0F), 0, whole.c_str(), nullptr, &end);
    return whole.substr(0, end - whole.c_str()) + ellipsis;
}

void text(std::string_view text, ImU32 colour, ImFont* font) {
    push_font(font);
    const std::string shown = fitted(text, ImGui::GetContentRegionAvail().x);
    plain(shown, colour);
    ImGui::PopFont();
    if (ImGui::IsItemHovered() && shown != legible(text)) tooltip(legible(text));
    offer_copy(text);
}

void text_right(std::string_view value, ImU32 colour) {
    const float slack = ImGui::GetContentRegionAvail().x - width_of(legible(value));
    ImGui::SetCursorPosX(ImGui::GetCursorPosX() + std::max(slack, 0.0F));
    text(value, colour);
}

void paragraph(std::string_view text, ImU32 colour) {
    ImGui::PushTextWrapPos(0);
    plain(legible_lines(text), colour);
    ImGui::PopTextWrapPos();
    offer_copy(text);
}

void placeholder(std::string_view text) {
    const ImVec2 room = ImGui::GetContentRegionAvail();
    const std::string shown = legible_lines(text);
    const float wrap = std::max(std::min(room.x - em(2), em(30)), em());
    const ImVec2 size = ImGui::CalcTextSize(shown.c_str(), nullptr, false, wrap);
    ImGui::SetCursorPos(ImGui::GetCursorPos() + ImMax((room - size) * 0.5F, {0, 0}));
    ImGui::PushTextWrapPos(ImGui::GetCursorPosX() + wrap);
    plain(shown, kDim);
    ImGui::PopTextWrapPos();
    offer_copy(text);
    mark("placeholder", text);
}

void heading(std::string_view title, ImFont* font) {
    ImGui::Spacing();
    text(title, kText, font);
}

bool link(std::string_view label) {
    text(label, kAccent);
    if (!ImGui::IsItemHovered()) return false;
    ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
    const ImVec2 end = ImGui::GetItemRectMax();
    ImGui::GetWindowDrawList()->AddLine({ImGui::GetItemRectMin().x, end.y}, end, kAccent);
    return ImGui::IsMouseClicked(ImGuiMouseButton_Left);
}

bool selectable(int id, bool selected) {
    const float x = ImGui::GetCursorPosX();
    ImGui::PushID(id);
    const bool pressed = ImGui::Selectable("##row", selected, ImGuiSelectableFlags_SpanAllColumns | kAllowOverlap);
    ImGui::PopID();
    ImGui::SameLine();
    ImGui::SetCursorPosX(x);
    return pressed;
}

bool button(const char* label, const char* tip, bool enabled) {
    ImGui::BeginDisabled(!enabled);
    const bool pressed = ImGui::Button(legible(label).c_str());
    ImGui::EndDisabled();
    if (enabled) mark(label);
    if (tip != nullptr && ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenDisabled)) tooltip(tip);
    return pressed;
}

bool primary_button(const char* label, const char* tip, bool enabled) {
    return coloured_button(label, tip, enabled, IM_COL32(44, 104, 190, 255));
}

bool toggle(const char* label, bool on, const char* tip) {
    return coloured_button(label, tip, true, on ? IM_COL32(46, 78, 122, 255) : IM_COL32(50, 55, 66, 255));
}

bool tab(int id, std::string_view label, bool active) {
    const std::string shown = fitted(label, em(11));
    const ImVec2 size(width_of(shown) + em(1.3F), std::round(em(1.8F)));
    if (ImGui::GetContentRegionAvail().x < size.x) ImGui::NewLine();
    const ImVec2 min = ImGui::GetCursorScreenPos();
    ImGui::PushID(id);
    const bool pressed = ImGui::InvisibleButton("tab", size);
    ImGui::PopID();
    if (landmarks != nullptr) mark("tab " + std::string(label), active ? "active" : "");
    ImDrawList* draw = ImGui::GetWindowDrawList();
    draw->AddText(min + ImVec2(em(0.65F), em(0.35F)), active || ImGui::IsItemHovered() ? kText : kDim, shown.c_str());
    if (active) draw->AddRectFilled({min.x, min.y + size.y - em(0.14F)}, min + size, kAccent);
    ImGui::SameLine(0, 0);
    return pressed;
}

void end_tabs() {
    ImGui::NewLine();
    const ImVec2 at = ImGui::GetCursorScreenPos() - ImVec2(0, ImGui::GetStyle().ItemSpacing.y);
    ImGui::GetWindowDrawList()->AddLine(at, at + ImVec2(ImGui::GetContentRegionAvail().x, 0), kLine);
    ImGui::Dummy({0, 0});
}

bool combo(const char* id, int& index, const std::vector<std::string>& choices, float width) {
    const ImVec2 at = ImGui::GetCursorScreenPos();
    const ImVec2 size(width, ImGui::GetFrameHeight());
    const ImVec2 padding = ImGui::GetStyle().FramePadding;
    const std::string current = index >= 0 && index < std::ssize(choices) ? choices[index] : "";
    ImDrawList* draw = ImGui::GetWindowDrawList();
    const int before = index;
    ImGui::PushID(id);
    ImGui::SetNextItemWidth(width);
    if (ImGui::BeginCombo("##combo", nullptr, ImGuiComboFlags_HeightLarge)) {
        for (int i = 0; i < std::ssize(choices); ++i) {
            if (selectable(i, i == before)) index = i;
            plain(fitted(choices[i], em(30)), kText);
            mark("choice " + choices[i]);
        }
        ImGui::EndCombo();
    }
    ImGui::PopID();
    draw->AddText(at + padding, ImGui::GetColorU32(kText), fitted(current, width - size.y - padding.x).c_str());
    mark(id, current, at, at + size);
    return index != before;
}

bool input(const char* id, std::string& value, const char* hint, float width, ImGuiInputTextFlags flags) {
    const auto resize = [](ImGuiInputTextCallbackData* data) {
        auto* target = static_cast<std::string*>(data->UserData);
        target->resize(data->BufTextLen);
        data->Buf = target->data();
        return 0;
    };
    ImGui::SetNextItemWidth(width);
    const bool changed =
        ImGui::InputTextWithHint((std::string("##") + id).c_str(), hint, value.data(), value.capacity() + 1,
                                 flags | ImGuiInputTextFlags_CallbackResize, resize, &value);
    mark(id, value);
    return changed;
}

void tooltip(std::string_view text) {
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {em(0.6F), em(0.4F)});
    ImGui::BeginTooltip();
    ImGui::PushTextWrapPos(em(32));
    plain(legible_lines(text), kText);
    ImGui::PopTextWrapPos();
    ImGui::EndTooltip();
    ImGui::PopStyleVar();
}

void flow(float width) {
    ImGui::SameLine();
    if (ImGui::GetContentRegionAvail().x < width) ImGui::NewLine();
}

float button_width(const char* label) {
    return width_of(legible(label)) + 2 * ImGui::GetStyle().FramePadding.x;
}

bool begin_properties(const char* id, float name_width) {
    if (!ImGui::BeginTable(id, 2, ImGuiTableFlags_NoSavedSettings)) return false;
    ImGui::TableSetupColumn("name", ImGuiTableColumnFlags_WidthFixed, em(name_width));
    ImGui::TableSetupColumn("value", ImGuiTableColumnFlags_WidthStretch);
    return true;
}

void property(std::string_view name) {
    ImGui::TableNextRow();
    ImGui::TableNextColumn();
    text(name, kDim);
    ImGui::TableNextColumn();
}

void property(std::string_view name, std::string_view value) {
    if (value.empty()) return;
    property(name);
    text(value);
    if (landmarks != nullptr) mark("property " + std::string(name), value);
}

bool begin_table(const char* id, const std::vector<Column>& columns, ImVec2 size, ImGuiTableFlags flags) {
    flags |= ImGuiTableFlags_ScrollY | ImGuiTableFlags_RowBg | ImGuiTableFlags_Resizable | ImGuiTableFlags_PadOuterX |
             ImGuiTableFlags_NoBordersInBody | ImGuiTableFlags_NoSavedSettings;
    float least = 0;
    for (const Column& column : columns) {
        if (!column.hidden) least += em(column.width > 0 ? column.width : 10) + 2 * ImGui::GetStyle().CellPadding.x;
    }
    if (least > ImGui::GetContentRegionAvail().x) flags |= ImGuiTableFlags_ScrollX;
    if (!ImGui::BeginTable(id, static_cast<int>(columns.size()), flags, size, least)) return false;
    for (const Column& column : columns) {
        const bool fixed = column.width > 0;
        ImGui::TableSetupColumn(column.name,
                                (fixed ? ImGuiTableColumnFlags_WidthFixed : ImGuiTableColumnFlags_WidthStretch) |
                                    (column.hidden ? ImGuiTableColumnFlags_DefaultHide : 0),
                                fixed ? em(column.width) : 1);
    }
    ImGui::TableSetupScrollFreeze(1, 1);
    ImGui::TableHeadersRow();
    return true;
}

float splitter_size() {
    return std::round(em(0.4F));
}

void splitter(const char* id, bool vertical, float& share, float length) {
    const ImVec2 room = ImMax(ImGui::GetContentRegionAvail(), {1, 1});
    const ImVec2 min = ImGui::GetCursorScreenPos();
    const ImVec2 size = vertical ? ImVec2(splitter_size(), room.y) : ImVec2(room.x, splitter_size());
    ImGui::InvisibleButton(id, size);
    mark(id);
    const bool hot = ImGui::IsItemHovered() || ImGui::IsItemActive();
    if (hot) ImGui::SetMouseCursor(vertical ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
    const ImVec2 moved = ImGui::GetIO().MouseDelta;
    if (ImGui::IsItemActive()) share = std::clamp(share + (vertical ? moved.x : moved.y) / length, 0.15F, 0.85F);
    const ImVec2 half = vertical ? ImVec2(size.x / 2, 0) : ImVec2(0, size.y / 2);
    ImGui::GetWindowDrawList()->AddLine(min + half, min + size - half, hot ? kAccent : kLine);
}

Canvas::Canvas(const char* id, ImVec2 wanted)
    : draw(ImGui::GetWindowDrawList()),
      origin(ImGui::GetCursorScreenPos()),
      size(ImMax(wanted, {1, 1})),
      mouse(ImGui::GetMousePos() - origin) {
    const bool pressed = ImGui::InvisibleButton(id, size);
    claim_wheel();
    mark(id);
    hovered = ImGui::IsItemHovered();
    active = ImGui::IsItemActive();
    clicked = pressed && ImGui::GetIO().MouseDragMaxDistanceSqr[0] < 16;
    draw->PushClipRect(origin, origin + size, true);
    draw->AddRectFilled(origin, origin + size, kCanvas, em(0.25F));
}

bool Canvas::navigate(ImVec2& pan, float& zoom, float least, float most) const {
    const ImGuiIO& io = ImGui::GetIO();
    const bool dragged = active && ImGui::IsMouseDragging(ImGuiMouseButton_Left, 2);
    if (dragged) pan = pan + io.MouseDelta;
    if (!hovered || io.MouseWheel == 0) return dragged;
    const float next = std::clamp(zoom * std::pow(1.25F, io.MouseWheel), least, std::max(least, most));
    pan = mouse - (mouse - pan) * (next / zoom);
    zoom = next;
    return true;
}

bool typed(char character) {
    const ImGuiIO& io = ImGui::GetIO();
    return !io.WantTextInput && io.InputQueueCharacters.contains(character) &&
           ImGui::IsWindowFocused(ImGuiFocusedFlags_RootAndChildWindows | ImGuiFocusedFlags_NoPopupHierarchy);
}

void mark(std::string_view name, std::string_view text, ImVec2 min, ImVec2 max) {
    if (landmarks != nullptr) landmarks->push_back({std::string(name), std::string(text), min, max});
}

void mark(std::string_view name, std::string_view text) {
    if (landmarks != nullptr && ImGui::IsItemVisible())
        mark(name, text, ImGui::GetItemRectMin(), ImGui::GetItemRectMax());
}

}  // namespace tp::inspector::ui
