#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tp::editor {

constexpr int kLongestWindowSide = 8192;
constexpr float kLeastScale = 0.75F;
constexpr float kMostScale = 3;

/// What the editor remembers between starts. Paths are absolute, in UTF-8.
struct Settings {
    /// tensorpass/editor.json in the user's configuration folder; empty if there is none.
    static std::filesystem::path default_path();

    /// A missing or damaged file gives the defaults.
    static Settings load(const std::filesystem::path& path);
    void save(const std::filesystem::path& path) const;

    void remember(const std::filesystem::path& opened);

    /// The latest first.
    std::vector<std::string> recent;
    /// An asset stores only its source's name. This gives the whole path, by the asset's.
    std::map<std::string, std::string> sources;
    std::string folder;
    int width = 1280;
    int height = 720;
    /// On top of the desktop's.
    float scale = 1;
    float left_pane = 0.54F;
    float top_pane = 0.36F;
};

}  // namespace tp::editor
