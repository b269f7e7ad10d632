// Reads and writes the host's textures. A TextureView holds everything about a texture that may change without a new
// plan. runtime/execute/bindings/binding.hpp fills it in, and must match this layout.
struct TextureView {
    // The six numbers of the affine transform from the tensor's (u, v) to the picture's, followed by the reciprocals of
    // the tensor's width and height.
    vec4 matrix;
    vec4 matrix_rest;
    // The picture's rectangle in the texture: x, y, width and height.
    ivec4 rect;
    // The mip level, the array layer, and whether the rows are flipped.
    ivec4 place;
    // The reciprocals of the distances at depths 0 and 1.
    vec4 depth;
};

// Clamps a position to the picture, and returns the texel that holds it.
ivec2 tp_texel_at(TextureView view, ivec2 at) {
    at = clamp(at, ivec2(0), view.rect.zw - 1);
    return view.rect.xy + ivec2(at.x, view.place.z != 0 ? view.rect.w - 1 - at.y : at.y);
}

vec4 tp_distance(TextureView view, vec4 texel, bool is_depth) {
    return is_depth ? vec4(TP_QUOTIENT(1.0, view.depth.x * (1.0 - texel.r) + view.depth.y * texel.r)) : texel;
}

vec4 tp_texel(sampler2D picture, TextureView view, ivec2 at, bool is_depth) {
    return tp_distance(view, texelFetch(picture, tp_texel_at(view, at), view.place.x), is_depth);
}

vec4 tp_texel(sampler2DArray picture, TextureView view, ivec2 at, bool is_depth) {
    return tp_distance(view, texelFetch(picture, ivec3(tp_texel_at(view, at), view.place.y), view.place.x), is_depth);
}

// Filters in the shader, because a sampler would blend in texels from outside the rectangle, and its weights may have
// only eight bits.
#define TP_RESAMPLE(SAMPLER) \
vec4 tp_resample(SAMPLER picture, TextureView view, ivec2 at, bool is_depth) { \
    vec3 uv = vec3((vec2(at) + 0.5) * view.matrix_rest.zw, 1.0); \
    vec2 source = vec2(dot(view.matrix.xyz, uv), dot(vec3(view.matrix.w, view.matrix_rest.xy), uv)); \
    bool inside = all(greaterThanEqual(source, vec2(0.0))) && all(lessThanEqual(source, vec2(1.0))); \
    vec2 centre = (inside ? source : vec2(0.0)) * vec2(view.rect.zw) - 0.5; \
    ivec2 first = ivec2(floor(centre)); \
    vec2 share = centre - floor(centre); \
    vec4 upper = mix(tp_texel(picture, view, first, is_depth), tp_texel(picture, view, first + ivec2(1, 0), is_depth), share.x); \
    vec4 lower = mix(tp_texel(picture, view, first + ivec2(0, 1), is_depth), tp_texel(picture, view, first + 1, is_depth), share.x); \
    return inside ? mix(upper, lower, share.y) : vec4(0.0); \
}
TP_RESAMPLE(sampler2D)
TP_RESAMPLE(sampler2DArray)
