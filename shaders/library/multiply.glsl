// The arithmetic of products. A VEC4 is a vec4 or an ivec4, and a BLOCK is four of them.
//
// A loop that accumulates products has its test at the end. With the test at the start, AMD's LLVM compiler keeps a
// second copy of the sums, and moves one to the other in every step.
#if INTEGERS
#define ADD_PRODUCT(sum, a, b) (sum + a * b)
#else
// This is an explicit fma(), because some compilers spread an epilogue's `precise` back to the sums, and then do not
// fuse the multiply and add themselves.
#define ADD_PRODUCT(sum, a, b) fma(a, b, sum)
#endif

// Adds the product of a block of weights `w` and four input channels `v`. Column i of `w` holds the weights from input
// channel i to four output channels.
#define MULTIPLY_ADD(sum, w, v) sum = ADD_PRODUCT(ADD_PRODUCT(ADD_PRODUCT(ADD_PRODUCT(sum, w[0], v.xxxx), w[1], v.yyyy), w[2], v.zzzz), w[3], v.wwww)
