#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

// What the editor needs from the operating system. linux.cpp and windows.cpp each provide it.
namespace tp::editor::system {

enum class Typeface { Regular, Bold, Monospace };

/// Says whether a font has a character.
using Coverage = std::function<bool(char32_t)>;

/// Offers `take` the fonts for a typeface, the best first, until it returns false. Their paths are in UTF-8.
void offer_fonts(Typeface face, const std::function<bool(const std::string& path, const Coverage& has)>& take);

/// Lists the roots that no folder leads to, such as C: and D:. Linux has none.
std::vector<std::filesystem::path> drives();

/// Calls `body` so that the user sees what it prints or throws, even if the editor was started with no terminal.
void run_visibly(const std::function<void()>& body);

/// Call this before a long time on screen. On Windows, the editor would otherwise end with the console that it joined.
void leave_console();

}  // namespace tp::editor::system
