#ifndef _WIN32
#include <fontconfig/fontconfig.h>

#include <memory>

#include "editor/app/system/system.hpp"

namespace tp::editor::system {

void offer_fonts(Typeface face, const std::function<bool(const std::string& path, const Coverage& has)>& take) {
    const char* wanted = face == Typeface::Regular ? "Inter,sans\\-serif:regular"
                         : face == Typeface::Bold  ? "Inter,sans\\-serif:semibold"
                                                   : "DejaVu Sans Mono,monospace";
    const std::unique_ptr<FcPattern, void (*)(FcPattern*)> pattern(
        FcNameParse(reinterpret_cast<const FcChar8*>(wanted)), FcPatternDestroy);
    FcConfigSubstitute(nullptr, pattern.get(), FcMatchPattern);
    FcDefaultSubstitute(pattern.get());
    FcResult result{};
    const std::unique_ptr<FcFontSet, void (*)(FcFontSet*)> fonts(
        FcFontSort(nullptr, pattern.get(), FcTrue, nullptr, &result), FcFontSetDestroy);

    for (int i = 0; fonts && i < fonts->nfont; ++i) {
        FcChar8* file = nullptr;
        FcCharSet* covered = nullptr;
        FcBool coloured = FcFalse;
        FcPatternGetString(fonts->fonts[i], FC_FILE, 0, &file);
        FcPatternGetCharSet(fonts->fonts[i], FC_CHARSET, 0, &covered);
        FcPatternGetBool(fonts->fonts[i], FC_COLOR, 0, &coloured);
        const std::string path = file != nullptr ? reinterpret_cast<const char*>(file) : "";
        if (!covered || coloured || !(path.ends_with(".ttf") || path.ends_with(".otf") || path.ends_with(".ttc")))
            continue;
        if (!take(path, [covered](char32_t character) { return FcCharSetHasChar(covered, character) != 0; })) return;
    }
}

std::vector<std::filesystem::path> drives() {
    return {};
}

void run_visibly(const std::function<void()>& body) {
    body();
}

void leave_console() {}

}  // namespace tp::editor::system
#endif
