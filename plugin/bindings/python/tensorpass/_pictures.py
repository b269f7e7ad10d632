"""How pictures relate to tensors, and the host's GL objects."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, SupportsIndex

import numpy as np

from tensorpass import _native as native
from tensorpass._native import ColourSpace, ConventionFlags, Fit, Layout


class HasGlName(Protocol):
    """A texture or buffer of moderngl's."""

    @property
    def glo(self) -> int: ...


GlObject = SupportsIndex | HasGlName


def gl_name(given: GlObject | None) -> Any:
    return 0 if given is None else getattr(given, "glo", given)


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
