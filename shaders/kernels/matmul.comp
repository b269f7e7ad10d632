// Matrix products in register tiles. A convolution can be one too, with a row for each pixel. In a tile, `image` is the
// index of the matrix and `x` is the first row. With few rows, a team shares each tile's sum, and a tile has all the
// rows, so each weight is read once.
#include "tile.glsl"
#include "left_operand.glsl"

VEC4 left[TILE_WIDTH];

void run(int item) {
    Tile tile = begin_tile(item);
    uint step = uint(member);
    do {
        #pragma unroll
        for (int k = 0; k < VEC4S_PER_STEP; ++k) {
            #pragma unroll
            for (int p = 0; p < TILE_WIDTH; ++p) {
                int row = WHOLE_TILES ? tile.x + p : min(tile.x + p, OUT_WIDTH - 1);
                left[p] = left_at(origin_of(tile.image, row), tile.vec4_index, int(step) * VEC4S_PER_STEP + k);
            }
            #pragma unroll
            for (int q = 0; q < TILE_VEC4S; ++q) {
                BLOCK right = load_right(tile.image, int(step), k, tile_vec4(tile, q));
                #pragma unroll
                for (int p = 0; p < TILE_WIDTH; ++p) {
                    MULTIPLY_ADD(sums[p * TILE_VEC4S + q], right, left[p]);
                }
            }
        }
    } while (next_step(step, STEPS));
    store_tile(tile);
}
