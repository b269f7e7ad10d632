// Reductions, and whatever is computed from the statistics of rows: softmax, the norms, ArgMax. An item is ROWS rows.
// Its team computes each statistic in turn (statistic.glsl), and then stores either the last of them, or a chunk of
// the rows' elements.
void run(int item) {
    COMPUTE_STATISTICS(item)
#if STORES_ROWS
    for (int step = member; step < LOOP_COUNT(STORE_STEPS) && in_range; step += TEAM) store_step(item, step);
#else
    if (in_range && member == 0) store_totals(item);
#endif
}
