// Winograd's F(4x4, 3x3) evaluates polynomials at 0, +-A, +-B and infinity; runtime/compile/stages/choose_algorithms.cpp does the
// same to the weights. Floats lose least with A * B = 1. Integers may wrap on the way, and are still exact.
#if INTEGERS
const int A = 1, AA = 1, B = 2, BB = 4;
#else
const float A = 0.70710678, AA = 0.5, B = 1.41421356, BB = 2.0;
#endif

// Six by six, row by row.
QUAD grid[36];

// Calls a function of six quads on a row or a column of the grid.
#define ON_LINE(function, at, step) function(grid[at], grid[at + step], grid[at + 2 * step], grid[at + 3 * step], grid[at + 4 * step], grid[at + 5 * step])

struct Tile {
    int number;
    int image;
    int y;
    int x;
    int quad;
};

Tile tile_of(int item) {
    int number = int(uint(item) / uint(QUADS));
    int row = OVER_COLUMNS(number);
    int image = OVER_ROWS(row);
    return Tile(number, image, 4 * (row - image * ROWS), 4 * (number - row * COLUMNS), item - number * QUADS);
}
