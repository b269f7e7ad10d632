// One multiplication by the recurrent weights, in a step of recurrent.comp. Each member makes some elements of the input
// vector. Then each takes a vec4 of columns, and a slice of their sums.
#if FIRST$
#include "multiply.glsl"

SHARED(float, states, STATES * HIDDEN);
SHARED(float, inputs, 4 * HIDDEN_VEC4S);
SHARED(float, partial, SLICES * GATES * HIDDEN);

// Fetches a unit's states, and the sums of its first gates, for the accessors. A unit always belongs to one member.
void gather(int unit, int gates) {
    #pragma unroll
    for (int i = 0; i < STATES; ++i) {
        state[i] = SHARED_LOAD(states, i * HIDDEN + unit);
    }
    #pragma unroll
    for (int gate = 0; gate < GATES; ++gate) {
        gate_sum[gate] = 0.0;
        #pragma unroll
        for (int slice = 0; slice < SLICES; ++slice) {
            if (gate < gates) gate_sum[gate] += SHARED_LOAD(partial, (slice * GATES + gate) * HIDDEN + unit);
        }
    }
}
#endif

void multiply$(int sequence, int step) {
    for (int unit = member; unit < LOOP_COUNT(4 * HIDDEN_VEC4S); unit += TEAM) {
        float element = 0.0;
        if (unit < HIDDEN) {
            gather(unit, FIRST_GATE$);
            element = input_of$(sequence, unit, step);
        }
        SHARED_STORE(inputs, unit, element);
    }
    SYNC();
    const uint COLUMN_VEC4S = uint(COLUMNS$ + 3) >> 2;
    for (uint slot = uint(member); slot < uint(LOOP_COUNT(COLUMN_VEC4S)) * uint(SLICES); slot += uint(TEAM)) {
        int slice = int(slot / COLUMN_VEC4S), out_vec4 = int(slot % COLUMN_VEC4S);
        vec4 sum = vec4(0.0);
        for (int k = slice; k < LOOP_COUNT(HIDDEN_VEC4S); k += SLICES) {
            mat4 weights = load_weights$(sequence, k, out_vec4);
            vec4 four = vec4(SHARED_LOAD(inputs, 4 * k), SHARED_LOAD(inputs, 4 * k + 1), SHARED_LOAD(inputs, 4 * k + 2), SHARED_LOAD(inputs, 4 * k + 3));
            MULTIPLY_ADD(sum, weights, four);
        }
        #pragma unroll
        for (int i = 0; i < 4; ++i) {
            if (4 * out_vec4 + i < COLUMNS$) {
                SHARED_STORE(partial, (slice * GATES + FIRST_GATE$) * HIDDEN + 4 * out_vec4 + i, sum[i]);
            }
        }
    }
    SYNC();
}
