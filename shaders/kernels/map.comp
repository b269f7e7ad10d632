// Elementwise work and data movement (the raster kernel): compute_quad() works out four elements and stores them.
void run(int item) {
    int end = min((item + 1) * QUADS_PER_ITEM, QUADS);
    for (int quad = item * QUADS_PER_ITEM; quad < end; ++quad) compute_quad(quad);
}
