// How each of a kernel's TURNS turns comes by its TURN_BLOCKS blocks of weights. Where they are shared, a workgroup's
// invocations all have the same output channels.
BLOCK fetch_block(Tile tile, uint turn, int slot);

#if defined(SHARED_WEIGHTS)

// Each invocation stages one block, which serves the workgroup for several turns.
const uint STAGED_TURNS = uint(WORKGROUP / TURN_BLOCKS);
shared BLOCK staged[WORKGROUP];

void begin_turn(Tile tile, uint turn) {
    if (turn % STAGED_TURNS == 0u) {
        uint own = gl_LocalInvocationIndex;
        barrier();
        staged[own] = fetch_block(tile, min(turn + own / uint(TURN_BLOCKS), TURNS - 1u), int(own % uint(TURN_BLOCKS)));
        memoryBarrierShared();
        barrier();
    }
}

#define TURN_BLOCK(tile, turn, slot) staged[int(turn % STAGED_TURNS) * TURN_BLOCKS + slot]

#elif defined(SUBGROUP_WEIGHTS)

// Four lanes load a quarter each: no driver's subgroups are narrower, and some report more lanes than they run.
BLOCK held[(TURN_BLOCKS + 3) >> 2];

void begin_turn(Tile tile, uint turn) {
    int lane = int(gl_SubGroupInvocationARB % 4u);
    for (int i = 0; i < held.length(); ++i) held[i] = fetch_block(tile, turn, min(4 * i + lane, TURN_BLOCKS - 1));
}

#define COLUMN(slot, i) readInvocationARB(held[(slot) / 4][i], uint((slot) % 4))
#define TURN_BLOCK(tile, turn, slot) BLOCK(COLUMN(slot, 0), COLUMN(slot, 1), COLUMN(slot, 2), COLUMN(slot, 3))

#else

void begin_turn(Tile tile, uint turn) {}

#define TURN_BLOCK fetch_block

#endif
