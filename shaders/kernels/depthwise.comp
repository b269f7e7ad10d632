// Depthwise convolution. Each channel has its own filter, so a tile is one vec4 deep.
#include "tile.glsl"
#include "row.glsl"

void run(int item) {
    Tile tile = begin_tile(item);
    uint step = uint(member);
    do {
        int kx = int(step % uint(KERNEL_WIDTH / TAPS)) * TAPS;
        int ky = int(step / uint(KERNEL_WIDTH / TAPS));
        load_row(0, tile.image, tile.y * STRIDE_Y + ky * DILATION_Y - PAD_TOP,
                 tile.x * STRIDE_X + kx * DILATION_X - PAD_LEFT, tile.vec4_index);
        #pragma unroll
        for (int t = 0; t < TAPS; ++t) {
            VEC4 weights = load_weights(ky, kx + t, tile.vec4_index);
            #pragma unroll
            for (int p = 0; p < TILE_WIDTH; ++p) {
                sums[p] = ADD_PRODUCT(sums[p], weights, ROW_AT(0, p, t));
            }
        }
    } while (next_step(step, KERNEL_HEIGHT * (KERNEL_WIDTH / TAPS)));
    store_tile(tile);
}
