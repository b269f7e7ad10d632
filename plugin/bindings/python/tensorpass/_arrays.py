"""Tensors as NumPy arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tensorpass._conversion import text_of
from tensorpass._library import Error
from tensorpass._native import Status, Type, tp_tensor_info

Array = NDArray[Any]

_DTYPES: dict[Type, np.dtype[Any]] = {each: np.dtype(each.name.lower()) for each in Type if each != Type.TYPE_UNKNOWN}
_TYPES = {dtype: each for each, dtype in _DTYPES.items()}


@dataclass(frozen=True)
class TensorInfo:
    """An input or output. It has the fields of ONNX Runtime's NodeArg, and some more."""

    name: str
    shape: list[int | str | None]
    """A free dimension is its name, or None if it has no name. The list is empty if the rank is not known."""
    dtype: np.dtype[Any] | None
    """None if the model does not say."""
    rank: int | None
    counted_axis: int | None
    """The axis whose extent the GPU decides. `shape` then has the largest that it can be."""

    @property
    def type(self) -> str:
        """The type as ONNX writes it, such as "tensor(float)"."""
        name = "undefined" if self.dtype is None else self.dtype.name
        return f"tensor({ {'float32': 'float', 'float64': 'double'}.get(name, name) })"

    def admits(self, shape: tuple[int, ...]) -> bool:
        """Whether an array of this shape fits."""
        pairs = zip(self.shape, shape, strict=False)
        return self.rank in (None, len(shape)) and all(a == b for a, b in pairs if isinstance(a, int))


def tensor_info(info: tp_tensor_info) -> TensorInfo:
    axes = range(info.rank)
    return TensorInfo(
        text_of(info.name),
        [info.dims[axis] if info.dims[axis] >= 0 else text_of(info.symbols[axis]) or None for axis in axes],
        dtype_of(info.type),
        info.rank if info.rank >= 0 else None,
        info.counted_axis if info.counted_axis >= 0 else None,
    )


def dtype_of(number: int) -> np.dtype[Any] | None:
    return _DTYPES.get(Type(number))


def type_of(name: str, dtype: DTypeLike) -> Type:
    found = _TYPES.get(np.dtype(dtype))
    if found is None:
        raise Error(f"the array for {name!r} is {np.dtype(dtype)}, which no tensor is; convert it", Status.ERROR_TYPE)
    return found


def as_array(name: str, data: ArrayLike, dtype: DTypeLike | None) -> Array:
    """Gives `data` in C's layout. An array keeps its type, while lists and Python's numbers take `dtype`."""
    array = np.asarray(data, order="C")
    if dtype is None or hasattr(data, "dtype") or array.dtype.kind not in "biuf":
        return array.astype(array.dtype.newbyteorder("="), copy=False)
    with np.errstate(invalid="ignore"):
        result = array.astype(dtype)
    if result.dtype.kind != "f" and not np.array_equal(result, array):
        raise Error(f"{name!r} is {result.dtype}, which cannot hold the numbers that were given", Status.ERROR_TYPE)
    return result


def require_writable(out: Array) -> Array:
    if not (isinstance(out, np.ndarray) and out.flags.c_contiguous and out.flags.writeable):
        raise ValueError("out must be a NumPy array that is contiguous and writable")
    return out
