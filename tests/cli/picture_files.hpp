#pragma once

#include <stb_image_write.h>

#include <cstdint>
#include <string>
#include <vector>

// Builds the kinds of picture file that stb cannot write, and the pointer that Git LFS leaves in place of a file.
namespace tp::test {

constexpr const char* kLfsPointer =
    "version https://git-lfs.github.com/spec/v1\n"
    "oid sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\nsize 4096\n";

inline std::string number_bytes(uint32_t number, int size, bool big_endian = true) {
    std::string bytes;
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(number >> 8 * (big_endian ? size - 1 - i : i));
    return bytes;
}

inline std::string png_chunk(const std::string& type, const std::string& contents) {
    uint32_t crc = ~0U;
    for (const char byte : type + contents) {
        crc ^= static_cast<unsigned char>(byte);
        for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320U;
    }
    return number_bytes(contents.size(), 4) + type + contents + number_bytes(~crc, 4);
}

enum class PngColour : uint8_t { Grey = 0, Rgb = 2, Palette = 3, GreyAlpha = 4, Rgba = 6 };

/// Builds a PNG file with one uncompressed row of pixels. `chunks` are inserted before the pixels.
inline std::string png_file(PngColour colour, int depth, int width, const std::vector<uint8_t>& row,
                            const std::string& chunks = "") {
    const std::string unfiltered = '\0' + std::string(row.begin(), row.end());
    uint32_t sum = 1;
    uint32_t sum_of_sums = 0;
    for (const char byte : unfiltered) {
        sum = (sum + static_cast<unsigned char>(byte)) % 65521;
        sum_of_sums = (sum_of_sums + sum) % 65521;
    }
    const std::string header = number_bytes(width, 4) + number_bytes(1, 4) + number_bytes(depth, 1) +
                               number_bytes(static_cast<uint32_t>(colour), 1) + number_bytes(0, 3);
    const std::string zlib = "\x78\x01\x01" + number_bytes(unfiltered.size(), 2, false) +
                             number_bytes(~unfiltered.size(), 2, false) + unfiltered +
                             number_bytes(sum_of_sums << 16 | sum, 4);
    return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header) + chunks + png_chunk("IDAT", zlib) + png_chunk("IEND", "");
}

inline std::string jpeg_file(int width, int height, const std::vector<uint8_t>& grey) {
    std::string file;
    const auto append = [](void* user, void* data, int size) {
        static_cast<std::string*>(user)->append(static_cast<const char*>(data), size);
    };
    stbi_write_jpg_to_func(append, &file, width, height, 1, grey.data(), 100);
    return file;
}

/// Adds an EXIF block whose second entry is the orientation, after a comment.
inline std::string with_orientation(const std::string& jpeg, int orientation, bool big_endian) {
    const auto number = [&](uint32_t value, int size) { return number_bytes(value, size, big_endian); };
    const auto entry = [&](uint32_t tag, uint32_t value) {
        return number(tag, 2) + number(3, 2) + number(1, 4) + number(value, 2) + number(0, 2);
    };
    const auto segment = [](uint32_t marker, const std::string& contents) {
        return number_bytes(marker, 2) + number_bytes(contents.size() + 2, 2) + contents;
    };
    const std::string tiff = (big_endian ? "MM" : "II") + number(42, 2) + number(8, 4) + number(2, 2) +
                             entry(0x100, 3) + entry(0x112, orientation) + number(0, 4);
    return jpeg.substr(0, 2) + segment(0xfffe, "a comment") + segment(0xffe1, "Exif" + number(0, 2) + tiff) +
           jpeg.substr(2);
}

}  // namespace tp::test
