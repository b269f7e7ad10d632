// A register tile: TILE_WIDTH pixels (or matrix rows) by TILE_QUADS groups of four output channels. A QUAD is a
// vec4 or an ivec4, and a BLOCK is four of them.
QUAD sums[TILE_WIDTH * TILE_QUADS];

// Where an item's tile lies. An item past the end of the grid repeats the last tile, which is not wanted twice.
struct Tile {
    int image;
    int y;
    int x;
    int quad;
    bool wanted;
};

Tile begin_tile(int item) {
    #pragma unroll
    for (int i = 0; i < TILE_WIDTH * TILE_QUADS; ++i) {
        sums[i] = QUAD(0);
    }
    // Items run through TILE_RUN tiles, then through the blocks of output channels, then on to the next tiles.
    const uint blocks = uint((OUT_QUADS + TILE_QUADS - 1) / TILE_QUADS);
    uint turn = uint(item) / uint(TILE_RUN);
    int number = int(turn / blocks * uint(TILE_RUN) + uint(item) % uint(TILE_RUN));
    int tile = min(number, TILES - 1);
    int row = OVER_ROW_TILES(tile);
    int image = OVER_OUT_HEIGHT(row);
    uint column = uint(tile - row * ROW_TILES);
    int x = int(column / uint(X_STEP) * uint(X_STEP * TILE_WIDTH) + column % uint(X_STEP));
    return Tile(image, row - image * OUT_HEIGHT, x, int(turn % blocks) * TILE_QUADS, in_range && tile == number);
}

// The last tile may hang over the edge; it then repeats the last quad, and does not store it.
int tile_quad(Tile tile, int q) {
    return OUT_QUADS % TILE_QUADS == 0 ? tile.quad + q : min(tile.quad + q, OUT_QUADS - 1);
}

// Spelt as fma(), since some compilers spread an epilogue's `precise` back to the sums, and then fuse nothing themselves.
#if INTEGERS
#define ADD_PRODUCT(sum, a, b) (sum + a * b)
#else
#define ADD_PRODUCT(sum, a, b) fma(a, b, sum)
#endif

// Column i of the weights `w` takes input channel i to four output channels.
#ifdef HALF_PRODUCTS
#define HALF_TERM(weights, v, i) f16vec4(weights[i]) * float16_t(v[i])
#define MULTIPLY_ADD(sum, w, v) sum += vec4(HALF_TERM(w, v, 0) + HALF_TERM(w, v, 1) + HALF_TERM(w, v, 2) + HALF_TERM(w, v, 3))
#else
#define MULTIPLY_ADD(sum, w, v) sum = ADD_PRODUCT(ADD_PRODUCT(ADD_PRODUCT(ADD_PRODUCT(sum, w[0], v.xxxx), w[1], v.yyyy), w[2], v.zzzz), w[3], v.wwww)
#endif

void store_tile(Tile tile) {
    #pragma unroll
    for (int q = 0; q < TILE_QUADS; ++q) {
        #pragma unroll
        for (int p = 0; p < TILE_WIDTH; ++p) {
            int x = tile.x + p * X_STEP;
            bool inside = (WHOLE_TILES || x < OUT_WIDTH) && (OUT_QUADS % TILE_QUADS == 0 || tile.quad + q < OUT_QUADS);
            store_output(tile.image, tile.y, WHOLE_TILES ? x : min(x, OUT_WIDTH - 1), tile_quad(tile, q),
                         sums[p * TILE_QUADS + q], tile.wanted && inside);
        }
    }
}
