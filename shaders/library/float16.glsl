// A float16 takes 16 bits in memory and is a float32 in registers. The built-in conversions may round either way and
// flush subnormals, so these functions work on the bits.
float tp_from_half(uint bits) {
    uint magnitude = bits & 0x7fffu;
    uint normal = (magnitude << 13) + (magnitude >= 0x7c00u ? 0x70000000u : 0x38000000u);
    uint subnormal = floatBitsToUint(float(magnitude) * 5.9604644775390625e-8);
    return uintBitsToFloat((magnitude < 0x400u ? subnormal : normal) | (bits & 0x8000u) << 16);
}

uint tp_to_half(float x) {
    uint bits = floatBitsToUint(x);
    uint magnitude = bits & 0x7fffffffu;
    uint normal = min((magnitude - 0x38000000u + 0xfffu + (magnitude >> 13 & 1u)) >> 13, 0x7c00u);
    uint subnormal = uint(roundEven(min(abs(x), 1.0) * 16777216.0));
    return (magnitude > 0x7f800000u ? 0x7e00u : magnitude < 0x38800000u ? subnormal : normal) | (bits >> 16 & 0x8000u);
}
