/* Tensorpass runs neural networks as compute passes in your own OpenGL 4.3 context.
 *
 * A context holds what one GL context shares: programs and weights. A model is a loaded .tpass asset. An instance is
 * one use of a model, with its own shapes, inputs and outputs.
 *
 * Rules for every function:
 *  - Errors. A function that can fail returns a status, and fills `error` (which may be NULL) with a message that names
 *    the cause. After a failure the objects are as they were, and stay usable.
 *  - Structs. Zero them and set `size` to their sizeof (TP_INIT does both); zero in any other field means the default.
 *  - Ownership. Arguments are copied, unless a comment says otherwise. Text is UTF-8.
 *  - Threads. "GL thread" means the thread that made the context, with its GL context current. "Any thread" functions
 *    make no GL call.
 *  - Blocking. "Blocks" means that it may compile, read a file or wait for the GPU. No other function does.
 *  - GL state. Every call leaves it as it found it.
 */
#ifndef TENSORPASS_H
#define TENSORPASS_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(TP_BUILD_SHARED)
#define TP_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define TP_API __attribute__((visibility("default")))
#else
#define TP_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* tp_model_desc desc = TP_INIT(tp_model_desc); */
#define TP_INIT(type) \
    { sizeof(type) }

#define TP_MAX_RANK 8

/* ---- Errors ---- */

typedef enum tp_status {
    TP_OK = 0,
    TP_ERROR_INVALID_ARGUMENT = 1, /* A null pointer, a struct without its size, an index out of range. */
    TP_ERROR_STALE_HANDLE = 2,     /* The model or instance was destroyed. */
    TP_ERROR_WRONG_THREAD = 3,     /* A GL thread function was called on another. */
    TP_ERROR_FILE = 4,             /* The file cannot be read. */
    TP_ERROR_BAD_MODEL = 5,        /* The asset is damaged, or is no asset. */
    TP_ERROR_UNSUPPORTED = 6,      /* An operator, type or size is beyond Tensorpass or this device. */
    TP_ERROR_UNKNOWN_NAME = 7,     /* The model has no such input or output. */
    TP_ERROR_SHAPE = 8,            /* A shape or size does not fit. */
    TP_ERROR_TYPE = 9,             /* An element type or texture format does not fit. */
    TP_ERROR_MISSING_INPUT = 10,   /* An input has no shape, data or binding yet, or nothing has run yet. */
    TP_ERROR_DEVICE = 11,          /* There is no OpenGL 4.3, or the driver failed. */
    TP_ERROR_OUT_OF_MEMORY = 12,
    TP_ERROR_INTERNAL = 13 /* A fault in Tensorpass. */
} tp_status;

typedef struct tp_error {
    tp_status status;
    char message[1020]; /* Always terminated. The log callback gets the whole of a longer one. */
} tp_error;

/* ---- Context ---- */

typedef struct tp_context tp_context;

typedef void (*tp_gl_function)(void);

typedef enum tp_log_level { TP_LOG_ERROR = 1, TP_LOG_INFO = 2 } tp_log_level;

typedef enum tp_context_flags {
    /* Plan within the limits that OpenGL 4.3 guarantees, whatever this driver allows: a test of portability. */
    TP_CONTEXT_MINIMAL_DEVICE = 1
} tp_context_flags;

typedef struct tp_context_desc {
    uint32_t size;
    uint32_t flags;
    /* Required: glfwGetProcAddress, eglGetProcAddress or the like. Called only during tp_context_create. */
    tp_gl_function (*gl_loader)(const char* name);
    /* Optional. Called on the thread of the call that logs; it must not call Tensorpass. */
    void (*log)(void* user, tp_log_level level, const char* message);
    void* user;
} tp_context_desc;

typedef struct tp_context_info {
    uint32_t size;
    uint32_t software;          /* 1 if the driver runs shaders on the CPU. */
    const char* renderer;       /* GL_RENDERER; lives as long as the context. */
    const char* version;        /* GL_VERSION; likewise. */
    uint64_t programs_compiled; /* Since the context was made. */
    uint64_t weight_bytes;      /* GPU memory that holds weights now. */
} tp_context_info;

/* The calling thread becomes the GL thread. You own the context. */
TP_API tp_status tp_context_create(const tp_context_desc* desc, tp_context** context, tp_error* error);

/* Also destroys its models and instances, whose handles must not be used again. NULL is ignored. GL thread. */
TP_API void tp_context_destroy(tp_context* context);

/* GL thread. */
TP_API tp_status tp_context_get_info(tp_context* context, tp_context_info* info, tp_error* error);

/* ---- Models ---- */

/* Handles are plain values; treat their fields as private. All zero is no object. */
typedef struct tp_model {
    tp_context* context;
    uint64_t id;
} tp_model;

typedef struct tp_model_desc {
    uint32_t size;
    const char* path; /* A .tpass file, or NULL to load from `data`. */
    const void* data;
    size_t data_size;
} tp_model_desc;

/* In host memory and in GL buffers alike, a tensor is row-major and little-endian, with no padding between elements:
 * bool and 8-bit elements take one byte (a bool is 0 or 1), 16-bit ones two, and 64-bit ones two 32-bit words, the low
 * one first. The numbers are ONNX's. */
typedef enum tp_type {
    TP_TYPE_UNKNOWN = 0,
    TP_FLOAT32 = 1,
    TP_UINT8 = 2,
    TP_INT8 = 3,
    TP_UINT16 = 4,
    TP_INT16 = 5,
    TP_INT32 = 6,
    TP_INT64 = 7,
    TP_BOOL = 9,
    TP_FLOAT16 = 10,
    TP_FLOAT64 = 11,
    TP_UINT32 = 12,
    TP_UINT64 = 13
} tp_type;

typedef enum tp_role { TP_INPUT = 0, TP_OUTPUT = 1 } tp_role;

typedef struct tp_tensor_info {
    uint32_t size;
    tp_type type;
    const char* name;                 /* Lives as long as the model or instance that was asked. */
    int32_t rank;                     /* -1 if the model does not say. */
    int64_t dims[TP_MAX_RANK];        /* -1 where free. */
    const char* symbols[TP_MAX_RANK]; /* The name of a free dimension, else ""; lives as `name` does. */
    uint64_t bytes;                   /* 0 while a dimension is free. */
} tp_tensor_info;

/* Refuses a damaged asset, and one with operators that cannot run. You own the model. Any thread. Blocks. */
TP_API tp_status tp_model_load(tp_context* context, const tp_model_desc* desc, tp_model* model, tp_error* error);

/* Its instances keep working. A stale or zero handle is ignored. Any thread. */
TP_API void tp_model_destroy(tp_model model);

/* The number of inputs or outputs. Any thread. */
TP_API tp_status tp_model_count(tp_model model, tp_role role, uint32_t* count, tp_error* error);

/* An input or output as the model declares it, in the graph's order. Exporters often declare outputs wrongly: size
 * your buffers by tp_instance_get_tensor. Any thread. */
TP_API tp_status tp_model_get_tensor(tp_model model, tp_role role, uint32_t index, tp_tensor_info* info,
                                     tp_error* error);

/* ---- Instances ---- */

typedef struct tp_instance {
    tp_context* context;
    uint64_t id;
} tp_instance;

/* A range of a GL buffer of yours, laid out as tp_type says. */
typedef struct tp_buffer_desc {
    uint32_t size;
    uint32_t buffer;
    /* A multiple of GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT (256 always is). From here the buffer must hold the
     * tensor's bytes, rounded up to a multiple of four. */
    uint64_t offset;
} tp_buffer_desc;

typedef enum tp_layout {
    TP_LAYOUT_DEFAULT = 0, /* NCHW, unless only the last axis can be the channels. */
    TP_LAYOUT_NCHW = 1,
    TP_LAYOUT_NHWC = 2
} tp_layout;

/* Level 0 of a GL_TEXTURE_2D of yours, of format GL_RGBA8, for a float tensor that is one image of 1 to 4 channels.
 * Texel (x, y) is the tensor's column x and row y, with values from 0 to 1. An output of one channel is written as
 * grey, and alpha is 1 unless the tensor has a fourth channel. */
typedef struct tp_texture_desc {
    uint32_t size;
    uint32_t texture;
    tp_layout layout;
} tp_texture_desc;

/* You own the instance. Instances of one model share its weights. GL thread. */
TP_API tp_status tp_instance_create(tp_model model, tp_instance* instance, tp_error* error);

/* Your buffers and textures stay yours. A stale or zero handle is ignored. GL thread. */
TP_API void tp_instance_destroy(tp_instance instance);

/* Gives an input's free dimensions their values; the fixed ones must match. Data written for another shape is
 * forgotten. GL thread. */
TP_API tp_status tp_instance_set_shape(tp_instance instance, const char* input, const int64_t* dims, uint32_t rank,
                                       tp_error* error);

/* The true type and shape of an input or output, for the input shapes now set. GL thread. Plans if a shape changed. */
TP_API tp_status tp_instance_get_tensor(tp_instance instance, const char* name, tp_tensor_info* info, tp_error* error);

/* Copies a whole input in, replacing any binding. It holds for all later runs. GL thread. */
TP_API tp_status tp_instance_write(tp_instance instance, const char* input, tp_type type, const void* data,
                                   size_t bytes, tp_error* error);

/* Copies a whole output of the last run out; it must not be bound to a texture. GL thread. Blocks. */
TP_API tp_status tp_instance_read(tp_instance instance, const char* output, tp_type type, void* data, size_t bytes,
                                  tp_error* error);

/* Runs read an input from, or write an output to, your buffer or texture, with no copy. It stays yours: keep it alive
 * while it is bound, and bind it again if you give it new storage. An input texture also sets the input's shape. A NULL
 * desc unbinds. GL thread. */
TP_API tp_status tp_instance_bind_buffer(tp_instance instance, const char* name, const tp_buffer_desc* desc,
                                         tp_error* error);
TP_API tp_status tp_instance_bind_texture(tp_instance instance, const char* name, const tp_texture_desc* desc,
                                          tp_error* error);

/* Plans, compiles, uploads weights and allocates for the present shapes and bindings, so that no later run has to. Call
 * it on a loading screen. GL thread. Blocks. */
TP_API tp_status tp_instance_prepare(tp_instance instance, tp_error* error);

/* Issues one whole run and returns without waiting for it. It issues the barriers on both sides: the run sees what your
 * earlier commands wrote, and your later commands see its outputs. GL thread. Blocks only if the instance is not
 * prepared. */
TP_API tp_status tp_instance_enqueue(tp_instance instance, tp_error* error);

#ifdef __cplusplus
}
#endif

#endif
