// What float32 and float64 share; included once for each, as REAL.
REAL tp_floor(REAL x) { return floor(x); }
REAL tp_round(REAL x) { return roundEven(x); }
REAL tp_abs(REAL x) { return abs(x); }

// C's pow: a negative base takes whole exponents.
REAL tp_pow(REAL x, REAL y) {
    bool endless = abs(y) == REAL(TP_INFINITY);
    bool whole = endless || floor(y) == y;
    bool odd = whole && !endless && floor(y * 0.5) != y * 0.5;
    REAL magnitude = abs(x) == 1.0 && !tp_is_nan(y) ? REAL(1.0) : tp_exp(y * tp_log(abs(x)));
    if (y == 0.0 || x == 1.0) return REAL(1.0);
    if (y == 1.0) return x;
    if (x < 0.0 && !whole && x != REAL(-TP_INFINITY)) return REAL(TP_NAN);
    return odd && tp_sign_bit(x) ? -magnitude : magnitude;
}

// C's fmod, by long division, in which every subtraction is exact.
REAL tp_rem(REAL a, REAL b) {
    if (tp_is_nan(a) || tp_is_nan(b) || b == 0.0 || abs(a) == REAL(TP_INFINITY)) return REAL(TP_NAN);
    precise REAL rest = abs(a);
    precise REAL part = abs(b);
    while (part <= rest * 0.5) part *= 2.0;
    for (; part >= abs(b) && rest >= abs(b); part *= 0.5) rest -= rest >= part ? part : REAL(0.0);
    return tp_sign_bit(a) ? -rest : rest;
}

// Truncating conversions that saturate; NaN gives 0.
int tp_to_int(REAL x) {
    return tp_is_nan(x) ? 0 : x >= 2147483648.0 ? 0x7fffffff : int(max(x, REAL(-2147483648.0)));
}
uint tp_to_uint(REAL x) {
    return tp_is_nan(x) ? 0u : x >= 4294967296.0 ? 0xffffffffu : uint(max(x, REAL(0.0)));
}
uvec2 tp_to_uvec2(REAL x) {
    if (x >= 18446744073709551616.0) return uvec2(0xffffffffu);
    REAL high = floor(max(x, REAL(0.0)) / 4294967296.0);
    return tp_is_nan(x) ? uvec2(0u) : uvec2(tp_to_uint(x - high * 4294967296.0), tp_to_uint(high));
}
ivec2 tp_to_ivec2(REAL x) {
    if (abs(x) >= 9223372036854775808.0) return x < 0.0 ? ivec2(0, int(0x80000000u)) : ivec2(-1, 0x7fffffff);
    uvec2 magnitude = tp_to_uvec2(abs(x));
    return ivec2(x < 0.0 ? uvec2(0u - magnitude.x, ~magnitude.y + uint(magnitude.x == 0u)) : magnitude);
}
