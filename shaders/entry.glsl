// Every kernel is a function of one number, its item. A dispatch covers any range of items, which is how a pass
// outgrows 65,535 workgroups, moves its windows, or spans frames.
layout(local_size_x = WORKGROUP) in;
layout(location = 0) uniform ivec2 u_range;

void run(int item);

void main() {
    int item = u_range.x + int(gl_GlobalInvocationID.x);
    if (item < u_range.y) run(item);
}

// Divides by a number that is only known as a uniform, given its reciprocal in fixed point: GPUs have no integer divider.
int tp_divide(int x, int multiplier, int shift) {
    uint high, low;
    umulExtended(uint(x), uint(multiplier), high, low);
    return int(high >> shift);
}
