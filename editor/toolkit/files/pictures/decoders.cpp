#include "editor/toolkit/files/pictures/decoders.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/model/file.hpp"

namespace tp::toolkit {

void require_picture_size(const std::filesystem::path& path, int64_t width, int64_t height) {
    if (std::min(width, height) < 1) refuse_undecoded(path, "it has no pixels");
    if (std::max(width, height) > kLongestPictureSide || width * height > kMostPicturePixels) {
        fail(Fault::Unsupported, "{} is {} by {}, past the limit of {} pixels, or {} a side; shrink it",
             quote_path(path), width, height, kMostPicturePixels, kLongestPictureSide);
    }
}

void refuse_undecoded(const std::filesystem::path& path, std::string_view reason) {
    fail(Fault::File, "{}: the picture is cut short, damaged or of a rare kind ({}); save it again", quote_path(path),
         printable(reason));
}

Array upright(const void* rgba, ElementType type, int64_t width, int64_t height, const Orientation& orientation) {
    const int64_t pixel_bytes = 4 * element_size(type);
    const int64_t columns = orientation.transpose ? height : width;
    const int64_t rows = orientation.transpose ? width : height;
    std::vector<std::byte> bytes(width * height * pixel_bytes);
    for (int64_t y = 0; y < rows; ++y) {
        const int64_t row = orientation.mirror_y ? rows - 1 - y : y;
        for (int64_t x = 0; x < columns; ++x) {
            const int64_t column = orientation.mirror_x ? columns - 1 - x : x;
            const int64_t stored = orientation.transpose ? column * width + row : row * width + column;
            std::memcpy(&bytes[(y * columns + x) * pixel_bytes],
                        static_cast<const std::byte*>(rgba) + stored * pixel_bytes, pixel_bytes);
        }
    }
    return {type, {rows, columns, 4}, Bytes(std::move(bytes))};
}

}  // namespace tp::toolkit
