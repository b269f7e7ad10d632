// A register tile holds the sums of TILE_WIDTH pixels (or matrix rows) by TILE_VEC4S groups of four output channels. A
// VEC4 is a vec4 or an ivec4, and a BLOCK is four of them.
VEC4 sums[TILE_WIDTH * TILE_VEC4S];

// The position of an item's tile. An item past the end of the grid repeats the last tile with `wanted` false, so it
// stores nothing.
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
    // Consecutive items cover TILE_RUN tiles, then the same tiles for the other output channels, then the next tiles.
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

// Returns the index of the tile's q-th vec4 of channels. A tile that overhangs the last channel repeats the last vec4,
// and does not store the repeats.
int tile_vec4(Tile tile, int q) {
    return OUT_VEC4S % TILE_VEC4S == 0 ? tile.vec4_index + q : min(tile.vec4_index + q, OUT_VEC4S - 1);
}

// This is an explicit fma(), because some compilers spread an epilogue's `precise` back to the sums, and then do not
// fuse the multiply and add themselves.
#if INTEGERS
#define ADD_PRODUCT(sum, a, b) (sum + a * b)
#else
#define ADD_PRODUCT(sum, a, b) fma(a, b, sum)
#endif

// Adds the product of a block of weights `w` and four input channels `v`. Column i of `w` holds the weights from input
// channel i to four output channels.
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
