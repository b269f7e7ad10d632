#pragma once

#include "editor/inspector/results/overlay.hpp"
#include "runtime/model/array.hpp"

namespace tp::toolkit {

/// Converts a picture from read_picture_file() to 8 bits, taking every `step`th pixel of every `step`th row.
inspector::Pixels pixels_of(const Array& picture, int step = 1);

/// Draws a result on its picture. A small picture is first enlarged by a whole factor, so that the captions fit.
inspector::Pixels paint(const inspector::Result& result, inspector::Backdrop backdrop);

}  // namespace tp::toolkit
