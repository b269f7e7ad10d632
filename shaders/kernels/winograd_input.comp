// Transforms a patch of 6x6 pixels into its 36 values in the Winograd domain.
#include "winograd.glsl"

void transform(inout VEC4 d0, inout VEC4 d1, inout VEC4 d2, inout VEC4 d3, inout VEC4 d4, inout VEC4 d5) {
    VEC4 even_a = d4 - BB * d2, odd_a = A * (d3 - BB * d1);
    VEC4 even_b = d4 - AA * d2, odd_b = B * (d3 - AA * d1);
    d0 = AA * BB * d0 - (AA + BB) * d2 + d4;
    d5 = AA * BB * d1 - (AA + BB) * d3 + d5;
    d1 = even_a + odd_a;
    d2 = even_a - odd_a;
    d3 = even_b + odd_b;
    d4 = even_b - odd_b;
}

void run(int item) {
    Tile tile = tile_of(item);
    #pragma unroll
    for (int row = 0; row < 6; ++row) {
        #pragma unroll
        for (int column = 0; column < 6; ++column) {
            ivec2 at = ivec2(tile.x + column - PAD_LEFT, tile.y + row - PAD_TOP);
            ivec2 inner = clamp(at, ivec2(0), ivec2(WIDTH, HEIGHT) - 1);
            VEC4 pixel = load_vec4(tile.image, inner.y, inner.x, tile.vec4_index);
            grid[row * 6 + column] = at == inner ? pixel : VEC4(0);
        }
        ON_LINE(transform, row * 6, 1);
    }
    #pragma unroll
    for (int column = 0; column < 6; ++column) {
        ON_LINE(transform, column, 6);
        #pragma unroll
        for (int row = 0; row < 6; ++row) {
            store_vec4(tile.number, row * 6 + column, tile.vec4_index, grid[row * 6 + column], true);
        }
    }
}
