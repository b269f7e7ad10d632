// Dense and grouped convolution. One step of the loop takes VEC4S_PER_STEP vec4s of input channels through TAPS taps of
// one filter row. There is a single flat loop because llvmpipe copies the whole tile for each nested loop.
#include "tile.glsl"
#include "row.glsl"
#include "weights.glsl"

const uint CHANNEL_STEPS = uint(IN_VEC4S / VEC4S_PER_STEP);

// Returns what a step works on: the x and y of its first tap, and its first vec4 of input channels.
ivec3 place_of(uint step) {
    uint taps = step / CHANNEL_STEPS;
    return ivec3(taps % uint(KERNEL_WIDTH / TAPS) * uint(TAPS), taps / uint(KERNEL_WIDTH / TAPS), step % CHANNEL_STEPS * uint(VEC4S_PER_STEP));
}

WEIGHTS weights_at(Tile tile, uint step, int out_vec4, int n, int column) {
    ivec3 at = place_of(step) + ivec3(uint(n) % uint(TAPS), 0, uint(n) / uint(TAPS));
    return load_weights(at.y, at.x, at.z, out_vec4, column);
}

void run(int item) {
    Tile tile = begin_tile(item);
    int first_vec4 = GROUPS == 1 ? 0 : tile.vec4_index / (OUT_VEC4S / GROUPS) * IN_VEC4S;
    uint step = uint(member);
    do {
        ivec3 at = place_of(step);
        #pragma unroll
        for (int k = 0; k < VEC4S_PER_STEP; ++k) {
            load_row(k, tile.image, tile.y * STRIDE_Y + at.y * DILATION_Y - PAD_TOP,
                     tile.x * STRIDE_X + at.x * DILATION_X - PAD_LEFT, first_vec4 + at.z + k);
        }
        #pragma unroll
        for (int q = 0; q < TILE_VEC4S; ++q) {
            load_step_weights(tile, step, q);
            #pragma unroll
            for (int p = 0; p < TILE_WIDTH; ++p) {
                #pragma unroll
                for (int k = 0; k < VEC4S_PER_STEP; ++k) {
                    #pragma unroll
                    for (int t = 0; t < TAPS; ++t) {
                        MULTIPLY_ADD(sums[p * TILE_VEC4S + q], weights[k * TAPS + t], ROW_AT(k, p, t));
                    }
                }
            }
        }
    } while (next_step(step, KERNEL_HEIGHT * (KERNEL_WIDTH / TAPS) * int(CHANNEL_STEPS)));
    store_tile(tile);
}
