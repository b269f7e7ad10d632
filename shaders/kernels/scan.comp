// Running totals. An item is one chunk of a row. In each step every member totals a vec4, and the team then passes the
// members' totals along, doubling the distance each time (Hillis and Steele's scan).
#define COMBINE(a, b) combine(ELEMENT[2](a, b))

#if COOPERATIVE
SHARED(ELEMENT, running, WORKGROUP);
#endif

// Returns the total of all that comes before this member's vec4, and moves `carry` on past the whole step.
ELEMENT total_before(ELEMENT own, inout ELEMENT carry) {
    ELEMENT before = carry;
#if COOPERATIVE
    SHARED_STORE(running, invocation, own);
    SYNC();
    for (int span = 1; span < LOOP_COUNT(TEAM); span *= 2) {
        if (member >= span) own = COMBINE(SHARED_LOAD(running, invocation - span), own);
        SYNC();
        SHARED_STORE(running, invocation, own);
        SYNC();
    }
    if (member > 0) before = COMBINE(carry, SHARED_LOAD(running, invocation - 1));
    own = SHARED_LOAD(running, invocation - member + TEAM - 1);
    SYNC();
#endif
    carry = COMBINE(carry, own);
    return before;
}

void run(int item) {
    int row = OVER_CHUNKS(item);
    int first = (item - row * CHUNKS) * CHUNK_VEC4S;
    ELEMENT carry = IDENTITY;
    for (int step = 0; step < LOOP_COUNT(CHUNK_VEC4S); step += TEAM) {
        // A member past the end repeats the last vec4. That spoils only totals that are not stored.
        int wanted = first + step + member;
        int vec4_index = min(wanted, min(first + CHUNK_VEC4S, VEC4S) - 1);
        VEC4 totals = load_terms(row, vec4_index);
        #pragma unroll
        for (int i = 0; i < 3; ++i) {
            totals[i + 1] = COMBINE(totals[i], totals[i + 1]);
        }
        ELEMENT before = total_before(totals[3], carry);
        #pragma unroll
        for (int i = 0; i < 4; ++i) {
            totals[i] = COMBINE(before, totals[i]);
        }
        store_totals(row, vec4_index, totals, in_range && vec4_index == wanted);
    }
}
