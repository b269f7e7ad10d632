// Transforms a patch of 6x6 pixels into its 36 values in the Winograd domain.
#include "winograd.glsl"

void transform(inout VEC4 d[6]) {
    VEC4 even_a = d[4] - BB * d[2], odd_a = A * (d[3] - BB * d[1]);
    VEC4 even_b = d[4] - AA * d[2], odd_b = B * (d[3] - AA * d[1]);
    d[0] = AA * BB * d[0] - (AA + BB) * d[2] + d[4];
    d[5] = AA * BB * d[1] - (AA + BB) * d[3] + d[5];
    d[1] = even_a + odd_a;
    d[2] = even_a - odd_a;
    d[3] = even_b + odd_b;
    d[4] = even_b - odd_b;
}

void load_line(Tile tile, int row) {
    VEC4 line[6];
    #pragma unroll
    for (int column = 0; column < 6; ++column) {
        ivec2 at = ivec2(tile.x + column - PAD_LEFT, tile.y + row - PAD_TOP);
        ivec2 inner = clamp(at, ivec2(0), ivec2(WIDTH, HEIGHT) - 1);
        VEC4 pixel = load_vec4(tile.image, inner.y, inner.x, tile.vec4_index);
        line[column] = at == inner ? pixel : VEC4(0);
    }
    transform(line);
    #pragma unroll
    for (int column = 0; column < 6; ++column) {
        SET_GRID(row * 6 + column, line[column]);
    }
}

void store_line(Tile tile, int column) {
    VEC4 line[6];
    #pragma unroll
    for (int row = 0; row < 6; ++row) {
        line[row] = GRID(row * 6 + column);
    }
    transform(line);
    #pragma unroll
    for (int row = 0; row < 6; ++row) {
        store_vec4(tile.number, row * 6 + column, tile.vec4_index, line[row], in_range);
    }
}
