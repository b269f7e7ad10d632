#version 430 core
// Every compiler must find that this shader uses scratch memory, and that its main loop has four FMAs, two loads from
// memory and a load from shared memory. Otherwise the driver's output has changed, and its parser needs updating.
layout(local_size_x = 64) in;
layout(location = 0) uniform ivec2 u_counts;
layout(binding = 0, std430) buffer Block { vec4 values[]; };
layout(binding = 0) uniform samplerBuffer weights;
shared vec4 tile[64];

void main() {
    int i = int(gl_GlobalInvocationID.x);
    float too_large[1000];
    for (int k = 0; k < u_counts.x; ++k) too_large[k] = values[i + k].x;
    vec4 sum = vec4(0.0);
    for (int k = 0; k < u_counts.y; ++k) {
        tile[i & 63] = values[i + k];
        barrier();
        sum = fma(tile[(i + k) & 63], texelFetch(weights, i + k), sum);
    }
    values[i] = sum + too_large[i];
}
