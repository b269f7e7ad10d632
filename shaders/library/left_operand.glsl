// The left operand of a matrix product. origin_of() does the work that depends only on the row, so that a kernel can do
// it before its loop. left_at() then gives the k-th vec4 of that row, for the product with the columns from `out_vec4`.
#if PATCHES
// For a convolution, a row is the patch of input under the filter: each tap in turn, with all of a group's channels.
ivec4 origin_of(int matrix, int row) {
    int line = OVER_OUT_X(row);
    int plane = OVER_OUT_Y(line);
    int image = OVER_OUT_Z(plane);
    return ivec4(ivec3(row - line * OUT_X, line - plane * OUT_Y, plane - image * OUT_Z) * STRIDES - ivec3(PAD_X, PAD_Y, PAD_Z), image);
}

VEC4 left_at(ivec4 origin, int out_vec4, int k) {
    uint tap = uint(k) / uint(GROUP_VEC4S);
    uint line = tap / TAPS.x;
    ivec3 at = origin.xyz + ivec3(tap % TAPS.x, line % TAPS.y, line / TAPS.y) * DILATIONS;
    ivec3 inner = clamp(at, ivec3(0), ivec3(IN_X, IN_Y, IN_Z) - 1);
    int first = GROUPS == 1 ? 0 : out_vec4 / (OUT_VEC4S / GROUPS) * GROUP_VEC4S;
    VEC4 pixel = load_left(origin.w, inner.z, inner.y, inner.x, first + int(uint(k) % uint(GROUP_VEC4S)));
    return at == inner ? pixel : VEC4(0);
}
#else
ivec4 origin_of(int matrix, int row) { return ivec4(row, 0, 0, matrix); }

VEC4 left_at(ivec4 origin, int out_vec4, int k) { return load_left(origin.w, origin.x, k); }
#endif
