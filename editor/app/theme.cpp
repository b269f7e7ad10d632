#include "editor/app/theme.hpp"

#include <imgui_impl_opengl3.h>
#include <imgui_internal.h>

#include <algorithm>
#include <cmath>

#include "editor/app/system/system.hpp"
#include "editor/inspector/support/widgets.hpp"

namespace tp::editor {
namespace {

namespace ui = inspector::ui;

constexpr float kFontSize = 16;
/// The fonts hold at most this many characters, so that their texture stays small. Any others are shown as escapes.
constexpr size_t kMostCharacters = 3000;

/// Adds the best font for a typeface, merged with other fonts for the characters that it lacks.
ImFont* add_font(system::Typeface face, float size, std::set<ImWchar> missing, Theme::Ranges& ranges) {
    for (ImWchar character = ' '; character <= '~'; ++character) missing.insert(character);
    ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
    ImFont* font = nullptr;
    ImFontConfig config;
    config.SizePixels = size;
    config.OversampleH = 2;
    config.RasterizerMultiply = 1.15F;
    system::offer_fonts(face, [&](const std::string& path, const system::Coverage& has) {
        std::vector<ImWchar>& range = ranges.emplace_back();
        std::erase_if(missing, [&](ImWchar character) {
            if (has(character)) range.insert(range.end(), 2, character);
            return !range.empty() && range.back() == character;
        });
        if (range.empty()) return true;
        range.push_back(0);
        config.MergeMode = font != nullptr;
        font = atlas.AddFontFromFileTTF(path.c_str(), size, &config, range.data());
        return !missing.empty();
    });
    return font != nullptr ? font : atlas.AddFontDefault(&config);
}

ImGuiStyle make_style(float scale) {
    ImGuiStyle style;
    ImGui::StyleColorsDark(&style);
    style.WindowPadding = {10, 8};
    style.FramePadding = {8, 4};
    style.ItemSpacing = {7, 5};
    style.CellPadding = {5, 2};
    style.ScrollbarSize = 12;
    style.WindowRounding = style.PopupRounding = 6;
    style.FrameRounding = style.GrabRounding = style.ChildRounding = 4;
    style.ScaleAllSizes(scale);

    const auto set = [&](std::initializer_list<ImGuiCol> names, ImU32 colour) {
        for (const ImGuiCol name : names) style.Colors[name] = ImGui::ColorConvertU32ToFloat4(colour);
    };
    set({ImGuiCol_Text}, ui::kText);
    set({ImGuiCol_TextDisabled}, IM_COL32(128, 135, 148, 255));
    set({ImGuiCol_WindowBg}, IM_COL32(28, 31, 37, 255));
    set({ImGuiCol_PopupBg, ImGuiCol_MenuBarBg, ImGuiCol_TableHeaderBg}, IM_COL32(36, 40, 48, 255));
    set({ImGuiCol_Border, ImGuiCol_Separator, ImGuiCol_TableBorderStrong, ImGuiCol_TableBorderLight}, ui::kLine);
    set({ImGuiCol_FrameBg}, IM_COL32(17, 19, 23, 255));
    set({ImGuiCol_Button, ImGuiCol_TitleBg, ImGuiCol_TitleBgActive, ImGuiCol_FrameBgHovered},
        IM_COL32(50, 55, 66, 255));
    set({ImGuiCol_ButtonHovered, ImGuiCol_FrameBgActive, ImGuiCol_ScrollbarGrab}, IM_COL32(66, 73, 87, 255));
    set({ImGuiCol_HeaderHovered}, IM_COL32(110, 175, 255, 36));
    set({ImGuiCol_Header, ImGuiCol_HeaderActive, ImGuiCol_ButtonActive, ImGuiCol_SliderGrab, ImGuiCol_PlotHistogram},
        IM_COL32(46, 78, 122, 255));
    set({ImGuiCol_SliderGrabActive}, IM_COL32(44, 104, 190, 255));
    set({ImGuiCol_CheckMark}, ui::kAccent);
    set({ImGuiCol_ScrollbarBg}, 0);
    set({ImGuiCol_TableRowBgAlt}, IM_COL32(255, 255, 255, 6));
    set({ImGuiCol_ModalWindowDimBg}, IM_COL32(0, 0, 0, 130));
    return style;
}

}  // namespace

void Theme::need(std::string_view text) {
    while (!text.empty() && characters_.size() < kMostCharacters) {
        unsigned code = 0;
        const int length = ImTextCharFromUtf8(&code, text.data(), text.data() + text.size());
        text.remove_prefix(std::clamp<size_t>(length, 1, text.size()));
        if (code > 0xA0 && characters_.insert(static_cast<ImWchar>(code)).second) outdated_ = true;
    }
}

bool Theme::update(float scale, float pixel_density) {
    if (!outdated_ && scale == scale_ && pixel_density == pixel_density_) return false;
    outdated_ = false;
    scale_ = scale;
    pixel_density_ = pixel_density;
    ImGui::GetStyle() = make_style(scale);

    ImGuiIO& io = ImGui::GetIO();
#if IMGUI_VERSION_NUM >= 19200  // From 1.92, Dear ImGui draws glyphs on demand at the display's density.
    const float size = std::round(kFontSize * scale);
#else
    const float size = std::round(kFontSize * scale * pixel_density);
    io.FontGlobalScale = 1 / pixel_density;
#endif
    io.Fonts->Clear();
    ranges_.clear();
    add_font(system::Typeface::Regular, size, characters_, ranges_);
    bold = add_font(system::Typeface::Bold, size, characters_, ranges_);
    monospace = add_font(system::Typeface::Monospace, std::round(size * 0.92F), {}, ranges_);
#if IMGUI_VERSION_NUM < 19200
    ImGui_ImplOpenGL3_DestroyFontsTexture();
    ImGui_ImplOpenGL3_CreateFontsTexture();
#endif
    return true;
}

}  // namespace tp::editor
