"""The declarations of the C API. generate.py writes this file from the headers, so do not edit it."""

# ruff: noqa: E501
# fmt: off
import ctypes as c
import enum
from typing import Any

from tensorpass._conversion import Struct

# By each function's name: its library, its result, and its parameters.
FUNCTIONS: dict[str, tuple[str, Any, dict[str, Any]]] = {}
TP_VERSION = 10000
TP_MAX_RANK = 8
TP_ALL_ROWS = 2**32 - 1


class Status(enum.IntEnum):
    """tp_status"""

    OK = 0
    NOT_READY = 1
    ERROR_INVALID_ARGUMENT = 2
    ERROR_STALE_HANDLE = 3
    ERROR_WRONG_THREAD = 4
    ERROR_FILE = 5
    ERROR_BAD_MODEL = 6
    ERROR_UNSUPPORTED = 7
    ERROR_UNKNOWN_NAME = 8
    ERROR_SHAPE = 9
    ERROR_TYPE = 10
    ERROR_MISSING_INPUT = 11
    ERROR_DEVICE = 12
    ERROR_OUT_OF_MEMORY = 13
    ERROR_CONTEXT_LOST = 14
    ERROR_INTERNAL = 15


class tp_error(Struct):
    __slots__ = ()
    _fields_ = (
        ("status", c.c_int),
        ("message", c.c_char * 1020),
    )


class LogLevel(enum.IntEnum):
    """tp_log_level"""

    ERROR = 1
    WARNING = 2


class ContextFlags(enum.IntFlag):
    """tp_context_flags"""

    MINIMAL_DEVICE = 1
    NO_RESTORE = 2
    OWN = 4


class PrepareMode(enum.IntEnum):
    """tp_prepare_mode"""

    BLOCKING = 0
    INCREMENTAL = 1
    SHARED_CONTEXT = 2


tp_context_desc_gl_loader = c.CFUNCTYPE(c.c_void_p, c.c_char_p)
tp_context_desc_log = c.CFUNCTYPE(None, c.c_void_p, c.c_int, c.c_char_p)
tp_context_desc_bind_shared_context = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_int)
tp_context_desc_cache_load = c.CFUNCTYPE(c.c_size_t, c.c_void_p, c.c_char_p, c.c_void_p, c.c_size_t)
tp_context_desc_cache_store = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_void_p, c.c_size_t)


class tp_context_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("flags", c.c_uint32),
        ("gl_loader", tp_context_desc_gl_loader),
        ("log", tp_context_desc_log),
        ("user", c.c_void_p),
        ("prepare_mode", c.c_int),
        ("bind_shared_context", tp_context_desc_bind_shared_context),
        ("cache_directory", c.c_char_p),
        ("cache_load", tp_context_desc_cache_load),
        ("cache_store", tp_context_desc_cache_store),
        ("tuning", c.c_char_p),
        ("helper_threads", c.c_uint64),
        ("device", c.c_char_p),
    )


class tp_context_info(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("software", c.c_uint32),
        ("renderer", c.c_char_p),
        ("version", c.c_char_p),
        ("programs_compiled", c.c_uint64),
        ("programs_loaded", c.c_uint64),
        ("weight_bytes", c.c_uint64),
        ("transient_bytes", c.c_uint64),
        ("other_bytes", c.c_uint64),
    )


class tp_model(Struct):
    __slots__ = ()
    _fields_ = (
        ("context", c.c_void_p),
        ("id", c.c_uint64),
    )


class tp_model_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("path", c.c_char_p),
        ("data", c.c_void_p),
        ("data_size", c.c_size_t),
    )


class Type(enum.IntEnum):
    """tp_type"""

    TYPE_UNKNOWN = 0
    FLOAT32 = 1
    UINT8 = 2
    INT8 = 3
    UINT16 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    BOOL = 9
    FLOAT16 = 10
    FLOAT64 = 11
    UINT32 = 12
    UINT64 = 13


class Role(enum.IntEnum):
    """tp_role"""

    INPUT = 0
    OUTPUT = 1


class tp_tensor_info(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("type", c.c_int),
        ("name", c.c_char_p),
        ("rank", c.c_int32),
        ("dims", c.c_int64 * TP_MAX_RANK),
        ("symbols", c.c_char_p * TP_MAX_RANK),
        ("bytes", c.c_uint64),
        ("counted_axis", c.c_int32),
    )


class tp_instance(Struct):
    __slots__ = ()
    _fields_ = (
        ("context", c.c_void_p),
        ("id", c.c_uint64),
    )


class tp_result(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("rank", c.c_int32),
        ("dims", c.c_int64 * TP_MAX_RANK),
        ("bytes", c.c_uint64),
        ("run", c.c_uint64),
    )


class NextUse(enum.IntFlag):
    """tp_next_use"""

    SAMPLE = 1
    STORAGE = 2
    DRAW = 4
    COPY = 8


class tp_buffer_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("buffer", c.c_uint32),
        ("offset", c.c_uint64),
        ("next_use", c.c_uint32),
    )


class Layout(enum.IntEnum):
    """tp_layout"""

    DEFAULT = 0
    NCHW = 1
    NHWC = 2


class Fit(enum.IntEnum):
    """tp_fit"""

    EXACT = 0
    STRETCH = 1
    CROP = 2
    LETTERBOX = 3
    PAD = 4


class ColourSpace(enum.IntEnum):
    """tp_colour_space"""

    DEFAULT = 0
    SRGB = 1
    LINEAR = 2


class ConventionFlags(enum.IntFlag):
    """tp_convention_flags"""

    BGR = 1
    LUMA = 2
    FLIP = 4
    HDR = 8


class tp_convention(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("flags", c.c_uint32),
        ("layout", c.c_int),
        ("colour_space", c.c_int),
        ("scale", c.c_float),
        ("mean", c.c_float * 4),
        ("deviation", c.c_float * 4),
        ("fit", c.c_int),
        ("multiple", c.c_uint32),
    )


class tp_rect(Struct):
    __slots__ = ()
    _fields_ = (
        ("x", c.c_int32),
        ("y", c.c_int32),
        ("width", c.c_int32),
        ("height", c.c_int32),
    )


class TextureFlags(enum.IntFlag):
    """tp_texture_flags"""

    TRANSFORMED = 1
    KEEP_ALPHA = 2
    BATCH = 4
    AREA = 8


class tp_texture_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("texture", c.c_uint32),
        ("flags", c.c_uint32),
        ("target", c.c_uint32),
        ("level", c.c_int32),
        ("layer", c.c_int32),
        ("rect", tp_rect),
        ("convention", c.POINTER(tp_convention)),
        ("colour_space", c.c_int),
        ("first_channel", c.c_uint32),
        ("channel_count", c.c_uint32),
        ("depth_near", c.c_float),
        ("depth_far", c.c_float),
        ("source", c.c_uint32),
        ("next_use", c.c_uint32),
    )


class PixelFormat(enum.IntEnum):
    """tp_pixel_format"""

    BGRA8 = 0
    RGBA8 = 1
    RGB8 = 2
    R8 = 3
    BGR8 = 4
    NV12 = 5
    I420 = 6
    YUYV = 7


class Yuv(enum.IntEnum):
    """tp_yuv"""

    BT601 = 0
    BT709 = 1
    BT601_FULL = 2
    BT709_FULL = 3


class tp_image_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("format", c.c_int),
        ("pixels", c.c_void_p),
        ("width", c.c_int32),
        ("height", c.c_int32),
        ("row_pitch", c.c_int64),
        ("flags", c.c_uint32),
        ("convention", c.POINTER(tp_convention)),
        ("chroma", c.c_void_p * 2),
        ("chroma_pitch", c.c_int64),
        ("yuv", c.c_int),
        ("source", tp_instance),
        ("source_input", c.c_char_p),
    )


class tp_transform_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("buffer", c.c_uint32),
        ("offset", c.c_uint64),
        ("matrix", c.c_float * 6),
        ("count", c.c_uint64),
        ("matrices", c.POINTER(c.c_float)),
        ("mapping", c.POINTER(c.c_float)),
    )


class tp_instance_status(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("outdated", c.c_uint32),
        ("running", c.c_uint32),
        ("progress", c.c_float),
        ("predicted_ms", c.c_float),
        ("slices", c.c_uint32),
        ("runs", c.c_uint64),
        ("programs_ready", c.c_uint32),
        ("programs_needed", c.c_uint32),
    )


class AttributeKind(enum.IntEnum):
    """tp_attribute_kind"""

    FLOAT = 0
    INT = 1
    FLOATS = 2
    INTS = 3


class tp_attribute_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("name", c.c_char_p),
        ("kind", c.c_int),
        ("required", c.c_uint32),
        ("default_value", c.c_double),
    )


class tp_attribute(Struct):
    __slots__ = ()
    _fields_ = (
        ("values", c.POINTER(c.c_double)),
        ("count", c.c_uint32),
    )


class tp_shape(Struct):
    __slots__ = ()
    _fields_ = (
        ("type", c.c_int),
        ("rank", c.c_int32),
        ("dims", c.c_int64 * TP_MAX_RANK),
    )


class tp_shape_query(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("input_count", c.c_uint32),
        ("output_count", c.c_uint32),
        ("inputs", c.POINTER(tp_shape)),
        ("attributes", c.POINTER(tp_attribute)),
        ("outputs", c.POINTER(tp_shape)),
    )


tp_operator_desc_shape = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.POINTER(tp_shape_query))


class tp_operator_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("attribute_count", c.c_uint32),
        ("domain", c.c_char_p),
        ("type", c.c_char_p),
        ("attributes", c.POINTER(tp_attribute_desc)),
        ("shape", tp_operator_desc_shape),
        ("user", c.c_void_p),
        ("glsl", c.c_char_p),
    )


FUNCTIONS["tp_version"] = ("tensorpass", c.c_uint32, {})
FUNCTIONS["tp_context_create"] = ("tensorpass", c.c_int, {"desc": c.POINTER(tp_context_desc), "context": c.POINTER(c.c_void_p), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_context_destroy"] = ("tensorpass", None, {"context": c.c_void_p})
FUNCTIONS["tp_context_abandon"] = ("tensorpass", None, {"context": c.c_void_p})
FUNCTIONS["tp_context_update"] = ("tensorpass", c.c_int, {"context": c.c_void_p, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_context_trim"] = ("tensorpass", c.c_int, {"context": c.c_void_p, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_context_get_info"] = ("tensorpass", c.c_int, {"context": c.c_void_p, "info": c.POINTER(tp_context_info), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_model_load"] = ("tensorpass", c.c_int, {"context": c.c_void_p, "desc": c.POINTER(tp_model_desc), "model": c.POINTER(tp_model), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_model_reload"] = ("tensorpass", c.c_int, {"model": tp_model, "desc": c.POINTER(tp_model_desc), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_model_destroy"] = ("tensorpass", None, {"model": tp_model})
FUNCTIONS["tp_model_count"] = ("tensorpass", c.c_int, {"model": tp_model, "role": c.c_int, "count": c.POINTER(c.c_uint32), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_model_get_tensor"] = ("tensorpass", c.c_int, {"model": tp_model, "role": c.c_int, "index": c.c_uint32, "info": c.POINTER(tp_tensor_info), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_model_get_metadata"] = ("tensorpass", c.c_int, {"model": tp_model, "index": c.c_uint32, "key": c.POINTER(c.c_char_p), "value": c.POINTER(c.c_char_p), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_model_get_label"] = ("tensorpass", c.c_int, {"model": tp_model, "output": c.c_char_p, "index": c.c_int64, "label": c.POINTER(c.c_char_p), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_create"] = ("tensorpass", c.c_int, {"model": tp_model, "instance": c.POINTER(tp_instance), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_destroy"] = ("tensorpass", None, {"instance": tp_instance})
FUNCTIONS["tp_instance_set_shape"] = ("tensorpass", c.c_int, {"instance": tp_instance, "input": c.c_char_p, "dims": c.POINTER(c.c_int64), "rank": c.c_uint32, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_set_length"] = ("tensorpass", c.c_int, {"instance": tp_instance, "symbol": c.c_char_p, "length": c.c_int64, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_bind_length"] = ("tensorpass", c.c_int, {"instance": tp_instance, "symbol": c.c_char_p, "buffer": c.c_uint32, "offset": c.c_uint64, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_reserve"] = ("tensorpass", c.c_int, {"instance": tp_instance, "symbol": c.c_char_p, "capacity": c.c_int64, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_get_tensor"] = ("tensorpass", c.c_int, {"instance": tp_instance, "name": c.c_char_p, "info": c.POINTER(tp_tensor_info), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_write"] = ("tensorpass", c.c_int, {"instance": tp_instance, "input": c.c_char_p, "type": c.c_int, "data": c.c_void_p, "bytes": c.c_size_t, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_read"] = ("tensorpass", c.c_int, {"instance": tp_instance, "output": c.c_char_p, "type": c.c_int, "data": c.c_void_p, "bytes": c.c_size_t, "result": c.POINTER(tp_result), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_request_readback"] = ("tensorpass", c.c_int, {"instance": tp_instance, "name": c.c_char_p, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_poll_readback"] = ("tensorpass", c.c_int, {"instance": tp_instance, "name": c.c_char_p, "type": c.c_int, "data": c.c_void_p, "bytes": c.c_size_t, "result": c.POINTER(tp_result), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_bind_buffer"] = ("tensorpass", c.c_int, {"instance": tp_instance, "name": c.c_char_p, "desc": c.POINTER(tp_buffer_desc), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_bind_count"] = ("tensorpass", c.c_int, {"instance": tp_instance, "output": c.c_char_p, "buffer": c.c_uint32, "offset": c.c_uint64, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_get_buffer"] = ("tensorpass", c.c_int, {"instance": tp_instance, "output": c.c_char_p, "desc": c.POINTER(tp_buffer_desc), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_model_get_convention"] = ("tensorpass", c.c_int, {"model": tp_model, "name": c.c_char_p, "convention": c.POINTER(tp_convention), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_bind_texture"] = ("tensorpass", c.c_int, {"instance": tp_instance, "name": c.c_char_p, "desc": c.POINTER(tp_texture_desc), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_write_image"] = ("tensorpass", c.c_int, {"instance": tp_instance, "input": c.c_char_p, "desc": c.POINTER(tp_image_desc), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_set_transform"] = ("tensorpass", c.c_int, {"instance": tp_instance, "input": c.c_char_p, "desc": c.POINTER(tp_transform_desc), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_get_mapping"] = ("tensorpass", c.c_int, {"instance": tp_instance, "input": c.c_char_p, "matrix": c.POINTER(c.c_float), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_prepare"] = ("tensorpass", c.c_int, {"instance": tp_instance, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_enqueue"] = ("tensorpass", c.c_int, {"instance": tp_instance, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_advance"] = ("tensorpass", c.c_int, {"instance": tp_instance, "budget_ms": c.c_float, "status": c.POINTER(tp_instance_status), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_cancel"] = ("tensorpass", c.c_int, {"instance": tp_instance, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_set_seed"] = ("tensorpass", c.c_int, {"instance": tp_instance, "seed": c.c_uint64, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_get_status"] = ("tensorpass", c.c_int, {"instance": tp_instance, "status": c.POINTER(tp_instance_status), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_reset_state"] = ("tensorpass", c.c_int, {"instance": tp_instance, "input": c.c_char_p, "first_row": c.c_uint32, "rows": c.c_uint32, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_write_state"] = ("tensorpass", c.c_int, {"instance": tp_instance, "input": c.c_char_p, "first_row": c.c_uint32, "rows": c.c_uint32, "data": c.c_void_p, "bytes": c.c_size_t, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_read_state"] = ("tensorpass", c.c_int, {"instance": tp_instance, "input": c.c_char_p, "first_row": c.c_uint32, "rows": c.c_uint32, "data": c.c_void_p, "bytes": c.c_size_t, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_copy_state"] = ("tensorpass", c.c_int, {"instance": tp_instance, "input": c.c_char_p, "from_row": c.c_uint32, "to_row": c.c_uint32, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_set_memory_limit"] = ("tensorpass", c.c_int, {"instance": tp_instance, "bytes": c.c_uint64, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_instance_set_rows"] = ("tensorpass", c.c_int, {"instance": tp_instance, "rows": c.c_uint32, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_context_register_operator"] = ("tensorpass", c.c_int, {"context": c.c_void_p, "desc": c.POINTER(tp_operator_desc), "error": c.POINTER(tp_error)})


class tp_tokenizer_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("path", c.c_char_p),
        ("data", c.c_void_p),
        ("data_size", c.c_size_t),
        ("model", tp_model),
    )


class TextFlags(enum.IntFlag):
    """tp_text_flags"""

    SPECIAL = 1
    WHOLE = 2
    SIZED = 4


class Speaker(enum.IntEnum):
    """tp_speaker"""

    USER = 0
    ASSISTANT = 1
    SYSTEM = 2


class tp_chat_format(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("begin", c.c_char_p),
        ("before", c.c_char_p * 3),
        ("after", c.c_char_p * 3),
    )


tp_generator_desc_configure = c.CFUNCTYPE(None, c.c_void_p, tp_instance)


class tp_generator_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("capacity", c.c_uint32),
        ("model", tp_model),
        ("encoder", tp_model),
        ("tokenizer", c.c_void_p),
        ("chat_format", c.POINTER(tp_chat_format)),
        ("chunk", c.c_uint32),
        ("configure", tp_generator_desc_configure),
        ("user", c.c_void_p),
    )


class ReplyFlags(enum.IntFlag):
    """tp_reply_flags"""

    IGNORE_END = 1


class tp_reply_desc(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("flags", c.c_uint32),
        ("max_tokens", c.c_uint32),
        ("repetition_penalty", c.c_float),
        ("temperature", c.c_float),
        ("top_k", c.c_uint32),
        ("top_p", c.c_float),
        ("seed", c.c_uint64),
        ("stop_tokens", c.POINTER(c.c_int32)),
        ("stop_token_count", c.c_size_t),
        ("stop_strings", c.POINTER(c.c_char_p)),
        ("stop_string_count", c.c_size_t),
        ("choices", c.POINTER(c.c_char_p)),
        ("choice_count", c.c_size_t),
    )


class ReplyState(enum.IntEnum):
    """tp_reply_state"""

    NONE = 0
    RUNNING = 1
    STOPPED = 2
    MAX_TOKENS = 3
    CONTEXT_FULL = 4
    CANCELLED = 5


class tp_reply(Struct):
    __slots__ = ()
    _fields_ = (
        ("size", c.c_uint32),
        ("state", c.c_int),
        ("text", c.c_char_p),
        ("text_bytes", c.c_size_t),
        ("tokens", c.POINTER(c.c_int32)),
        ("token_count", c.c_size_t),
        ("length", c.c_size_t),
        ("computed", c.c_size_t),
        ("choice", c.c_int32),
    )


FUNCTIONS["tp_tokenizer_load"] = ("tensorpass_text", c.c_int, {"desc": c.POINTER(tp_tokenizer_desc), "tokenizer": c.POINTER(c.c_void_p), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_tokenizer_destroy"] = ("tensorpass_text", None, {"tokenizer": c.c_void_p})
FUNCTIONS["tp_tokenizer_encode"] = ("tensorpass_text", c.c_int, {"tokenizer": c.c_void_p, "text": c.c_char_p, "bytes": c.c_size_t, "flags": c.c_uint32, "tokens": c.POINTER(c.c_int32), "capacity": c.c_size_t, "count": c.POINTER(c.c_size_t), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_tokenizer_decode"] = ("tensorpass_text", c.c_int, {"tokenizer": c.c_void_p, "tokens": c.POINTER(c.c_int32), "count": c.c_size_t, "flags": c.c_uint32, "text": c.c_void_p, "capacity": c.c_size_t, "bytes": c.POINTER(c.c_size_t), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_generator_create"] = ("tensorpass_text", c.c_int, {"desc": c.POINTER(tp_generator_desc), "generator": c.POINTER(c.c_void_p), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_generator_destroy"] = ("tensorpass_text", None, {"generator": c.c_void_p})
FUNCTIONS["tp_generator_get_instance"] = ("tensorpass_text", tp_instance, {"generator": c.c_void_p})
FUNCTIONS["tp_generator_append"] = ("tensorpass_text", c.c_int, {"generator": c.c_void_p, "tokens": c.POINTER(c.c_int32), "count": c.c_size_t, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_generator_say"] = ("tensorpass_text", c.c_int, {"generator": c.c_void_p, "speaker": c.c_int, "text": c.c_char_p, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_generator_truncate"] = ("tensorpass_text", c.c_int, {"generator": c.c_void_p, "length": c.c_size_t, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_generator_set_source"] = ("tensorpass_text", c.c_int, {"generator": c.c_void_p, "type": c.c_int, "data": c.c_void_p, "count": c.c_size_t, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_generator_start"] = ("tensorpass_text", c.c_int, {"generator": c.c_void_p, "desc": c.POINTER(tp_reply_desc), "error": c.POINTER(tp_error)})
FUNCTIONS["tp_generator_advance"] = ("tensorpass_text", c.c_int, {"generator": c.c_void_p, "budget_ms": c.c_float, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_generator_cancel"] = ("tensorpass_text", c.c_int, {"generator": c.c_void_p, "error": c.POINTER(tp_error)})
FUNCTIONS["tp_generator_get_reply"] = ("tensorpass_text", c.c_int, {"generator": c.c_void_p, "reply": c.POINTER(tp_reply), "error": c.POINTER(tp_error)})
