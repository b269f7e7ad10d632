/* These functions let tools and tests look inside an instance and change how it is planned. Games need only
 * tensorpass.h, whose rules hold here too. Functions that take an instance are for the GL thread. The others may be
 * called on any thread, but on only one at a time. */
#ifndef TENSORPASS_INSPECT_H
#define TENSORPASS_INSPECT_H

#include "tensorpass.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tp_optimisation {
    TP_OPTIMISE_FOLDING = 1,   /* Work on constants is done once, on the CPU. */
    TP_OPTIMISE_FUSION = 2,    /* Views and elementwise work join a neighbour's pass. */
    TP_OPTIMISE_LAYOUT = 4,    /* Intermediates keep four channels to a vec4. */
    TP_OPTIMISE_KERNELS = 8,   /* Convolutions and matrix products use their tiled kernels. */
    TP_OPTIMISE_ALIASING = 16, /* Intermediates that are not alive together share memory. */
    TP_OPTIMISE_WINOGRAD = 32  /* 3x3 convolutions may use Winograd's method. */
} tp_optimisation;

/* The device profile from which kernels and their tiles are chosen. Every profile runs on every driver. */
typedef enum tp_kernel_set {
    TP_KERNELS_DEFAULT = 0, /* Chosen to suit the driver. */
    TP_KERNELS_SOFTWARE = 1,
    TP_KERNELS_HARDWARE = 2, /* The profile of the GPU that is present, or on a software driver TP_KERNELS_UNKNOWN. */
    TP_KERNELS_AMD = 3,
    TP_KERNELS_INTEL = 4,
    TP_KERNELS_NVIDIA = 5,
    TP_KERNELS_MOBILE = 6,
    TP_KERNELS_UNKNOWN = 7 /* For a GPU of any other maker. */
} tp_kernel_set;

typedef struct tp_inspect_options {
    uint32_t size;
    uint32_t disabled; /* tp_optimisation bits. */
    tp_kernel_set kernel_set;
    /* The names of intermediate tensors to keep in memory, even if they would be fused away. tp_instance_get_tensor and
     * tp_instance_read then accept those names. */
    const char* const* pinned;
    uint32_t pinned_count;
    /* Optional: the variant of the kernels that every layer uses, whatever the context's tuning says. */
    const char* variant;
} tp_inspect_options;

typedef enum tp_report_flags {
    TP_REPORT_JSON = 1,       /* Reports in JSON instead of text. */
    TP_REPORT_GLSL = 2,       /* Adds each program's source. */
    TP_REPORT_PRIMITIVES = 4, /* Adds the primitives that the passes came from. */
    TP_REPORT_TIMES = 8       /* Runs the instance, waits, and adds each pass's GPU time. Blocks. */
} tp_report_flags;

/* Sets the planning options. The next run gets a new plan. */
TP_API tp_status tp_inspect_configure(tp_instance instance, const tp_inspect_options* options, tp_error* error);

/* Gives the name of a variant that the context can run on top of a kernel set, or NULL for an index past the last. */
TP_API tp_status tp_inspect_variant(tp_context* context, tp_kernel_set kernel_set, uint32_t index, const char** name,
                                    tp_error* error);

/* Describes the plan for the present shapes and bindings: passes, barriers, arenas and costs. `sink` is called once,
 * with text that lives until it returns. Compiles nothing, unless times are asked for. */
TP_API tp_status tp_inspect_report(tp_instance instance, uint32_t flags, void (*sink)(void* user, const char* text),
                                   void* user, tp_error* error);

/* ---- A model as plain data ---- */

typedef struct tp_array {
    int32_t type; /* ONNX's number: a tp_type, unless the type cannot run. */
    int32_t rank; /* -1 if unknown. */
    int64_t dims[TP_MAX_RANK];
    const void* data; /* NULL if the values are not known. */
} tp_array;

typedef struct tp_indices {
    const uint32_t* data;
    uint32_t count;
} tp_indices;

typedef enum tp_tensor_kind {
    TP_KIND_INPUT = 0,
    TP_KIND_OUTPUT = 1,
    TP_KIND_INTERMEDIATE = 2,
    TP_KIND_INITIALIZER = 3,
    TP_KIND_EMPTY = 4 /* An optional input or output that is left out. */
} tp_tensor_kind;

typedef struct tp_tensor_view {
    const char* name;
    tp_tensor_kind kind;
    tp_layout layout;
    tp_array array; /* As declared; an initializer has its values. */
    const char* type_name;
    const char* symbols[TP_MAX_RANK];
    const char* quantisation; /* A description, or "" if there is none. */
    uint32_t has_levels;      /* Its elements are quantised values. Those of four bits take a byte each here. */
    uint64_t offset;          /* An initializer's place in the blob. */
    uint64_t bytes;
} tp_tensor_view;

typedef struct tp_attribute_view {
    const char* name;
    const char* type;  /* "int", "floats", "graph" and so on. */
    const char* value; /* Numbers and strings, as text that loses nothing. */
    tp_indices tensors;
    tp_indices graphs;
} tp_attribute_view;

typedef struct tp_operator_view {
    const char* name;
    const char* type;
    const char* domain;
    int64_t version;
    const char* unsupported; /* Why it cannot run, or "". */
    tp_indices inputs;
    tp_indices outputs;
    const tp_attribute_view* attributes;
    uint32_t attribute_count;
} tp_operator_view;

typedef struct tp_graph_view {
    const char* name;
    tp_indices inputs;
    tp_indices outputs;
    uint32_t first_operator;
    uint32_t operator_count;
} tp_graph_view;

/* All graphs share the tables. The main graph and its operators come first. */
typedef struct tp_model_view {
    const tp_tensor_view* tensors;
    const tp_operator_view* operators;
    const tp_graph_view* graphs;
    uint32_t tensor_count;
    uint32_t operator_count;
    uint32_t graph_count;
    const char* unsupported; /* Why the model cannot run, or "". */
} tp_model_view;

/* Opens any valid asset, even one that tp_model_load refuses. You own the view and all it points to. Blocks. */
TP_API tp_status tp_inspect_open(const tp_model_desc* desc, const tp_model_view** view, tp_error* error);

/* Like tp_inspect_open, for the model that an instance runs. The view may outlive the instance and its context. */
TP_API tp_status tp_inspect_model(tp_instance instance, const tp_model_view** view, tp_error* error);

TP_API void tp_inspect_free_model(const tp_model_view* view);

/* Gives a fact to show about the model: an entry of its metadata, a summary of an output's labels, or a note from
 * import. Past the last fact, it gives NULL for both. The texts live as long as the view. */
TP_API tp_status tp_inspect_fact(const tp_model_view* model, uint32_t index, const char** name, const char** text,
                                 tp_error* error);

/* Like tp_model_get_label, for a tensor of a view. The text lives as long as the view. */
TP_API tp_status tp_inspect_label(const tp_model_view* model, uint32_t tensor, int64_t index, const char** label,
                                  tp_error* error);

/* Gives the convention that an input's texture was bound with or, if it has no texture, the asset's. */
TP_API tp_status tp_inspect_convention(tp_instance instance, const char* input, tp_convention* convention,
                                       tp_error* error);

/* Converts the quantised values in `levels` to real values, one float for each. The tensor must have `has_levels`
 * set. */
TP_API tp_status tp_inspect_real_values(const tp_model_view* model, uint32_t tensor, const tp_array* levels,
                                        float* reals, tp_error* error);

/* ---- A plan as plain data ---- */

typedef struct tp_pass_view {
    const char* label;
    const char* kernel;
    const char* variant;
    const char* glsl;
    const char* barrier; /* The kinds of access that wait before it, or "". */
    tp_indices operators;
    tp_indices reads; /* These two index the resources. */
    tp_indices writes;
    int64_t invocations;
    int64_t multiply_adds;
    double milliseconds; /* Negative unless times were asked for. */
} tp_pass_view;

typedef struct tp_resource_view {
    const char* label;
    const char* tensor; /* The name of the model's tensor that it holds, or NULL. */
    tp_array array;     /* Its type and shape, with no values. */
    int64_t bytes;
    int64_t offset;
    int32_t arena; /* -1 for inputs, outputs and weights. */
    int32_t first_pass;
    int32_t last_pass;
} tp_resource_view;

typedef struct tp_plan_view {
    const tp_pass_view* passes;
    const tp_resource_view* resources;
    const tp_array* inputs; /* The inputs that it was planned for, with any values that decided a shape. */
    uint32_t pass_count;
    uint32_t resource_count;
    uint32_t input_count;
    uint32_t is_first;     /* 0 for a later segment, whose inputs are what earlier ones left. */
    const char* continues; /* NULL if it ends the run; otherwise why it stops, which is "" at the end of a subgraph. */
} tp_plan_view;

/* Gives a view of the instance's plan, which you own. This call needs a plan, as tp_instance_get_tensor does. `flags`
 * may be TP_REPORT_TIMES. If the model runs in segments, the view shows the segment that a paused run is in, or else
 * the first. */
TP_API tp_status tp_inspect_plan(tp_instance instance, uint32_t flags, const tp_plan_view** view, tp_error* error);

/* Gives a view of a later segment that the instance's last run went through, which you own. `index` starts at 1, and
 * the view is NULL past the last segment. */
TP_API tp_status tp_inspect_segment(tp_instance instance, uint32_t index, const tp_plan_view** view, tp_error* error);

TP_API void tp_inspect_free_plan(const tp_plan_view* view);

/* ---- Looking at an instance without disturbing it ---- */

/* Makes a mirror, which you own: another instance of the same model, for pinning, timing and stepping. Its runs leave
 * the source's outputs and state alone. It never blocks for a plan, and tp_context_update does nothing for it. */
TP_API tp_status tp_inspect_mirror(tp_instance source, tp_instance* mirror, tp_error* error);

/* Points the mirror at the source's present shapes, inputs and state, and does a frame's share of preparing it. Call it
 * in each frame until it stops giving TP_NOT_READY, and start the run in that frame. TP_ERROR_STALE_HANDLE means that
 * the source is gone, or now runs another model than `model`. */
TP_API tp_status tp_inspect_follow(tp_instance mirror, tp_instance source, const tp_model_view* model, tp_error* error);

/* Gives the present type and shape of an input of the main graph, even if there can be no plan for it. It has values if
 * they could decide a shape, which means that they are few and came from host memory. They live until the next call
 * that changes the instance. */
TP_API tp_status tp_inspect_input(tp_instance instance, uint32_t index, tp_array* array, tp_error* error);

/* Like tp_instance_advance, but issues exactly one pass. `done` gets the number of passes that the run has done in its
 * current segment, or 0 once the run has ended. Blocks between segments. */
TP_API tp_status tp_inspect_step(tp_instance instance, uint32_t* done, tp_error* error);

/* Copies out the tensor in a resource, row-major, as the last step left it. Blocks. */
TP_API tp_status tp_inspect_peek(tp_instance instance, uint32_t resource, void* data, size_t bytes, tp_error* error);

/* ---- The CPU evaluator ---- */

typedef struct tp_reference tp_reference;

/* Creates a CPU evaluator, which you own. It takes one array for each input of the main graph. Arrays without values
 * are enough for finding shapes. Blocks. */
TP_API tp_status tp_reference_create(const tp_model_view* model, const tp_array* inputs, uint32_t input_count,
                                     tp_reference** reference, tp_error* error);

/* Like tp_reference_create, but an operator that refuses its inputs is no error. The evaluator then has the tensors
 * that come before it. `refused` gets that operator's index, which may be in a subgraph, or -1 if there is none. */
TP_API tp_status tp_reference_trace(const tp_model_view* model, const tp_array* inputs, uint32_t input_count,
                                    tp_reference** reference, int32_t* refused, tp_error* error);

/* Gives the true type and shape of a tensor, and its values if `compute` is nonzero. They live as long as the
 * reference. A tensor in a loop has its value from the last iteration, and one that is never computed has the rank -1.
 * If any input lacks values, a tensor in a later segment also has the rank -1, and an extent that the GPU decides is
 * -1. Blocks. */
TP_API tp_status tp_reference_get(tp_reference* reference, uint32_t tensor, int compute, tp_array* array,
                                  tp_error* error);

TP_API void tp_reference_destroy(tp_reference* reference);

#ifdef __cplusplus
}
#endif

#endif
