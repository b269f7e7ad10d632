// The functions that float32 and float64 share. This file is included once for each, with REAL as the type. Code that
// relies on the order of its operations, or on how NaN compares, is marked `precise` here, because a caller's `precise`
// does not apply inside a function.
REAL tp_floor(REAL x) { return floor(x); }
REAL tp_round(REAL x) { return roundEven(x); }
REAL tp_abs(REAL x) { return abs(x); }

REAL tp_min(REAL a, REAL b) {
    precise bool less = TP_KEEP(b < a);
#if ES
    // ANGLE makes branches of ?:, and a pooling has too many of those for SwiftShader.
    return mix(mix(a, b, less), b, tp_is_nan(b));
#else
    return tp_is_nan(b) ? b : less ? b : a;
#endif
}
REAL tp_max(REAL a, REAL b) {
    precise bool greater = TP_KEEP(b > a);
#if ES
    return mix(mix(a, b, greater), b, tp_is_nan(b));
#else
    return tp_is_nan(b) ? b : greater ? b : a;
#endif
}

// Returns the logarithm of a positive, finite x as the result plus `rest`. Together they hold a few more bits than a
// REAL.
REAL tp_long_log(REAL x, out REAL rest) {
    int exponent;
    precise REAL d = TP_KEEP(tp_significand(x, exponent) - 1.0);
    // ln(1 + d) is 2 atanh(z), where z = d / (2 + d).
    precise REAL inverse = QUOTIENT(REAL(1.0), 2.0 + d);
    precise REAL estimate = TP_KEEP(d * inverse);
    precise REAL shortfall = TP_KEEP(d - 2.0 * estimate);
    precise REAL correction = tp_residual(shortfall, estimate, d) * inverse;
    precise REAL z = TP_KEEP(estimate + correction);
    precise REAL tail = TP_KEEP(estimate - z) + correction + z * z * z * tp_odd_tail(z * z);
    precise REAL octaves = REAL(exponent) * LN2_HIGH;
    precise REAL high = TP_KEEP(octaves + 2.0 * z);
    precise REAL low = TP_KEEP(TP_KEEP(octaves - high) + 2.0 * z) + REAL(exponent) * LN2_LOW + 2.0 * tail;
    rest = low;
    return high;
}

// Returns exp(t + rest), where `rest` is much smaller than t. The error before the last addition is well under half a
// ULP.
REAL tp_long_exp(REAL t, REAL rest) {
    float n = roundEven((float(t) + float(rest)) * 1.442695);
    precise REAL high = TP_KEEP(t - REAL(n) * LN2_HIGH), low = TP_KEEP(rest - REAL(n) * LN2_LOW);
    precise REAL r = TP_KEEP(high + low);
    precise REAL sum = TP_KEEP(1.0 + r);
    precise REAL tail = TP_KEEP((TP_KEEP(high - r) + low) * sum + TP_KEEP(TP_KEEP(1.0 - sum) + r) + r * r * tp_exp_tail(r));
    float part = floor(n * 0.5);
    precise REAL y = TP_KEEP((sum + tail) * tp_two_to(REAL(part))) * tp_two_to(REAL(n - part));
    return abs(t) < EXP_RANGE ? y : t < 0.0 ? REAL(0.0) : REAL(TP_INFINITY);
}

// Behaves like C's pow(), so a negative base needs a whole exponent. The result is exact if a REAL can hold it.
REAL tp_pow(REAL x, REAL y) {
    // Larger exponents all behave alike: they are even, and overflow or underflow for every base but 1 and -1.
    REAL bounded = clamp(y, REAL(-1e20), REAL(1e20));
    bool whole = trunc(bounded) == bounded;
    bool odd = whole && trunc(bounded * 0.5) != bounded * 0.5;
    REAL log_rest;
    REAL logarithm = tp_long_log(abs(x), log_rest);
    precise REAL t = TP_KEEP(bounded * logarithm);
    precise REAL rest = bounded * log_rest - tp_residual(t, bounded, logarithm);
    REAL size = tp_long_exp(t, rest);
    bool endless = abs(x) == REAL(TP_INFINITY);
    if (x == 0.0 || endless) size = endless == (y < 0.0) ? REAL(0.0) : REAL(TP_INFINITY);
    if (odd && tp_sign_bit(x)) size = -size;
    if (tp_is_nan(x) || tp_is_nan(y) || (x < 0.0 && !whole && !endless)) size = REAL(TP_NAN);
    precise bool is_one = TP_KEEP(y == 0.0 || x == 1.0);
    return is_one ? REAL(1.0) : size;
}

// Behaves like C's fmod(). It uses long division, in which every subtraction is exact.
REAL tp_rem(REAL a, REAL b) {
    if (tp_is_nan(a) || tp_is_nan(b) || b == 0.0 || abs(a) == REAL(TP_INFINITY)) return REAL(TP_NAN);
    precise REAL rest = abs(a);
    precise REAL part = abs(b);
    while (part <= rest * 0.5) part *= 2.0;
    for (; part >= abs(b) && rest >= abs(b); part *= 0.5) rest -= rest >= part ? part : REAL(0.0);
    return tp_sign_bit(a) ? -rest : rest;
}

// Conversions to integers. They truncate and saturate, and NaN gives 0.
int tp_to_int(REAL x) {
    return tp_is_nan(x) ? 0 : x >= 2147483648.0 ? 0x7fffffff : int(max(x, REAL(-2147483648.0)));
}
uint tp_to_uint(REAL x) {
    return tp_is_nan(x) ? 0u : x >= 4294967296.0 ? 0xffffffffu : uint(max(x, REAL(0.0)));
}
uvec2 tp_to_uvec2(REAL x) {
    if (tp_is_nan(x)) return uvec2(0u);
    if (x >= 18446744073709551616.0) return uvec2(0xffffffffu);
    REAL high = floor(max(x, REAL(0.0)) * tp_two_to(REAL(-32.0)));
    return uvec2(tp_to_uint(x - high * 4294967296.0), tp_to_uint(high));
}
ivec2 tp_to_ivec2(REAL x) {
    if (tp_is_nan(x)) return ivec2(0);
    if (abs(x) >= 9223372036854775808.0) return x < 0.0 ? ivec2(0, int(0x80000000u)) : ivec2(-1, 0x7fffffff);
    uvec2 magnitude = tp_to_uvec2(abs(x));
    return ivec2(x < 0.0 ? uvec2(0u - magnitude.x, ~magnitude.y + uint(magnitude.x == 0u)) : magnitude);
}
