// Loads the weights for a kernel of STEPS steps, each of which uses STEP_BLOCKS blocks. The kernel defines
// fetch_block(), calls begin_step() in each step, and gets each block from STEP_BLOCK(). If weights are shared, all
// invocations of a workgroup have the same output channels.
BLOCK fetch_block(Tile tile, uint step, int slot);

#if defined(SHARED_WEIGHTS)

#include "shared.glsl"

// Each invocation loads one block into shared memory. Together those blocks last the workgroup for several steps.
const uint STAGED_STEPS = uint(WORKGROUP / STEP_BLOCKS);
SHARED(BLOCK, staged, WORKGROUP);

void begin_step(Tile tile, uint step) {
    if (step % STAGED_STEPS == 0u) {
        uint own = gl_LocalInvocationIndex;
        uint own_step = min(step + own / uint(STEP_BLOCKS), STEPS - 1u);
        SYNC();
        SHARED_STORE(staged, own, fetch_block(tile, own_step, int(own % uint(STEP_BLOCKS))));
        SYNC();
    }
}

#define STEP_BLOCK(tile, step, slot) SHARED_LOAD(staged, int(step % STAGED_STEPS) * STEP_BLOCKS + slot)

#elif defined(SUBGROUP_WEIGHTS)

// Four lanes each load a quarter of the blocks. No driver's subgroups are smaller than four, but some report more lanes
// than they run.
BLOCK loaded[(STEP_BLOCKS + 3) >> 2];

void begin_step(Tile tile, uint step) {
    int lane = int(gl_SubGroupInvocationARB % 4u);
    for (int i = 0; i < loaded.length(); ++i) loaded[i] = fetch_block(tile, step, min(4 * i + lane, STEP_BLOCKS - 1));
}

#define COLUMN(slot, i) readInvocationARB(loaded[(slot) / 4][i], uint((slot) % 4))
#define STEP_BLOCK(tile, step, slot) BLOCK(COLUMN(slot, 0), COLUMN(slot, 1), COLUMN(slot, 2), COLUMN(slot, 3))

#else

void begin_step(Tile tile, uint step) {}

#define STEP_BLOCK fetch_block

#endif
