// Greedy suppression of overlapping boxes, with one list for each batch entry and class. A first sweep lists the
// candidates. After each pick, another sweep drops the candidates that overlap it and finds the best of the rest.
//
// An item is one round for one list, and looks at up to STEPS * BOXES_PER_STEP boxes. Its state is saved in the list's
// row of the result, so that the next round can continue from there.
#define STATE (1 + MOST)
#define LIST (STATE + STATE_WORDS)

int row, list;
// `left` is the number of candidates in the list, or -1 during the first sweep.
int picked, left, cursor, kept, best;
float best_score;
vec4 pick;

bool overlaps(vec4 a, vec4 b) {
    precise vec2 sides = min(a.zw, b.zw) - max(a.xy, b.xy);
    precise float both = sides.x * sides.y;
    precise float either = (a.z - a.x) * (a.w - a.y) + (b.z - b.x) * (b.w - b.y) - both;
    return sides.x > 0.0 && sides.y > 0.0 && either > 0.0 && ratio(vec2(both, either)) > load_overlap();
}

void consider() {
    int box = left < 0 ? cursor : WORKSPACE[row + LIST + cursor];
    float score = load_score(list, box);
    ++cursor;
    bool stays = (floatBitsToUint(score) & 0x7fffffffu) <= 0x7f800000u;
    if (left >= 0) stays = box != WORKSPACE[row + picked] && !overlaps(pick, load_box(list, box));
    if (!stays) return;
    WORKSPACE[row + LIST + kept++] = box;
    if (best < 0 || score > best_score) {
        best = box;
        best_score = score;
    }
}

void end_sweep() {
    if (best >= 0) {
        WORKSPACE[row + ++picked] = best;
        pick = load_box(list, best);
    }
    left = picked < MOST ? kept : 0;
    cursor = kept = 0;
    best = -1;
}

void run(int item) {
    list = item % LISTS;
    row = list * (LIST + BOXES);
    picked = cursor = kept = 0;
    left = best = -1;
    if (item >= LISTS) {
        left = WORKSPACE[row + STATE];
        if (left == 0) return;
        picked = WORKSPACE[row];
        cursor = WORKSPACE[row + STATE + 1];
        kept = WORKSPACE[row + STATE + 2];
        best = WORKSPACE[row + STATE + 3];
    }
    best_score = load_score(list, max(best, 0));
    pick = load_box(list, picked > 0 ? WORKSPACE[row + picked] : 0);

    for (int step = 0; step < STEPS && left != 0; ++step) {
        int end = left < 0 ? BOXES : left;
        #pragma unroll
        for (int i = 0; i < BOXES_PER_STEP; ++i) {
            if (cursor < end) consider();
        }
        if (cursor == end) end_sweep();
    }
    WORKSPACE[row] = picked;
    WORKSPACE[row + STATE] = left;
    WORKSPACE[row + STATE + 1] = cursor;
    WORKSPACE[row + STATE + 2] = kept;
    WORKSPACE[row + STATE + 3] = best;
}
