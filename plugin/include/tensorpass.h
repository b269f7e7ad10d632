/* Tensorpass runs neural networks as compute passes in your own OpenGL 4.3 or OpenGL ES 3.1 context.
 *
 * A context holds what one GL context shares: programs and weights. A model is a loaded .tpass asset. An instance is
 * one use of a model, with its own shapes, inputs and outputs.
 *
 * Rules for every function:
 *  - Errors. A function that can fail returns a status, and fills `error` (which may be NULL) with a message that names
 *    the cause. After a failure the objects are as they were, and stay usable; only a run that fails is dropped.
 *  - Structs. Zero them and set `size` to their sizeof (TP_INIT does both); zero in any other field means the default.
 *  - Ownership. Arguments are copied, unless a comment says otherwise. Text is UTF-8.
 *  - Threads. "GL thread" means the thread that made the context, with its GL context current. "Any thread" functions
 *    make no GL call.
 *  - Blocking. "Blocks" means that it may compile, read a file or wait for the GPU. No other function does.
 *  - GL state. Every call leaves it as it found it, and works whatever you left set. The exception is
 *    conditional rendering, which you must end first. With TP_CONTEXT_NO_RESTORE, end transform feedback too.
 */
#ifndef TENSORPASS_H
#define TENSORPASS_H

#include <stddef.h>
#include <stdint.h>

/* The version as one number: 1.2.3 is 10203. A program works with the library that it was built against, and with every
 * later one. */
#define TP_VERSION 10000

/* Windows' winnt.h has a type called TP_VERSION. So that <windows.h> may follow this header, the macro is a number only
 * before winnt.h begins and after winbase.h does. It tells by their include guards, which are defined as nothing. */
#if defined(_WIN32) && !defined(_WINNT_)
#undef TP_VERSION
#define TP_VERSION TP_EXPAND_AND_JOIN(TP_VERSION_BEFORE, _WINNT_, OR, _WINBASE_)
#define TP_EXPAND_AND_JOIN(a, b, c, d) TP_JOIN(a, b, c, d)
#define TP_JOIN(a, b, c, d) a##b##c##d
#define TP_VERSION_BEFORE_WINNT_OR_WINBASE_ 10000 /* Before both. */
#define TP_VERSION_BEFOREOR_WINBASE_ TP_VERSION   /* In winnt.h, which gets the name as it is. */
#define TP_VERSION_BEFOREOR TP_VERSION_BEFORE_WINNT_OR_WINBASE_
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define TP_API __attribute__((visibility("default")))
#else
#define TP_API
#endif

/* Initialises a struct, as in `tp_model_desc desc = TP_INIT(tp_model_desc);`. It means {sizeof(type)}, written so that
 * GCC and Clang do not warn about the fields that it leaves out. */
#if defined(__GNUC__) && defined(__cplusplus) && __cplusplus >= 201103L
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
extern "C++" template <typename Struct>
constexpr Struct tp_detail_sized() {
    return Struct{sizeof(Struct)};
}
#pragma GCC diagnostic pop
#define TP_INIT(type) \
    { tp_detail_sized<__typeof__(type)>() }
#elif !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L
#define TP_INIT(type) \
    { .size = sizeof(type) }
#else
#define TP_INIT(type) \
    { sizeof(type) }
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define TP_MAX_RANK 8

/* Returns the TP_VERSION that the library was built with. Any thread. */
TP_API uint32_t tp_version(void);

/* ---- Errors ---- */

typedef enum tp_status {
    TP_OK = 0,
    TP_NOT_READY = 1,              /* Not an error, and not logged: try again in a later frame. */
    TP_ERROR_INVALID_ARGUMENT = 2, /* A null pointer, a struct without its size, an unknown flag, a bad index. */
    TP_ERROR_STALE_HANDLE = 3,     /* The model or instance was destroyed. */
    TP_ERROR_WRONG_THREAD = 4,     /* A GL thread function was called on another. */
    TP_ERROR_FILE = 5,             /* The file cannot be read. */
    TP_ERROR_BAD_MODEL = 6,        /* The asset is damaged, or is not an asset. */
    TP_ERROR_UNSUPPORTED = 7,      /* An operator, type or size is unsupported here. */
    TP_ERROR_UNKNOWN_NAME = 8,     /* The model has no such input or output. */
    TP_ERROR_SHAPE = 9,            /* A shape or size does not fit. */
    TP_ERROR_TYPE = 10,            /* An element type or texture format does not fit. */
    TP_ERROR_MISSING_INPUT = 11,   /* An input has no shape, data or binding yet, or nothing has run yet. */
    TP_ERROR_DEVICE = 12,          /* No OpenGL 4.3 or ES 3.1 context is current, or a shader did not compile. */
    TP_ERROR_OUT_OF_MEMORY = 13,   /* On the GPU or on the host. The call can be tried again. */
    TP_ERROR_CONTEXT_LOST = 14,    /* The GPU was reset: destroy the context, and make another in a new GL context. */
    TP_ERROR_INTERNAL = 15         /* A fault in Tensorpass. */
} tp_status;

typedef struct tp_error {
    tp_status status;
    char message[1020]; /* Always terminated. The log callback gets the whole of a longer one. */
} tp_error;

/* ---- Context ---- */

typedef struct tp_context tp_context;

typedef void (*tp_gl_function)(void);

typedef enum tp_log_level { TP_LOG_ERROR = 1, TP_LOG_WARNING = 2 } tp_log_level;

typedef enum tp_context_flags {
    /* Plan within what OpenGL 4.3 or ES 3.1 guarantees, whatever this driver allows: a test of portability. */
    TP_CONTEXT_MINIMAL_DEVICE = 1,
    /* For hosts that track their own GL state: save nothing and restore nothing. docs/reference/gl-state.md lists
     * what changes. */
    TP_CONTEXT_NO_RESTORE = 2,
    /* For hosts with no GL context to lend: make a hidden one, on a thread of its own. Any thread may then call the "GL
     * thread" functions. They take turns, and leave your own current context alone. Your GL objects cannot be bound. */
    TP_CONTEXT_OWN = 4
} tp_context_flags;

/* How an instance gets ready for new shapes, new bindings or a reloaded model. In the last two modes, planning and
 * weight packing run on a background thread, and you call tp_context_update once a frame. Meanwhile, runs use the last
 * plan that was ready. */
typedef enum tp_prepare_mode {
    TP_PREPARE_BLOCKING = 0,      /* All at once, in the call that needs it. */
    TP_PREPARE_INCREMENTAL = 1,   /* tp_context_update compiles at most one program. */
    TP_PREPARE_SHARED_CONTEXT = 2 /* The background thread compiles, on a second GL context of yours. */
} tp_prepare_mode;

typedef struct tp_context_desc {
    uint32_t size;
    uint32_t flags;
    /* Required, except with TP_CONTEXT_OWN: glfwGetProcAddress, eglGetProcAddress or the like, but not
     * wglGetProcAddress alone, which lacks the functions of OpenGL 1.1. Called only during tp_context_create. */
    tp_gl_function (*gl_loader)(const char* name);
    /* Optional. An error is logged on the thread of the call that fails. A warning may be logged on a background
     * thread. No callback may call Tensorpass. */
    void (*log)(void* user, tp_log_level level, const char* message);
    void* user;

    tp_prepare_mode prepare_mode;
    /* Required by TP_PREPARE_SHARED_CONTEXT, except with TP_CONTEXT_OWN, and called on the background thread. If
     * `current` is 1, make a GL context that shares objects with yours current, and return nonzero. If it is 0, release
     * that context. */
    int (*bind_shared_context)(void* user, int current);

    /* Optional: caches compiled programs, either in this folder or through both callbacks. A stale or damaged entry is
     * treated as missing. A key is 32 hex digits. cache_load returns the entry's size, or 0 if there is none, and
     * copies the entry if `capacity` is large enough. The callbacks run on the GL thread or on a background thread,
     * one at a time. */
    const char* cache_directory;
    size_t (*cache_load)(void* user, const char* key, void* data, size_t capacity);
    void (*cache_store)(void* user, const char* key, const void* data, size_t size);

    /* Optional: the text of a file that `tensorpass tune` wrote. What it holds for other devices is ignored. */
    const char* tuning;

    /* Optional, in any mode: how many more threads may compile programs, up to 64. Each calls bind_shared_context, and
     * needs a GL context of its own; one that gets none stays idle. They are not used with a GPU's driver that compiles
     * in parallel by itself. */
    uint64_t helper_threads;

    /* Optional, with TP_CONTEXT_OWN: a part of the device's name, such as "nvidia", or its one-digit number. If nothing
     * matches, the error lists the devices. The default is the first GPU, or else a software driver. */
    const char* device;
} tp_context_desc;

typedef struct tp_context_info {
    uint32_t size;
    uint32_t software;          /* 1 if the driver runs shaders on the CPU. */
    const char* renderer;       /* GL_RENDERER; lives as long as the context. */
    const char* version;        /* GL_VERSION; likewise. */
    uint64_t programs_compiled; /* Compiled from source since the context was made. */
    uint64_t programs_loaded;   /* Loaded from the cache. */
    /* GPU memory now: weights, intermediates, and the rest (inputs, outputs, state, staging, readback). */
    uint64_t weight_bytes;
    uint64_t transient_bytes;
    uint64_t other_bytes;
} tp_context_info;

/* Creates a context, which you own. The calling thread becomes the GL thread. */
TP_API tp_status tp_context_create(const tp_context_desc* desc, tp_context** context, tp_error* error);

/* Destroys the context with its models and instances, whose handles must not be used again. NULL is ignored. GL
 * thread. */
TP_API void tp_context_destroy(tp_context* context);

/* Tells Tensorpass that the GL context is lost or destroyed. From then on, as after any TP_ERROR_CONTEXT_LOST,
 * instances return that status. Destroying them or the context makes no GL call, so it is safe even if a new GL context
 * is current. GL thread. */
TP_API void tp_context_abandon(tp_context* context);

/* Does one frame's work of preparing instances: about 2 ms of uploads and warm-up, or the compiling of one program.
 * Call it once a frame, unless the mode is TP_PREPARE_BLOCKING. A failure to prepare is logged, and is returned by the
 * instance's own calls. GL thread. */
TP_API tp_status tp_context_update(tp_context* context, tp_error* error);

/* Frees what is kept only in case it is needed again: plans for earlier shapes, idle programs, and the memory for
 * intermediates. An instance whose capacities are far above its present lengths, and were not reserved, plans again.
 * Call it between levels. GL thread. */
TP_API tp_status tp_context_trim(tp_context* context, tp_error* error);

/* Describes the driver, and reports the context's programs and memory. GL thread. */
TP_API tp_status tp_context_get_info(tp_context* context, tp_context_info* info, tp_error* error);

/* ---- Models ---- */

/* Handles are plain values; treat their fields as private. A handle that is all zeros refers to no object. */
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
    /* The counted axis: the axis of an instance's output whose extent the GPU decides, or -1 if there is none. `dims`
     * and `bytes` then give the largest possible size. The elements are row-major for the true extent, and zeros follow
     * them. */
    int32_t counted_axis;
} tp_tensor_info;

/* Loads an asset as a model, which you own. It refuses a damaged asset, and one with operators that cannot run. Any
 * thread. Blocks. */
TP_API tp_status tp_model_load(tp_context* context, const tp_model_desc* desc, tp_model* model, tp_error* error);

/* Replaces the model with another asset that has the same inputs, outputs and state pairs. Each instance keeps its
 * bindings and state. It runs the old model until it is ready for the new one, and keeps doing so if it cannot get
 * ready. If this call fails, nothing changes. Any thread. Blocks. */
TP_API tp_status tp_model_reload(tp_model model, const tp_model_desc* desc, tp_error* error);

/* Destroys the model. Its instances keep working. A stale or zero handle is ignored. Any thread. */
TP_API void tp_model_destroy(tp_model model);

/* Gives the number of inputs or outputs. Any thread. */
TP_API tp_status tp_model_count(tp_model model, tp_role role, uint32_t* count, tp_error* error);

/* Describes an input or output as the model declares it. `index` follows the graph's order. Exporters often declare
 * outputs wrongly: size your buffers by tp_instance_get_tensor. Any thread. */
TP_API tp_status tp_model_get_tensor(tp_model model, tp_role role, uint32_t index, tp_tensor_info* info,
                                     tp_error* error);

/* Gives an entry of the model's metadata, such as "producer" or "description". Past the last entry, it gives NULL for
 * both. The texts live as long as the model. Any thread. */
TP_API tp_status tp_model_get_metadata(tp_model model, uint32_t index, const char** key, const char** value,
                                       tp_error* error);

/* Gives the name of a class that an output scores or numbers, or NULL if the model has no name for it. The text lives
 * as long as the model. Any thread. */
TP_API tp_status tp_model_get_label(tp_model model, const char* output, int64_t index, const char** label,
                                    tp_error* error);

/* ---- Instances ---- */

typedef struct tp_instance {
    tp_context* context;
    uint64_t id;
} tp_instance;

/* Creates an instance, which you own. Instances share their weights, and those that are not paused in a run also share
 * the memory for intermediate tensors. From here on, every function is for the GL thread unless it says otherwise. */
TP_API tp_status tp_instance_create(tp_model model, tp_instance* instance, tp_error* error);

/* Destroys the instance, but not your buffers and textures. A stale or zero handle is ignored. */
TP_API void tp_instance_destroy(tp_instance instance);

/* Sets an input's shape. Its free dimensions take these values, and its fixed ones must match them. Data that was
 * written for another shape is discarded. */
TP_API tp_status tp_instance_set_shape(tp_instance instance, const char* input, const int64_t* dims, uint32_t rank,
                                       tp_error* error);

/* Sets the free dimensions that are named `symbol`, in every input. As above, data that was written for another shape
 * is discarded. State is the exception: it keeps the elements that both shapes have, and any new ones are zero. So this
 * also truncates a cache, or makes room in a crowd. */
TP_API tp_status tp_instance_set_length(tp_instance instance, const char* symbol, int64_t length, tp_error* error);

/* Lets the GPU decide the length of `symbol`, which must be a first axis wherever an input has it. Each run reads a
 * uint32 from your buffer at `offset`, a multiple of four, and computes that many rows, up to the length that you have
 * set. Outputs that follow the symbol then have a counted axis. tp_instance_bind_count writes such a number. The buffer
 * stays yours, as for tp_instance_bind_buffer. A buffer of 0 unbinds it. */
TP_API tp_status tp_instance_bind_length(tp_instance instance, const char* symbol, uint32_t buffer, uint64_t offset,
                                         tp_error* error);

/* Makes plans leave room for `symbol` to be as long as `capacity`, so that no length up to that needs another plan or
 * more memory. 0 takes the reservation back. Lengths past a capacity still work (docs/guides/changing-sizes.md). */
TP_API tp_status tp_instance_reserve(tp_instance instance, const char* symbol, int64_t capacity, tp_error* error);

/* Gives the true type and shape of an input or output, for the current input shapes. An output's shape needs a plan. In
 * TP_PREPARE_BLOCKING this call blocks to make one, and in the other modes it returns TP_NOT_READY until there is one.
 * If the model runs in segments (docs/guides/hosting.md), an output has the shape that the last finished run gave it,
 * or the rank -1 before the first run. So has any output after a run that made state grow, until you next set or write
 * an input. */
TP_API tp_status tp_instance_get_tensor(tp_instance instance, const char* name, tp_tensor_info* info, tp_error* error);

/* ---- Host memory ---- */

/* Copies a whole input from host memory, replacing any binding. All later runs use these values. Here, and in
 * tp_instance_read and tp_instance_poll_readback:
 *  - `type` is the tensor's own type, or TP_FLOAT32 for a float16 tensor or the real values of a quantised one, or
 *    TP_INT32 for an int64 tensor. Reading an element that does not fit an int32 gives TP_ERROR_TYPE.
 *  - After tp_instance_set_rows, `bytes` may cover only the first rows of a tensor whose first axis is as long as the
 *    batch. A write must cover the rows that are set, and the others keep their values. */
TP_API tp_status tp_instance_write(tp_instance instance, const char* input, tp_type type, const void* data,
                                   size_t bytes, tp_error* error);

/* Describes an output that was copied to host memory. */
typedef struct tp_result {
    uint32_t size;
    int32_t rank;
    int64_t dims[TP_MAX_RANK]; /* With the true extent along a counted axis. */
    uint64_t bytes;            /* The size of those elements. */
    uint64_t run;              /* The number of the run that it is from (see tp_instance_status). */
} tp_result;

/* Copies a whole output of the last finished run to host memory. tp_instance_get_tensor gives its size. The output must
 * not be bound to a texture. `result` may be NULL. Blocks. */
TP_API tp_status tp_instance_read(tp_instance instance, const char* output, tp_type type, void* data, size_t bytes,
                                  tp_result* result, tp_error* error);

/* Starts copying an output of the last finished run, or a state input, to the host without waiting. Up to four copies
 * of a tensor can be pending; a fifth request returns TP_NOT_READY. */
TP_API tp_status tp_instance_request_readback(tp_instance instance, const char* name, tp_error* error);

/* Takes the oldest requested copy if it has arrived, and otherwise gives TP_NOT_READY. It has the size that
 * tp_instance_get_tensor gave when it was requested. `result` may be NULL. */
TP_API tp_status tp_instance_poll_readback(tp_instance instance, const char* name, tp_type type, void* data,
                                           size_t bytes, tp_result* result, tp_error* error);

/* ---- Buffers ---- */

/* How you will next use an output. A run ends with only the barriers that these uses need. If you name no use, it ends
 * with the barriers for all of them. */
typedef enum tp_next_use {
    TP_USE_SAMPLE = 1,  /* Through a sampler. */
    TP_USE_STORAGE = 2, /* As a storage block, uniform block or image. */
    TP_USE_DRAW = 4,    /* As vertices, indices or indirect commands, or attached to a framebuffer. */
    TP_USE_COPY = 8     /* By a copy, blit, pixel transfer or mapping. */
} tp_next_use;

/* A range of a GL buffer, laid out as tp_type says. */
typedef struct tp_buffer_desc {
    uint32_t size;
    uint32_t buffer;
    /* A multiple of the driver's offset alignments (256 always is). From here the buffer must hold the tensor's bytes,
     * rounded up to a multiple of four. An output's range must overlap no other binding's. */
    uint64_t offset;
    uint32_t next_use; /* tp_next_use bits. */
} tp_buffer_desc;

/* Binds your buffer, so that runs read an input from it or write an output to it. The buffer stays yours. Keep it alive
 * while it is bound, and after that while the instance is `outdated` (see tp_instance_status). Bind it again if you
 * give it new storage, since a run refuses a buffer that no longer fits. A NULL desc unbinds it. */
TP_API tp_status tp_instance_bind_buffer(tp_instance instance, const char* name, const tp_buffer_desc* desc,
                                         tp_error* error);

/* Makes each run write the output's count to your buffer, as a uint32 at `offset`, which must be a multiple of four.
 * The count is the output's true extent along its counted axis, or along its first axis if it has none. For example, it
 * can set the instance count of an indirect draw. The buffer stays yours, as above. A buffer of 0 unbinds it. */
TP_API tp_status tp_instance_bind_count(tp_instance instance, const char* output, uint32_t buffer, uint64_t offset,
                                        tp_error* error);

/* Gives the buffer that an output is written to, so that you can draw from it or bind it as another instance's input.
 * Unless you bound it yourself, it belongs to Tensorpass and lasts until the output's shape changes. This call needs a
 * plan, as tp_instance_get_tensor does. */
TP_API tp_status tp_instance_get_buffer(tp_instance instance, const char* output, tp_buffer_desc* desc,
                                        tp_error* error);

/* ---- Textures (docs/guides/textures.md) ---- */

typedef enum tp_layout {
    TP_LAYOUT_DEFAULT = 0, /* NCHW, unless only the last axis can be the channels. */
    TP_LAYOUT_NCHW = 1,
    TP_LAYOUT_NHWC = 2
} tp_layout;

/* How a picture is matched to the tensor. An output's fit undoes the same fit of an input. */
typedef enum tp_fit {
    TP_FIT_EXACT = 0,     /* One texel for each element. An input's free extents take the picture's. */
    TP_FIT_STRETCH = 1,   /* These three resample; set the input's free extents yourself. */
    TP_FIT_CROP = 2,      /* The largest centred part that has the tensor's proportions. */
    TP_FIT_LETTERBOX = 3, /* The whole picture, centred between black bars. */
    TP_FIT_PAD = 4        /* Unscaled, and padded by repeating the last row and column; outputs are cropped. */
} tp_fit;

typedef enum tp_colour_space { TP_COLOUR_DEFAULT = 0, TP_COLOUR_SRGB = 1, TP_COLOUR_LINEAR = 2 } tp_colour_space;

typedef enum tp_convention_flags {
    TP_IMAGE_BGR = 1,  /* The first three channels are blue, green, red. */
    TP_IMAGE_LUMA = 2, /* The one channel is BT.601 luma. */
    TP_IMAGE_FLIP = 4, /* The tensor's first row is the texture's last: what a picture that GL rendered needs. */
    TP_IMAGE_HDR = 8   /* Colours are not clamped to 0..1. */
} tp_convention_flags;

/* tensor = (colour * scale - mean) / deviation, with colours from 0 to 1; an output is converted back. */
typedef struct tp_convention {
    uint32_t size;
    uint32_t flags;
    tp_layout layout;
    tp_colour_space colour_space; /* What the model expects. By default numbers stay as the texture stores them. */
    float scale;                  /* 0 means 1. */
    float mean[4];                /* In the tensor's channel order. */
    float deviation[4];           /* 0 means 1. */
    tp_fit fit;
    uint32_t multiple; /* TP_FIT_PAD rounds an input's free extents up to this. */
} tp_convention;

typedef struct tp_rect {
    int32_t x, y, width, height; /* In texels; a width of 0 means the whole mip level. */
} tp_rect;

typedef enum tp_texture_flags {
    /* The input is placed by tp_instance_set_transform instead of by its fit. */
    TP_TEXTURE_TRANSFORMED = 1,
    /* The output takes its alpha from `source`. */
    TP_TEXTURE_KEEP_ALPHA = 2,
    /* The input is a batch of pictures. Its row n comes from the layer `layer` + n if the texture is an array, and is
     * placed by transform n if it is transformed. A free batch that you have not set takes all the layers. */
    TP_TEXTURE_BATCH = 4,
    /* Where a resampled input shrinks the picture, each element is the mean of the texels that it covers. By default
     * the filter is bilinear, which aliases below half the size. */
    TP_TEXTURE_AREA = 8
} tp_texture_flags;

/* A texture of yours, for a tensor that holds images. An input may have any format that a sampler2D reads, which
 * leaves out the integer ones. An output may be R, RG or RGBA in 8, 16, 16F or 32F; RGB8; RGB16F; SRGB8_ALPHA8;
 * R11F_G11F_B10F; or RGB10_A2. An output of one channel is written as grey, and alpha is 1 unless something supplies
 * it. */
typedef struct tp_texture_desc {
    uint32_t size;
    uint32_t texture;
    uint32_t flags;
    uint32_t target; /* GL_TEXTURE_2D (the default) or GL_TEXTURE_2D_ARRAY. */
    int32_t level;
    int32_t layer;
    tp_rect rect;
    const tp_convention* convention; /* NULL for the asset's. */
    /* The colour space of the texels, which matters only if the convention names one. By default, float and signed
     * formats are linear and the others are sRGB. */
    tp_colour_space colour_space;
    /* To feed one input from several textures, bind each to a range of the input's channels. By default a texture
     * supplies them all. */
    uint32_t first_channel;
    uint32_t channel_count;
    /* The distances from the eye at depths 0 and 1. Unless both are 0, each depth is converted to such a distance. Swap
     * them for reversed depth. Either may be INFINITY. */
    float depth_near;
    float depth_far;
    /* For an output: a 2D texture of any size, which is stretched over the output. It supplies the alpha, and also the
     * colour if the output is luma. */
    uint32_t source;
    uint32_t next_use; /* tp_next_use bits. */
} tp_texture_desc;

/* Gives the convention that the asset stores for an input or output, so that you can adjust it and pass it to a
 * binding. Any thread. */
TP_API tp_status tp_model_get_convention(tp_model model, const char* name, tp_convention* convention, tp_error* error);

/* Binds your texture, under the same rules as tp_instance_bind_buffer. Changing the texture, the mip level, the layer
 * or the rectangle's position needs no new plan. Nor does changing the size of an input that is resampled. */
TP_API tp_status tp_instance_bind_texture(tp_instance instance, const char* name, const tp_texture_desc* desc,
                                          tp_error* error);

typedef enum tp_pixel_format {
    TP_PIXELS_BGRA8 = 0,
    TP_PIXELS_RGBA8 = 1,
    TP_PIXELS_RGB8 = 2,
    TP_PIXELS_R8 = 3,
    TP_PIXELS_BGR8 = 4,
    TP_PIXELS_NV12 = 5, /* A plane of Y, and one of U, V pairs for every 2x2 pixels. */
    TP_PIXELS_I420 = 6, /* A plane of Y, and one each of U and V for every 2x2 pixels. */
    TP_PIXELS_YUYV = 7  /* Y, U, Y, V for every two pixels of a row. */
} tp_pixel_format;

/* How Y, U and V stand for a colour. Y runs from 16 to 235, or in the full range from 0 to 255. */
typedef enum tp_yuv { TP_YUV_BT601 = 0, TP_YUV_BT709 = 1, TP_YUV_BT601_FULL = 2, TP_YUV_BT709_FULL = 3 } tp_yuv;

/* A picture in host memory, such as a camera's frame. */
typedef struct tp_image_desc {
    uint32_t size;
    tp_pixel_format format;
    const void* pixels; /* The first row. */
    int32_t width;
    int32_t height;
    int64_t row_pitch; /* Bytes from one row to the next; 0 if rows are tight. It may be negative. */
    uint32_t flags;    /* tp_texture_flags bits. */
    const tp_convention* convention;

    /* The first rows of the other planes: UV for NV12, or U and V for I420. By default they follow the plane of Y. */
    const void* chroma[2];
    int64_t chroma_pitch; /* By default `row_pitch`, or half of it for I420. */
    tp_yuv yuv;

    /* If this is set, nothing is uploaded: the input shares the picture that was last written to `source_input` of this
     * instance, and only `flags` and `convention` matter. Share it again after each such write. */
    tp_instance source;
    const char* source_input;
} tp_image_desc;

/* Uploads the picture to an internal texture without stalling, and binds that texture to the input. */
TP_API tp_status tp_instance_write_image(tp_instance instance, const char* input, const tp_image_desc* desc,
                                         tp_error* error);

/* An affine transform of six floats m, which maps the tensor's (u, v) to the picture's (m0 u + m1 v + m2, m3 u + m4 v +
 * m5). All coordinates run from 0 to 1. If the convention flips the picture, they are measured from its top. Whatever
 * falls outside the picture is black. */
typedef struct tp_transform_desc {
    uint32_t size;
    uint32_t buffer; /* If not 0, each run reads the six floats from this GL buffer at `offset`, a multiple of four. */
    uint64_t offset;
    float matrix[6];

    /* The rest is for TP_TEXTURE_BATCH. It takes `count` transforms, one after another in `buffer` or else in
     * `matrices`. A run needs one for each of its rows. */
    uint64_t count;
    const float* matrices;
    /* Optional: what tp_instance_get_mapping gives for another input that sees the same texture, such as a detector's.
     * The transforms then lead to that tensor's (u, v), and not to the picture's. */
    const float* mapping;
} tp_transform_desc;

/* Sets the transform of an input that is bound with TP_TEXTURE_TRANSFORMED. All later runs use it. */
TP_API tp_status tp_instance_set_transform(tp_instance instance, const char* input, const tp_transform_desc* desc,
                                           tp_error* error);

/* Gives the affine transform, as six floats like those above, from the tensor's (u, v) to texel coordinates in the
 * input's texture. It accounts for the fit or your matrix, the flip and the rectangle. Use it to find where a detection
 * lies on screen. There is none for a transform that is in a buffer, or for a batch of transforms. */
TP_API tp_status tp_instance_get_mapping(tp_instance instance, const char* input, float matrix[6], tp_error* error);

/* ---- Runs ---- */

typedef struct tp_instance_status {
    uint32_t size;
    /* 1 while the plan for your latest changes is not ready. A run would then use earlier shapes, bindings or model, or
     * could not start. */
    uint32_t outdated;
    uint32_t running;   /* 1 while a run is paused. */
    float progress;     /* How much of that run's cost has been issued, from 0 to 1. */
    float predicted_ms; /* What the last tp_instance_advance expected its work to cost. */
    uint32_t slices;    /* The dispatches and copies that it issued. */
    uint64_t runs;      /* The number of finished runs, which is also the number of the last one. */
    /* How far preparing has got: of the programs that the plan needs, how many are ready. Both are 0 until there is a
     * plan. */
    uint32_t programs_ready;
    uint32_t programs_needed;
} tp_instance_status;

/* Plans, compiles, uploads and warms up for the present shapes and bindings, in any mode, so that no later run has to.
 * Call it on a loading screen, or to try again after a failure to prepare. Blocks. */
TP_API tp_status tp_instance_prepare(tp_instance instance, tp_error* error);

/* Issues one whole run, or the rest of a paused one, and returns without waiting for it. The run sees what your earlier
 * commands wrote. If the instance is not prepared, this blocks in TP_PREPARE_BLOCKING; in the other modes it uses
 * an earlier plan with its bindings, or gives TP_NOT_READY if there was none. For a model that runs in segments it
 * blocks between them; tp_instance_advance does not. */
TP_API tp_status tp_instance_enqueue(tp_instance instance, tp_error* error);

/* Issues about `budget_ms` of GPU work, and at least one slice. It starts a run if none is paused, and stops at the end
 * of the run. Such a run copies its inputs first, except compressed textures. In its last step it writes its state, and
 * writes its outputs to the bindings that it started with. In other ways this call is like tp_instance_enqueue.
 * `status` may be NULL. */
TP_API tp_status tp_instance_advance(tp_instance instance, float budget_ms, tp_instance_status* status,
                                     tp_error* error);

/* Drops a paused run, if there is one. Outputs and state stay as they were. */
TP_API tp_status tp_instance_cancel(tp_instance instance, tp_error* error);

/* Sets the seed of the random operators. They give new numbers in each run, and the same seed and plan give the same
 * sequence. The seed starts as 0: give instances that should differ seeds of their own. */
TP_API tp_status tp_instance_set_seed(tp_instance instance, uint64_t seed, tp_error* error);

/* Reports whether the instance is ready, and how far its run has got. */
TP_API tp_status tp_instance_get_status(tp_instance instance, tp_instance_status* status, tp_error* error);

/* ---- State and crowds ---- */

/* Resets rows of a state to zeros, or those rows of every state if `input` is NULL. The input of a state pair starts as
 * zeros, and after each run it holds the paired output. A row is one index along its batch axis. If you change a row
 * while a run is paused, that run does not overwrite the change. */
TP_API tp_status tp_instance_reset_state(tp_instance instance, const char* input, uint32_t first_row, uint32_t rows,
                                         tp_error* error);

/* These two write and read rows of a state. `data` has the input's type and shape, except that its extent along the
 * batch axis is `rows`. Reading blocks. */
TP_API tp_status tp_instance_write_state(tp_instance instance, const char* input, uint32_t first_row, uint32_t rows,
                                         const void* data, size_t bytes, tp_error* error);
TP_API tp_status tp_instance_read_state(tp_instance instance, const char* input, uint32_t first_row, uint32_t rows,
                                        void* data, size_t bytes, tp_error* error);

/* Copies one row of a state over another on the GPU, or does so in every state if `input` is NULL. */
TP_API tp_status tp_instance_copy_state(tp_instance instance, const char* input, uint32_t from_row, uint32_t to_row,
                                        tp_error* error);

#define TP_ALL_ROWS UINT32_MAX

/* Limits the memory for a run's intermediates; 0, the default, means no limit. A model that needs more runs in tiles.
 * If even those do not fit, planning fails with TP_ERROR_UNSUPPORTED, and the message gives the least limit that would
 * do. Weights, inputs and outputs do not count. A new limit needs a new plan. */
TP_API tp_status tp_instance_set_memory_limit(tp_instance instance, uint64_t bytes, tp_error* error);

/* Lets later runs compute only the first `rows` of the batch. The batch's capacity is the first extent of the first
 * input. The remaining rows of the outputs are then unspecified, and those of the state are kept. Call it once before
 * preparing; after that, changing the number needs no new plan. */
TP_API tp_status tp_instance_set_rows(tp_instance instance, uint32_t rows, tp_error* error);

/* ---- Custom operators (docs/guides/custom-operators.md) ---- */

typedef enum tp_attribute_kind {
    TP_ATTRIBUTE_FLOAT = 0,
    TP_ATTRIBUTE_INT = 1,
    TP_ATTRIBUTE_FLOATS = 2,
    TP_ATTRIBUTE_INTS = 3
} tp_attribute_kind;

/* An attribute that the operator's nodes may have. Your GLSL knows it as attr_NAME. */
typedef struct tp_attribute_desc {
    const char* name;
    tp_attribute_kind kind;
    uint32_t required;
    double default_value; /* For a node that lacks it. A list is then empty. */
} tp_attribute_desc;

typedef struct tp_attribute {
    const double* values;
    uint32_t count; /* 1, unless it is a list. */
} tp_attribute;

typedef struct tp_shape {
    tp_type type; /* TP_TYPE_UNKNOWN for an omitted input. */
    int32_t rank;
    int64_t dims[TP_MAX_RANK];
} tp_shape;

/* Describes one node of a custom operator, with concrete input shapes. It is valid only during the call. */
typedef struct tp_shape_query {
    uint32_t size;
    uint32_t input_count;
    uint32_t output_count;
    const tp_shape* inputs;
    const tp_attribute* attributes; /* In the order that you declared them. */
    tp_shape* outputs;              /* For you to set. Each starts as a copy of the first input. */
} tp_shape_query;

typedef struct tp_operator_desc {
    uint32_t size;
    uint32_t attribute_count;
    const char* domain; /* NULL for ONNX's own. */
    const char* type;
    const tp_attribute_desc* attributes;
    /* Sets the outputs' types and shapes and returns NULL. If the inputs do not fit, it returns the reason instead, as
     * text that outlives the call. It may be called for as long as the context lives, on the GL thread or the
     * background thread, and on both at once. If this field is NULL, every output is like the first input. */
    const char* (*shape)(void* user, const tp_shape_query* query);
    void* user;
    /* Defines a function for each output, such as: float output0(int index) { return 2.0 * input0_flat(index); } */
    const char* glsl;
} tp_operator_desc;

/* Supplies an operator that `tensorpass import --custom-op DOMAIN:TYPE` left to you. Register it before loading the
 * model. Registering it again replaces it for models loaded or reloaded afterwards. Any thread. */
TP_API tp_status tp_context_register_operator(tp_context* context, const tp_operator_desc* desc, tp_error* error);

#ifdef __cplusplus
}
#endif

#endif
