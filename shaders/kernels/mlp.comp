// A chain of small dense layers in one dispatch. An item is ROWS_IN_ITEM rows. Its team computes each layer in turn
// (dense_layer.glsl), and passes the activations on through shared memory.
void run(int item) {
    COMPUTE_LAYERS(item * ROWS_IN_ITEM)
}
