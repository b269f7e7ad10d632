"""Who owns each object of the C API, and when it is safe to destroy it.

The garbage collector can run on any thread, in a callback from one of the plugin's own, and while another GL context
is current. So an object that is dropped where it cannot be destroyed waits for a later call that can destroy it.
"""

import os
import threading
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

from tensorpass._library import Error, call, invoke
from tensorpass._native import Status

_has_used_driver = False
_is_forked = False
_dropped_contexts: deque["ContextHandle"] = deque()


def _after_fork() -> None:
    global _is_forked
    _is_forked = _has_used_driver


os.register_at_fork(after_in_child=_after_fork)


def _refuse_if_forked() -> None:
    # The driver's threads and the plugin's are gone, so a call would wait for ever.
    if _is_forked:
        raise Error(
            "this process was forked from one that had used Tensorpass, so its GL driver cannot work; "
            'start it with multiprocessing\'s method "spawn"',
            Status.ERROR_DEVICE,
        )


def _drain(queue: deque[Any]) -> Iterator[Any]:
    """Takes the items that are there now. Other threads may add some, or take some."""
    with suppress(IndexError):
        for _ in range(len(queue)):
            yield queue.popleft()


class Handle:
    """One object of the C API. `with handle as value` has it to itself, so that no other thread destroys it."""

    context: "ContextHandle"

    def __init__(self, kind: str, value: Any, context: "ContextHandle | None") -> None:
        """`kind` is as in tp_KIND_destroy. `value` is still null: fill it inside `with`."""
        self.kind, self.value, self.is_closed, self.lock = kind, value, False, threading.RLock()
        if context is not None:
            self.context = context
            context.adopt(self)

    def __enter__(self) -> Any:
        _refuse_if_forked()
        if self.context.dropped and self.needs_gl() and self.context.is_on_gl_thread():
            for handle in _drain(self.context.dropped):
                handle.destroy()
        self.lock.acquire()
        if self.is_closed:
            self.lock.release()
            kind = "context" if self.context.is_closed else self.kind
            raise Error(f"the {kind} is closed", Status.ERROR_STALE_HANDLE)
        return self.value

    def __exit__(self, *_: object) -> None:
        self.lock.release()

    def needs_gl(self) -> bool:
        return self.kind != "model"

    def call(self, name: str, *arguments: Any) -> bool:
        with self as value:
            return call(name, value, *arguments)

    def close(self) -> None:
        if self.is_closed or _is_forked:
            return
        if self.needs_gl() and not self.context.is_on_gl_thread():
            raise Error(f"close the {self.kind} on the thread that has its GL context", Status.ERROR_WRONG_THREAD)
        self.destroy()

    def destroy(self) -> None:
        with self.lock:
            if not self.is_closed:
                self.is_closed = True
                invoke(f"tp_{self.kind}_destroy", self.value)
                self.context.children.pop(self, None)

    def drop(self) -> None:
        if self.is_closed or _is_forked:
            return
        if self.context.is_own and self.context.is_on_known_thread():
            self.destroy()
        else:
            self.context.dropped.append(self)


class ContextHandle(Handle):
    def __init__(self, value: Any, *, is_own: bool) -> None:
        global _has_used_driver
        _refuse_if_forked()
        _has_used_driver = True
        for earlier in _drain(_dropped_contexts):
            if earlier.is_own:
                earlier.destroy()
            else:
                earlier.drop()
        super().__init__("context", value, None)
        self.context, self.is_own, self.thread = self, is_own, threading.get_ident()
        self.children: dict[Handle, None] = {}
        self.dropped: deque[Handle] = deque()
        # The plugin may call these until the context is destroyed.
        self.callbacks: list[object] = []

    def is_on_gl_thread(self) -> bool:
        return self.is_own or threading.get_ident() == self.thread

    def is_on_known_thread(self) -> bool:
        """Whether this thread is surely not one of the plugin's."""
        return threading.get_ident() in (self.thread, threading.main_thread().ident)

    def adopt(self, child: Handle) -> None:
        _refuse_if_forked()
        with self.lock:
            if self.is_closed:
                raise Error("the context is closed", Status.ERROR_STALE_HANDLE)
            self.children[child] = None

    def destroy(self) -> None:
        with self.lock:
            # This waits for each call that another thread is making.
            for child in reversed(self.children.copy()):
                child.destroy()
            super().destroy()
            self.callbacks.clear()

    def drop(self) -> None:
        if self.is_closed or _is_forked:
            return
        if not (self.is_on_known_thread() and self.is_on_gl_thread()):
            _dropped_contexts.append(self)
            return
        if not self.is_own:
            # The host's GL context may be gone. Deleting objects by number would then delete another context's.
            invoke("tp_context_abandon", self.value)
        self.destroy()


class Owner:
    """An object that is freed by `close`, at the end of a `with` block, or when nothing refers to it any more."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        weakref.finalize(self, handle.drop)

    def close(self) -> None:
        """Frees the object now. Using it afterwards raises Error, and closing it again does nothing."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled; make another")
