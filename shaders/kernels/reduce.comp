// Four reductions side by side. Each step adds a few terms to each; long reductions were split into stages beforehand.
void run(int quad) {
    ELEMENT totals[4] = ELEMENT[4](IDENTITY, IDENTITY, IDENTITY, IDENTITY);
    for (int turn = 0; turn < TURNS; ++turn) totals = accumulate(quad, turn, totals);
    store_quad(quad, totals);
}
