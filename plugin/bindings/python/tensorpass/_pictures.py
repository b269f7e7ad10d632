"""How pictures relate to tensors, and the host's GL objects."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from tensorpass import _native as native
from tensorpass._arrays import Array
from tensorpass._library import Error
from tensorpass._native import ColourSpace, ConventionFlags, Fit, Layout, PixelFormat, Status, TextureFlags

# The bytes of a pixel in each format's array. The first format with a count is the default for it.
_CHANNELS = {PixelFormat.R8: 1, PixelFormat.RGB8: 3, PixelFormat.RGBA8: 4, PixelFormat.BGR8: 3, PixelFormat.BGRA8: 4}
_PLANAR = {PixelFormat.NV12: 1, PixelFormat.I420: 1}
_YUV = {PixelFormat.YUYV: 2, **_PLANAR}


class HasGlName(Protocol):
    """A texture or buffer of moderngl's."""

    @property
    def glo(self) -> int: ...


GlObject = SupportsIndex | HasGlName


def gl_name(given: GlObject | None) -> Any:
    return 0 if given is None else getattr(given, "glo", given)


def texture_flags(**given: bool) -> int:
    return sum(TextureFlags[name.upper()] for name, is_set in given.items() if is_set)


def matrices_of(name: str, given: ArrayLike, ranks: tuple[int, ...]) -> Array:
    numbers = np.asarray(given, np.float32)
    if numbers.ndim not in ranks or numbers.shape[-2:] != (2, 3):
        raise ValueError(f"{name} has the shape {numbers.shape}, but a transform is 2x3")
    return numbers


def picture_size(name: str, array: Array, given: PixelFormat | None) -> tuple[PixelFormat, int, int]:
    """Gives a picture's format, width and height, once it is sure that the array has all the bytes that they need."""
    if array.dtype != np.uint8:
        raise Error(f"the picture for {name!r} is {array.dtype}, but must be uint8", Status.ERROR_TYPE)
    height, width, channels = (*array.shape, 1)[:3] if array.ndim in (2, 3) else (0, 0, 0)
    usual = next((each for each, count in _CHANNELS.items() if count == channels), PixelFormat.RGBA8)
    found = usual if given is None else PixelFormat(given)
    if channels != (_CHANNELS | _YUV)[found]:
        need = "[height, width, channels], with as many channels as its format has"
    elif (found in _YUV and width % 2) or (found in _PLANAR and height % 3):
        need = f"of an even size for {found.name}"
    else:
        return found, width, height // 3 * 2 if found in _PLANAR else height
    raise Error(f"the picture for {name!r} has the shape {array.shape}, but must be {need}", Status.ERROR_SHAPE)


@dataclass(frozen=True, kw_only=True)
class Convention:
    """tensor = (colour * scale - mean) / deviation, with colours from 0 to 1 (tp_convention).

    To change a model's own, use `dataclasses.replace(model.convention(name), flip=True)`.
    """

    bgr: bool = False
    luma: bool = False
    flip: bool = False
    """The tensor's first row is the texture's last, as a picture that GL rendered needs."""
    hdr: bool = False
    layout: Layout = Layout.DEFAULT
    colour_space: ColourSpace = ColourSpace.DEFAULT
    scale: float = 1
    mean: float | Sequence[float] = 0
    deviation: float | Sequence[float] = 1
    fit: Fit = Fit.EXACT
    multiple: int = 1

    @classmethod
    def _from_native(cls, given: native.tp_convention) -> Self:
        flags: dict[str, Any] = {name.lower(): bool(given.flags & bit) for name, bit in _FLAGS.items()}
        return cls(
            layout=Layout(given.layout),
            colour_space=ColourSpace(given.colour_space),
            scale=given.scale,
            mean=tuple(given.mean),
            deviation=tuple(given.deviation),
            fit=Fit(given.fit),
            multiple=given.multiple,
            **flags,
        )


_FLAGS = ConventionFlags.__members__


def _by_channel(value: float | Sequence[float]) -> list[Any]:
    channels = np.asarray(value, float)
    return [channels] * 4 if channels.ndim == 0 else list(channels)


def convention_pointer(given: Convention | None) -> Any:
    if given is None:
        return None
    return ctypes.pointer(
        native.tp_convention(
            flags=sum(bit for name, bit in _FLAGS.items() if getattr(given, name.lower())),
            layout=given.layout,
            colour_space=given.colour_space,
            scale=given.scale,
            mean=_by_channel(given.mean),
            deviation=_by_channel(given.deviation),
            fit=given.fit,
            multiple=given.multiple,
        )
    )
