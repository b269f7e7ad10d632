// Transforms a tile's 36 sums in the Winograd domain back into 4x4 pixels.
#include "winograd.glsl"

void transform(inout VEC4 m0, inout VEC4 m1, inout VEC4 m2, inout VEC4 m3, VEC4 m4, VEC4 m5) {
    VEC4 even_a = m1 + m2, odd_a = A * (m1 - m2);
    VEC4 even_b = m3 + m4, odd_b = B * (m3 - m4);
    m0 += even_a + even_b;
    m1 = odd_a + odd_b;
    m2 = AA * even_a + BB * even_b;
    m3 = AA * odd_a + BB * odd_b + m5;
}

void run(int item) {
    Tile tile = tile_of(item);
    #pragma unroll
    for (int column = 0; column < 6; ++column) {
        #pragma unroll
        for (int row = 0; row < 6; ++row) {
            grid[row * 6 + column] = load_vec4(tile.number, row * 6 + column, tile.vec4_index);
        }
        ON_LINE(transform, column, 6);
    }
    #pragma unroll
    for (int row = 0; row < 4; ++row) {
        ON_LINE(transform, row * 6, 1);
        #pragma unroll
        for (int column = 0; column < 4; ++column) {
            VEC4 pixel = grid[row * 6 + column];
#if INTEGERS
            // To keep the weights integers, they were scaled by 9 * 64. This undoes that: the factor is the inverse of
            // 9, modulo 2^32.
            pixel = (pixel * 954437177) >> 6;
#endif
            ivec2 at = ivec2(tile.x + column, tile.y + row);
            ivec2 inner = min(at, ivec2(WIDTH, HEIGHT) - 1);
            store_vec4(tile.image, inner.y, inner.x, tile.vec4_index, pixel, at == inner);
        }
    }
}
