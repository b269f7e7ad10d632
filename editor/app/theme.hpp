#pragma once

#include <imgui.h>

#include <list>
#include <set>
#include <string_view>
#include <vector>

namespace tp::editor {

/// Fonts and colours. The fonts are the system's, and hold only the characters that were asked for.
class Theme {
public:
    /// Glyph ranges, which must live as long as their fonts.
    using Ranges = std::list<std::vector<ImWchar>>;

    /// Requests the characters of this text. They can be drawn after the next update().
    void need(std::string_view text);

    /// Rebuilds the fonts if they need it, and returns whether it did. Call it between frames.
    bool update(float scale, float pixel_density);
    bool outdated() const { return outdated_; }

    ImFont* bold = nullptr;
    ImFont* monospace = nullptr;

private:
    std::set<ImWchar> characters_{0xD7, 0x2026};
    Ranges ranges_;
    float scale_ = 0;
    float pixel_density_ = 0;
    bool outdated_ = true;
};

}  // namespace tp::editor
