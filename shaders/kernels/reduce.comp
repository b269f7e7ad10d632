// Computes four reductions side by side. Each step adds a few elements to each total. The planner has already split
// long reductions into stages.
void run(int vec4_index) {
    ELEMENT totals[4] = ELEMENT[4](IDENTITY, IDENTITY, IDENTITY, IDENTITY);
    for (int step = 0; step < STEPS; ++step) totals = accumulate(vec4_index, step, totals);
    store_vec4(vec4_index, totals);
}
