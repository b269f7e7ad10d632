// Dense and grouped convolution. One turn of the loop takes four input channels through TAPS taps of one kernel row.
// The loop is flat because llvmpipe copies the whole tile at each level of nesting.
const uint TURNS = uint(KERNEL_HEIGHT * (KERNEL_WIDTH / TAPS) * IN_QUADS);
const int TURN_BLOCKS = TILE_QUADS * TAPS;

#include "tile.glsl"
#include "row.glsl"
#include "weights.glsl"

// The first tap's x and y, and the quad of input channels.
ivec3 place_of(uint turn) {
    uint taps = turn / uint(IN_QUADS);
    return ivec3(taps % uint(KERNEL_WIDTH / TAPS) * uint(TAPS), taps / uint(KERNEL_WIDTH / TAPS), turn % uint(IN_QUADS));
}

BLOCK fetch_block(Tile tile, uint turn, int slot) {
    ivec3 at = place_of(turn);
    return load_weights(at.y, at.x + slot % TAPS, at.z, tile_quad(tile, slot / TAPS));
}

void run(int item) {
    Tile tile = begin_tile(item);
    int first_quad = GROUPS == 1 ? 0 : tile.quad / (OUT_QUADS / GROUPS) * IN_QUADS;
    for (uint turn = 0u; turn < TURNS; ++turn) {
        begin_turn(tile, turn);
        ivec3 at = place_of(turn);
        load_row(tile.image, tile.y * STRIDE_Y + at.y * DILATION_Y - PAD_TOP,
                 tile.x * STRIDE_X + at.x * DILATION_X - PAD_LEFT, first_quad + at.z);
        #pragma unroll
        for (int q = 0; q < TILE_QUADS; ++q) {
            #pragma unroll
            for (int t = 0; t < TAPS; ++t) {
                BLOCK weights = TURN_BLOCK(tile, turn, q * TAPS + t);
                #pragma unroll
                for (int p = 0; p < TILE_WIDTH; ++p) {
                    MULTIPLY_ADD(sums[p * TILE_QUADS + q], weights, ROW_AT(p, t));
                }
            }
        }
    }
    store_tile(tile);
}
