// A register tile: TILE_WIDTH pixels (or matrix rows) by TILE_QUADS groups of four output channels. A QUAD is a
// vec4 or an ivec4, and a BLOCK is four of them.
VEC4 sums[TILE_WIDTH * TILE_VEC4S];

// Where an item's tile lies. An item past the end of the grid repeats the last tile, which is not wanted twice.
struct Tile {
    int image;
    int y;
    int x;
    int vec4_index;
    bool wanted;
};

Tile begin_tile(int item) {
    #pragma unroll
    for (int i = 0; i < TILE_WIDTH * TILE_VEC4S; ++i) {
        sums[i] = VEC4(0);
    }
    // Items run through TILE_RUN tiles, then through the blocks of output channels, then on to the next tiles.
    const uint blocks = uint((OUT_VEC4S + TILE_VEC4S - 1) / TILE_VEC4S);
    uint run_index = uint(item) / uint(TILE_RUN);
    int number = int(run_index / blocks * uint(TILE_RUN) + uint(item) % uint(TILE_RUN));
    int tile = min(number, TILES - 1);
    int row = OVER_ROW_TILES(tile);
    int image = OVER_OUT_HEIGHT(row);
    uint column = uint(tile - row * ROW_TILES);
    int x = int(column / uint(X_SPACING) * uint(X_SPACING * TILE_WIDTH) + column % uint(X_SPACING));
    return Tile(image, row - image * OUT_HEIGHT, x, int(run_index % blocks) * TILE_VEC4S, in_range && tile == number);
}

// The last tile may hang over the edge; it then repeats the last quad, and does not store it.
int tile_vec4(Tile tile, int q) {
    return OUT_VEC4S % TILE_VEC4S == 0 ? tile.vec4_index + q : min(tile.vec4_index + q, OUT_VEC4S - 1);
}

// Spelt as fma(), since some compilers spread an epilogue's `precise` back to the sums, and then fuse nothing themselves.
#if INTEGERS
#define ADD_PRODUCT(sum, a, b) (sum + a * b)
#else
#define ADD_PRODUCT(sum, a, b) fma(a, b, sum)
#endif

// Column i of the weights `w` takes input channel i to four output channels.
#ifdef HALF_PRODUCTS
#define HALF_PRODUCT(weights, v, i) f16vec4(weights[i]) * float16_t(v[i])
#define MULTIPLY_ADD(sum, w, v) sum += vec4(HALF_PRODUCT(w, v, 0) + HALF_PRODUCT(w, v, 1) + HALF_PRODUCT(w, v, 2) + HALF_PRODUCT(w, v, 3))
#else
#define MULTIPLY_ADD(sum, w, v) sum = ADD_PRODUCT(ADD_PRODUCT(ADD_PRODUCT(ADD_PRODUCT(sum, w[0], v.xxxx), w[1], v.yyyy), w[2], v.zzzz), w[3], v.wwww)
#endif

void store_tile(Tile tile) {
    #pragma unroll
    for (int q = 0; q < TILE_VEC4S; ++q) {
        #pragma unroll
        for (int p = 0; p < TILE_WIDTH; ++p) {
            int x = tile.x + p * X_SPACING;
            bool inside = (WHOLE_TILES || x < OUT_WIDTH) && (OUT_VEC4S % TILE_VEC4S == 0 || tile.vec4_index + q < OUT_VEC4S);
            store_output(tile.image, tile.y, WHOLE_TILES ? x : min(x, OUT_WIDTH - 1), tile_vec4(tile, q),
                         sums[p * TILE_VEC4S + q], tile.wanted && inside);
        }
    }
}
