#ifdef _WIN32
#include <stb_truetype.h>
#include <windows.h>

#include <array>
#include <cstdio>

#include "editor/app/system/system.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "plugin/demo/samples.hpp"
#include "runtime/model/file.hpp"

namespace tp::editor::system {
namespace {

namespace fs = std::filesystem;

/// The fonts that come with the editor are tried first, and then Windows' own, which have more scripts.
std::vector<fs::path> font_files(Typeface face) {
    const fs::path shipped = demo::data_folder() / "fonts";
    std::vector<fs::path> files{shipped / (face == Typeface::Regular ? "Inter-Regular.otf"
                                           : face == Typeface::Bold  ? "Inter-SemiBold.otf"
                                                                     : "DejaVuSansMono.ttf"),
                                shipped / "DejaVuSans.ttf", shipped / "DroidSansFallbackFull.ttf"};
    std::array<wchar_t, MAX_PATH> windows{};
    GetWindowsDirectoryW(windows.data(), MAX_PATH);
    const char* closest = face == Typeface::Regular ? "segoeui.ttf"
                          : face == Typeface::Bold  ? "seguisb.ttf"
                                                    : "consola.ttf";
    for (const char* name : {closest, "seguisym.ttf", "malgun.ttf", "msyh.ttc", "YuGothR.ttc", "LeelawUI.ttf",
                             "Nirmala.ttf", "Nirmala.ttc"})
        files.push_back(fs::path(windows.data()) / "Fonts" / name);
    return files;
}

bool is_connected(DWORD stream) {
    return GetFileType(GetStdHandle(stream)) != FILE_TYPE_UNKNOWN;
}

}  // namespace

void offer_fonts(Typeface face, const std::function<bool(const std::string& path, const Coverage& has)>& take) {
    for (const fs::path& path : font_files(face)) {
        if (std::error_code ignored; !fs::is_regular_file(path, ignored)) continue;
        const Bytes file = read_file(path);
        const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
        const int start = file.size() > 0 ? stbtt_GetFontOffsetForIndex(bytes, 0) : -1;
        stbtt_fontinfo font;
        if (start < 0 || stbtt_InitFont(&font, bytes, start) == 0) continue;
        const auto has = [&](char32_t character) {
            return stbtt_FindGlyphIndex(&font, static_cast<int>(character)) != 0;
        };
        if (!take(to_utf8(path), has)) return;
    }
}

std::vector<fs::path> drives() {
    std::vector<fs::path> roots;
    const DWORD present = GetLogicalDrives();
    for (char letter = 'A'; letter <= 'Z'; ++letter) {
        if ((present >> (letter - 'A') & 1) != 0) roots.emplace_back(std::string{letter, ':', '/'});
    }
    return roots;
}

// The editor is a windowed program, so that no console opens with it. It joins the console that started it, if any.
void run_visibly(const std::function<void()>& body) {
    const bool has_output = is_connected(STD_OUTPUT_HANDLE);
    const bool has_errors = is_connected(STD_ERROR_HANDLE);
    const char* device = AttachConsole(ATTACH_PARENT_PROCESS) != 0 ? "CONOUT$" : "NUL";
    if (!has_output) std::freopen(device, "w+", stdout);
    if (!has_errors) std::freopen(device, "w+", stderr);
    try {
        body();
    } catch (const std::exception& failure) {
        const bool has_console = GetConsoleCP() != 0;
        if (!has_errors && !has_console) MessageBoxA(nullptr, toolkit::message_of(failure), "Tensorpass", MB_ICONERROR);
        throw;
    }
}

void leave_console() {
    FreeConsole();
}

}  // namespace tp::editor::system
#endif
