"""Neural networks as OpenGL compute passes.

`Session` runs a model on NumPy arrays, as ONNX Runtime does. `Context`, `Model`, `Instance` and `Generator` run one
inside a program's frame, on its own textures and buffers and within a time budget.
"""

from tensorpass._arrays import TensorInfo
from tensorpass._context import Context, ContextInfo, current_loader
from tensorpass._importer import import_model
from tensorpass._instance import Instance, InstanceStatus, Readback
from tensorpass._library import VERSION, Error
from tensorpass._model import Model
from tensorpass._native import (
    ColourSpace,
    Fit,
    Layout,
    NextUse,
    PixelFormat,
    PrepareMode,
    ReplyState,
    Speaker,
    Status,
    Yuv,
)
from tensorpass._pictures import Convention
from tensorpass._session import Session
from tensorpass._text import ChatFormat, Generator, Reply, Tokenizer

__version__ = VERSION

__all__ = [
    "ChatFormat",
    "ColourSpace",
    "Context",
    "ContextInfo",
    "Convention",
    "Error",
    "Fit",
    "Generator",
    "Instance",
    "InstanceStatus",
    "Layout",
    "Model",
    "NextUse",
    "PixelFormat",
    "PrepareMode",
    "Readback",
    "Reply",
    "ReplyState",
    "Session",
    "Speaker",
    "Status",
    "TensorInfo",
    "Tokenizer",
    "Yuv",
    "current_loader",
    "import_model",
]
