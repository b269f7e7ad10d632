"""Turns Python's values into C's. ctypes alone would wrap a number that is too large, and cut a text at a zero."""

import ctypes
import operator
import os
from typing import Any

StrPath = str | os.PathLike[str]

_RANGES = {
    ctypes.c_int32: range(-(2**31), 2**31),
    ctypes.c_uint32: range(2**32),
    ctypes.c_int64: range(-(2**63), 2**63),
    ctypes.c_uint64: range(2**64),
}


def converted(name: str, kind: Any, value: Any) -> Any:
    """Gives `value` in the form that ctypes takes for the type `kind`. Errors call it `name`."""
    if allowed := _RANGES.get(kind):
        try:
            number = int(operator.index(value))
        except TypeError:
            raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
        if number not in allowed:
            raise ValueError(f"{name} is {number}, but must be from {allowed[0]} to {allowed[-1]}")
        return number
    if kind is ctypes.c_float or kind is ctypes.c_double:
        return float(value)
    if kind is ctypes.c_char_p and value is not None and not isinstance(value, bytes):
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a str, not {type(value).__name__}")
        if "\0" in value:
            raise ValueError(f"{name} must not hold a zero character, as {value!r} does")
        return value.encode(errors="surrogateescape")
    if issubclass(kind, ctypes.Array):
        if len(value) > kind._length_:
            raise ValueError(f"{name} has {len(value)} items, but there is room for {kind._length_}")
        return kind(*(converted(name, kind._type_, each) for each in value))
    return value


def array_of(name: str, kind: Any, values: Any) -> Any:
    """Makes a C array of any length."""
    if isinstance(values, str):
        raise TypeError(f"{name} must be a list, not one str")
    items = list(values)
    return converted(name, kind * len(items), items)


def text_of(value: bytes) -> str:
    """Decodes a name such that it finds its tensor again, even if it is not UTF-8."""
    return value.decode(errors="surrogateescape")


class Struct(ctypes.Structure):
    """A struct of the C API, with its `size` set. A field that is given as None stays zero."""

    __slots__ = ()

    def __init__(self, **values: Any) -> None:
        kinds = {field[0]: field[1] for field in self._fields_}
        if "size" in kinds:
            values["size"] = ctypes.sizeof(self)
        super().__init__(**{name: converted(name, kinds[name], v) for name, v in values.items() if v is not None})
