#version 430 core
// Declarations that the scene's vertex and fragment shaders share. The world's y axis points up.

layout(location = 0) uniform float seconds;
layout(location = 1) uniform float aspect;
layout(location = 2) uniform bool from_sun;
layout(location = 3) uniform int shape;
layout(location = 4) uniform ivec2 grid;

const int KNOT = 0, BALL = 1, CRYSTAL = 2, PILLAR = 3, LINTEL = 4, FLOOR = 5, SKY = 6;
const float TAU = 6.2831853;
const vec3 SUN = normalize(vec3(-0.75, 0.55, 0.35));

// Returns a matrix whose columns are the right, up and forward directions.
mat3 looking_along(vec3 forward) {
    vec3 right = normalize(cross(forward, vec3(0, 1, 0)));
    return mat3(right, cross(right, forward), forward);
}

// Transforms a position to the clip space of the shadow map.
vec3 seen_from_sun(vec3 position) {
    return (position - vec3(0, 2, 0)) * looking_along(-SUN) / vec3(10.5, 8.5, 40);
}
