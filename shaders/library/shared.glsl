// Kernels reach shared memory and barrier() only through these macros. The tests replace them with versions that find
// races, so each must stay on one line. SHARED declares an array at global scope, one to a line. SHARED_STORE and SYNC
// are whole statements.
#define SHARED(type, name, length) shared type name[length]
#define SHARED_LOAD(name, index) name[index]
#define SHARED_STORE(name, index, value) name[index] = (value)
#define SYNC() memoryBarrierShared(); barrier()
