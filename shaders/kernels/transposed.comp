// Transposed convolution, computed as a gather. A tile's pixels lie STRIDE_X apart, so they all use the same taps, and
// the zeros that the definition inserts are never multiplied.
#include "tile.glsl"
#include "row.glsl"

const int TAPS_X = (KERNEL_WIDTH + STRIDE_X - 1) / STRIDE_X;
const int TAPS_Y = (KERNEL_HEIGHT + STRIDE_Y - 1) / STRIDE_Y;

void run(int item) {
    Tile tile = begin_tile(item);
    int first_vec4 = GROUPS == 1 ? 0 : tile.vec4_index / (OUT_VEC4S / GROUPS) * IN_VEC4S;
    const uvec2 stride = uvec2(STRIDE_X, STRIDE_Y);
    uvec2 position = uvec2(tile.x + PAD_LEFT, tile.y + PAD_TOP);
    uint step = uint(member);
    do {
        int vec4_index = int(step % uint(IN_VEC4S));
        uvec2 back = uvec2(step / uint(IN_VEC4S) % uint(TAPS_X), step / uint(IN_VEC4S * TAPS_X));
        ivec2 tap = ivec2(position % stride + back * stride);
        if (tap.x >= KERNEL_WIDTH || tap.y >= KERNEL_HEIGHT) continue;
        ivec2 source = ivec2(position / stride) - ivec2(back);
        load_row(0, tile.image, source.y, source.x, first_vec4 + vec4_index);
        #pragma unroll
        for (int q = 0; q < TILE_VEC4S; ++q) {
            BLOCK weights = load_weights(tap.y, tap.x, vec4_index, tile_vec4(tile, q), 0);
            #pragma unroll
            for (int p = 0; p < TILE_WIDTH; ++p) {
                MULTIPLY_ADD(sums[p * TILE_VEC4S + q], weights, rows[p]);
            }
        }
    } while (next_step(step, TAPS_Y * TAPS_X * IN_VEC4S));
    store_tile(tile);
}
