// RNN, GRU and LSTM with the time steps inside the kernel. An item is one step of one sequence in one direction. A
// workgroup runs all of a sequence's steps that the dispatch covers, and keeps the states in shared memory meanwhile.
// Between dispatches they are in the result, which is the WORKSPACE.
void run(int item) {
    int step = OVER_PERIOD(item);
    int sequence = item - step * PERIOD;
    int second_state = (STEPS * PERIOD + sequence) * HIDDEN;
    for (int unit = member; unit < LOOP_COUNT(HIDDEN); unit += TEAM) {
        state = initial_state(sequence, unit, 0);
        #pragma unroll
        for (int i = 0; i < STATES; ++i) {
            if (step > 0) state[i] = WORKSPACE[(i == 0 ? (item - PERIOD) * HIDDEN : second_state) + unit];
            SHARED_STORE(states, i * HIDDEN + unit, state[i]);
        }
    }
    for (; item < END_ITEM; item += PERIOD, ++step) {
        MULTIPLY_ALL(sequence, step)
        for (int unit = member; unit < LOOP_COUNT(HIDDEN); unit += TEAM) {
            gather(unit, GATES);
            state = next_state(sequence, unit, step);
            #pragma unroll
            for (int i = 0; i < STATES; ++i) {
                SHARED_STORE(states, i * HIDDEN + unit, state[i]);
            }
            WORKSPACE[item * HIDDEN + unit] = state[0];
            if (STATES > 1 && item + PERIOD >= END_ITEM) WORKSPACE[second_state + unit] = state[STATES - 1];
        }
    }
}
