#include "editor/toolkit/files/data_files.hpp"

#include <fmt/ranges.h>
#include <stb_image_write.h>

#include <algorithm>

#include "editor/importer/arrays/input_values.hpp"
#include "editor/toolkit/files/pictures/decoders.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/foreign_files.hpp"

namespace tp::toolkit {
namespace {

namespace fs = std::filesystem;

constexpr std::array kPictureExtensions{".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".hdr", ".exr"};
/// identify_foreign_file() needs no more than this much of the start of a file.
constexpr uint64_t kSignatureBytes = 64;

std::vector<std::byte> start_of(const fs::path& path) {
    std::vector<std::byte> start(std::min(regular_file_size(path), kSignatureBytes));
    read_file_range(path, 0, start);
    return start;
}

/// Throws if the file has the signature of another known format. Call it only after decoding has failed, since a valid
/// file may start with such a signature by chance.
void refuse_if_foreign(const fs::path& path) {
    const std::vector<std::byte> start = start_of(path);
    // identify_foreign_file() expects a model, so it would report an array as the wrong kind of file.
    if (as_text(start).starts_with("\x93NUMPY")) return;
    if (as_text(start).starts_with("PK") && importer::lower_case_extension(path) == ".npz") return;
    if (const auto advice = identify_foreign_file(start)) fail(Fault::File, "{}: {}", quote_path(path), *advice);
}

template <typename Read>
auto naming_foreign(const fs::path& path, Read read) {
    try {
        return read();
    } catch (const Error& error) {
        // These two mean that the file was understood.
        if (error.fault() != Fault::Shape && error.fault() != Fault::Type) refuse_if_foreign(path);
        throw;
    }
}

/// Chooses the decoder by the file's signature, since downloads often have the wrong extension.
Array decode_picture(const fs::path& path) {
    const std::vector<std::byte> bytes = start_of(path);
    const std::string_view start = as_text(bytes);
    if (start.starts_with("\x89PNG")) return decode_with_stb(path, StbFormat::Png);
    if (start.starts_with("\xff\xd8")) return decode_with_stb(path, StbFormat::Jpeg);
    if (start.starts_with("BM")) return decode_with_stb(path, StbFormat::Bmp);
    if (start.starts_with("#?RADIANCE") || start.starts_with("#?RGBE")) return decode_with_stb(path, StbFormat::Hdr);
    if (start.starts_with("RIFF") && start.find("WEBP") == 8) return decode_webp(path);
    if (start.starts_with("\x76\x2f\x31\x01")) return decode_exr(path);
    // TGA has no signature.
    if (importer::lower_case_extension(path) == ".tga") return decode_with_stb(path, StbFormat::Tga);
    fail(Fault::File,
         "{}: this is no PNG, JPEG, WebP, TGA, BMP, HDR or EXR picture, nor named as an array ({}) or a sound; convert "
         "it to one of those",
         quote_path(path), fmt::join(importer::kArrayExtensions, ", "));
}

}  // namespace

std::vector<std::string> data_extensions(bool with_pictures) {
    std::vector<std::string> extensions(importer::kArrayExtensions.begin(), importer::kArrayExtensions.end());
    if (with_pictures) extensions.insert(extensions.end(), kPictureExtensions.begin(), kPictureExtensions.end());
    return extensions;
}

bool is_picture_file(const fs::path& path) {
    return std::ranges::count(kPictureExtensions, importer::lower_case_extension(path)) > 0;
}

Array read_array_file(const fs::path& path) {
    return naming_foreign(path, [&] { return importer::read_array(path); });
}

Array read_array_for(const fs::path& path, const Tensor& input, const Warn& warn, const std::string& member) {
    return naming_foreign(path, [&] { return importer::read_array_for(path, input, warn, member); });
}

std::vector<std::string> list_arrays(const fs::path& path) {
    return naming_foreign(path, [&] { return importer::npz_members(path); });
}

bool is_picture_size(int64_t width, int64_t height) {
    return std::min(width, height) >= 1 && std::max(width, height) <= kLongestPictureSide &&
           width * height <= kMostPicturePixels;
}

Array read_picture_file(const fs::path& path) {
    return naming_foreign(path, [&] { return decode_picture(path); });
}

Bytes encode_png(const void* pixels, int width, int height, int channels) {
    Bytes png;
    const auto keep = [](void* user, void* data, int size) { *static_cast<Bytes*>(user) = Bytes::copy_of(data, size); };
    if (!stbi_write_png_to_func(keep, &png, width, height, channels, pixels, 0)) throw std::bad_alloc();
    return png;
}

}  // namespace tp::toolkit
