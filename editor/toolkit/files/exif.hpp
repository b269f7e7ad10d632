#pragma once

#include <string_view>

namespace tp::toolkit {

/// What turns a stored picture upright: first the transposition, then the mirrorings.
struct Orientation {
    bool transpose = false;
    bool mirror_x = false;
    bool mirror_y = false;
};

/// From a JPEG file's EXIF block. A missing or damaged block turns nothing, as in picture viewers.
Orientation jpeg_orientation(std::string_view file);

}  // namespace tp::toolkit
