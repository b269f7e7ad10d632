#pragma once

#include <string_view>

namespace tp::toolkit {

/// How to make a stored picture upright. Transpose it first, and then mirror it.
struct Orientation {
    bool transpose = false;
    bool mirror_x = false;
    bool mirror_y = false;
};

/// Reads the orientation from an EXIF block. As in picture viewers, a missing or damaged block means that the picture
/// is already upright.
Orientation exif_orientation(std::string_view block);

/// These find the block in a whole file, and read it.
Orientation jpeg_orientation(std::string_view file);
Orientation png_orientation(std::string_view file);

}  // namespace tp::toolkit
