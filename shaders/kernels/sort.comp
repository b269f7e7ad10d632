// Bitonic sort of a run of up to LENGTH elements in shared memory, where only the first KEPT are wanted. Both numbers are
// powers of two. Sorted spans double in length, and once they are longer than KEPT, each merge drops the worse half.
SHARED(ELEMENT, keys, TEAMS * LENGTH);
SHARED(int, positions, TEAMS * LENGTH);

// The position of the padding, which sorts after everything.
const int NOTHING = 0x7fffffff;

// Puts the better of two elements first. Equal keys keep the order of their positions.
void order(int first, int second) {
    first += team * LENGTH;
    second += team * LENGTH;
    ELEMENT a = SHARED_LOAD(keys, first), b = SHARED_LOAD(keys, second);
    int i = SHARED_LOAD(positions, first), j = SHARED_LOAD(positions, second);
    bool overtakes = outranks(ELEMENT[2](b, a)) || (j < i && !outranks(ELEMENT[2](a, b)));
    if (j != NOTHING && (i == NOTHING || overtakes)) {
        SHARED_STORE(keys, first, b);
        SHARED_STORE(keys, second, a);
        SHARED_STORE(positions, first, j);
        SHARED_STORE(positions, second, i);
    }
}

void run(int item) {
    int row = OVER_RUNS(item);
    int number = item - row * RUNS;
    for (int i = member; i < LOOP_COUNT(LENGTH); i += TEAM) {
        int position = number * LENGTH + i;
        SHARED_STORE(keys, team * LENGTH + i, load_key(row, min(position, ROW_LENGTH - 1)));
        SHARED_STORE(positions, team * LENGTH + i, position < ROW_LENGTH ? position : NOTHING);
    }
    for (int bits = 1; bits <= LOOP_COUNT(LENGTH_BITS); ++bits) {
        // Two sorted spans are merged. Comparing one with the other reversed leaves the better elements in the first.
        int side = min(bits - 1, KEPT_BITS);
        SYNC();
        for (int pair = member; pair < (LENGTH >> bits << side); pair += TEAM) {
            int base = pair >> side << bits, i = pair & ((1 << side) - 1);
            order(base + i, base + (1 << (bits - 1)) + (1 << side) - 1 - i);
        }
        int kept = min(bits, KEPT_BITS) - 1;
        for (int gap = (1 << side) >> 1; gap > 0; gap >>= 1) {
            SYNC();
            for (int pair = member; pair < (LENGTH >> bits << kept); pair += TEAM) {
                int i = pair & ((1 << kept) - 1);
                int first = (pair >> kept << bits) + 2 * i - (i & (gap - 1));
                order(first, first + gap);
            }
        }
    }
    SYNC();
    for (int vec4_index = member; vec4_index < LOOP_COUNT(OUT_VEC4S); vec4_index += TEAM) {
        ivec4 found;
        #pragma unroll
        for (int i = 0; i < 4; ++i) {
            found[i] = min(SHARED_LOAD(positions, team * LENGTH + 4 * vec4_index + i), ROW_LENGTH - 1);
        }
        store_positions(row, number, vec4_index, found, in_range);
    }
}
