// The input pixels that one step of a convolution needs for its tile, ROW_SPACING apart. Neighbouring taps share them.
// There is a row of them for each vec4 of input channels that the step takes.
VEC4 rows[VEC4S_PER_STEP * ROW_LENGTH];

void load_row(int k, int image, int y, int first_x, int vec4_index) {
    int inner_y = clamp(y, 0, IN_HEIGHT - 1);
    // One test covers both axes. Tests of x alone would be hoisted out of the loop, and fill a Radeon's scalar registers.
    uint width = y == inner_y ? uint(IN_WIDTH) : 0u;
    #pragma unroll
    for (int i = 0; i < ROW_LENGTH; ++i) {
        int x = first_x + i * ROW_SPACING;
        VEC4 pixel = load_input(image, inner_y, clamp(x, 0, IN_WIDTH - 1), vec4_index);
        rows[k * ROW_LENGTH + i] = !PADDED || uint(x) < width ? pixel : VEC4(0);
    }
}

// The input pixel that tap t of the filter reads for pixel p of the tile, from row k.
#define ROW_AT(k, p, t) rows[(k) * ROW_LENGTH + ((p) * STRIDE_X + (t) * DILATION_X) / ROW_SPACING]
