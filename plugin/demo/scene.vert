// Every shape is a surface over the unit square.

out vec3 position;
out vec3 normal;
out vec3 view;
out vec2 uv;
flat out int instance;

const float FOCAL = 1.9;
const float NEAR = 0.2;
const ivec2 CELL_CORNERS[6] = ivec2[](ivec2(0, 0), ivec2(1, 0), ivec2(1, 1), ivec2(0, 0), ivec2(1, 1), ivec2(0, 1));
// The radius and height of each ring of a pillar, from the bottom up.
const vec2 PILLAR_PROFILE[10] = vec2[](vec2(0.62, 0), vec2(0.62, 0.22), vec2(0.48, 0.24), vec2(0.48, 0.4),
                                       vec2(0.38, 0.46), vec2(0.31, 3.5), vec2(0.4, 3.56), vec2(0.36, 3.66),
                                       vec2(0.52, 3.85), vec2(0.52, 4));

vec3 around(float revolutions, float radius, float height) {
    return vec3(radius * cos(TAU * revolutions), height, radius * sin(TAU * revolutions));
}

vec3 sphere(vec2 p) {
    float latitude = TAU / 2 * mix(0.001, 0.999, p.y);
    return around(p.x, sin(latitude), -cos(latitude));
}

vec3 knot_centre(float t) {
    vec3 p = around(2 * t, 0.95 + 0.42 * cos(3 * TAU * t), 0.5 * sin(3 * TAU * t)).xzy;
    float spin = 0.5 * seconds;
    return vec3(p.x * cos(spin) - p.z * sin(spin), p.y + 1.9, p.x * sin(spin) + p.z * cos(spin));
}

vec3 surface(vec2 p) {
    float i = float(gl_InstanceID);
    if (shape == KNOT) {
        vec3 centre = knot_centre(p.x), ahead = knot_centre(p.x + 0.01), behind = knot_centre(p.x - 0.01);
        vec3 inward = normalize(ahead + behind - 2 * centre);
        vec3 side = cross(normalize(ahead - behind), inward);
        return centre + 0.21 * (cos(TAU * p.y) * inward + sin(TAU * p.y) * side);
    }
    if (shape == BALL) {
        vec3 ball = 0.46 * sphere(p + vec2(0.2 * seconds, 0));
        return around(i / 5 + 0.1 - 0.03 * seconds, 3.1, 0.46 + 0.9 * abs(sin(1.7 * seconds + 1.3 * i))) + ball.yzx;
    }
    if (shape == CRYSTAL) {
        vec3 crystal = vec3(0.2, 0.38, 0.2) * sphere(p + vec2(0.15 * seconds + 0.1 * i, 0));
        return around(i / 10 + 0.05 + 0.02 * seconds, 3.9, 3.1 + 0.3 * sin(seconds + 2 * i)) + crystal;
    }
    if (shape == PILLAR) {
        vec2 profile = PILLAR_PROFILE[int(round(p.y * 9))];
        return around(i / 14, 8.6, 0) + around(p.x, profile.x, profile.y);
    }
    if (shape == LINTEL) {
        vec3 corner = around(p.y + 0.125, 1, 0);
        return around(p.x, 8.6 + 0.8 * corner.x, 4.3 + 0.43 * corner.z);
    }
    return around(p.x, 400 * p.y * p.y * p.y, 0);
}

void main() {
    int cell = gl_VertexID / 6;
    uv = vec2(ivec2(cell % grid.x, cell / grid.x) + CELL_CORNERS[gl_VertexID % 6]) / vec2(grid);
    instance = gl_InstanceID;

    vec3 eye = around(0.2 + 0.012 * seconds, 6.7, 2.1 + 0.4 * sin(0.3 * seconds));
    mat3 camera = looking_along(normalize(vec3(0, 1.55, 0) - eye));
    if (shape == SKY) {
        gl_Position = vec4(2 * uv - 1, 0.99999, 1);
        position = normal = view = camera * vec3(gl_Position.xy * vec2(aspect, 1), FOCAL);
        return;
    }

    position = surface(uv);
    normal = cross(surface(uv + vec2(0, 0.001)) - position, surface(uv + vec2(0.001, 0)) - position);
    normal /= max(length(normal), 1e-12);
    view = position - eye;
    vec3 p = view * camera;
    gl_Position = vec4(FOCAL * p.xy / vec2(aspect, 1), p.z - 2 * NEAR, p.z);
    if (from_sun) gl_Position = vec4(seen_from_sun(position), 1);
}
