#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "editor/app/theme.hpp"

namespace tp::editor {

/// A dialog that chooses a file to read or to write.
class FileBrowser {
public:
    struct Request {
        const char* title;
        /// The extensions to show, in lower case and with their dot. When saving, a name with no extension gets the
        /// first.
        std::vector<std::string> extensions;
        std::function<void(const std::filesystem::path&)> chosen;
        /// A suggested file name, which makes this a dialog for saving. It may be a tensor's name, since unsafe
        /// characters are replaced.
        std::string suggestion;
    };

    FileBrowser(Theme& theme, const std::filesystem::path& folder, Request given);

    /// Draws the dialog, and returns false once it has closed. The chosen file is then in `choice`.
    bool draw();

    Request request;
    std::filesystem::path choice;

private:
    struct Entry {
        bool is_file = false;
        std::string name;
        int64_t bytes = 0;
    };

    void enter(const std::filesystem::path& folder);
    void accept();
    void draw_entries();

    Theme& theme_;
    std::filesystem::path folder_;
    std::vector<Entry> entries_;
    std::string folder_text_;
    std::string name_;
    std::string problem_;
    /// The existing file that the user has been warned about overwriting.
    std::filesystem::path replacing_;
    bool wants_focus_ = true;
};

}  // namespace tp::editor
