// A float16 takes 16 bits in memory and is a float32 in registers. The built-in conversions may round either way and
// flush subnormals, so these functions work on the bits.
float tp_from_half(uint bits) {
    // With this bias, the exponent of infinity and NaN becomes that of float32.
    float large = uintBitsToFloat(((bits & 0x7fffu) << 13) + 0x70000000u);
    // The first is the large number times 2^-112. The second removes the leading 1 that a subnormal lacks, and is the
    // smaller only for subnormals. Both are exact.
    precise float normal = large * uintBitsToFloat(0x07800000u);
    precise float subnormal = fma(normal, 2.0, -6.103515625e-5);
    precise float size = min(normal, subnormal);
    return uintBitsToFloat(floatBitsToUint(size) | (bits << 16 & 0x80000000u));
}

uint tp_to_half(float x) {
    uint bits = floatBitsToUint(x);
    uint magnitude = bits & 0x7fffffffu;
    uint normal = min((magnitude - 0x38000000u + 0xfffu + (magnitude >> 13 & 1u)) >> 13, 0x7c00u);
    uint subnormal = uint(roundEven(min(abs(x), 1.0) * 16777216.0));
    return (magnitude > 0x7f800000u ? 0x7e00u : magnitude < 0x38800000u ? subnormal : normal) | (bits >> 16 & 0x8000u);
}
