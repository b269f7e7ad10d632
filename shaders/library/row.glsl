// The input pixels that one step of a convolution needs for its tile, ROW_SPACING apart. Neighbouring taps share them.
VEC4 row[ROW_LENGTH];

void load_row(int image, int y, int first_x, int vec4_index) {
    int inner_y = clamp(y, 0, IN_HEIGHT - 1);
    #pragma unroll
    for (int i = 0; i < ROW_LENGTH; ++i) {
        int x = first_x + i * ROW_SPACING;
        int inner_x = clamp(x, 0, IN_WIDTH - 1);
        VEC4 pixel = load_input(image, inner_y, inner_x, vec4_index);
        row[i] = !PADDED || (x == inner_x && y == inner_y) ? pixel : VEC4(0);
    }
}

// The input pixel that tap t of the filter reads for pixel p of the tile.
#define ROW_AT(p, t) row[(p * STRIDE_X + t * DILATION_X) / ROW_SPACING]
