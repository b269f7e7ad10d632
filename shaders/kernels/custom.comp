// A custom operator. The host's GLSL follows this file and defines TP_OUTPUT, which returns the element at a flat
// index.
TP_ELEMENT TP_OUTPUT(int index);

void run(int vec4_index) {
    TP_ELEMENT lanes[4];
    for (int lane = 0; lane < 4; ++lane) {
        int index = vec4_index * 4 + lane;
        lanes[lane] = TP_ELEMENT(0);
        if (index < TP_COUNT) lanes[lane] = TP_OUTPUT(index);
    }
    tp_store(vec4_index, lanes);
}

// These macros define the accessors that the host's GLSL may call, for each tensor and each list attribute.
#define TP_SHAPE_ACCESSORS(dim, coord, rank, dims)                             \
    int dim(int axis) {                                                        \
        if (axis < 0) axis += rank;                                            \
        return axis >= 0 && axis < rank ? dims[axis] : 1;                      \
    }                                                                          \
    int coord(int index, int axis) {                                           \
        if (axis < 0) axis += rank;                                            \
        for (int inner = rank - 1; inner >= 0; --inner) {                      \
            if (inner > axis) index /= max(dim(inner), 1);                     \
        }                                                                      \
        return index % max(dim(axis), 1);                                      \
    }

#define TP_LIST_ACCESSOR(type, name, count, values) \
    type name(int i) { return values[clamp(i, 0, max(count - 1, 0))]; }

int tp_inside(int i, int extent) {
    return clamp(i, 0, max(extent - 1, 0));
}
