// Reads a picture's orientation, which the decoders ignore. It is in the EXIF block, which is a TIFF directory.
#include "editor/toolkit/files/pictures/exif.hpp"

#include <array>
#include <cstdint>

namespace tp::toolkit {
namespace {

constexpr uint64_t kApp1 = 0xe1;
constexpr uint64_t kStartOfScan = 0xda;
constexpr uint64_t kFill = 0xff;
constexpr std::string_view kExifMagic("Exif\0\0", 6);
constexpr uint64_t kOrientationTag = 0x112;
constexpr uint64_t kEntryBytes = 12;

/// The orientations that the tag's values 1 to 8 stand for.
constexpr std::array<Orientation, 8> kOrientations{{{false, false, false},
                                                    {false, true, false},
                                                    {false, true, true},
                                                    {false, false, true},
                                                    {true, false, false},
                                                    {true, true, false},
                                                    {true, true, true},
                                                    {true, false, true}}};

/// Reads an unsigned number of `size` bytes, or returns 0 if it would run past the end.
uint64_t number_at(std::string_view bytes, uint64_t at, uint64_t size, bool big_endian = true) {
    if (at + size > bytes.size()) return 0;
    uint64_t number = 0;
    for (uint64_t i = 0; i < size; ++i)
        number = number << 8 | static_cast<unsigned char>(bytes[at + (big_endian ? i : size - 1 - i)]);
    return number;
}

}  // namespace

Orientation exif_orientation(std::string_view block) {
    const std::string_view tiff = block.substr(block.starts_with(kExifMagic) ? kExifMagic.size() : 0);
    const auto number = [&](uint64_t at, uint64_t size) { return number_at(tiff, at, size, tiff.starts_with("MM")); };
    const uint64_t directory = number(4, 4);
    for (uint64_t i = 0; i < number(directory, 2); ++i) {
        const uint64_t entry = directory + 2 + i * kEntryBytes;
        const uint64_t value = number(entry + 8, 2);
        if (number(entry, 2) == kOrientationTag && value >= 1 && value <= kOrientations.size())
            return kOrientations[value - 1];
    }
    return {};
}

Orientation jpeg_orientation(std::string_view file) {
    // A segment is 0xff, its marker, a length that counts its own two bytes, and its contents.
    for (uint64_t at = 2; number_at(file, at, 1) == kFill;) {
        const uint64_t marker = number_at(file, at + 1, 1);
        const uint64_t length = number_at(file, at + 2, 2);
        if (marker == kStartOfScan || length < 2) break;
        const std::string_view contents = file.substr(at + 4, length - 2);
        if (marker == kApp1 && contents.starts_with(kExifMagic)) return exif_orientation(contents);
        at += marker == kFill ? 1 : 2 + length;
    }
    return {};
}

Orientation png_orientation(std::string_view file) {
    // After the signature, a chunk is the length of its contents, its type, its contents and a checksum.
    for (uint64_t at = 8; at + 8 <= file.size(); at += 12 + number_at(file, at, 4)) {
        if (file.substr(at + 4, 4) == "eXIf") return exif_orientation(file.substr(at + 8, number_at(file, at, 4)));
    }
    return {};
}

}  // namespace tp::toolkit
