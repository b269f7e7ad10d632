// Operations on integers of up to 32 bits. They define what GLSL leaves undefined: division by zero, negative
// remainders and long shifts.
uint tp_min(uint a, uint b) { return min(a, b); }
uint tp_max(uint a, uint b) { return max(a, b); }
uint tp_abs(uint a) { return a; }
uint tp_div(uint a, uint b) { return b == 0u ? 0u : a / max(b, 1u); }
uint tp_rem(uint a, uint b) { return b == 0u ? 0u : a % max(b, 1u); }
uint tp_shift_left(uint a, uint n) { return n < 32u ? a << (n & 31u) : 0u; }
uint tp_shift_right(uint a, uint n) { return n < 32u ? a >> (n & 31u) : 0u; }

uint tp_pow(uint base, uint exponent) {
    uint result = 1u;
    for (; exponent != 0u; exponent >>= 1, base *= base) result *= (exponent & 1u) != 0u ? base : 1u;
    return result;
}

uint tp_magnitude(int a) { return a < 0 ? 0u - uint(a) : uint(a); }
int tp_with_sign(uint magnitude, bool negative) { return int(negative ? 0u - magnitude : magnitude); }

int tp_min(int a, int b) { return min(a, b); }
int tp_max(int a, int b) { return max(a, b); }
int tp_abs(int a) { return int(tp_magnitude(a)); }
int tp_div(int a, int b) { return tp_with_sign(tp_div(tp_magnitude(a), tp_magnitude(b)), (a < 0) != (b < 0)); }
int tp_rem(int a, int b) { return tp_with_sign(tp_rem(tp_magnitude(a), tp_magnitude(b)), a < 0); }
int tp_pow(int base, int exponent) {
    return exponent < 0 && tp_magnitude(base) != 1u ? 0 : int(tp_pow(uint(base), uint(exponent)));
}
