// Matrix products, and 1x1 convolutions, whose rows are pixels. A tile's `image` is its matrix and `x` its first row.
const uint TURNS = uint(IN_QUADS / QUADS_PER_TURN);
const int TURN_BLOCKS = QUADS_PER_TURN * TILE_QUADS;

#include "tile.glsl"
#include "weights.glsl"

QUAD left[TILE_WIDTH];

BLOCK fetch_block(Tile tile, uint turn, int slot) {
    return load_right(tile.image, int(turn) * QUADS_PER_TURN + slot / TILE_QUADS, tile_quad(tile, slot % TILE_QUADS));
}

void run(int item) {
    Tile tile = begin_tile(item);
    for (uint turn = 0u; turn < TURNS; ++turn) {
        begin_turn(tile, turn);
        #pragma unroll
        for (int k = 0; k < QUADS_PER_TURN; ++k) {
            #pragma unroll
            for (int p = 0; p < TILE_WIDTH; ++p) {
                int row = WHOLE_TILES ? tile.x + p : min(tile.x + p, OUT_WIDTH - 1);
                left[p] = load_left(tile.image, row, int(turn) * QUADS_PER_TURN + k);
            }
            #pragma unroll
            for (int q = 0; q < TILE_QUADS; ++q) {
                BLOCK right = TURN_BLOCK(tile, turn, k * TILE_QUADS + q);
                #pragma unroll
                for (int p = 0; p < TILE_WIDTH; ++p) {
                    MULTIPLY_ADD(sums[p * TILE_QUADS + q], right, left[p]);
                }
            }
        }
    }
    store_tile(tile);
}
