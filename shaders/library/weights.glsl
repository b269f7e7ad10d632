// Loads the blocks of weights that one step needs for one vec4 of a register tile's channels. The kernel defines
// weights_at(), which returns the n-th of those blocks, or with BROADCASTS one column of it.
WEIGHTS weights_at(Tile tile, uint step, int out_vec4, int n, int column);

BLOCK weights[STEP_BLOCKS];

void load_step_weights(Tile tile, uint step, int q) {
#if BROADCASTS
    // The workgroup is one subgroup, and its tiles have the same channels. So each lane loads a different column.
    VEC4 held[COLUMNS_IN_LANE];
    #pragma unroll
    for (int i = 0; i < COLUMNS_IN_LANE; ++i) {
        int place = min(i * WORKGROUP + int(gl_SubGroupInvocationARB), 4 * STEP_BLOCKS - 1);
        held[i] = weights_at(tile, step, tile_vec4(tile, q), place >> 2, place & 3);
    }
    #pragma unroll
    for (int i = 0; i < 4 * STEP_BLOCKS; ++i) {
        weights[i >> 2][i & 3] = readInvocationARB(held[i >> findMSB(WORKGROUP)], uint(i & (WORKGROUP - 1)));
    }
#else
    #pragma unroll
    for (int n = 0; n < STEP_BLOCKS; ++n) {
        weights[n] = weights_at(tile, step, tile_vec4(tile, q), n, 0);
    }
#endif
}
