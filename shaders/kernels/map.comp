// Elementwise work, and data movement (where the kernel is reported as "raster"). The generated compute_vec4() computes
// four elements and stores them.
void run(int item) {
    int end = min((item + 1) * VEC4S_PER_ITEM, VEC4S);
    for (int vec4_index = item * VEC4S_PER_ITEM; vec4_index < end; ++vec4_index) compute_vec4(vec4_index);
}
