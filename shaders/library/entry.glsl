// Every kernel is a function of one number, its item. A dispatch covers any range of items, which is how a pass
// outgrows 65,535 workgroups, moves its windows, or spans frames.
layout(local_size_x = WORKGROUP) in;
layout(location = 0) uniform ivec2 u_range;

// A zero that no compiler can see. llvmpipe takes x * 0, 0 / x and x + 0 for granted, even where they are `precise`.
#define TP_ZERO intBitsToFloat(u_range.x >> 31)

void run(int item);

bool in_range;

void main() {
    // Workgroups begin at multiples of their size, wherever the range does.
    int item = int(uint(u_range.x) / uint(WORKGROUP) * uint(WORKGROUP) + gl_GlobalInvocationID.x);
    in_range = item >= u_range.x && item < u_range.y;
#ifdef COOPERATIVE
    // Every invocation has a share of the loading to do. Those out of range repeat an item, and store nothing.
    if (u_range.x < u_range.y) run(clamp(item, u_range.x, u_range.y - 1));
#else
    if (in_range) run(item);
#endif
}

// For an offset below twice the ring's length.
int tp_in_ring(int offset, int length) {
    return int(min(uint(offset), uint(offset - length)));
}

// Divides by a number that is only known as a uniform, given its reciprocal in fixed point: GPUs have no integer divider.
int tp_divide(int x, int multiplier, int shift) {
    uint high, low;
    umulExtended(uint(x), uint(multiplier), high, low);
    return int(high >> shift);
}
