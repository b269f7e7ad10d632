// Winograd's F(4x4, 3x3) evaluates polynomials at 0, +-A, +-B and infinity. The weights are transformed at the same
// points in runtime/compile/stages/choose_algorithms.cpp. Floats lose the least precision when A * B = 1. Integers may
// wrap along the way, and the result is still exact.
#if INTEGERS
const int A = 1, AA = 1, B = 2, BB = 4;
#else
const float A = 0.70710678, AA = 0.5, B = 1.41421356, BB = 2.0;
#endif

// The 6x6 values that are being transformed, in row-major order. They are more than a hardware GPU has registers for, so
// there they lie in shared memory, and each member of a team transforms one line.
#if COOPERATIVE
SHARED(VEC4, grid, 36 * TEAMS);
#define GRID(at) SHARED_LOAD(grid, (at) * TEAMS + team)
#define SET_GRID(at, value) SHARED_STORE(grid, (at) * TEAMS + team, value)
#else
VEC4 grid[36];
#define GRID(at) grid[at]
#define SET_GRID(at, value) grid[at] = value
#endif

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

// A transform has two sweeps, which cross. The first loads six lines, and the second stores STORED_LINES.
void load_line(Tile tile, int line);
void store_line(Tile tile, int line);

void run(int item) {
    Tile tile = tile_of(item);
#if COOPERATIVE
    if (member < 6) load_line(tile, member);
    SYNC();
    if (member < STORED_LINES) store_line(tile, member);
#else
    #pragma unroll
    for (int line = 0; line < 6; ++line) {
        load_line(tile, line);
    }
    #pragma unroll
    for (int line = 0; line < STORED_LINES; ++line) {
        store_line(tile, line);
    }
#endif
}
