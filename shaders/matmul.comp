// Matrix products, and 1x1 convolutions, whose rows are pixels. A tile's `image` is its matrix and `x` its first row.
#include "tile.glsl"

QUAD left[TILE_WIDTH];

void run(int item) {
    Tile tile = begin_tile(item);
    if (tile.quad < 0) return;
    for (int first = 0; first < IN_QUADS; first += QUADS_PER_TURN) {
        #pragma unroll
        for (int k = 0; k < QUADS_PER_TURN; ++k) {
            #pragma unroll
            for (int p = 0; p < TILE_WIDTH; ++p) {
                left[p] = load_left(tile.image, WHOLE_TILES ? tile.x + p : min(tile.x + p, OUT_WIDTH - 1), first + k);
            }
            #pragma unroll
            for (int q = 0; q < TILE_QUADS; ++q) {
                BLOCK right = load_right(tile.image, first + k, tile_quad(tile, q));
                #pragma unroll
                for (int p = 0; p < TILE_WIDTH; ++p) {
                    MULTIPLY_ADD(sums[p * TILE_QUADS + q], right, left[p]);
                }
            }
        }
    }
    store_tile(tile, 1);
}
