// A register tile holds the sums of TILE_WIDTH pixels (or matrix rows) by TILE_VEC4S groups of four output channels.
#include "multiply.glsl"

// Moves on to this invocation's next step of a sum, and returns whether there is one. Its first step is `member`.
bool next_step(inout uint step, int count) { return (step += uint(TEAM)) < uint(LOOP_COUNT(count)); }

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
    int run_index = int(uint(item) / uint(TILE_RUN));
    int whole_runs = OVER_BLOCKS(run_index);
    int number = whole_runs * TILE_RUN + int(uint(item) % uint(TILE_RUN));
    int tile = min(number, TILES - 1);
    int row = OVER_ROW_TILES(tile);
    int image = OVER_OUT_HEIGHT(row);
    uint column = uint(tile - row * ROW_TILES);
    int x = int(column / uint(X_SPACING) * uint(X_SPACING * TILE_WIDTH) + column % uint(X_SPACING));
    return Tile(image, row - image * OUT_HEIGHT, x, (run_index - whole_runs * BLOCKS) * TILE_VEC4S, in_range && tile == number);
}

// Returns the index of the tile's q-th vec4 of channels. A tile that overhangs the last channel repeats the last vec4,
// and does not store the repeats.
int tile_vec4(Tile tile, int q) {
    return WHOLE_BLOCKS ? tile.vec4_index + q : min(tile.vec4_index + q, OUT_VEC4S - 1);
}

void store_sum(Tile tile, int p, int q, VEC4 sum) {
    int x = tile.x + p * X_SPACING;
    bool inside = (WHOLE_TILES || x < OUT_WIDTH) && (WHOLE_BLOCKS || tile.vec4_index + q < OUT_VEC4S);
    store_output(tile.image, tile.y, WHOLE_TILES ? x : min(x, OUT_WIDTH - 1), tile_vec4(tile, q), sum, tile.wanted && inside);
}

#if SPLITS_SUM
// Each member has summed its own steps. They exchange their tiles, and then each adds up and stores a part of the tile.
const int TILE_SIZE = TILE_WIDTH * TILE_VEC4S;
SHARED(VEC4, parts, TILE_SIZE * (WORKGROUP + 1));

void store_tile(Tile tile) {
    #pragma unroll
    for (int i = 0; i < TILE_WIDTH * TILE_VEC4S; ++i) {
        SHARED_STORE(parts, i * (WORKGROUP + 1) + invocation, sums[i]);
    }
    SYNC();
    for (int i = member; i < LOOP_COUNT(TILE_SIZE); i += TEAM) {
        VEC4 sum = VEC4(0);
        for (int other = 0; other < LOOP_COUNT(TEAM); other += 2) {
            int at = i * (WORKGROUP + 1) + invocation + (other - member) * MEMBER_STRIDE;
            sum += SHARED_LOAD(parts, at) + SHARED_LOAD(parts, at + MEMBER_STRIDE);
        }
        store_sum(tile, i / TILE_VEC4S, i % TILE_VEC4S, sum);
    }
}
#else
#if ROLLS_STORES
// Each turn stores the first vec4 of every pixel, and moves the others down. An index that varied would put the tile in memory.
void store_tile(Tile tile) {
    int q = 0;
    do {
        #pragma unroll
        for (int p = 0; p < TILE_WIDTH; ++p) {
            store_sum(tile, p, q, sums[p * TILE_VEC4S]);
            #pragma unroll
            for (int v = 0; v < LATER_VEC4S; ++v) {
                sums[p * TILE_VEC4S + v] = sums[p * TILE_VEC4S + v + 1];
            }
        }
    } while (++q < TILE_VEC4S + (u_range.x >> 31));
}
#else
void store_tile(Tile tile) {
    #pragma unroll
    for (int q = 0; q < TILE_VEC4S; ++q) {
        #pragma unroll
        for (int p = 0; p < TILE_WIDTH; ++p) {
            store_sum(tile, p, q, sums[p * TILE_VEC4S + q]);
        }
    }
}
#endif
#endif
