// Dense and grouped convolution. One turn of the loop takes four input channels through TAPS taps of one kernel row.
// The loop is flat because llvmpipe copies the whole tile at each level of nesting.
#include "tile.glsl"
#include "row.glsl"

void run(int item) {
    Tile tile = begin_tile(item);
    if (tile.quad < 0) return;
    int first_quad = GROUPS == 1 ? 0 : tile.quad / (OUT_QUADS / GROUPS) * IN_QUADS;
    for (uint turn = 0u; turn < uint(KERNEL_HEIGHT * (KERNEL_WIDTH / TAPS) * IN_QUADS); ++turn) {
        int quad = int(turn % uint(IN_QUADS));
        int kx = int(turn / uint(IN_QUADS) % uint(KERNEL_WIDTH / TAPS)) * TAPS;
        int ky = int(turn / uint(IN_QUADS * (KERNEL_WIDTH / TAPS)));
        load_row(tile.image, tile.y * STRIDE_Y + ky * DILATION_Y - PAD_TOP,
                 tile.x * STRIDE_X + kx * DILATION_X - PAD_LEFT, first_quad + quad);
        #pragma unroll
        for (int q = 0; q < TILE_QUADS; ++q) {
            #pragma unroll
            for (int t = 0; t < TAPS; ++t) {
                BLOCK weights = load_weights(ky, kx + t, quad, tile_quad(tile, q));
                #pragma unroll
                for (int p = 0; p < TILE_WIDTH; ++p) {
                    MULTIPLY_ADD(sums[p * TILE_QUADS + q], weights, ROW_AT(p, t));
                }
            }
        }
    }
    store_tile(tile, 1);
}
