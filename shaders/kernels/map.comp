// Elementwise work, and data movement (where the kernel is reported as "raster"). The generated compute_vec4() computes
// four elements and stores them. If ELEMENT is defined, this file does that instead, an element at a time.
#ifdef ELEMENT
void compute_vec4(int vec4_index) {
    ELEMENT lanes[4] = ELEMENT[4](ELEMENT(0), ELEMENT(0), ELEMENT(0), ELEMENT(0));
    // The loop starts from a zero that the compiler cannot see, so that it is not unrolled.
    for (int lane = u_range.x >> 31; lane < 4; ++lane)
        lanes = ELEMENT[4](lanes[1], lanes[2], lanes[3], compute_element(vec4_index, lane));
    store_vec4(vec4_index, lanes);
}
#endif

void run(int item) {
    int end = min((item + 1) * VEC4S_PER_ITEM, VEC4S);
    for (int vec4_index = item * VEC4S_PER_ITEM; vec4_index < end; ++vec4_index) {
        compute_vec4(vec4_index);
#if HAS_SIBLING
        compute_sibling(vec4_index);
#endif
    }
}
