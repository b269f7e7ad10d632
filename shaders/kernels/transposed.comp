// Transposed convolution, as a gather. A tile's pixels lie STRIDE_X apart, so they all use the same taps, and no
// multiplication by an inserted zero is ever made.
#include "tile.glsl"
#include "row.glsl"

const int TAPS_X = (KERNEL_WIDTH + STRIDE_X - 1) / STRIDE_X;
const int TAPS_Y = (KERNEL_HEIGHT + STRIDE_Y - 1) / STRIDE_Y;

void run(int item) {
    Tile tile = begin_tile(item);
    int first_quad = GROUPS == 1 ? 0 : tile.quad / (OUT_QUADS / GROUPS) * IN_QUADS;
    const uvec2 stride = uvec2(STRIDE_X, STRIDE_Y);
    uvec2 position = uvec2(tile.x + PAD_LEFT, tile.y + PAD_TOP);
    for (uint turn = 0u; turn < uint(TAPS_Y * TAPS_X * IN_QUADS); ++turn) {
        int quad = int(turn % uint(IN_QUADS));
        uvec2 back = uvec2(turn / uint(IN_QUADS) % uint(TAPS_X), turn / uint(IN_QUADS * TAPS_X));
        ivec2 tap = ivec2(position % stride + back * stride);
        if (tap.x >= KERNEL_WIDTH || tap.y >= KERNEL_HEIGHT) continue;
        ivec2 source = ivec2(position / stride) - ivec2(back);
        load_row(tile.image, source.y, source.x, first_quad + quad);
        #pragma unroll
        for (int q = 0; q < TILE_QUADS; ++q) {
            BLOCK weights = load_weights(tap.y, tap.x, quad, tile_quad(tile, q));
            #pragma unroll
            for (int p = 0; p < TILE_WIDTH; ++p) {
                MULTIPLY_ADD(sums[p * TILE_QUADS + q], weights, row[p]);
            }
        }
    }
    store_tile(tile);
}
