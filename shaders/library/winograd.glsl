// Winograd's F(4x4, 3x3) evaluates polynomials at 0, +-A, +-B and infinity. The weights are transformed at the same
// points in runtime/compile/stages/choose_algorithms.cpp. Floats lose the least precision when A * B = 1. Integers may
// wrap along the way, and the result is still exact.
#if INTEGERS
const int A = 1, AA = 1, B = 2, BB = 4;
#else
const float A = 0.70710678, AA = 0.5, B = 1.41421356, BB = 2.0;
#endif

// The 6x6 values that are being transformed, in row-major order.
VEC4 grid[36];

// Calls a function of six VEC4s on one row or column of the grid.
#define ON_LINE(function, at, stride) function(grid[at], grid[at + stride], grid[at + 2 * stride], grid[at + 3 * stride], grid[at + 4 * stride], grid[at + 5 * stride])

struct Tile {
    int number;
    int image;
    int y;
    int x;
    int vec4_index;
};

Tile tile_of(int item) {
    int number = int(uint(item) / uint(VEC4S));
    int row = OVER_COLUMNS(number);
    int image = OVER_ROWS(row);
    return Tile(number, image, 4 * (row - image * ROWS), 4 * (number - row * COLUMNS), item - number * VEC4S);
}
