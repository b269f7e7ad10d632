// float64 operations. GLSL has only arithmetic and square roots for doubles, so the rest are series.
// It follows float32.glsl.

bool tp_is_nan(double x) {
    uvec2 bits = unpackDouble2x32(x);
    return ((bits.y & 0x7fffffffu) | uint(bits.x != 0u)) > 0x7ff00000u;
}
bool tp_sign_bit(double x) { return int(unpackDouble2x32(x).y) < 0; }

double tp_min(double a, double b) { return tp_is_nan(a) ? a : tp_is_nan(b) ? b : min(a, b); }
double tp_max(double a, double b) { return tp_is_nan(a) ? a : tp_is_nan(b) ? b : max(a, b); }
double tp_sqrt(double x) { return x < 0.0 ? double(TP_NAN) : sqrt(x); }

double tp_two_to(int n) { return packDouble2x32(uvec2(0u, uint(n + 1023) << 20)); }

// (exp(r) - 1) / r, for |r| up to ln 2 / 2.
double tp_exp_series(double r) {
    double sum = 1.0lf;
    #pragma unroll
    for (int i = 0; i < 12; ++i) {
        sum = 1.0lf + sum * r / double(13 - i);
    }
    return sum;
}

double tp_exp(double x) {
    double bounded = clamp(x, -746.0lf, 710.0lf);
    int n = int(roundEven(bounded * 1.4426950408889634lf));
    precise double r = (bounded - double(n) * 6.93147180369123816490e-01lf) - double(n) * 1.90821492927058770002e-10lf;
    precise double y = (1.0lf + r * tp_exp_series(r)) * tp_two_to(n >> 1) * tp_two_to(n - (n >> 1));
    return tp_is_nan(x) ? x : y;
}

// The sum of s^k / (2k + 1), which gives both the inverse tangent and the logarithm.
double tp_odd_series(double s) {
    double sum = 0.0lf;
    #pragma unroll
    for (int i = 0; i < 12; ++i) {
        sum = sum * s + 1.0lf / double(23 - 2 * i);
    }
    return sum;
}

double tp_log(double x) {
    bool tiny = x < 1e-300lf;
    uvec2 bits = unpackDouble2x32(tiny ? x * tp_two_to(100) : x);
    // The offset puts the significand between the square roots of a half and of two.
    int exponent = int(bits.y - 0x3fe6a09eu) >> 20;
    double m = packDouble2x32(uvec2(bits.x, bits.y - (uint(exponent) << 20)));
    double z = (m - 1.0lf) / (m + 1.0lf);
    double y = 2.0lf * z * tp_odd_series(z * z) + double(exponent - (tiny ? 100 : 0)) * 0.6931471805599453lf;
    if (x < 0.0 || tp_is_nan(x)) return double(TP_NAN);
    return x == 0.0 ? double(-TP_INFINITY) : x == double(TP_INFINITY) ? x : y;
}

double tp_tanh(double x) {
    double r = 2.0lf * clamp(x, -20.0lf, 20.0lf);
    double e = abs(r) < 0.34lf ? r * tp_exp_series(r) : tp_exp(r) - 1.0lf;
    return tp_is_nan(x) ? x : e / (e + 2.0lf);
}

// Abramowitz and Stegun 7.1.6, whose terms are all positive.
double tp_erf(double x) {
    double a = clamp(x, -6.0lf, 6.0lf);
    double term = a;
    double sum = a;
    for (int k = 1; k < 128 && abs(term) > 1e-17lf * abs(sum); ++k) {
        term *= 2.0lf * a * a / double(2 * k + 1);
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
        y = 1.0lf - y * r * r / double((16 - 2 * i) * (cosine ? 15 - 2 * i : 17 - 2 * i));
    }
    y = clamp(cosine ? y : y * r, -1.0lf, 1.0lf);
    return tp_is_nan(x) || abs(x) == double(TP_INFINITY) ? double(TP_NAN) : quadrant >= 2.0 ? -y : y;
}
double tp_sin(double x) { return tp_sine(x, 0.0lf); }
double tp_cos(double x) { return tp_sine(x, 1.0lf); }

double tp_atan(double x) {
    double a = abs(x) > 1.0 ? 1.0lf / abs(x) : abs(x);
    a /= 1.0lf + sqrt(1.0lf + a * a);
    a /= 1.0lf + sqrt(1.0lf + a * a);
    double y = 4.0lf * a * tp_odd_series(-a * a);
    y = abs(x) > 1.0 ? 1.5707963267948966lf - y : y;
    return tp_is_nan(x) ? x : x < 0.0 ? -y : y;
}

// To float32, rounding to odd, so that a second rounding to float16 is as good as a single one.
float tp_round_to_odd(double x) {
    float near = float(x);
    if (tp_is_nan(x) || double(near) == x) return near;
    return uintBitsToFloat((floatBitsToUint(near) - uint(abs(double(near)) > abs(x))) | 1u);
}

#define REAL double
#include "real.glsl"
#undef REAL
