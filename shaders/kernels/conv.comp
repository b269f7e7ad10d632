// Dense and grouped convolution. One step of the loop takes four input channels through TAPS taps of one filter row.
// There is a single flat loop because llvmpipe copies the whole tile for each nested loop.
#include "tile.glsl"
#include "row.glsl"

// Returns what a step works on: the x and y of its first tap, and its vec4 of input channels.
ivec3 place_of(uint step) {
    uint taps = step / uint(IN_VEC4S);
    return ivec3(taps % uint(KERNEL_WIDTH / TAPS) * uint(TAPS), taps / uint(KERNEL_WIDTH / TAPS), step % uint(IN_VEC4S));
}

void run(int item) {
    Tile tile = begin_tile(item);
    int first_vec4 = GROUPS == 1 ? 0 : tile.vec4_index / (OUT_VEC4S / GROUPS) * IN_VEC4S;
    uint step = uint(member);
    do {
        ivec3 at = place_of(step);
        load_row(tile.image, tile.y * STRIDE_Y + at.y * DILATION_Y - PAD_TOP,
                 tile.x * STRIDE_X + at.x * DILATION_X - PAD_LEFT, first_vec4 + at.z);
        #pragma unroll
        for (int q = 0; q < TILE_VEC4S; ++q) {
            #pragma unroll
            for (int t = 0; t < TAPS; ++t) {
                BLOCK weights = load_weights(at.y, at.x + t, at.z, tile_vec4(tile, q));
                #pragma unroll
                for (int p = 0; p < TILE_WIDTH; ++p) {
                    MULTIPLY_ADD(sums[p * TILE_VEC4S + q], weights, ROW_AT(p, t));
                }
            }
        }
    } while (next_step(step, KERNEL_HEIGHT * (KERNEL_WIDTH / TAPS) * IN_VEC4S));
    store_tile(tile);
}
