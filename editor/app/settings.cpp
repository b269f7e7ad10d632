#include "editor/app/settings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "editor/toolkit/window/window.hpp"
#include "runtime/model/file.hpp"

namespace tp::editor {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostRecent = 10;
constexpr uint64_t kMostBytes = 4 << 20;

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Settings, recent, sources, folder, width, height, scale, left_pane,
                                                top_pane)

fs::path Settings::default_path() {
    for (const auto& [variable, below] : {std::pair("XDG_CONFIG_HOME", ""), {"APPDATA", ""}, {"HOME", ".config"}}) {
        const char* folder = std::getenv(variable);
        if (folder != nullptr && *folder != '\0') return path_from_utf8(folder) / below / "tensorpass" / "editor.json";
    }
    return {};
}

Settings Settings::load(const fs::path& path) {
    try {
        auto settings = nlohmann::json::parse(as_text(read_file(path, kMostBytes).span())).get<Settings>();
        settings.width = std::clamp(settings.width, toolkit::kLeastWidth, kLongestWindowSide);
        settings.height = std::clamp(settings.height, toolkit::kLeastHeight, kLongestWindowSide);
        settings.scale = std::clamp(settings.scale, kLeastScale, kMostScale);
        for (float* share : {&settings.left_pane, &settings.top_pane}) *share = std::clamp(*share, 0.15F, 0.85F);
        return settings;
    } catch (const std::exception&) {
        return {};
    }
}

void Settings::save(const fs::path& path) const {
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (error) {
        fail(Fault::File, "cannot make the folder {} for the settings: {}; set XDG_CONFIG_HOME to a writable folder",
             quote_path(path.parent_path()), error.message());
    }
    const std::string text = nlohmann::json(*this).dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
    write_file(path, std::as_bytes(std::span(text)));
}

void Settings::remember(const fs::path& opened) {
    std::erase(recent, to_utf8(opened));
    recent.insert(recent.begin(), to_utf8(opened));
    recent.resize(std::min(recent.size(), kMostRecent));
    folder = to_utf8(opened.parent_path());
}

}  // namespace tp::editor
