// The entry point of every kernel. A kernel is a function of one number, its item, and a dispatch covers any range of
// items. That lets a pass exceed 65,535 workgroups, move its windows, or spread over several frames. The range ends
// at END_ITEM, which is sooner than the host says if the GPU has decided the number of items.
layout(local_size_x = WORKGROUP) in;
layout(location = 0) uniform ivec2 u_range;

// A zero that the compiler cannot recognise. llvmpipe simplifies x * 0, 0 / x and x + 0 even where they are `precise`.
#define TP_ZERO intBitsToFloat(u_range.x >> 31)

// Marks a result that must be computed as it is written. Where there is no `precise` to see to that, it passes through
// an operation that the compiler cannot see through.
#if HAS_PRECISE
#define TP_KEEP(x) (x)
#else
float TP_KEEP(float x) { return intBitsToFloat(floatBitsToInt(x) ^ (u_range.x >> 31)); }
bool TP_KEEP(bool x) { return int(x) != (u_range.x >> 31); }
#endif

#if COUNTED
// Sizes that follow from a count on the GPU are worked out in the shader, and may use this.
int floor_div(int a, int b) {
    uint divisor = uint(max(b, 1));
    return a >= 0 ? int(uint(a) / divisor) : ~int(uint(~a) / divisor);
}
#endif

void run(int item);

#if USES_TEAMS
#include "teams.glsl"
#endif

#if SOLITARY
void main() {
    // Each workgroup starts at a multiple of its size, even if the range does not.
    int item = int(uint(u_range.x) / uint(WORKGROUP) * uint(WORKGROUP) + gl_GlobalInvocationID.x);
    if (item >= u_range.x && item < END_ITEM) run(item);
}
#endif

// Wraps an offset into a ring buffer. The offset must be less than twice the ring's length.
int tp_in_ring(int offset, int length) {
    return int(min(uint(offset), uint(offset - length)));
}

// Divides by a uniform, given its reciprocal in fixed point. GPUs have no instruction for integer division.
int tp_divide(int x, int multiplier, int shift) {
    uint high, low;
    umulExtended(uint(x) << 1, uint(multiplier), high, low);
    return int(high >> shift);
}
