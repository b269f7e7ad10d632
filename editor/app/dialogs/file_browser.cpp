#include "editor/app/dialogs/file_browser.hpp"

#include <algorithm>
#include <regex>

#include "editor/app/dialogs/dialog.hpp"
#include "editor/app/system/system.hpp"
#include "editor/importer/arrays/array_files.hpp"
#include "editor/inspector/support/text.hpp"
#include "runtime/model/file.hpp"

namespace tp::editor {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestSuggestion = 100;

/// Windows' Explorer copies a path in quotes, which no name there can hold.
std::string without_quotes(std::string text) {
    if (fs::path::preferred_separator != '/') std::erase(text, '"');
    return text;
}

}  // namespace

FileBrowser::FileBrowser(Theme& theme, const fs::path& folder, Request given)
    : request(std::move(given)), theme_(theme) {
    std::error_code missing;
    enter(fs::is_directory(folder, missing) ? folder : fs::current_path(missing));
    if (request.suggestion.empty()) return;
    // Shorten a long name, without cutting a UTF-8 character in two.
    size_t length = std::min(request.suggestion.size(), kLongestSuggestion);
    while (length > 1 && (request.suggestion[length] & 0xc0) == 0x80) --length;
    name_ = request.suggestion.substr(0, length);
    const auto unsafe = [](unsigned char c) {
        return c < ' ' || std::string_view("/\\:*?\"<>|").find(c) != std::string_view::npos;
    };
    std::ranges::replace_if(name_, unsafe, '_');
    if (name_.front() == '.') name_.front() = '_';
    // Windows takes these names for devices, whatever their extension.
    static const std::regex kDevice(R"((aux|con|nul|prn|com\d|lpt\d)(\..*)?)", std::regex::icase);
    if (std::regex_match(name_, kDevice)) name_.insert(0, "_");
    name_ += request.extensions.front();
}

void FileBrowser::enter(const fs::path& folder) {
    std::error_code error;
    std::vector<Entry> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        std::error_code ignored;
        const std::string name = to_utf8(entry->path().filename());
        const bool is_file = !entry->is_directory(ignored);
        if (name.starts_with('.') ||
            (is_file && std::ranges::count(request.extensions, importer::lower_case_extension(entry->path())) == 0))
            continue;
        theme_.need(name);
        entries.push_back({is_file, name, static_cast<int64_t>(entry->file_size(ignored))});
    }
    problem_ = error ? quote_path(folder) + " cannot be listed: " + error.message() : "";
    if (error) return;
    std::ranges::sort(entries, {}, [](const Entry& entry) { return std::tie(entry.is_file, entry.name); });
    entries_ = std::move(entries);
    folder_ = real_path(folder, error);
    folder_text_ = to_utf8(folder_);
    theme_.need(folder_text_);
}

void FileBrowser::accept() {
    std::error_code ignored;
    fs::path path = path_in(folder_, without_quotes(name_));
    wants_focus_ = true;
    if (fs::is_directory(path, ignored)) {
        name_.clear();
        return enter(path);
    }
    const bool writing = !request.suggestion.empty();
    if (writing && !path.has_extension()) path += request.extensions.front();
    const bool exists = fs::exists(path, ignored);
    if (writing && importer::lower_case_extension(path) != request.extensions.front()) {
        problem_ = "The name must end in " + request.extensions.front() + ".";
    } else if (!writing && !exists) {
        problem_ = quote_path(path) + " does not exist.";
    } else if (writing && exists && std::exchange(replacing_, path) != path) {
        problem_ = quote_path(path.filename()) + " exists. Save again to replace it.";
    } else {
        choice = path;
    }
}

void FileBrowser::draw_entries() {
    const float footer = 2 * ImGui::GetFrameHeightWithSpacing();
    if (!ui::begin_table("entries", {{"Name"}, {"Size", 5}}, {0, -footer})) return;
    bool opened = false;
    ui::table_rows(entries_.size(), -1, [&](int index) {
        const Entry& entry = entries_[index];
        if (ui::selectable(index, entry.name == name_)) name_ = entry.name;
        opened = opened || (ImGui::IsItemHovered() && ImGui::IsMouseDoubleClicked(0) && entry.name == name_);
        ui::text(entry.is_file ? entry.name : entry.name + "/", entry.is_file ? ui::kText : ui::kAccent);
        ui::mark("file " + entry.name);
        ImGui::TableNextColumn();
        if (entry.is_file && entry.bytes >= 0) ui::text_right(inspector::size_text(entry.bytes), ui::kDim);
    });
    ImGui::EndTable();
    if (opened) accept();
}

bool FileBrowser::draw() {
    if (!begin_dialog(request.title, 42, 30)) return true;
    if (ui::button("Up", "The folder above")) enter(folder_.parent_path());
    for (const fs::path& drive : system::drives()) {
        ImGui::SameLine();
        if (ui::button(to_utf8(drive.root_name()).c_str(), "The top folder of this drive")) enter(drive);
    }
    ImGui::SameLine();
    if (ui::input("folder", folder_text_, "Folder", -1, ImGuiInputTextFlags_EnterReturnsTrue))
        enter(path_from_utf8(without_quotes(folder_text_)));
    draw_entries();

    if (std::exchange(wants_focus_, false)) ImGui::SetKeyboardFocusHere();
    const bool entered = ui::input("file name", name_, "A file's name, or a whole path", -1,
                                   ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
    theme_.need(name_);
    const char* verb = request.suggestion.empty() ? "Open" : "Save";
    ImGui::AlignTextToFramePadding();
    ui::text(ui::fitted(problem_, ImGui::GetContentRegionAvail().x - ui::em(9)), ui::kWarning);
    ImGui::SameLine();
    align_buttons({"Cancel", verb});
    const bool cancelled = ui::button("Cancel") || escape_pressed();
    ImGui::SameLine();
    if ((ui::primary_button(verb, nullptr, !name_.empty()) || entered) && !name_.empty()) accept();
    const bool open = !cancelled && choice.empty();
    end_dialog(!open);
    return open;
}

}  // namespace tp::editor
