// One layer of mlp.comp. Each member computes some vec4s of the outputs, for all of the item's rows.
#if FIRST$
#include "multiply.glsl"

// Each team has two sets of activations, which the layers read and write by turns.
SHARED(vec4, activations, TEAMS * 2 * ROWS_IN_ITEM * HIDDEN_VEC4S);
#define ACTIVATION(layer, p, vec4_index) (((team * 2 + (layer) % 2) * ROWS_IN_ITEM + (p)) * HIDDEN_VEC4S + (vec4_index))
#endif

void layer$(int first_row) {
    for (int out_vec4 = member; out_vec4 < LOOP_COUNT(OUT_VEC4S$); out_vec4 += TEAM) {
        vec4 sums[ROWS_IN_ITEM];
        #pragma unroll
        for (int p = 0; p < ROWS_IN_ITEM; ++p) {
            sums[p] = vec4(0.0);
        }
        int k = 0;
        do {
            mat4 weights = load_weights$(k, out_vec4);
            #pragma unroll
            for (int p = 0; p < ROWS_IN_ITEM; ++p) {
#if FIRST$
                vec4 inputs = load_input(min(first_row + p, ROWS - 1), k);
#else
                vec4 inputs = SHARED_LOAD(activations, ACTIVATION($ - 1, p, k));
#endif
                MULTIPLY_ADD(sums[p], weights, inputs);
            }
        } while (++k < LOOP_COUNT(IN_VEC4S$));
        #pragma unroll
        for (int p = 0; p < ROWS_IN_ITEM; ++p) {
            int row = min(first_row + p, ROWS - 1);
#if LAST$
            store_output(row, out_vec4, sums[p], in_range && row == first_row + p);
#else
            SHARED_STORE(activations, ACTIVATION($, p, out_vec4), activate$(row, out_vec4, sums[p]));
#endif
        }
    }
    SYNC();
}
