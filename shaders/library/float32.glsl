// float32 operations with IEEE results where GLSL's built-ins are inexact or undefined.
#define TP_NAN uintBitsToFloat(0x7fc00000u)
#define TP_INFINITY uintBitsToFloat(0x7f800000u)
// Each step of Newton's method is scaled by this, so that its own error never spoils an estimate that was already
// right.
#define TP_UNDERSTEP 0.999999

// Tests the bits, because a compiler may assume that x != x never holds.
bool tp_is_nan(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }
bool tp_sign_bit(float x) { return floatBitsToInt(x) < 0; }

// Returns the leading 12 bits of x. The product of two such parts is exact.
float tp_leading(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u); }
// Returns 2^n. n must be a whole number for which that is a normal float.
float tp_two_to(float n) { return intBitsToFloat((int(n) + 127) << 23); }

// Splits a positive x into the result times 2^exponent. The result lies between sqrt(1/2) and sqrt(2).
float tp_significand(float x, out int exponent) {
    bool tiny = x < 1e-30;
    int bits = floatBitsToInt(tiny ? x * tp_two_to(32.0) : x);
    int shift = (bits - 0x3f3504f3) >> 23;
    exponent = shift - (tiny ? 32 : 0);
    return intBitsToFloat(bits - (shift << 23));
}

// Returns (exp(r) - 1 - r) / r^2, for |r| up to ln(2) / 2.
float tp_exp_tail(float r) {
    return 0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0 + r * (1.0 / 40320.0))))));
}

// Returns the sum of s^k / (2k + 3), a series that both the inverse tangent and the logarithm use.
float tp_odd_tail(float s) {
    return 1.0 / 3.0 + s * (0.2 + s * (1.0 / 7.0 + s * (1.0 / 9.0 + s * (1.0 / 11.0 + s * (1.0 / 13.0 + s * (1.0 / 15.0))))));
}

// Returns false for zero and for NaN, so that one comparison catches both special cases.
bool tp_has_size(float x) {
    precise bool result = TP_KEEP(TP_KEEP(abs(x)) > 0.0);
    return result;
}

float tp_exp(float x) { return !tp_has_size(x) ? x + 1.0 : x > 88.72283 ? TP_INFINITY : exp(max(x, -104.0)); }

// For d near 1, 2 - d replaces 1 / d. The result then reaches exactly 1 and never exceeds it, however the driver
// divides.
float tp_logistic(float x) {
    float d = 1.0 + exp(-x);
    float y = d < 1.0001 ? 2.0 - d : TP_QUOTIENT(1.0, d);
    return tp_has_size(x) ? y : x + 0.5;
}

float tp_log(float x) {
    // Near 1, drivers promise only an absolute error, so a series is used there.
    float d = x - 1.0;
    float y = abs(d) < 0.03125 ? d * (1.0 - d * (0.5 - d * (1.0 / 3.0 - d * (0.25 - d * 0.2)))) : log(x);
    return x < 0.0 || tp_is_nan(x) ? TP_NAN : x == 0.0 ? -TP_INFINITY : x == TP_INFINITY ? x : y;
}

float tp_tanh(float x) {
    float s = x * x;
    float size = 1.0 - TP_QUOTIENT(2.0, exp(2.0 * min(abs(x), 10.0)) + 1.0);
    float series = x * (1.0 - s * (1.0 / 3.0 - s * (2.0 / 15.0 - s * (17.0 / 315.0))));
    return tp_is_nan(x) ? x : abs(x) < 0.125 ? series : x < 0.0 ? -size : size;
}

// Uses formula 7.1.26 of Abramowitz and Stegun. Near 0, where its relative error is large, Maclaurin's series is used.
float tp_erf(float x) {
    float a = min(abs(x), 8.0);
    float s = a * a;
    float t = TP_QUOTIENT(1.0, 1.0 + 0.3275911 * a);
    float tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    float series = 1.128379167 * a * (1.0 - s * (1.0 / 3.0 - s * (0.1 - s * (1.0 / 42.0))));
    float y = a < 0.25 ? series : 1.0 - tail * exp(-s);
    return tp_is_nan(x) ? x : x < 0.0 ? -y : y;
}

// Returns sin(x + quarters * pi / 2). Multiples of pi / 2 are subtracted in three parts, of which the first two are
// short enough to multiply exactly.
float tp_sine(float x, float quarters) {
    float n = roundEven(x * 0.636619772);
    precise float r = TP_KEEP(TP_KEEP(x - n * 1.5703125) - n * 4.837512969970703e-4) - n * 7.549789954891882e-8;
    float s = r * r;
    float sine = r * (1.0 - s * (1.0 / 6.0 - s * (1.0 / 120.0 - s * (1.0 / 5040.0 - s * (1.0 / 362880.0)))));
    float cosine = 1.0 - s * (0.5 - s * (1.0 / 24.0 - s * (1.0 / 720.0 - s * (1.0 / 40320.0 - s * (1.0 / 3628800.0)))));
    precise float quadrant = n + quarters - 4.0 * floor((n + quarters) * 0.25);
    float y = clamp(quadrant == 1.0 || quadrant == 3.0 ? cosine : sine, -1.0, 1.0);
    return tp_is_nan(x) || abs(x) == TP_INFINITY ? TP_NAN : quadrant >= 2.0 ? -y : y;
}
float tp_sin(float x) { return tp_sine(x, 0.0); }
float tp_cos(float x) { return tp_sine(x, 1.0); }

// Folds the argument into [0, 1], halves the angle, then sums the series.
float tp_atan(float x) {
    float a = abs(x) > 1.0 ? TP_QUOTIENT(1.0, abs(x)) : abs(x);
    a = TP_QUOTIENT(a, 1.0 + sqrt(1.0 + a * a));
    float y = 2.0 * a * (1.0 - a * a * tp_odd_tail(-a * a));
    y = abs(x) > 1.0 ? 1.570796327 - y : y;
    return tp_is_nan(x) ? x : x < 0.0 ? -y : y;
}

// Returns a - b * c accurately when the two nearly cancel. The product is taken in exact parts, since GLSL's fma() may
// round twice.
float tp_residual(float a, float b, float c) {
    float b_high = tp_leading(b), c_high = tp_leading(c);
    precise float b_low = TP_KEEP(b - b_high), c_low = TP_KEEP(c - c_high);
    precise float rough = TP_KEEP(fma(-b_high, c_low, TP_KEEP(fma(-b_high, c_high, a))));
    precise float residual = TP_KEEP(fma(-b_low, c_low, TP_KEEP(fma(-b_low, c_high, rough))));
    return residual;
}

// Adds a small correction. An estimate that is zero, infinite or NaN stays as it is.
float tp_corrected(float estimate, float correction) {
    precise bool small = TP_KEEP(abs(correction) < abs(estimate));
    precise float sum = TP_KEEP(estimate + correction);
    return small ? sum : estimate;
}

// Divides with correct rounding, except very near a tie, by applying one step of Newton's method to the driver's
// quotient.
float tp_div_unscaled(float a, float b) {
    precise float estimate = TP_KEEP(TP_QUOTIENT(a, b));
    return tp_corrected(estimate, tp_residual(a, estimate, b) * TP_QUOTIENT(TP_UNDERSTEP, b));
}

// Divides any two numbers. Scaling both by 2^40 or 2^-40 keeps the divisor's reciprocal and the residual from
// underflowing.
float tp_div(float a, float b) {
    float scale = max(abs(a), abs(b)) < tp_two_to(80.0) ? tp_two_to(40.0) : tp_two_to(-40.0);
    precise float dividend = TP_KEEP(a * scale), divisor = TP_KEEP(b * scale);
    return tp_div_unscaled(dividend, divisor);
}

// Scales the argument and corrects the driver's result, in the same way as tp_div().
float tp_sqrt(float x) {
    precise float square = TP_KEEP(x * (x < 1.0 ? tp_two_to(80.0) : 0.25));
    precise float estimate = TP_KEEP(sqrt(square));
    float correction = tp_residual(square, estimate, estimate) * TP_QUOTIENT(0.5 * TP_UNDERSTEP, estimate);
    precise float root = tp_corrected(estimate, correction) * (x < 1.0 ? tp_two_to(-40.0) : 2.0);
    return x < 0.0 ? TP_NAN : root;
}

// The parameters of real.glsl. LN2_HIGH has few enough bits to multiply exactly by any exponent, and exp(EXP_RANGE)
// overflows by a wide margin.
#define REAL float
#define QUOTIENT TP_QUOTIENT
#define LN2_HIGH 0.693145751953125
#define LN2_LOW 1.42860682e-6
#define EXP_RANGE 120.0
#include "real.glsl"
#undef REAL
#undef QUOTIENT
#undef LN2_HIGH
#undef LN2_LOW
#undef EXP_RANGE

// Returns roundEven(a / b) as it is with a correctly rounded division. The driver's quotient only finds the nearest
// tie. The exact residual then says on which side of the tie the true quotient lies, or that it is within half a ULP,
// and so rounds to the tie itself.
float tp_round_div(float a, float b) {
    // This makes the divisor positive, and keeps its reciprocal and the residual from underflowing.
    float scale = uintBitsToFloat((abs(b) < 1.0 ? 0x53800000u : 0x2b800000u) | (floatBitsToUint(b) & 0x80000000u));
    precise float dividend = TP_KEEP(a * scale), divisor = TP_KEEP(b * scale);
    precise float below = floor(dividend * TP_QUOTIENT(1.0, divisor));
    precise float tie = TP_KEEP(below + 0.5), above = below + 1.0;
    float residual = tp_residual(dividend, tie, divisor);
    precise float half_ulp = uintBitsToFloat(floatBitsToUint(tie) & 0x7f800000u) * TP_KEEP(divisor * tp_two_to(-24.0));
    precise bool is_tie = abs(residual) <= half_ulp, is_above = residual > 0.0;
    return roundEven(mix(mix(below, above, is_above), tie, is_tie));
}
