// Operations on 64-bit integers, each held as two words with the low one first. A uvec2 is a uint64, and an ivec2 an
// int64.
uvec2 tp_add(uvec2 a, uvec2 b) { return uvec2(a.x + b.x, a.y + b.y + uint(a.x + b.x < a.x)); }
uvec2 tp_sub(uvec2 a, uvec2 b) { return uvec2(a.x - b.x, a.y - b.y - uint(a.x < b.x)); }
uvec2 tp_neg(uvec2 a) { return tp_sub(uvec2(0u), a); }
uvec2 tp_abs(uvec2 a) { return a; }
bool tp_less(uvec2 a, uvec2 b) { return a.y < b.y || (a.y == b.y && a.x < b.x); }
bool tp_less_equal(uvec2 a, uvec2 b) { return !tp_less(b, a); }
uvec2 tp_min(uvec2 a, uvec2 b) { return tp_less(b, a) ? b : a; }
uvec2 tp_max(uvec2 a, uvec2 b) { return tp_less(a, b) ? b : a; }

uvec2 tp_mul(uvec2 a, uvec2 b) {
    uint high, low;
    umulExtended(a.x, b.x, high, low);
    return uvec2(low, high + a.x * b.y + a.y * b.x);
}

uvec2 tp_shift_left(uvec2 a, uvec2 count) {
    uint n = count.x & 31u;
    uvec2 near = uvec2(a.x << n, a.y << n | a.x >> 1 >> (31u - n));
    return count.y != 0u || count.x > 63u ? uvec2(0u) : count.x > 31u ? uvec2(0u, near.x) : near;
}

uvec2 tp_shift_right(uvec2 a, uvec2 count) {
    uint n = count.x & 31u;
    uvec2 near = uvec2(a.x >> n | a.y << 1 << (31u - n), a.y >> n);
    return count.y != 0u || count.x > 63u ? uvec2(0u) : count.x > 31u ? uvec2(near.y, 0u) : near;
}

// Returns the quotient in xy and the remainder in zw. The loop is skipped when both operands fit in 32 bits.
uvec4 tp_long_divide(uvec2 a, uvec2 b) {
    if (b == uvec2(0u)) return uvec4(0u);
    if (a.y == 0u && b.y == 0u) return uvec4(a.x / b.x, 0u, a.x % b.x, 0u);
    uvec2 rest = uvec2(0u);
    for (int i = 0; i < 64; ++i) {
        bool carry = rest.y >> 31 != 0u;
        rest = uvec2(rest.x << 1 | a.y >> 31, rest.y << 1 | rest.x >> 31);
        bool fits = carry || !tp_less(rest, b);
        rest = fits ? tp_sub(rest, b) : rest;
        a = uvec2(a.x << 1 | uint(fits), a.y << 1 | a.x >> 31);
    }
    return uvec4(a, rest);
}
uvec2 tp_div(uvec2 a, uvec2 b) { return tp_long_divide(a, b).xy; }
uvec2 tp_rem(uvec2 a, uvec2 b) { return tp_long_divide(a, b).zw; }

uvec2 tp_pow(uvec2 base, uvec2 exponent) {
    uvec2 result = uvec2(1u, 0u);
    for (; exponent != uvec2(0u); exponent = tp_shift_right(exponent, uvec2(1u, 0u))) {
        result = (exponent.x & 1u) != 0u ? tp_mul(result, base) : result;
        base = tp_mul(base, base);
    }
    return result;
}

uvec2 tp_magnitude(ivec2 a) { return a.y < 0 ? tp_neg(uvec2(a)) : uvec2(a); }
ivec2 tp_with_sign(uvec2 magnitude, bool negative) { return ivec2(negative ? tp_neg(magnitude) : magnitude); }

ivec2 tp_add(ivec2 a, ivec2 b) { return ivec2(tp_add(uvec2(a), uvec2(b))); }
ivec2 tp_sub(ivec2 a, ivec2 b) { return ivec2(tp_sub(uvec2(a), uvec2(b))); }
ivec2 tp_mul(ivec2 a, ivec2 b) { return ivec2(tp_mul(uvec2(a), uvec2(b))); }
ivec2 tp_neg(ivec2 a) { return ivec2(tp_neg(uvec2(a))); }
ivec2 tp_abs(ivec2 a) { return ivec2(tp_magnitude(a)); }
bool tp_less(ivec2 a, ivec2 b) { return a.y < b.y || (a.y == b.y && uint(a.x) < uint(b.x)); }
bool tp_less_equal(ivec2 a, ivec2 b) { return !tp_less(b, a); }
ivec2 tp_min(ivec2 a, ivec2 b) { return tp_less(b, a) ? b : a; }
ivec2 tp_max(ivec2 a, ivec2 b) { return tp_less(a, b) ? b : a; }
ivec2 tp_div(ivec2 a, ivec2 b) { return tp_with_sign(tp_div(tp_magnitude(a), tp_magnitude(b)), (a.y < 0) != (b.y < 0)); }
ivec2 tp_rem(ivec2 a, ivec2 b) { return tp_with_sign(tp_rem(tp_magnitude(a), tp_magnitude(b)), a.y < 0); }
ivec2 tp_pow(ivec2 base, ivec2 exponent) {
    return exponent.y < 0 && tp_magnitude(base) != uvec2(1u, 0u) ? ivec2(0) : ivec2(tp_pow(uvec2(base), uvec2(exponent)));
}

ivec2 tp_widen(int a) { return ivec2(a, a >> 31); }
uvec2 tp_widen(uint a) { return uvec2(a, 0u); }

// Converts the top 32 bits, with all lower bits ORed into the last one. They round just as the whole number would.
float tp_to_float(uvec2 a) {
    uint excess = uint(findMSB(a.y) + 1);
    uint top = tp_shift_right(a, uvec2(excess, 0u)).x | uint(excess != 0u && a.x << ((32u - excess) & 31u) != 0u);
    return float(top) * uintBitsToFloat((127u + excess) << 23);
}
float tp_to_float(ivec2 a) { return tp_to_float(tp_magnitude(a)) * (a.y < 0 ? -1.0 : 1.0); }
