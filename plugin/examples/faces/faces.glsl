// Draws the faces straight from the models' outputs. An instance is a face, and each six of its vertices are one quad:
// first the four edges of its crop, and then a dot for each landmark.
#ifdef VERTEX
layout(binding = 0) uniform samplerBuffer points;
layout(binding = 1) uniform samplerBuffer transforms;
// The two rows of the transform from the detector's (u, v) to the picture's texels.
layout(location = 0) uniform vec3 mapping[2];
layout(location = 2) uniform vec2 picture_size;
layout(location = 3) uniform vec2 viewport_size;
layout(location = 4) uniform int points_in_face;
layout(location = 5) uniform float crop_size;

out vec2 within;
flat out vec3 colour;

const vec2 kCorners[4] = vec2[](vec2(0, 0), vec2(1, 0), vec2(1, 1), vec2(0, 1));
const int kQuad[6] = int[](0, 1, 2, 0, 2, 3);

vec3 three(samplerBuffer floats, int first) {
    return vec3(texelFetch(floats, first).r, texelFetch(floats, first + 1).r, texelFetch(floats, first + 2).r);
}

// From the crop's (u, v) to the viewport's pixels, with y downwards.
vec2 on_screen(vec2 uv) {
    vec3 in_crop = vec3(uv, 1.0);
    vec3 in_detector = vec3(dot(three(transforms, 6 * gl_InstanceID), in_crop),
                            dot(three(transforms, 6 * gl_InstanceID + 3), in_crop), 1.0);
    return vec2(dot(mapping[0], in_detector), dot(mapping[1], in_detector)) / picture_size * viewport_size;
}

void main() {
    int quad = gl_VertexID / 6;
    vec2 corner = kCorners[kQuad[gl_VertexID % 6]] * 2.0 - 1.0;
    vec2 position;
    if (quad < 4) {
        vec2 from = on_screen(kCorners[quad]);
        vec2 to = on_screen(kCorners[(quad + 1) % 4]);
        vec2 along = normalize(to - from);
        position = (corner.x < 0.0 ? from : to) + corner.x * along + corner.y * vec2(-along.y, along.x);
        within = vec2(0.0);
        colour = vec3(1.0, 0.8, 0.0);
    } else {
        vec2 point = three(points, 3 * (gl_InstanceID * points_in_face + quad - 4)).xy;
        float radius = max(distance(on_screen(kCorners[0]), on_screen(kCorners[1])) / 200.0, 1.0);
        position = on_screen(point / crop_size) + corner * radius;
        within = corner;
        colour = vec3(0.0, 1.0, 0.5);
    }
    gl_Position = vec4((position / viewport_size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
#endif

#ifdef FRAGMENT
in vec2 within;
flat in vec3 colour;
out vec4 pixel;

void main() {
    if (dot(within, within) > 1.0) discard;
    pixel = vec4(colour, 1.0);
}
#endif
