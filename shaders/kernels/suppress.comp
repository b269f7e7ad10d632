// Greedy suppression of overlapping boxes, with one list for each batch entry and class. An item is one sweep of one list,
// which drops the candidates that overlap the last pick and picks the best of the rest. The first sweep lists the
// candidates. Each member keeps its own share of them, in every TEAM-th word of the list's row of the result.
SHARED(ivec2, bests, WORKGROUP);

// A candidate is a number that orders like its score, and the index of its box. This one loses to every other.
const ivec2 NOTHING = ivec2(int(0x80000000u), -1);

int row, list;

bool overlaps(vec4 a, vec4 b) {
    precise vec2 sides = min(a.zw, b.zw) - max(a.xy, b.xy);
    precise float both = sides.x * sides.y;
    precise float either = (a.z - a.x) * (a.w - a.y) + (b.z - b.x) * (b.w - b.y) - both;
    return sides.x > 0.0 && sides.y > 0.0 && either > 0.0 && ratio(vec2(both, either)) > load_overlap();
}

ivec2 better(ivec2 a, ivec2 b) { return b.x > a.x || (b.x == a.x && b.y < a.y) ? b : a; }

// Returns the best of this member's candidates that survive the pick `last`, which is -1 in the first sweep.
ivec2 sweep(int last) {
    vec4 pick = load_box(list, max(last, 0));
    int candidates = row + 1 + MOST;
    int kept = member;
    ivec2 best = NOTHING;
    for (int at = member; at < LOOP_COUNT(BOXES); at += TEAM) {
        int box = last < 0 ? at : WORKSPACE[candidates + at];
        if (box < 0) break;
        int bits = floatBitsToInt(load_score(list, box));
        int size = bits & 0x7fffffff;
        bool stays = size <= 0x7f800000;
        if (last >= 0) stays = box != last && !overlaps(pick, load_box(list, box));
        if (stays) {
            WORKSPACE[candidates + kept] = box;
            kept += TEAM;
            best = better(best, ivec2(bits < 0 ? -size : size, box));
        }
    }
    if (kept < BOXES) WORKSPACE[candidates + kept] = -1;
    return best;
}

int best_of_team(ivec2 best) {
    SHARED_STORE(bests, member, best);
    for (int span = LOOP_COUNT(TEAM) >> 1; span > 0; span >>= 1) {
        SYNC();
        if (member < span) {
            best = better(best, SHARED_LOAD(bests, member + span));
            SHARED_STORE(bests, member, best);
        }
    }
    SYNC();
    best = SHARED_LOAD(bests, 0);
    SYNC();
    return best.y;
}

void run(int item) {
    // Every sweep picks one box, until none is left.
    int picked = OVER_PERIOD(item);
    list = item - picked * PERIOD;
    row = list * (1 + MOST + BOXES);
    if (picked > 0 && WORKSPACE[row] < picked) return;
    int last = picked > 0 ? WORKSPACE[row + picked] : -1;
    for (; item < END_ITEM; item += PERIOD) {
        last = best_of_team(sweep(last));
        if (last < 0) break;
        ++picked;
        if (member == 0) WORKSPACE[row + picked] = last;
    }
    if (member == 0) WORKSPACE[row] = picked;
}
