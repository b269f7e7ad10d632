// Writes the command of an indirect dispatch, for a pass whose number of items the GPU has decided.

layout(binding = 0, std430) writeonly restrict buffer Command { ivec4 command; };

void run(int item) {
    command = ivec4(WORKGROUPS, 1, 1, 0);
}
