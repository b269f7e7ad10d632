// Patterns are filtered over the pixel, as mipmaps would filter a game's textures.

layout(binding = 0) uniform sampler2DShadow shadow_map;

in vec3 position;
in vec3 normal;
in vec3 view;
in vec2 uv;
flat in int instance;
out vec4 colour;

const vec3 HAZE = vec3(0.95, 0.6, 0.42);
const vec3 SUNLIGHT = vec3(1.5, 1.15, 0.8);

// Returns how much of the pixel has a fractional part of x below `width`.
float stripes(float x, float width) {
    float pixel = length(vec2(dFdx(x), dFdy(x))) + 1e-4;
    vec2 ends = x + vec2(-0.5, 0.5) * pixel;
    vec2 covered = floor(ends) * width + min(fract(ends), width);
    return (covered.y - covered.x) / pixel;
}

// Returns how much of the pixel has a negative x.
float inside(float x) {
    return clamp(0.5 - x / (length(vec2(dFdx(x), dFdy(x))) + 1e-6), 0, 1);
}

float either(float a, float b) {
    return a + b - 2 * a * b;
}

vec3 rainbow(float t) {
    vec3 wave = 0.5 + 0.5 * cos(TAU * (t + vec3(0, 0.67, 0.33)));
    return 0.02 + 0.85 * wave * wave;
}

vec3 sky(vec3 direction) {
    vec3 air = mix(vec3(0.07, 0.2, 0.55), HAZE, exp2(-7 * max(direction.y, 0)));
    return air + SUNLIGHT * pow(max(dot(direction, SUN), 1e-3), 60);
}

vec3 sky_and_mountains(vec3 direction) {
    vec3 result = sky(direction);
    float bearing = atan(direction.z, direction.x);
    for (float range = 3; range > 0; --range) {
        vec3 waves = abs(sin(bearing * vec3(3, 8, 19) + range * vec3(1.9, 4.1, 2.3)));
        float ridge = range * dot(1 - waves, vec3(0.034, 0.014, 0.005)) + 0.008 * range;
        vec3 rock = mix(vec3(0.1, 0.08, 0.2), HAZE, 0.13 * range + 0.4 * exp2(-50 * max(direction.y, 0)));
        result = mix(result, rock, inside(direction.y - ridge));
    }
    return result;
}

vec3 paving(vec2 p) {
    float radius = length(p);
    float chequer = either(stripes(p.x / 1.6, 0.5), stripes(p.y / 1.6, 0.5));
    vec3 tiles = mix(vec3(0.03, 0.1, 0.14), vec3(0.62, 0.57, 0.48), chequer);
    float petals = inside(radius - 1.1 - 0.9 * abs(sin(6 * atan(p.y, p.x))));
    vec3 rosette = mix(vec3(0.4, 0.05, 0.04), vec3(0.8, 0.5, 0.12), either(petals, stripes(radius / 0.6, 0.15)));
    vec3 court = mix(tiles, rosette, inside(radius - 2.49));
    vec3 sand = mix(vec3(0.5, 0.3, 0.15), vec3(0.4, 0.22, 0.12), stripes(radius / 3 + 0.3 * sin(0.4 * p.x), 0.4));
    return mix(sand, court, inside(radius - 10));
}

vec3 albedo() {
    if (shape == KNOT) return mix(rainbow(uv.x), vec3(0.9), stripes(30 * uv.x + uv.y, 0.22));
    if (shape == BALL) return mix(rainbow(instance / 5.0), vec3(0.9), stripes(5 * uv.x, 0.5));
    if (shape == CRYSTAL) return rainbow(0.45 + instance / 40.0) + 0.1;
    if (shape == FLOOR) return paving(position.xz);
    float joints = shape == PILLAR ? stripes(position.y / 0.6, 0.06) : stripes(56 * uv.x, 0.05);
    return mix(vec3(0.75, 0.64, 0.52), vec3(0.25, 0.17, 0.13), joints);
}

vec3 shade(vec3 direction) {
    bool polished = shape == KNOT || shape == BALL;
    vec3 n = normalize(polished ? normal : cross(dFdy(view), dFdx(view)));
    // A smooth normal may rightly face away at a silhouette, so only faceted normals are flipped towards the eye.
    if (!polished) n = faceforward(n, direction, n);

    vec3 in_map = 0.5 + 0.5 * seen_from_sun(position + 0.07 * n);
    float lit = (textureOffset(shadow_map, in_map, ivec2(-1, 0)) + textureOffset(shadow_map, in_map, ivec2(1, 0)) +
                 textureOffset(shadow_map, in_map, ivec2(0, -1)) + textureOffset(shadow_map, in_map, ivec2(0, 1))) / 4;
    vec3 ambient = mix(vec3(0.26, 0.19, 0.16), vec3(0.2, 0.26, 0.4), 0.5 + 0.5 * n.y);
    vec3 result = albedo() * (ambient + SUNLIGHT * lit * max(dot(n, SUN), 0));
    if (shape <= CRYSTAL) {
        vec3 mirrored = reflect(direction, n);
        float grazing = 1 - abs(dot(n, direction));
        result += sky(mirrored) * (0.03 + 0.3 * grazing * grazing * grazing);
        result += SUNLIGHT * lit * pow(max(dot(mirrored, SUN), 1e-3), 40);
    }
    return mix(0.65 * HAZE, result, exp2(-0.015 * max(length(view) - 8, 0)));
}

void main() {
    vec3 direction = normalize(view);
    vec3 light = shape == SKY ? sky_and_mountains(direction) : shade(direction);
    colour = vec4(sqrt(max(1.15 * light / (1 + 0.3 * light), 0)), 1);
}
