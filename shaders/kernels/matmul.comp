// Matrix products in register tiles. A convolution can be one too, with a row for each pixel. In a tile, `image` is the
// index of the matrix and `x` is the first row. With few rows, a team shares each tile's sum, and a tile has all the
// rows, so each weight is read once.
#include "tile.glsl"
#include "left_operand.glsl"
#include "weights.glsl"

VEC4 left[VEC4S_PER_STEP * TILE_WIDTH];

WEIGHTS weights_at(Tile tile, uint step, int out_vec4, int n, int column) {
    return load_right(tile.image, int(step), n, out_vec4, column);
}

void run(int item) {
    Tile tile = begin_tile(item);
    uint step = uint(member);
    // A sum whose length changes from run to run may have fewer steps than the team has members.
    if (SPLITS_SUM == 0 || step < uint(STEPS)) do {
        #pragma unroll
        for (int p = 0; p < TILE_WIDTH; ++p) {
            ivec4 origin = origin_of(tile.image, WHOLE_TILES ? tile.x + p : min(tile.x + p, OUT_WIDTH - 1));
            #pragma unroll
            for (int k = 0; k < VEC4S_PER_STEP; ++k) {
                left[k * TILE_WIDTH + p] = left_at(origin, tile.vec4_index, int(step) * VEC4S_PER_STEP + k);
            }
        }
        #pragma unroll
        for (int q = 0; q < TILE_VEC4S; ++q) {
            load_step_weights(tile, step, q);
            #pragma unroll
            for (int p = 0; p < TILE_WIDTH; ++p) {
                #pragma unroll
                for (int k = 0; k < VEC4S_PER_STEP; ++k) {
                    MULTIPLY_ADD(sums[p * TILE_VEC4S + q], weights[k], left[k * TILE_WIDTH + p]);
                }
            }
        }
    } while (next_step(step, STEPS));
    store_tile(tile);
}
