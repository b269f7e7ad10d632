#include "runtime/compile/images/colours.hpp"

namespace tp::compile {
namespace {

using ir::Expr;

Expr number(double value) {
    return ir::literal(ElementType::Float32, value);
}

Expr power(const Expr& base, double exponent) {
    return unary(ir::Op::Exp, unary(ir::Op::Log, base) * exponent);
}

// The sRGB transfer function and its inverse are those of IEC 61966-2-1.
Expr encode_srgb(const Expr& x) {
    return select(less_equal(x, 0.0031308), x * 12.92, power(x, 1 / 2.4) * 1.055 - 0.055);
}

Expr decode_srgb(const Expr& x) {
    return select(less_equal(x, 0.04045), x / 12.92, power((x + 0.055) / 1.055, 2.4));
}

/// Clamps to the range 0 to 1, and turns NaN into 0.
Expr saturate(const Expr& x) {
    return select(less(0, x), select(less(x, 1), x, number(1)), number(0));
}

/// Luma with the weights of Rec. 601.
Expr luma(const Colour& colour) {
    return colour[0] * 0.299 + colour[1] * 0.587 + colour[2] * 0.114;
}

Colour convert(Colour colour, bool from_linear, bool to_linear) {
    for (int i = 0; i < 3 && from_linear != to_linear; ++i)
        colour[i] = to_linear ? decode_srgb(colour[i]) : encode_srgb(colour[i]);
    return colour;
}

bool stores_linear(const TextureSpec& spec) {
    return spec.texels == Texels::Linear;
}

bool model_is_linear(const TextureSpec& spec) {
    const ColourSpace space = spec.convention.colour_space;
    return space == ColourSpace::AsStored ? stores_linear(spec) : space == ColourSpace::Linear;
}

/// Clamps the colour of a float texture to the range 0 to 1, unless the convention allows HDR.
Colour clamped(Colour colour, const TextureSpec& spec) {
    if (spec.convention.hdr || spec.normalised) return colour;
    for (Expr& component : colour) component = saturate(component);
    return colour;
}

}  // namespace

Colour to_model_colour(Colour sampled, const TextureSpec& spec) {
    if (spec.components == 1) sampled[1] = sampled[2] = sampled[0];
    if (spec.texels == Texels::Depth) return sampled;
    return convert(clamped(std::move(sampled), spec), spec.texels != Texels::Srgb, model_is_linear(spec));
}

Colour to_stored_colour(Colour colour, const TextureSpec& spec) {
    return convert(clamped(std::move(colour), spec), model_is_linear(spec), stores_linear(spec));
}

std::vector<Expr> to_channels(Colour colour, const ImageConvention& convention, int64_t count) {
    if (convention.luma) colour[0] = luma(colour);
    if (convention.bgr && count >= 3) std::swap(colour[0], colour[2]);
    std::vector<Expr> channels;
    channels.reserve(count);
    for (int64_t i = 0; i < count; ++i) {
        channels.push_back(colour[i] * (convention.scale / convention.deviation[i]) -
                           convention.mean[i] / convention.deviation[i]);
    }
    return channels;
}

Colour from_channels(std::vector<Expr> channels, const ImageConvention& convention) {
    const size_t count = channels.size();
    for (size_t i = 0; i < count; ++i) {
        channels[i] =
            channels[i] * (convention.deviation[i] / convention.scale) + convention.mean[i] / convention.scale;
    }
    if (convention.bgr && count >= 3) std::swap(channels[0], channels[2]);
    if (count < 3) channels.resize(3, count == 1 ? Expr(channels[0]) : number(0));
    channels.resize(4, number(1));
    return channels;
}

Colour with_luma(const Colour& source, Colour grey) {
    const Expr change = grey[0] - luma(source);
    for (int i = 0; i < 3; ++i) grey[i] = source[i] + change;
    return grey;
}

}  // namespace tp::compile
