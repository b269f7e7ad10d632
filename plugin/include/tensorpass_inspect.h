/* For tools and tests: look inside an instance, and change how it is planned. Games need only tensorpass.h, whose rules
 * hold here too. All functions are for the GL thread. */
#ifndef TENSORPASS_INSPECT_H
#define TENSORPASS_INSPECT_H

#include "tensorpass.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tp_optimisation {
    TP_OPTIMISE_FOLDING = 1,  /* Work on constants is done once, on the CPU. */
    TP_OPTIMISE_FUSION = 2,   /* Views and elementwise work join a neighbour's pass. */
    TP_OPTIMISE_LAYOUT = 4,   /* Intermediates keep four channels to a vec4. */
    TP_OPTIMISE_KERNELS = 8,  /* Convolutions and matrix products use their tiled kernels. */
    TP_OPTIMISE_ALIASING = 16 /* Intermediates that are not alive together share memory. */
} tp_optimisation;

typedef enum tp_kernel_set {
    TP_KERNELS_DEFAULT = 0, /* By the driver. */
    TP_KERNELS_SOFTWARE = 1,
    TP_KERNELS_HARDWARE = 2
} tp_kernel_set;

typedef struct tp_inspect_options {
    uint32_t size;
    uint32_t disabled; /* tp_optimisation bits. */
    tp_kernel_set kernel_set;
    /* Names of intermediates to keep, fused or not; tp_instance_get_tensor and tp_instance_read then take them. */
    const char* const* pinned;
    uint32_t pinned_count;
} tp_inspect_options;

typedef enum tp_report_flags {
    TP_REPORT_JSON = 1,       /* Instead of text. */
    TP_REPORT_GLSL = 2,       /* Adds each program's source. */
    TP_REPORT_PRIMITIVES = 4, /* Adds the primitives that the passes came from. */
    TP_REPORT_TIMES = 8       /* Runs the instance, waits, and adds each pass's GPU time. Blocks. */
} tp_report_flags;

/* The next run is planned anew. */
TP_API tp_status tp_inspect_configure(tp_instance instance, const tp_inspect_options* options, tp_error* error);

/* Describes the plan for the present shapes and bindings: passes, barriers, arenas and costs. `sink` is called once,
 * with text that lives until it returns. Compiles nothing, unless times are asked for. */
TP_API tp_status tp_inspect_report(tp_instance instance, uint32_t flags, void (*sink)(void* user, const char* text),
                                   void* user, tp_error* error);

#ifdef __cplusplus
}
#endif

#endif
