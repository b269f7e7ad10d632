// Transforms a tile's 36 sums in the Winograd domain back into 4x4 pixels.
#include "winograd.glsl"

// It leaves its four results at the start of `m`.
void transform(inout VEC4 m[6]) {
    VEC4 even_a = m[1] + m[2], odd_a = A * (m[1] - m[2]);
    VEC4 even_b = m[3] + m[4], odd_b = B * (m[3] - m[4]);
    m[0] += even_a + even_b;
    m[1] = odd_a + odd_b;
    m[2] = AA * even_a + BB * even_b;
    m[3] = AA * odd_a + BB * odd_b + m[5];
}

void load_line(Tile tile, int column) {
    VEC4 line[6];
    #pragma unroll
    for (int row = 0; row < 6; ++row) {
        line[row] = load_vec4(tile.number, row * 6 + column, tile.vec4_index);
    }
    transform(line);
    #pragma unroll
    for (int row = 0; row < 4; ++row) {
        SET_GRID(row * 6 + column, line[row]);
    }
}

void store_line(Tile tile, int row) {
    VEC4 line[6];
    #pragma unroll
    for (int column = 0; column < 6; ++column) {
        line[column] = GRID(row * 6 + column);
    }
    transform(line);
    #pragma unroll
    for (int column = 0; column < 4; ++column) {
        VEC4 pixel = line[column];
#if INTEGERS
        // To keep the weights integers, they were scaled by 9 * 64. This undoes that: the factor is the inverse of 9,
        // modulo 2^32.
        pixel = (pixel * 954437177) >> 6;
#endif
        ivec2 at = ivec2(tile.x + column, tile.y + row);
        ivec2 inner = min(at, ivec2(WIDTH, HEIGHT) - 1);
        store_vec4(tile.image, inner.y, inner.x, tile.vec4_index, pixel, in_range && at == inner);
    }
}
