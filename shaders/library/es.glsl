// What GLSL ES 3.10 needs before it can take the same kernels as GLSL 4.30. They must also convert no type implicitly.
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp sampler2DArray;
precision highp image2D;

// The built-in function gives mediump, at which arithmetic on its result could then be done.
vec2 tp_unpack_halves(uint bits) { return unpackHalf2x16(bits); }
#define unpackHalf2x16 tp_unpack_halves

#if HAS_PRECISE
#else
// TP_KEEP() stands in for `precise`.
#define precise
#define fma(a, b, c) ((a) * (b) + (c))
#endif
