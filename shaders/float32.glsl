// float32 operations with IEEE results where GLSL's built-ins are inexact or undefined.
#define TP_NAN uintBitsToFloat(0x7fc00000u)
#define TP_INFINITY uintBitsToFloat(0x7f800000u)

// By its bits: a compiler may assume that x != x never holds.
bool tp_is_nan(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }
bool tp_sign_bit(float x) { return floatBitsToInt(x) < 0; }

float tp_min(float a, float b) { return tp_is_nan(a) ? a : tp_is_nan(b) ? b : min(a, b); }
float tp_max(float a, float b) { return tp_is_nan(a) ? a : tp_is_nan(b) ? b : max(a, b); }
float tp_sqrt(float x) { return x < 0.0 ? TP_NAN : sqrt(x); }
float tp_exp(float x) { return tp_is_nan(x) ? x : x > 88.72283 ? TP_INFINITY : exp(max(x, -104.0)); }

float tp_log(float x) {
    // Drivers promise only an absolute error near 1.
    float d = x - 1.0;
    float y = abs(d) < 0.03125 ? d * (1.0 - d * (0.5 - d * (1.0 / 3.0 - d * (0.25 - d * 0.2)))) : log(x);
    return x < 0.0 || tp_is_nan(x) ? TP_NAN : x == 0.0 ? -TP_INFINITY : x == TP_INFINITY ? x : y;
}

float tp_tanh(float x) {
    float s = x * x;
    float e = exp(2.0 * clamp(x, -10.0, 10.0));
    float series = x * (1.0 - s * (1.0 / 3.0 - s * (2.0 / 15.0 - s * (17.0 / 315.0))));
    return tp_is_nan(x) ? x : abs(x) < 0.125 ? series : (e - 1.0) / (e + 1.0);
}

// Abramowitz and Stegun 7.1.26, and Maclaurin's series near 0, where that formula's error is relatively large.
float tp_erf(float x) {
    float a = min(abs(x), 8.0);
    float s = a * a;
    float t = 1.0 / (1.0 + 0.3275911 * a);
    float tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    float series = 1.128379167 * a * (1.0 - s * (1.0 / 3.0 - s * (0.1 - s * (1.0 / 42.0))));
    float y = a < 0.25 ? series : 1.0 - tail * exp(-s);
    return tp_is_nan(x) ? x : x < 0.0 ? -y : y;
}

// sin(x + quarters * pi / 2). Pi / 2 is subtracted in three parts, the first two short enough to multiply exactly.
float tp_sine(float x, float quarters) {
    float n = roundEven(x * 0.636619772);
    precise float r = ((x - n * 1.5703125) - n * 4.837512969970703e-4) - n * 7.549789954891882e-8;
    float s = r * r;
    float sine = r * (1.0 - s / 6.0 * (1.0 - s / 20.0 * (1.0 - s / 42.0 * (1.0 - s / 72.0))));
    float cosine = 1.0 - s / 2.0 * (1.0 - s / 12.0 * (1.0 - s / 30.0 * (1.0 - s / 56.0 * (1.0 - s / 90.0))));
    float quadrant = mod(n + quarters, 4.0);
    float y = clamp(quadrant == 1.0 || quadrant == 3.0 ? cosine : sine, -1.0, 1.0);
    return tp_is_nan(x) || abs(x) == TP_INFINITY ? TP_NAN : quadrant >= 2.0 ? -y : y;
}
float tp_sin(float x) { return tp_sine(x, 0.0); }
float tp_cos(float x) { return tp_sine(x, 1.0); }

// Folds the argument into [0, 1], halves the angle, then sums the series.
float tp_atan(float x) {
    float a = abs(x) > 1.0 ? 1.0 / abs(x) : abs(x);
    a /= 1.0 + sqrt(1.0 + a * a);
    float s = a * a;
    float y = 2.0 * a * (1.0 - s * (1.0 / 3.0 - s * (0.2 - s * (1.0 / 7.0 - s * (1.0 / 9.0 - s * (1.0 / 11.0 - s * (1.0 / 13.0 - s / 15.0)))))));
    y = abs(x) > 1.0 ? 1.570796327 - y : y;
    return tp_is_nan(x) ? x : x < 0.0 ? -y : y;
}

#define REAL float
#include "real.glsl"
#undef REAL
