// Reads and writes the host's textures. A TextureView holds everything about a texture that may change without a new
// plan. runtime/execute/bindings/binding.hpp fills it in, and must match this layout.
struct TextureView {
    // The six numbers of the affine transform from the tensor's (u, v) to the picture's, followed by the reciprocals of
    // the tensor's width and height.
    vec4 matrix;
    vec4 matrix_rest;
    // The picture's rectangle in the texture: x, y, width and height.
    ivec4 rect;
    // The mip level, the array layer, whether the rows are flipped, and the last layer that a batch may read.
    ivec4 place;
    // The reciprocals of the distances at depths 0 and 1.
    vec2 depth;
    // The rest is for Y, U and V in a texture of one channel. This is Y's black, and the factor that makes its white 1.
    vec2 luma;
    // The shares of V in red, of U and V in green, and of U in blue.
    vec4 chroma;
    // The texels from one Y to the next, from one U to the next, and from a U to its V. The last is 1 if U and V have
    // half as many rows, below those of Y, and 0 if they lie between the Ys.
    ivec4 planes;
};

// The values of TextureAccess::Decoding.
#define TP_DISTANCE 1
#define TP_YUV 2

// The area filter takes at most this many texels along each axis, so that its loops stay within llvmpipe's limit.
#define TP_MOST_TAPS 33

TextureView tp_in_layer(TextureView view, int row) {
    view.place.y = min(view.place.y + row, view.place.w);
    return view;
}

// Puts a transform before the view's own.
TextureView tp_placed(TextureView view, vec3 across, vec3 down) {
    vec3 x = view.matrix.x * across + view.matrix.y * down + vec3(0.0, 0.0, view.matrix.z);
    vec3 y = view.matrix.w * across + view.matrix_rest.x * down + vec3(0.0, 0.0, view.matrix_rest.y);
    view.matrix = vec4(x, y.x);
    view.matrix_rest.xy = y.yz;
    return view;
}

// `floats` is the view's buffer, in which the transforms of a batch's rows follow the view's 28 words.
#define TP_THREE(floats, first) vec3(floats[first], floats[(first) + 1], floats[(first) + 2])
#define TP_PLACED(view, floats, row) tp_placed(view, TP_THREE(floats, 28 + 6 * (row)), TP_THREE(floats, 31 + 6 * (row)))

// Clamps a position to the picture, and returns the texel that holds it.
ivec2 tp_texel_at(TextureView view, ivec2 at) {
    at = clamp(at, ivec2(0), view.rect.zw - 1);
    return view.rect.xy + ivec2(at.x, view.place.z != 0 ? view.rect.w - 1 - at.y : at.y);
}

vec4 tp_distance(TextureView view, vec4 texel, int decoding) {
    if (decoding != TP_DISTANCE) return texel;
    return vec4(TP_QUOTIENT(1.0, view.depth.x * (1.0 - texel.r) + view.depth.y * texel.r));
}

vec4 tp_from_yuv(sampler2D picture, TextureView view, ivec2 at) {
    int below = view.planes.w;
    ivec2 pair = ivec2((at.x >> 1) * view.planes.y + 1 - below, (at.y >> below) + below * view.rect.w);
    float y = (texelFetch(picture, ivec2(at.x * view.planes.x, at.y), 0).r - view.luma.x) * view.luma.y;
    float u = texelFetch(picture, pair, 0).r - 128.0 / 255.0;
    float v = texelFetch(picture, pair + ivec2(view.planes.z, 0), 0).r - 128.0 / 255.0;
    vec3 colour = y + vec3(view.chroma.x * v, view.chroma.y * u + view.chroma.z * v, view.chroma.w * u);
    return vec4(clamp(colour, 0.0, 1.0), 1.0);
}

vec4 tp_texel(sampler2D picture, TextureView view, ivec2 at, int decoding) {
    if (decoding == TP_YUV) return tp_from_yuv(picture, view, tp_texel_at(view, at));
    return tp_distance(view, texelFetch(picture, tp_texel_at(view, at), view.place.x), decoding);
}

vec4 tp_texel(sampler2DArray picture, TextureView view, ivec2 at, int decoding) {
    return tp_distance(view, texelFetch(picture, ivec3(tp_texel_at(view, at), view.place.y), view.place.x), decoding);
}

// Finds the centre of an element in the picture, in texels. Returns false if it lies outside.
bool tp_source(TextureView view, ivec2 at, out vec2 centre) {
    vec3 uv = vec3((vec2(at) + 0.5) * view.matrix_rest.zw, 1.0);
    vec2 source = vec2(dot(view.matrix.xyz, uv), dot(vec3(view.matrix.w, view.matrix_rest.xy), uv));
    bool inside = all(greaterThanEqual(source, vec2(0.0))) && all(lessThanEqual(source, vec2(1.0)));
    centre = (inside ? source : vec2(0.0)) * vec2(view.rect.zw);
    return inside;
}

// The width and height, in texels, of an upright box as large as an element. It is never less than one texel, whose
// mean is the bilinear filter, nor more than the picture.
vec2 tp_footprint(TextureView view) {
    vec2 element = view.matrix_rest.zw;
    vec2 share = vec2(length(view.matrix.xy * element), length(vec2(view.matrix.w, view.matrix_rest.x) * element));
    return clamp(share * vec2(view.rect.zw), vec2(1.0), vec2(view.rect.zw));
}

// These filter in the shader, because a sampler would blend in texels from outside the rectangle, and its weights may
// have only eight bits. Where the area filter must skip texels, its stride is odd, so that it sees even and odd ones.
#define TP_FILTERS(SAMPLER) \
vec4 tp_resample(SAMPLER picture, TextureView view, ivec2 at, int decoding) { \
    vec2 centre; \
    bool inside = tp_source(view, at, centre); \
    centre -= 0.5; \
    ivec2 first = ivec2(floor(centre)); \
    vec2 share = centre - floor(centre); \
    vec4 upper = mix(tp_texel(picture, view, first, decoding), tp_texel(picture, view, first + ivec2(1, 0), decoding), share.x); \
    vec4 lower = mix(tp_texel(picture, view, first + ivec2(0, 1), decoding), tp_texel(picture, view, first + 1, decoding), share.x); \
    return inside ? mix(upper, lower, share.y) : vec4(0.0); \
} \
vec4 tp_average(SAMPLER picture, TextureView view, ivec2 at, int decoding) { \
    vec2 centre; \
    if (!tp_source(view, at, centre)) return vec4(0.0); \
    vec2 size = tp_footprint(view); \
    vec2 low = centre - 0.5 * size; \
    vec2 high = centre + 0.5 * size; \
    ivec2 first = ivec2(floor(low)); \
    ivec2 end = ivec2(ceil(high)); \
    ivec2 stride = ((end - first + (TP_MOST_TAPS - 1)) / TP_MOST_TAPS) | 1; \
    vec4 total = vec4(0.0); \
    for (int y = first.y; y < end.y; y += stride.y) { \
        vec4 line = vec4(0.0); \
        for (int x = first.x; x < end.x; x += stride.x) \
            line += tp_texel(picture, view, ivec2(x, y), decoding) * (min(float(x + stride.x), high.x) - max(float(x), low.x)); \
        total += line * (min(float(y + stride.y), high.y) - max(float(y), low.y)); \
    } \
    return total / ((high.x - low.x) * (high.y - low.y)); \
}
TP_FILTERS(sampler2D)
TP_FILTERS(sampler2DArray)
