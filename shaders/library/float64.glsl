// float64 operations. GLSL has only arithmetic and square roots for doubles, so the other functions are series. This
// file must be included after float32.glsl and int64.glsl.
//
// Some GPUs emulate float64, and their compilers inline hundreds of instructions for each operation. So this file
// uses few of them: series are loops, and quotients and roots are found in integers. glsl::has_loop() must list every
// function here that reaches a loop.

// A zero that the compiler cannot recognise. A loop that starts from it is not unrolled.
#define TP_LOOP_START (u_range.x >> 31)

// The inverse factorials of 0 to 17, and then the inverses of the odd numbers from 3 to 23.
const double TP_COEFFICIENTS[] = double[](
    1.0lf / 1.0lf, 1.0lf / 1.0lf, 1.0lf / 2.0lf, 1.0lf / 6.0lf, 1.0lf / 24.0lf, 1.0lf / 120.0lf, 1.0lf / 720.0lf,
    1.0lf / 5040.0lf, 1.0lf / 40320.0lf, 1.0lf / 362880.0lf, 1.0lf / 3628800.0lf, 1.0lf / 39916800.0lf,
    1.0lf / 479001600.0lf, 1.0lf / 6227020800.0lf, 1.0lf / 87178291200.0lf, 1.0lf / 1307674368000.0lf,
    1.0lf / 20922789888000.0lf, 1.0lf / 355687428096000.0lf, 1.0lf / 3.0lf, 1.0lf / 5.0lf, 1.0lf / 7.0lf, 1.0lf / 9.0lf,
    1.0lf / 11.0lf, 1.0lf / 13.0lf, 1.0lf / 15.0lf, 1.0lf / 17.0lf, 1.0lf / 19.0lf, 1.0lf / 21.0lf, 1.0lf / 23.0lf);

// Evaluates a polynomial by Horner's method. Its coefficients are every `stride`th one from `first` to `last`.
double tp_polynomial(double x, int first, int last, int stride) {
    double sum = TP_COEFFICIENTS[last];
    for (int i = last - stride + TP_LOOP_START; i >= first; i -= stride) sum = sum * x + TP_COEFFICIENTS[i];
    return sum;
}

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

double tp_exp_tail(double r) { return tp_polynomial(r, 2, 14, 1); }
double tp_odd_tail(double s) { return tp_polynomial(s, 18, 28, 1); }

// Returns a - b * c accurately when the two nearly cancel, as in float32.glsl.
double tp_residual(double a, double b, double c) {
    double b_high = tp_leading(b), c_high = tp_leading(c);
    precise double b_low = b - b_high, c_low = c - c_high;
    precise double residual = a;
    for (int i = TP_LOOP_START; i < 4; ++i) residual -= mix(b_low, b_high, i < 2) * mix(c_low, c_high, (i & 1) == 0);
    return residual;
}

// Returns the size of x as an integer from 2^52 up to 2^53, and its biased exponent. That is below 1 for a subnormal,
// and 2047 for infinity and NaN. Zero gives 0.
uvec2 tp_unpack(double x, out int exponent) {
    uvec2 bits = unpackDouble2x32(x);
    int field = int(bits.y >> 20 & 0x7ffu);
    bits.y = (bits.y & 0xfffffu) | uint(field != 0) << 20;
    int shift = 52 - (bits.y != 0u ? 32 + findMSB(bits.y) : findMSB(bits.x));
    exponent = max(field, 1) - shift;
    return tp_shift_left(bits, uvec2(shift, 0u));
}

// Returns the bits of the nearest double. `digits` holds the significand and one more bit, and `inexact` says whether
// any later bit is set.
uvec2 tp_pack(uvec2 digits, bool inexact, int exponent) {
    uvec2 kept = tp_shift_right(digits, uvec2(1u, 0u));
    uint round_up = digits.x & (kept.x | uint(inexact)) & 1u;
    return tp_add(kept, uvec2(round_up, uint(max(exponent - 1, 0)) << 20));
}

// Divides with correct rounding, by long division.
double tp_div(double a, double b) {
    int a_exponent, b_exponent;
    uvec2 rest = tp_unpack(a, a_exponent), divisor = tp_unpack(b, b_exponent);
    bool vanishes = rest.y == 0u || b_exponent == 2047, endless = divisor.y == 0u || a_exponent == 2047;
    bool smaller = tp_less(rest, divisor);
    int exponent = a_exponent - b_exponent + 1023 - int(smaller);
    if (smaller) rest = tp_add(rest, rest);
    // A subnormal quotient has fewer digits.
    uvec2 digits = uvec2(0u);
    for (int i = max(1 - exponent, 0); i < 54; ++i) {
        bool fits = !tp_less(rest, divisor);
        rest = tp_sub(rest, divisor * uint(fits));
        rest = tp_add(rest, rest);
        digits = tp_add(digits, digits) | uvec2(fits, 0u);
    }
    uvec2 bits = tp_pack(digits, rest != uvec2(0u), exponent);
    if (endless || exponent >= 2047) bits = uvec2(0u, 0x7ff00000u);
    if (vanishes) bits = uvec2(0u);
    if (tp_is_nan(a) || tp_is_nan(b) || (vanishes && endless)) bits = uvec2(0u, 0x7ff80000u);
    return packDouble2x32(bits | uvec2(0u, uint(tp_sign_bit(a) != tp_sign_bit(b)) << 31));
}

// Finds the correctly rounded root, a bit at a time.
double tp_sqrt(double x) {
    int exponent;
    uvec2 square = tp_unpack(x, exponent);
    if (square.y == 0u) return x;
    if (tp_sign_bit(x)) return double(TP_NAN);
    if (exponent == 2047) return x;
    square = tp_shift_left(square, uvec2(11 - (exponent & 1), 0u));
    uvec2 digits = uvec2(0u), rest = uvec2(0u);
    for (int i = TP_LOOP_START; i < 54; ++i) {
        rest = tp_shift_left(rest, uvec2(2u, 0u)) | uvec2(square.y >> 30, 0u);
        square = tp_shift_left(square, uvec2(2u, 0u));
        uvec2 trial = tp_shift_left(digits, uvec2(2u, 0u)) | uvec2(1u, 0u);
        bool fits = !tp_less(rest, trial);
        rest = tp_sub(rest, trial * uint(fits));
        digits = tp_add(digits, digits) | uvec2(fits, 0u);
    }
    return packDouble2x32(tp_pack(digits, rest != uvec2(0u), (exponent + 1023) >> 1));
}

#define REAL double
#define QUOTIENT tp_div
#define LN2_HIGH 6.93147180369123816490e-01lf
#define LN2_LOW 1.90821492927058770002e-10lf
#define EXP_RANGE 800.0
#include "real.glsl"

double tp_exp(double x) {
    double bounded = clamp(x, -746.0lf, 710.0lf);
    float n = roundEven(float(bounded) * 1.442695);
    float part = floor(n * 0.5);
    precise double r = (bounded - double(n) * LN2_HIGH) - double(n) * LN2_LOW;
    precise double y = tp_polynomial(r, 0, 14, 1) * tp_two_to(double(part)) * tp_two_to(double(n - part));
    return tp_is_nan(x) ? x : y;
}

double tp_logistic(double x) { return tp_div(1.0lf, 1.0lf + tp_exp(-x)); }

double tp_log(double x) {
    int exponent;
    precise double significand = tp_significand(x, exponent);
    precise double z = tp_div(significand - 1.0lf, significand + 1.0lf);
    double square = z * z;
    precise double small = double(exponent) * LN2_LOW + 2.0lf * z * (1.0lf + square * tp_odd_tail(square));
    precise double y = double(exponent) * LN2_HIGH + small;
    if (x < 0.0 || tp_is_nan(x)) return double(TP_NAN);
    return x == 0.0 ? double(-TP_INFINITY) : x == double(TP_INFINITY) ? x : y;
}

double tp_tanh(double x) {
    double r = 2.0lf * clamp(x, -20.0lf, 20.0lf);
    double e = abs(r) < 0.34lf ? r * tp_polynomial(r, 1, 14, 1) : tp_exp(r) - 1.0lf;
    return tp_is_nan(x) ? x : tp_div(e, e + 2.0lf);
}

// Uses formula 7.1.6 of Abramowitz and Stegun, a series in which nothing cancels.
double tp_erf(double x) {
    double a = clamp(x, -6.0lf, 6.0lf);
    double square = a * a, ratio = 2.0lf * square;
    // The terms are put over one denominator, so that the loop does not divide.
    double term = 1.0lf, sum = 1.0lf, denominator = 1.0lf;
    for (int odd = 3 + TP_LOOP_START; odd < 256 && term > 1e-17lf * sum; odd += 2) {
        term *= ratio;
        sum = sum * double(odd) + term;
        denominator *= double(odd);
    }
    double y = 1.1283791670955126lf * a * tp_exp(-square) * tp_div(sum, denominator);
    return tp_is_nan(x) ? x : clamp(y, -1.0lf, 1.0lf);
}

double tp_sine(double x, uint quarters) {
    double n = roundEven(x * 0.6366197723675814lf);
    precise double r = (x - n * 1.57079632673412561417lf) - n * 6.07710050650619224932e-11lf;
    // Adding 1.5 * 2^52 leaves a whole number in the low bits.
    precise double shifted = n + 6755399441055744.0lf;
    uint quadrant = (unpackDouble2x32(shifted).x + quarters) & 3u;
    bool cosine = (quadrant & 1u) != 0u;
    double y = tp_polynomial(-r * r, int(!cosine), 16 + int(!cosine), 2);
    y = clamp(cosine ? y : y * r, -1.0lf, 1.0lf);
    return tp_is_nan(x) || abs(x) == double(TP_INFINITY) ? double(TP_NAN) : quadrant >= 2u ? -y : y;
}
double tp_sin(double x) { return tp_sine(x, 0u); }
double tp_cos(double x) { return tp_sine(x, 1u); }

double tp_atan(double x) {
    double a = abs(x) > 1.0 ? tp_div(1.0lf, abs(x)) : abs(x);
    for (int i = TP_LOOP_START; i < 2; ++i) a = tp_div(a, 1.0lf + tp_sqrt(1.0lf + a * a));
    double y = 4.0lf * a * (1.0lf - a * a * tp_odd_tail(-a * a));
    y = abs(x) > 1.0 ? 1.5707963267948966lf - y : y;
    return tp_is_nan(x) ? x : x < 0.0 ? -y : y;
}

double tp_to_double(uvec2 a) { return double(a.y) * 4294967296.0lf + double(a.x); }
double tp_to_double(ivec2 a) { return double(a.y) * 4294967296.0lf + double(uint(a.x)); }

// Converts to float32, rounding to odd. Rounding that result to float16 is then the same as rounding x directly.
float tp_round_to_odd(double x) {
    float near = float(x);
    if (tp_is_nan(x) || double(near) == x) return near;
    return uintBitsToFloat((floatBitsToUint(near) - uint(abs(double(near)) > abs(x))) | 1u);
}

#undef REAL
#undef QUOTIENT
#undef LN2_HIGH
#undef LN2_LOW
#undef EXP_RANGE
