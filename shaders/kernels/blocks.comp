// Matrix products and convolutions with both operands tiled in shared memory. An item is a block of the result, and a
// whole workgroup computes it. In each step the workgroup stages DEPTH vec4s of the sum, and every invocation multiplies
// them into its register tile. A small layer has small blocks, so its invocations form SLICES that share out the depth.
#include "multiply.glsl"
#include "left_operand.glsl"

const int BLOCK_ROWS = ROW_LANES * TILE_WIDTH;
const int BLOCK_VEC4S = COLUMN_LANES * TILE_VEC4S;
// Each vec4 of the depth has a line in shared memory: the left operand's rows, and then four vec4s for each 4x4 block of
// the right one. The odd length spreads the lines over the banks.
const int LINE = BLOCK_ROWS + 4 * BLOCK_VEC4S + 1;
const int TILE_SIZE = TILE_WIDTH * TILE_VEC4S;
SHARED(VEC4, staged, max(DEPTH * LINE, SLICES > 1 ? WORKGROUP * TILE_SIZE : 0));

int matrix, first_row, first_vec4;
VEC4 sums[TILE_SIZE];
ivec4 origins[LEFT_LOADS];
// What this invocation has loaded for the next step. It is fetched before this step's arithmetic, to hide the latency.
VEC4 next_left[LEFT_LOADS];
VEC4 next_right[RIGHT_LOADS];

// Each returns the place of this invocation's i-th load: its vec4 of the depth, and its place in that line.
ivec2 left_slot(int i) {
    uint slot = min(uint(i * WORKGROUP + invocation), uint(DEPTH * BLOCK_ROWS - 1));
    return ivec2(slot % uint(DEPTH), slot / uint(DEPTH));
}
ivec2 right_slot(int i) {
    uint slot = min(uint(i * WORKGROUP + invocation), uint(DEPTH * 4 * BLOCK_VEC4S - 1));
#if RIGHT_BY_DEPTH
    return ivec2(slot % uint(DEPTH), slot / uint(DEPTH));
#else
    return ivec2(slot / uint(4 * BLOCK_VEC4S), slot % uint(4 * BLOCK_VEC4S));
#endif
}

// The first condition is a constant, which spares a branch for all loads but the last.
bool has_slot(int i, int slots) { return (i + 1) * WORKGROUP <= slots || i * WORKGROUP + invocation < slots; }

void fetch(int first_k) {
    #pragma unroll
    for (int i = 0; i < LEFT_LOADS; ++i) {
        int k = first_k + left_slot(i).x;
        VEC4 loaded = left_at(origins[i], first_vec4, min(k, IN_VEC4S - 1));
        next_left[i] = WHOLE_STEPS || k < IN_VEC4S ? loaded : VEC4(0);
    }
    #pragma unroll
    for (int i = 0; i < RIGHT_LOADS; ++i) {
        uvec2 slot = uvec2(right_slot(i));
        int k = first_k + int(slot.x);
        int out_vec4 = min(first_vec4 + int(slot.y % uint(BLOCK_VEC4S)), OUT_VEC4S - 1);
        VEC4 loaded = load_right(matrix, min(k, IN_VEC4S - 1), out_vec4, int(slot.y / uint(BLOCK_VEC4S)));
        next_right[i] = WHOLE_STEPS || k < IN_VEC4S ? loaded : VEC4(0);
    }
}

void stage() {
    #pragma unroll
    for (int i = 0; i < LEFT_LOADS; ++i) {
        if (has_slot(i, DEPTH * BLOCK_ROWS)) {
            SHARED_STORE(staged, left_slot(i).x * LINE + left_slot(i).y, next_left[i]);
        }
    }
    #pragma unroll
    for (int i = 0; i < RIGHT_LOADS; ++i) {
        if (has_slot(i, DEPTH * 4 * BLOCK_VEC4S)) {
            SHARED_STORE(staged, right_slot(i).x * LINE + BLOCK_ROWS + right_slot(i).y, next_right[i]);
        }
    }
}

BLOCK staged_block(int at) {
    VEC4 a = SHARED_LOAD(staged, at), b = SHARED_LOAD(staged, at + BLOCK_VEC4S);
    VEC4 c = SHARED_LOAD(staged, at + 2 * BLOCK_VEC4S), d = SHARED_LOAD(staged, at + 3 * BLOCK_VEC4S);
#if RIGHT_BY_DEPTH
    return BLOCK(VEC4(a.x, b.x, c.x, d.x), VEC4(a.y, b.y, c.y, d.y), VEC4(a.z, b.z, c.z, d.z), VEC4(a.w, b.w, c.w, d.w));
#else
    return BLOCK(a, b, c, d);
#endif
}

void multiply(ivec2 lane, int slice) {
    int k = slice;
    do {
        BLOCK right[TILE_VEC4S];
        #pragma unroll
        for (int q = 0; q < TILE_VEC4S; ++q) {
            right[q] = staged_block(k * LINE + BLOCK_ROWS + lane.x + q * COLUMN_LANES);
        }
        #pragma unroll
        for (int p = 0; p < TILE_WIDTH; ++p) {
            VEC4 left = SHARED_LOAD(staged, k * LINE + lane.y + p * ROW_LANES);
            #pragma unroll
            for (int q = 0; q < TILE_VEC4S; ++q) {
                MULTIPLY_ADD(sums[p * TILE_VEC4S + q], right[q], left);
            }
        }
    } while ((k += SLICES) < LOOP_COUNT(DEPTH));
}

void store_sum(ivec2 lane, int p, int q, VEC4 sum) {
    int row = first_row + lane.y + p * ROW_LANES;
    int out_vec4 = first_vec4 + lane.x + q * COLUMN_LANES;
    store_output(matrix, min(row, ROWS - 1), min(out_vec4, OUT_VEC4S - 1), sum, in_range && row < ROWS && out_vec4 < OUT_VEC4S);
}

void run(int item) {
    int row_block = OVER_COLUMN_BLOCKS(item);
    matrix = OVER_ROW_BLOCKS(row_block);
    first_row = (row_block - matrix * ROW_BLOCKS) * BLOCK_ROWS;
    first_vec4 = (item - row_block * COLUMN_BLOCKS) * BLOCK_VEC4S;
    const uint LANES = uint(ROW_LANES * COLUMN_LANES);
    int place = int(uint(invocation) % LANES);
    int slice = SLICES == 1 ? 0 : int(uint(invocation) / LANES);
    ivec2 lane = ivec2(uint(place) % uint(COLUMN_LANES), uint(place) / uint(COLUMN_LANES));
    #pragma unroll
    for (int i = 0; i < TILE_WIDTH * TILE_VEC4S; ++i) {
        sums[i] = VEC4(0);
    }
    #pragma unroll
    for (int i = 0; i < LEFT_LOADS; ++i) {
        origins[i] = origin_of(matrix, min(first_row + left_slot(i).y, ROWS - 1));
    }

    // The first time round, there is nothing staged to multiply yet.
    for (int first_k = 0;; first_k += DEPTH) {
        if (first_k < IN_VEC4S) fetch(first_k);
        if (first_k > 0) multiply(lane, slice);
        SYNC();
        if (first_k >= LOOP_COUNT(IN_VEC4S)) break;
        stage();
        SYNC();
    }

#if SLICED
    // The slices exchange their tiles, and then each adds up and stores a part of the tile.
    #pragma unroll
    for (int i = 0; i < TILE_WIDTH * TILE_VEC4S; ++i) {
        SHARED_STORE(staged, i * WORKGROUP + invocation, sums[i]);
    }
    SYNC();
    for (int i = slice; i < LOOP_COUNT(TILE_SIZE); i += SLICES) {
        VEC4 sum = VEC4(0);
        for (int other = 0; other < SLICES; ++other) sum += SHARED_LOAD(staged, i * WORKGROUP + other * int(LANES) + place);
        store_sum(lane, i / TILE_VEC4S, i % TILE_VEC4S, sum);
    }
#else
    #pragma unroll
    for (int q = 0; q < TILE_VEC4S; ++q) {
        #pragma unroll
        for (int p = 0; p < TILE_WIDTH; ++p) {
            store_sum(lane, p, q, sums[p * TILE_VEC4S + q]);
        }
    }
#endif
}
