// Computes one statistic for each of an item's rows, and leaves it in totals$ of every member of the team.
#if REDUCES$
#if COOPERATIVE
SHARED(ELEMENT$, partial$, ROWS * WORKGROUP);

// Combines the members' totals pairwise, in an order that depends only on the team's size.
void combine_members$() {
    // The members of each group of this many have the same totals.
    int agreed = 1;
#if SUBGROUPS
    // Lavapipe miscompiles the loop of barriers below if its bound is the counter that this loop leaves.
    agreed = clamp(SUBGROUP_LANES / MEMBER_STRIDE, 1, TEAM);
    for (int span = 1; span < agreed; span *= 2) {
        #pragma unroll
        for (int r = 0; r < ROWS; ++r) {
            totals$[r] = combine$(ELEMENT$[2](totals$[r], subgroupShuffleXor(totals$[r], uint(span * MEMBER_STRIDE))));
        }
    }
    if (agreed == TEAM) return;
#endif
    #pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        SHARED_STORE(partial$, r * WORKGROUP + invocation, totals$[r]);
    }
    for (int span = LOOP_COUNT(TEAM) >> 1; span >= agreed; span >>= 1) {
        SYNC();
        if (member < span) {
            #pragma unroll
            for (int r = 0; r < ROWS; ++r) {
                ELEMENT$ other = SHARED_LOAD(partial$, r * WORKGROUP + invocation + span * MEMBER_STRIDE);
                totals$[r] = combine$(ELEMENT$[2](totals$[r], other));
                SHARED_STORE(partial$, r * WORKGROUP + invocation, totals$[r]);
            }
        }
    }
    SYNC();
    #pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        totals$[r] = SHARED_LOAD(partial$, r * WORKGROUP + invocation - member * MEMBER_STRIDE);
    }
}
#endif
#endif

void compute$(int item) {
#if REDUCES$
    #pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        totals$[r] = IDENTITY$;
    }
    for (int step = member; step < LOOP_COUNT(STEPS$); step += TEAM) totals$ = accumulate$(item, step);
#if COOPERATIVE
    combine_members$();
#endif
#endif
#if FINISHES$
    statistic$ = finish$(item);
#endif
}
