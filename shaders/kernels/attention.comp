// Attention with an online softmax. An item is a block of queries of one head, and one part of the keys. A workgroup is
// groups of LANES invocations, and each group has QUERIES queries. In each step, a lane scores four keys; the group agrees
// on the largest score so far and rescales what it has; and then each lane adds the weighted values of some columns.
#include "multiply.glsl"

const int BLOCK_QUERIES = (WORKGROUP >> LANE_BITS) * QUERIES;
const int LANES = 1 << LANE_BITS;
// If there are more lanes than vec4s of columns, the lanes form slices that share out the keys.
const int SLICES = LANES >> COLUMN_BITS;
const int COLUMNS = 1 << COLUMN_BITS;

SHARED(vec4, queries, BLOCK_QUERIES * (DEPTH_VEC4S + 1));
SHARED(vec4, weights, QUERIES * WORKGROUP);
SHARED(float, exchanged, QUERIES * WORKGROUP);

int head, first_row, lane;
// For each query: the largest score, this lane's share of the total of the weights, and its weighted sums.
float largest[QUERIES];
float total[QUERIES];
vec4 sums[QUERIES * OWN_VEC4S];

int row_of(int p) { return first_row + (invocation >> LANE_BITS) * QUERIES + p; }
// The place in shared memory where another lane of this group leaves its value for query p.
int place_of(int p, int other) { return p * WORKGROUP + invocation - lane + other; }
int column_of(int v) { return (lane & (COLUMNS - 1)) + v * COLUMNS; }

void score_keys(int key_vec4, bool wanted, out vec4 scores[QUERIES]) {
    #pragma unroll
    for (int p = 0; p < QUERIES; ++p) {
        scores[p] = vec4(0.0);
    }
    int k = 0;
    do {
        mat4 keys = load_keys(head, key_vec4, k);
        #pragma unroll
        for (int p = 0; p < QUERIES; ++p) {
            vec4 query = SHARED_LOAD(queries, (row_of(p) - first_row) * (DEPTH_VEC4S + 1) + k);
            MULTIPLY_ADD(scores[p], keys, query);
        }
    } while (++k < LOOP_COUNT(DEPTH_VEC4S));
    #pragma unroll
    for (int p = 0; p < QUERIES; ++p) {
        vec4 score = score_of(head, min(row_of(p), ROWS - 1), key_vec4, scores[p]);
        scores[p] = wanted ? score : vec4(-TP_INFINITY);
        SHARED_STORE(exchanged, place_of(p, lane), max(max(scores[p].x, scores[p].y), max(scores[p].z, scores[p].w)));
    }
}

void weigh(vec4 scores[QUERIES]) {
    float most[QUERIES] = largest;
    for (int other = 0; other < LOOP_COUNT(LANES); other += 2) {
        #pragma unroll
        for (int p = 0; p < QUERIES; ++p) {
            most[p] = max(most[p], max(SHARED_LOAD(exchanged, place_of(p, other)), SHARED_LOAD(exchanged, place_of(p, other + 1))));
        }
    }
    #pragma unroll
    for (int p = 0; p < QUERIES; ++p) {
        // While every key is masked, subtracting the largest score would give NaN.
        float shift = floatBitsToUint(most[p]) == 0xff800000u ? 0.0 : most[p];
        precise vec4 below = scores[p] - shift;
        precise float fall = largest[p] - shift;
        float kept = tp_exp(fall);
        vec4 weight = vec4(tp_exp(below.x), tp_exp(below.y), tp_exp(below.z), tp_exp(below.w));
        SHARED_STORE(weights, place_of(p, lane), weight);
        largest[p] = most[p];
        total[p] = total[p] * kept + (weight.x + weight.y + weight.z + weight.w);
        #pragma unroll
        for (int v = 0; v < OWN_VEC4S; ++v) {
            sums[p * OWN_VEC4S + v] *= kept;
        }
    }
}

void add_values(int first, int count) {
    int other = lane >> COLUMN_BITS;
    if (other >= count) return;
    do {
        #pragma unroll
        for (int v = 0; v < OWN_VEC4S; ++v) {
            mat4 values = load_values(head, first + other, min(column_of(v), WIDTH_VEC4S - 1));
            #pragma unroll
            for (int p = 0; p < QUERIES; ++p) {
                vec4 weight = SHARED_LOAD(weights, place_of(p, other));
                MULTIPLY_ADD(sums[p * OWN_VEC4S + v], values, weight);
            }
        }
    } while ((other += SLICES) < count);
}

// Adds up what the lanes of a group hold. There are slices only if each lane has one vec4 of columns.
void combine_lanes() {
    SYNC();
    #pragma unroll
    for (int p = 0; p < QUERIES; ++p) {
        SHARED_STORE(exchanged, place_of(p, lane), total[p]);
        SHARED_STORE(weights, place_of(p, lane), sums[p * OWN_VEC4S]);
        total[p] = 0.0;
        sums[p * OWN_VEC4S] = vec4(0.0);
    }
    SYNC();
    for (int other = 0; other < LOOP_COUNT(LANES); ++other) {
        #pragma unroll
        for (int p = 0; p < QUERIES; ++p) {
            total[p] += SHARED_LOAD(exchanged, place_of(p, other));
        }
    }
    for (int other = column_of(0); other < LOOP_COUNT(LANES); other += COLUMNS) {
        #pragma unroll
        for (int p = 0; p < QUERIES; ++p) {
            sums[p * OWN_VEC4S] += SHARED_LOAD(weights, place_of(p, other));
        }
    }
}

void store_sums(int part) {
    #pragma unroll
    for (int p = 0; p < QUERIES; ++p) {
        int row = min(row_of(p), ROWS - 1);
        bool wanted = in_range && row == row_of(p) && lane < COLUMNS;
        #pragma unroll
        for (int v = 0; v < OWN_VEC4S; ++v) {
            vec4 sum = sums[p * OWN_VEC4S + v];
#if WHOLE
            sum = normalise(float[6](sum.x, sum.y, sum.z, sum.w, largest[p], total[p]));
#endif
            store_output(head, row, part * (WIDTH_VEC4S + 1) + min(column_of(v), WIDTH_VEC4S - 1), sum, wanted && column_of(v) < WIDTH_VEC4S);
        }
        if (PARTS > 1) store_output(head, row, part * (WIDTH_VEC4S + 1) + WIDTH_VEC4S, vec4(largest[p], total[p], 0.0, 0.0), wanted && lane == 0);
    }
}

void run(int item) {
    int part = int(uint(item) % uint(PARTS)), block = int(uint(item) / uint(PARTS));
    head = OVER_BLOCKS(block);
    first_row = (block - head * BLOCKS) * BLOCK_QUERIES;
    lane = invocation & (LANES - 1);
    for (uint i = uint(invocation); i < uint(LOOP_COUNT(BLOCK_QUERIES * DEPTH_VEC4S)); i += uint(WORKGROUP)) {
        int query = int(i / uint(DEPTH_VEC4S)), k = int(i % uint(DEPTH_VEC4S));
        SHARED_STORE(queries, query * (DEPTH_VEC4S + 1) + k, load_query(head, min(first_row + query, ROWS - 1), k));
    }
    #pragma unroll
    for (int p = 0; p < QUERIES; ++p) {
        largest[p] = -TP_INFINITY;
        total[p] = 0.0;
        #pragma unroll
        for (int v = 0; v < OWN_VEC4S; ++v) {
            sums[p * OWN_VEC4S + v] = vec4(0.0);
        }
    }
    SYNC();

    int end = min((part + 1) * PART_VEC4S, LOOP_COUNT(KEY_VEC4S));
    int first = part * PART_VEC4S;
    do {
        vec4 scores[QUERIES];
        score_keys(min(first + lane, end - 1), first + lane < end, scores);
        SYNC();
        weigh(scores);
        SYNC();
        add_values(first, min(LANES, end - first));
    } while ((first += LANES) < end);
    combine_lanes();
    store_sums(part);
}
