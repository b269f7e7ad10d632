// float64 operations. GLSL has only arithmetic and square roots for doubles, so the other functions are series. This
// file must be included after float32.glsl.

bool tp_is_nan(double x) {
    uvec2 bits = unpackDouble2x32(x);
    return ((bits.y & 0x7fffffffu) | uint(bits.x != 0u)) > 0x7ff00000u;
}
bool tp_sign_bit(double x) { return int(unpackDouble2x32(x).y) < 0; }

// The next five functions match those in float32.glsl, except that the leading part has 26 bits.
double tp_leading(double x) { return packDouble2x32(unpackDouble2x32(x) & uvec2(0xf8000000u, 0xffffffffu)); }
double tp_two_to(double n) { return packDouble2x32(uvec2(0u, uint(int(n) + 1023) << 20)); }

double tp_significand(double x, out int exponent) {
    bool tiny = x < 1e-300lf;
    uvec2 bits = unpackDouble2x32(tiny ? x * tp_two_to(100.0lf) : x);
    int shift = int(bits.y - 0x3fe6a09eu) >> 20;
    exponent = shift - (tiny ? 100 : 0);
    return packDouble2x32(uvec2(bits.x, bits.y - (uint(shift) << 20)));
}

double tp_exp_tail(double r) {
    double sum = 1.0lf;
    #pragma unroll
    for (int i = 0; i < 12; ++i) {
        sum = 1.0lf + sum * r * TP_QUOTIENT(1.0lf, double(14 - i));
    }
    return sum * 0.5lf;
}

double tp_odd_tail(double s) {
    double sum = 0.0lf;
    #pragma unroll
    for (int i = 0; i < 10; ++i) {
        sum = sum * s + TP_QUOTIENT(1.0lf, double(23 - 2 * i));
    }
    return sum * s + 1.0lf / 3.0lf;
}

#define REAL double
#define LN2_HIGH 6.93147180369123816490e-01lf
#define LN2_LOW 1.90821492927058770002e-10lf
#define EXP_RANGE 800.0
#include "real.glsl"

double tp_exp(double x) {
    double bounded = clamp(x, -746.0lf, 710.0lf);
    double n = roundEven(bounded * 1.4426950408889634lf);
    double part = floor(n * 0.5lf);
    precise double r = (bounded - n * LN2_HIGH) - n * LN2_LOW;
    precise double y = (1.0lf + r * (1.0lf + r * tp_exp_tail(r))) * tp_two_to(part) * tp_two_to(n - part);
    return tp_is_nan(x) ? x : y;
}

double tp_logistic(double x) { return tp_div(1.0lf, 1.0lf + tp_exp(-x)); }

double tp_log(double x) {
    double rest;
    double y = tp_long_log(x, rest);
    if (x < 0.0 || tp_is_nan(x)) return double(TP_NAN);
    return x == 0.0 ? double(-TP_INFINITY) : x == double(TP_INFINITY) ? x : y + rest;
}

double tp_tanh(double x) {
    double r = 2.0lf * clamp(x, -20.0lf, 20.0lf);
    double e = abs(r) < 0.34lf ? r * (1.0lf + r * tp_exp_tail(r)) : tp_exp(r) - 1.0lf;
    return tp_is_nan(x) ? x : tp_div_unscaled(e, e + 2.0lf);
}

// Uses formula 7.1.6 of Abramowitz and Stegun, a series in which nothing cancels.
double tp_erf(double x) {
    double a = clamp(x, -6.0lf, 6.0lf);
    double term = a;
    double sum = a;
    for (int k = 1; k < 128 && abs(term) > 1e-17lf * abs(sum); ++k) {
        term *= TP_QUOTIENT(2.0lf * a * a, double(2 * k + 1));
        sum += term;
    }
    return tp_is_nan(x) ? x : clamp(1.1283791670955126lf * tp_exp(-a * a) * sum, -1.0lf, 1.0lf);
}

double tp_sine(double x, double quarters) {
    double n = roundEven(x * 0.6366197723675814lf);
    precise double r = (x - n * 1.57079632673412561417lf) - n * 6.07710050650619224932e-11lf;
    double quadrant = n + quarters - 4.0lf * floor((n + quarters) * 0.25lf);
    bool cosine = quadrant == 1.0 || quadrant == 3.0;
    double y = 1.0lf;
    #pragma unroll
    for (int i = 0; i < 8; ++i) {
        y = 1.0lf - TP_QUOTIENT(y * r * r, double((16 - 2 * i) * (cosine ? 15 - 2 * i : 17 - 2 * i)));
    }
    y = clamp(cosine ? y : y * r, -1.0lf, 1.0lf);
    return tp_is_nan(x) || abs(x) == double(TP_INFINITY) ? double(TP_NAN) : quadrant >= 2.0 ? -y : y;
}
double tp_sin(double x) { return tp_sine(x, 0.0lf); }
double tp_cos(double x) { return tp_sine(x, 1.0lf); }

double tp_atan(double x) {
    double a = abs(x) > 1.0 ? TP_QUOTIENT(1.0lf, abs(x)) : abs(x);
    a = TP_QUOTIENT(a, 1.0lf + sqrt(1.0lf + a * a));
    a = TP_QUOTIENT(a, 1.0lf + sqrt(1.0lf + a * a));
    double y = 4.0lf * a * (1.0lf - a * a * tp_odd_tail(-a * a));
    y = abs(x) > 1.0 ? 1.5707963267948966lf - y : y;
    return tp_is_nan(x) ? x : x < 0.0 ? -y : y;
}

// Converts to float32, rounding to odd. Rounding that result to float16 is then the same as rounding x directly.
float tp_round_to_odd(double x) {
    float near = float(x);
    if (tp_is_nan(x) || double(near) == x) return near;
    return uintBitsToFloat((floatBitsToUint(near) - uint(abs(double(near)) > abs(x))) | 1u);
}

#undef REAL
#undef LN2_HIGH
#undef LN2_LOW
#undef EXP_RANGE
