#include "editor/toolkit/files/data_files.hpp"

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "editor/importer/arrays/array_files.hpp"
#include "editor/toolkit/files/exif.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/foreign_files.hpp"

namespace tp::toolkit {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxPixels = int64_t{1} << 26;
/// Every OpenGL 4.3 driver has a GL_MAX_TEXTURE_SIZE of at least this.
constexpr int64_t kLongestSide = 16384;
constexpr int64_t kPixelBytes = 4 * sizeof(uint16_t);
/// identify_foreign_file() needs no more than this much of the start of a file.
constexpr uint64_t kSignatureBytes = 64;

/// Throws if the file has the signature of another known format. Call it only after decoding has failed, since a valid
/// file may start with such a signature by chance.
void refuse_if_foreign(const fs::path& path) {
    std::vector<std::byte> start(std::min(regular_file_size(path), kSignatureBytes));
    read_file_range(path, 0, start);
    // identify_foreign_file() expects a model, so it would report an array as the wrong kind of file.
    if (as_text(start).starts_with("\x93NUMPY")) return;
    if (const auto advice = identify_foreign_file(start)) fail(Fault::File, "{}: {}", quote_path(path), *advice);
}

[[noreturn]] void refuse_undecoded(const fs::path& path) {
    const std::string_view reason = stbi_failure_reason() != nullptr ? stbi_failure_reason() : "";
    if (reason == "outofmem") throw std::bad_alloc();
    fail(Fault::File, "{}: the picture is cut short or damaged ({}); save it again", quote_path(path),
         printable(reason));
}

Array upright(const stbi_us* rgba, int64_t stored_width, int64_t stored_height, const Orientation& orientation) {
    const int64_t width = orientation.transpose ? stored_height : stored_width;
    const int64_t height = orientation.transpose ? stored_width : stored_height;
    std::vector<std::byte> bytes(width * height * kPixelBytes);
    for (int64_t y = 0; y < height; ++y) {
        const int64_t row = orientation.mirror_y ? height - 1 - y : y;
        for (int64_t x = 0; x < width; ++x) {
            const int64_t column = orientation.mirror_x ? width - 1 - x : x;
            const int64_t stored = orientation.transpose ? column * stored_width + row : row * stored_width + column;
            std::memcpy(&bytes[(y * width + x) * kPixelBytes], rgba + 4 * stored, kPixelBytes);
        }
    }
    return {ElementType::Uint16, {height, width, 4}, Bytes(std::move(bytes))};
}

}  // namespace

std::vector<std::string> data_extensions(bool with_pictures) {
    std::vector<std::string> extensions{".npy", ".pb"};
    if (with_pictures) extensions.insert(extensions.end(), {".png", ".jpg", ".jpeg"});
    return extensions;
}

bool is_array_file(const fs::path& path) {
    return std::ranges::count(data_extensions(false), importer::lower_case_extension(path)) > 0;
}

Array read_array_file(const fs::path& path) {
    try {
        return importer::read_array(path);
    } catch (const Error&) {
        refuse_if_foreign(path);
        throw;
    }
}

bool is_picture_size(int64_t width, int64_t height) {
    return std::min(width, height) >= 1 && std::max(width, height) <= kLongestSide && width * height <= kMaxPixels;
}

Array read_picture_file(const fs::path& path) {
    const Bytes file = read_file(path, INT_MAX);
    const std::string_view text = as_text(file.span());
    const bool is_jpeg = text.starts_with("\xff\xd8");
    if (!is_jpeg && !text.starts_with("\x89PNG")) {
        refuse_if_foreign(path);
        fail(Fault::File, "{}: this is no PNG or JPEG picture, nor named .npy or .pb; convert it to one of those",
             quote_path(path));
    }
    const auto* data = reinterpret_cast<const stbi_uc*>(file.data());
    const auto size = static_cast<int>(file.size());
    int width = 0;
    int height = 0;
    int channels = 0;
    if (!stbi_info_from_memory(data, size, &width, &height, &channels)) refuse_undecoded(path);
    if (!is_picture_size(width, height)) {
        fail(Fault::Unsupported, "{} is {} by {}, past the limit of {} pixels, or {} a side; shrink it",
             quote_path(path), width, height, kMaxPixels, kLongestSide);
    }
    // stb widens 8-bit channels to 16 bits without loss, so the same code reads both depths.
    const std::unique_ptr<stbi_us, void (*)(void*)> rgba(
        stbi_load_16_from_memory(data, size, &width, &height, &channels, 4), stbi_image_free);
    if (!rgba) refuse_undecoded(path);
    return upright(rgba.get(), width, height, is_jpeg ? jpeg_orientation(text) : Orientation());
}

Bytes encode_png(const void* pixels, int width, int height, int channels) {
    Bytes png;
    const auto keep = [](void* user, void* data, int size) { *static_cast<Bytes*>(user) = Bytes::copy_of(data, size); };
    if (!stbi_write_png_to_func(keep, &png, width, height, channels, pixels, 0)) throw std::bad_alloc();
    return png;
}

}  // namespace tp::toolkit
