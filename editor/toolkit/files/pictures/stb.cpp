#include <stb_image.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "editor/toolkit/files/pictures/decoders.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& path) {
    const std::string_view reason = stbi_failure_reason() != nullptr ? stbi_failure_reason() : "";
    if (reason == "outofmem") throw std::bad_alloc();
    refuse_undecoded(path, reason);
}

/// Feeds a file to stb, and notices if it wants more than there is. Left alone, stb reads zeros there, which gives a
/// short BMP or TGA file black rows, and never ends for an HDR file.
struct WatchedFile {
    std::string_view rest;
    /// stb's first read fills its own buffer. Only reads into that ask for more than is needed.
    const char* buffer = nullptr;
    bool is_short = false;

    static int read(void* user, char* data, int size) {
        WatchedFile& self = *static_cast<WatchedFile*>(user);
        if (self.buffer == nullptr) self.buffer = data;
        const auto count = static_cast<int>(self.rest.copy(data, size));
        self.rest.remove_prefix(count);
        if (count == size || (count > 0 && data == self.buffer)) return count;
        self.is_short = true;
        // A line feed ends an HDR header, and is a run that makes progress.
        std::memset(data + count, '\n', size - count);
        return size;
    }
    static void skip(void* user, int count) {
        std::string_view& rest = static_cast<WatchedFile*>(user)->rest;
        rest.remove_prefix(std::min<size_t>(count, rest.size()));
    }
    static int is_at_end(void* user) { return static_cast<WatchedFile*>(user)->rest.empty() ? 1 : 0; }
};

}  // namespace

Array decode_with_stb(const std::filesystem::path& path, StbFormat format) {
    int width = 0;
    int height = 0;
    int channels = 0;
    if (!stbi_info(to_utf8(path).c_str(), &width, &height, &channels)) refuse(path);
    // A BMP file that starts with its top row has a negative height.
    require_picture_size(path, width, std::abs(int64_t{height}));

    const Bytes file = read_file(path, INT_MAX);
    const std::string_view text = as_text(file.span());
    const stbi_io_callbacks calls{WatchedFile::read, WatchedFile::skip, WatchedFile::is_at_end};
    WatchedFile watched{text};
    std::unique_ptr<void, void (*)(void*)> rgba(nullptr, stbi_image_free);
    // stb widens 8-bit channels to 16 bits without loss, so the same code reads both depths.
    if (format == StbFormat::Hdr) {
        rgba.reset(stbi_loadf_from_callbacks(&calls, &watched, &width, &height, &channels, 4));
    } else if (format == StbFormat::Bmp || format == StbFormat::Tga) {
        rgba.reset(stbi_load_16_from_callbacks(&calls, &watched, &width, &height, &channels, 4));
    } else {
        rgba.reset(stbi_load_16_from_memory(reinterpret_cast<const stbi_uc*>(file.data()),
                                            static_cast<int>(file.size()), &width, &height, &channels, 4));
    }
    if (watched.is_short) refuse_undecoded(path, "it ends before its last pixel");
    if (!rgba) refuse(path);
    return upright(rgba.get(), format == StbFormat::Hdr ? ElementType::Float32 : ElementType::Uint16, width, height,
                   format == StbFormat::Jpeg  ? jpeg_orientation(text)
                   : format == StbFormat::Png ? png_orientation(text)
                                              : Orientation());
}

}  // namespace tp::toolkit
