"""Contexts: the plugin in a hidden GL context of its own, or in the host's."""

import ctypes
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tensorpass import _native as native
from tensorpass._conversion import StrPath, text_of
from tensorpass._handles import ContextHandle, Owner
from tensorpass._library import Error, call, invoke, logger
from tensorpass._native import ContextFlags, LogLevel, PrepareMode, Status
from tensorpass._operators import AttributeValue, ShapeFunction, describe_operator

Loader = Callable[[str], int | None]

_WINDOW_SYSTEMS = (
    ("libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"),
    ("libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"),
)


def current_loader(name: str) -> int | None:
    """Gives the address of a function of the GL context that is current, whether EGL or GLX made that."""
    for path, current, find in _WINDOW_SYSTEMS:
        try:
            library = ctypes.CDLL(path)
        except OSError:
            continue
        if ctypes.CFUNCTYPE(ctypes.c_void_p)((current, library))():
            address: int | None = native.tp_context_desc_gl_loader((find, library))(name.encode())
            return address
    raise Error("no OpenGL context is current on this thread; make yours current first", Status.ERROR_DEVICE)


def _log(_user: int | None, level: int, message: bytes) -> None:
    # An error reaches the caller as an exception.
    if level == LogLevel.WARNING:
        logger.warning("%s", message.decode(errors="replace"))


_LOG = native.tp_context_desc_log(_log)


@dataclass(frozen=True)
class ContextInfo:
    """The driver, and the context's programs and GPU memory (tp_context_info)."""

    renderer: str
    version: str
    software: bool
    programs_compiled: int
    programs_loaded: int
    weight_bytes: int
    transient_bytes: int
    other_bytes: int


class Context(Owner):
    """Holds what models share on one GL context: programs and weights. Closing it closes all that was made in it."""

    _handle: ContextHandle

    def __init__(
        self,
        loader: Loader | None = None,
        *,
        device: str | int | None = None,
        prepare_mode: PrepareMode = PrepareMode.BLOCKING,
        cache_directory: StrPath | None = None,
        tuning: str | None = None,
        helper_threads: int = 0,
        minimal_device: bool = False,
        restore_state: bool = True,
    ) -> None:
        """With no `loader`, makes a hidden GL context, which any thread may use.

        With one, such as `tensorpass.current_loader` or `glfw.get_proc_address`, it works in the GL context that is
        current, and can bind your textures and buffers. The other arguments are those of tp_context_desc.
        """
        if loader is not None and (helper_threads or prepare_mode == PrepareMode.SHARED_CONTEXT or device is not None):
            raise ValueError("device, helper_threads and SHARED_CONTEXT need a context of its own, so give no loader")
        failures: list[BaseException] = []

        def load(name: bytes) -> int | None:
            try:
                return None if loader is None or failures else ctypes.c_void_p(loader(name.decode())).value
            except BaseException as failure:
                failures.append(failure)
                return None

        desc = native.tp_context_desc(
            flags=ContextFlags.OWN * (loader is None)
            | ContextFlags.MINIMAL_DEVICE * bool(minimal_device)
            | ContextFlags.NO_RESTORE * (not restore_state),
            gl_loader=None if loader is None else native.tp_context_desc_gl_loader(load),
            log=_LOG,
            prepare_mode=prepare_mode,
            cache_directory=None if cache_directory is None else os.fspath(cache_directory),
            tuning=tuning,
            helper_threads=helper_threads,
            device=None if device is None else str(device),
        )
        self.prepare_mode = prepare_mode
        super().__init__(ContextHandle(ctypes.c_void_p(), is_own=loader is None))
        with self._handle as value:
            try:
                call("tp_context_create", desc, ctypes.byref(value))
            finally:
                if failures:
                    raise failures[0] from None

    def update(self) -> None:
        """Does one frame's work of preparing instances. Call it once a frame, unless the mode is BLOCKING."""
        self._handle.call("tp_context_update")

    def trim(self) -> None:
        """Frees what is kept only in case it is needed again."""
        self._handle.call("tp_context_trim")

    def abandon(self) -> None:
        """Says that the GL context is lost or destroyed. Closing anything afterwards makes no GL call."""
        if not self._handle.is_on_gl_thread():
            raise Error("abandon the context on the thread that made it", Status.ERROR_WRONG_THREAD)
        # Entering the handle would first destroy what has been dropped, with GL calls.
        with self._handle.lock:
            if not self._handle.is_closed:
                invoke("tp_context_abandon", self._handle.value)

    def info(self) -> ContextInfo:
        info = native.tp_context_info()
        with self._handle:
            self._handle.call("tp_context_get_info", info)
            values: dict[str, Any] = {name: getattr(info, name) for name in ContextInfo.__dataclass_fields__}
        values.update(renderer=text_of(values["renderer"]), version=text_of(values["version"]))
        values.update(software=bool(info.software))
        return ContextInfo(**values)

    def register_operator(
        self,
        domain: str,
        name: str,
        glsl: str,
        *,
        attributes: Mapping[str, AttributeValue | type[int] | type[float]] | None = None,
        shape: ShapeFunction | None = None,
    ) -> None:
        """Supplies an operator that the import flag --custom-op left to you. Register it before loading the model.

        Each of `attributes` is its default, `int` or `float` if a node must have it, or `[0]` or `[0.0]` for a list.
        `shape(inputs, attributes)` takes the dtype and shape of each input, gives those of each output, and raises to
        refuse. It may run on another thread, and must not call Tensorpass. By default outputs are like the first input.
        """
        desc = describe_operator(domain, name, glsl, attributes or {}, shape)
        with self._handle:
            self._handle.call("tp_context_register_operator", desc)
            self._handle.callbacks.append(desc)
