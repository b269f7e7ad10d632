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
    /// Returns the path of tensorpass/editor.json in the user's configuration folder, or an empty path if there is no
    /// such folder.
    static std::filesystem::path default_path();

    /// Reads the settings. A missing or damaged file gives the defaults.
    static Settings load(const std::filesystem::path& path);
    void save(const std::filesystem::path& path) const;

    void remember(const std::filesystem::path& opened);

    /// The recently opened files, with the latest first.
    std::vector<std::string> recent;
    /// Maps each asset's path to its source's path, since an asset stores only its source's name.
    std::map<std::string, std::string> sources;
    std::string folder;
    int width = 1280;
    int height = 720;
    /// The interface's scale, which multiplies the desktop's.
    float scale = 1;
    float left_pane = 0.54F;
    float top_pane = 0.36F;
};

}  // namespace tp::editor
