// Matrix products, and 1x1 convolutions with one matrix row for each pixel. In a tile, `image` is the index of the
// matrix and `x` is the first row.
const uint STEPS = uint(IN_VEC4S / VEC4S_PER_STEP);
const int STEP_BLOCKS = VEC4S_PER_STEP * TILE_VEC4S;

#include "tile.glsl"
#include "weights.glsl"

VEC4 left[TILE_WIDTH];

BLOCK fetch_block(Tile tile, uint step, int slot) {
    return load_right(tile.image, int(step) * VEC4S_PER_STEP + slot / TILE_VEC4S, tile_vec4(tile, slot % TILE_VEC4S));
}

void run(int item) {
    Tile tile = begin_tile(item);
    for (uint step = 0u; step < STEPS; ++step) {
        begin_step(tile, step);
        #pragma unroll
        for (int k = 0; k < VEC4S_PER_STEP; ++k) {
            #pragma unroll
            for (int p = 0; p < TILE_WIDTH; ++p) {
                int row = WHOLE_TILES ? tile.x + p : min(tile.x + p, OUT_WIDTH - 1);
                left[p] = load_left(tile.image, row, int(step) * VEC4S_PER_STEP + k);
            }
            #pragma unroll
            for (int q = 0; q < TILE_VEC4S; ++q) {
                BLOCK right = STEP_BLOCK(tile, step, k * TILE_VEC4S + q);
                #pragma unroll
                for (int p = 0; p < TILE_WIDTH; ++p) {
                    MULTIPLY_ADD(sums[p * TILE_VEC4S + q], right, left[p]);
                }
            }
        }
    }
    store_tile(tile);
}
