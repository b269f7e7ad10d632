"""Finds the native files, and calls the C API. ctypes releases the interpreter lock for each call."""

import ctypes
import functools
import logging
import os
from pathlib import Path
from typing import Any

from tensorpass._conversion import converted
from tensorpass._native import FUNCTIONS, TP_VERSION, Status, tp_error

VERSION = f"{TP_VERSION // 10000}.{TP_VERSION // 100 % 100}.{TP_VERSION % 100}"
PREFIX = Path(os.environ.get("TENSORPASS_PREFIX") or Path(__file__).parent).absolute()
PROGRAM = PREFIX / "bin/tensorpass"

logger = logging.getLogger("tensorpass")


class Error(RuntimeError):
    """A failure or a refusal. `status` is the C API's, or None if the importer refused a model."""

    def __init__(self, message: str, status: Status | None = None) -> None:
        super().__init__(message)
        self.status = status


@functools.cache
def _load(name: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(PREFIX / f"lib/lib{name}.so.{TP_VERSION // 10000}"))
    except OSError as failure:
        remedy = "install the package with pip, and the system libraries that the manual's page on Python lists"
        raise Error(f"{failure}; {remedy}", Status.ERROR_FILE) from None


@functools.cache
def _function(name: str) -> tuple[Any, list[tuple[str, Any]]]:
    library, result, parameters = FUNCTIONS[name]
    function = _load(library)[name]
    function.restype, function.argtypes = result, list(parameters.values())
    return function, list(parameters.items())


def invoke(name: str, *arguments: Any) -> Any:
    """Calls a function that cannot fail."""
    function, parameters = _function(name)
    return function(*[converted(*parameter, value) for parameter, value in zip(parameters, arguments, strict=True)])


def call(name: str, *arguments: Any) -> bool:
    """Calls a function whose last parameter is a tp_error. Gives False for TP_NOT_READY, and raises a failure."""
    error = tp_error()
    status = invoke(name, *arguments, error)
    if status > Status.NOT_READY:
        raise Error(error.message.decode(errors="replace"), Status(status))
    return bool(status == Status.OK)
