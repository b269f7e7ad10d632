#pragma once

#include "result.hpp"

// What is drawn to show a result on its picture. The editor and the command line each draw these same shapes.
namespace tp::inspector {

/// A colour as RGBA bytes in memory.
using Colour = uint32_t;

constexpr Colour colour_of(int red, int green, int blue, int alpha = 255) {
    return static_cast<Colour>(red | green << 8 | blue << 16) | static_cast<Colour>(alpha) << 24;
}

/// Returns one of a few light colours, on which black text can be read.
Colour class_colour(int64_t id);

struct Pixels {
    int width = 0;
    int height = 0;
    /// The top row comes first.
    std::vector<Colour> colours;
};

/// A picture to draw on.
struct Backdrop {
    Pixels pixels;
    /// Maps the input tensor's (u, v) to those pixels, as tp_instance_get_mapping does.
    std::array<float, 6> mapping{};
};

/// Turns one picture of an input back into colours. If the convention does not bring its values between 0 and 1, they
/// are stretched to that range.
Backdrop backdrop_of(const Port& input, const tp_convention& convention, int64_t item = 0);

/// The places in an overlay are in a backdrop's pixels.
struct Overlay {
    Overlay(const Result& result, const Backdrop& backdrop);

    struct Place {
        float x = 0;
        float y = 0;
    };
    struct Line {
        Place from;
        Place to;
        Colour colour = 0;
    };
    struct Dot {
        Place at;
        Colour colour = 0;
    };
    /// A text on a ground of its colour, with its lower left corner at the place.
    struct Caption {
        Place at;
        Colour colour = 0;
        std::string text;
    };

    /// A mask, as translucent pixels of the backdrop's size. It is empty if there is none.
    Pixels tint;
    std::vector<Line> lines;
    std::vector<Dot> dots;
    std::vector<Caption> captions;
    /// The captions to list in a corner.
    std::vector<Caption> legend;
    /// The points are so many that they should be drawn small.
    bool crowded = false;
};

}  // namespace tp::inspector
