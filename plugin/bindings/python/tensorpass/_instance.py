"""Instances. tensorpass.h states the contract of each call."""

import ctypes
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from tensorpass import _native as native
from tensorpass._arrays import Array, TensorInfo, as_array, require_writable, tensor_info, type_of
from tensorpass._conversion import array_of
from tensorpass._handles import Handle, Owner
from tensorpass._library import Error, call
from tensorpass._model import Model
from tensorpass._native import ColourSpace, NextUse, PixelFormat, Status, Yuv
from tensorpass._pictures import (
    Convention,
    GlObject,
    convention_pointer,
    gl_name,
    matrices_of,
    picture_size,
    texture_flags,
)

_GL_TEXTURE_2D_ARRAY = 0x8C1A


@dataclass(frozen=True)
class InstanceStatus:
    """Whether an instance is ready, and how far its run has got (tp_instance_status)."""

    outdated: bool
    running: bool
    progress: float
    predicted_ms: float
    slices: int
    runs: int
    programs_ready: int
    programs_needed: int


@dataclass(frozen=True)
class Readback:
    """A copy that has arrived, and the number of the run that it is from."""

    array: Array
    run: int


def _filled(array: Array, result: native.tp_result) -> Array:
    """Gives the part of the array that a result fills, which for a counted output is not all of it."""
    return array.reshape(-1)[: result.bytes // array.itemsize].reshape(result.dims[: result.rank])


class Instance(Owner):
    """One use of a model, with its own shapes, inputs, outputs and state."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._inputs = {each.name: each for each in model.inputs}
        self._requested: defaultdict[str, deque[TensorInfo]] = defaultdict(deque)
        # moderngl can delete a GL object when the last reference to it goes.
        self._bound: defaultdict[str, dict[object, object]] = defaultdict(dict)
        self._counts: dict[tuple[str, str], object] = {}
        super().__init__(Handle("instance", native.tp_instance(), model.context._handle))
        with self._handle as value:
            call("tp_instance_create", model._handle.value, value)

    # ---- Shapes ----

    def set_shape(self, name: str, shape: Sequence[int]) -> None:
        """Sets an input's shape. Data that was written for another shape is discarded."""
        self._handle.call("tp_instance_set_shape", name, array_of("shape", ctypes.c_int64, shape), len(shape))

    def set_length(self, symbol: str, length: int) -> None:
        """Sets the free dimensions of this name in every input. State keeps the elements that both shapes have."""
        self._handle.call("tp_instance_set_length", symbol, length)

    def reserve(self, symbol: str, capacity: int) -> None:
        """Makes plans leave room for the dimensions of this name to be as long as `capacity`."""
        self._handle.call("tp_instance_reserve", symbol, capacity)

    def tensor(self, name: str) -> TensorInfo | None:
        """Gives the true type and shape of an input or output, or None while a background plan is not ready."""
        info = native.tp_tensor_info()
        with self._handle as instance:
            return tensor_info(info) if call("tp_instance_get_tensor", instance, name, info) else None

    # ---- Host memory ----

    def write(self, name: str, data: ArrayLike, *, first_rows: bool = False) -> None:
        """Gives an input the shape and the values of `data`, replacing any binding.

        With `first_rows`, the input keeps its shape, and `data` need hold only the rows that `set_rows` has set.
        """
        dtype = self._inputs[name].dtype if name in self._inputs else None
        array = as_array(name, data, dtype)
        element = type_of(name, array.dtype)
        with self._handle as instance:
            # A type that will be refused must not cost the input its earlier shape and data.
            if array.dtype != dtype and self._failure("tp_instance_write", name, element, None, 0) == Status.ERROR_TYPE:
                raise Error(f"{name!r} is {dtype}, but the data is {array.dtype}; convert the data", Status.ERROR_TYPE)
            if not first_rows:
                self.set_shape(name, array.shape)
            elif (shape := self._planned(name).shape)[1:] != list(array.shape[1:]):
                raise Error(f"{name!r} has the shape {shape}, but {list(array.shape)} was given", Status.ERROR_SHAPE)
            call("tp_instance_write", instance, name, element, array.ctypes.data, array.nbytes)
            self._bound.pop(name, None)

    def read(self, name: str, dtype: DTypeLike | None = None, *, out: Array | None = None) -> Array:
        """Waits for an output of the last finished run. `dtype` is for the conversions that tp_instance_read has.

        The result is a new array, or a view of `out`, which has the size that `tensor` gives, or a crowd's first rows.
        """
        result = native.tp_result()
        with self._handle as instance:
            array = self._room(self._planned(name), dtype) if out is None else require_writable(out)
            call(
                "tp_instance_read", instance, name, type_of(name, array.dtype), array.ctypes.data, array.nbytes, result
            )
        return _filled(array, result)

    def request_readback(self, name: str) -> bool:
        """Starts copying an output or a state to the host. Gives False if four are pending, or no plan is ready.

        Call it before you give the inputs another shape.
        """
        with self._handle as instance:
            info = self.tensor(name)
            if info is None or not call("tp_instance_request_readback", instance, name):
                return False
            self._requested[name].append(info)
            return True

    def poll_readback(self, name: str, dtype: DTypeLike | None = None, *, out: Array | None = None) -> Readback | None:
        """Takes the oldest requested copy if it has arrived. It never waits. The arguments are those of `read`."""
        result = native.tp_result()
        with self._handle as instance:
            requested = self._requested.get(name)
            array = self._room(requested[0] if requested else None, dtype) if out is None else require_writable(out)
            data = (type_of(name, array.dtype), array.ctypes.data, array.nbytes)
            if not call("tp_instance_poll_readback", instance, name, *data, result):
                return None
            self._requested[name].popleft()
        return Readback(_filled(array, result), result.run)

    def write_image(
        self,
        name: str,
        pixels: ArrayLike,
        pixel_format: PixelFormat | None = None,
        *,
        yuv: Yuv = Yuv.BT601,
        convention: Convention | None = None,
        transformed: bool = False,
        batch: bool = False,
        area: bool = False,
    ) -> None:
        """Uploads a picture of uint8 as [height, width, channels]. By default the channels are grey, RGB or RGBA.

        As in OpenCV, NV12 and I420 are [height * 3 / 2, width], and YUYV is [height, width, 2].
        """
        array = as_array(name, pixels, np.uint8)
        pixel_format, width, height = picture_size(name, array, pixel_format)
        desc = native.tp_image_desc(
            format=pixel_format,
            pixels=array.ctypes.data,
            width=width,
            height=height,
            flags=texture_flags(transformed=transformed, batch=batch, area=area),
            convention=convention_pointer(convention),
            yuv=yuv,
        )
        self._handle.call("tp_instance_write_image", name, desc)

    def share_image(
        self,
        name: str,
        source: "Instance",
        source_input: str,
        *,
        convention: Convention | None = None,
        transformed: bool = False,
        batch: bool = False,
        area: bool = False,
    ) -> None:
        """Gives an input the picture that was last written to another's. Share it again after each such write."""
        desc = native.tp_image_desc(
            flags=texture_flags(transformed=transformed, batch=batch, area=area),
            convention=convention_pointer(convention),
            source=source._handle.value,
            source_input=source_input,
        )
        self._handle.call("tp_instance_write_image", name, desc)

    # ---- Buffers and textures: each is a GL name, or an object of moderngl's ----

    def bind_buffer(self, name: str, buffer: GlObject, offset: int = 0, *, next_use: NextUse | None = None) -> None:
        """Makes runs read an input from your buffer, or write an output to it."""
        desc = native.tp_buffer_desc(buffer=gl_name(buffer), offset=offset, next_use=next_use)
        self._handle.call("tp_instance_bind_buffer", name, desc)
        self._bound[name] = {"buffer": buffer}

    def bind_count(self, name: str, buffer: GlObject | None, offset: int = 0) -> None:
        """Makes each run write an output's count to your buffer, as a uint32. None unbinds it."""
        self._handle.call("tp_instance_bind_count", name, gl_name(buffer), offset)
        self._counts["count", name] = buffer

    def bind_length(self, symbol: str, buffer: GlObject | None, offset: int = 0) -> None:
        """Makes each run read the length of `symbol` from your buffer, as a uint32. None unbinds it."""
        self._handle.call("tp_instance_bind_length", symbol, gl_name(buffer), offset)
        self._counts["length", symbol] = buffer

    def buffer(self, name: str) -> tuple[int, int] | None:
        """Gives the GL name and offset of an output's buffer, or None while a background plan is not ready."""
        desc = native.tp_buffer_desc()
        return (desc.buffer, desc.offset) if self._handle.call("tp_instance_get_buffer", name, desc) else None

    def bind_texture(
        self,
        name: str,
        texture: GlObject,
        *,
        convention: Convention | None = None,
        level: int = 0,
        layer: int | None = None,
        rect: tuple[int, int, int, int] = (0, 0, 0, 0),
        colour_space: ColourSpace = ColourSpace.DEFAULT,
        first_channel: int = 0,
        channel_count: int = 0,
        depth_range: tuple[float, float] = (0, 0),
        source: GlObject | None = None,
        keep_alpha: bool = False,
        transformed: bool = False,
        batch: bool = False,
        area: bool = False,
        next_use: NextUse | None = None,
    ) -> None:
        """Makes runs read an input from your texture, or write an output to it (tp_texture_desc).

        Give a `layer` for an array texture, and none for a 2D one. `rect` is x, y, width and height.
        """
        x, y, width, height = rect
        desc = native.tp_texture_desc(
            texture=gl_name(texture),
            flags=texture_flags(transformed=transformed, keep_alpha=keep_alpha, batch=batch, area=area),
            target=None if layer is None else _GL_TEXTURE_2D_ARRAY,
            level=level,
            layer=layer,
            rect=native.tp_rect(x=x, y=y, width=width, height=height),
            convention=convention_pointer(convention),
            colour_space=colour_space,
            first_channel=first_channel,
            channel_count=channel_count,
            depth_near=depth_range[0],
            depth_far=depth_range[1],
            source=gl_name(source),
            next_use=next_use,
        )
        self._handle.call("tp_instance_bind_texture", name, desc)
        self._bound[name][first_channel] = (texture, source)

    def unbind(self, name: str) -> None:
        self._handle.call("tp_instance_bind_buffer", name, None)
        self._bound.pop(name, None)

    def set_transform(
        self,
        name: str,
        matrix: ArrayLike | None = None,
        *,
        buffer: GlObject | None = None,
        offset: int = 0,
        count: int = 0,
        mapping: ArrayLike | None = None,
    ) -> None:
        """Places a transformed input by a 2x3 matrix, or by one that each run reads from your buffer.

        A batch takes an array of matrices, or `count` of them from the buffer (tp_transform_desc).
        """
        if (matrix is None) == (buffer is None):
            raise ValueError("give either a matrix or a buffer")
        fields: dict[str, Any] = {"buffer": gl_name(buffer), "offset": offset, "count": count}
        if matrix is not None:
            numbers = matrices_of("matrix", matrix, ranks=(2, 3))
            if numbers.ndim == 2:
                fields.update(matrix=numbers.ravel(), count=0)
            else:
                fields.update(matrices=array_of("matrix", ctypes.c_float, numbers.ravel()), count=len(numbers))
        if mapping is not None:
            fields["mapping"] = array_of("mapping", ctypes.c_float, matrices_of("mapping", mapping, ranks=(2,)).ravel())
        self._handle.call("tp_instance_set_transform", name, native.tp_transform_desc(**fields))
        self._bound[name]["transform"] = buffer

    def mapping(self, name: str) -> Array:
        """Gives the 2x3 matrix from the tensor's (u, v) to texel coordinates in the input's texture."""
        matrix = (ctypes.c_float * 6)()
        self._handle.call("tp_instance_get_mapping", name, matrix)
        return np.array(matrix, np.float32).reshape(2, 3)

    # ---- Runs ----

    def prepare(self) -> None:
        """Plans and compiles for the present shapes and bindings, so that no later run has to."""
        self._handle.call("tp_instance_prepare")

    def enqueue(self) -> bool:
        """Issues one whole run, and does not wait for it. Gives False while no plan is ready."""
        return self._handle.call("tp_instance_enqueue")

    def advance(self, budget_ms: float) -> bool:
        """Issues about `budget_ms` of GPU work. Gives True if that finished a run."""
        status = native.tp_instance_status()
        with self._handle as instance:
            finished = self.status().runs
            return call("tp_instance_advance", instance, budget_ms, status) and status.runs > finished

    def cancel(self) -> None:
        """Drops a paused run. Outputs and state stay as they were."""
        self._handle.call("tp_instance_cancel")

    def status(self) -> InstanceStatus:
        status = native.tp_instance_status()
        self._handle.call("tp_instance_get_status", status)
        values: dict[str, Any] = {name: getattr(status, name) for name in InstanceStatus.__dataclass_fields__}
        return InstanceStatus(**(values | {"outdated": bool(status.outdated), "running": bool(status.running)}))

    def set_seed(self, seed: int) -> None:
        """Sets the seed of the random operators."""
        self._handle.call("tp_instance_set_seed", seed)

    def set_memory_limit(self, size: int) -> None:
        """Limits the bytes of a run's intermediate tensors. 0 means no limit."""
        self._handle.call("tp_instance_set_memory_limit", size)

    # ---- State and crowds ----

    def set_rows(self, rows: int | None) -> None:
        """Lets later runs compute only the first `rows` of the batch, or all of them if it is None."""
        self._handle.call("tp_instance_set_rows", native.TP_ALL_ROWS if rows is None else rows)

    @property
    def states(self) -> list[str]:
        """The names of the inputs that are state."""
        # No state has this row, so the call does nothing, and only its refusal tells the two kinds apart.
        probe = (native.TP_ALL_ROWS, 1, None, 0)
        return [
            name
            for name in self._inputs
            if self._failure("tp_instance_read_state", name, *probe) != Status.ERROR_INVALID_ARGUMENT
        ]

    def reset_state(self, name: str | None = None, *, first_row: int = 0, rows: int | None = None) -> None:
        """Sets rows of a state to zeros, or of every state. By default they are all the rows from `first_row` on."""
        with self._handle as instance:
            if rows is not None:
                call("tp_instance_reset_state", instance, name, first_row, rows)
                return
            counts = {each: self._rows_of(each) for each in (self.states if name is None else [name])}
            for each, count in sorted(counts.items(), key=lambda item: item[1]):
                call("tp_instance_reset_state", instance, each, first_row, max(count - first_row, 0))

    def read_state(self, name: str) -> Array:
        """Waits for a whole state."""
        with self._handle as instance:
            array = self._room(self._planned(name), None)
            call("tp_instance_read_state", instance, name, 0, self._rows_of(name), array.ctypes.data, array.nbytes)
        return array

    def write_state(self, name: str, data: ArrayLike, *, first_row: int = 0) -> None:
        """Writes rows of a state. `data` has the state's type and shape, but may be shorter along the batch axis."""
        with self._handle as instance:
            info, count = self._planned(name), self._rows_of(name)
            array = as_array(name, data, info.dtype)
            if array.dtype != info.dtype:
                raise Error(f"the state {name!r} is {info.dtype}, but the data is {array.dtype}", Status.ERROR_TYPE)
            shorter = [(whole, part) for whole, part in zip(info.shape, array.shape, strict=False) if whole != part]
            if array.ndim != info.rank or [whole for whole, _ in shorter] not in ([], [count]):
                raise Error(
                    f"the state {name!r} has the shape {info.shape}, of which {list(array.shape)} is not some rows",
                    Status.ERROR_SHAPE,
                )
            rows = shorter[0][1] if shorter else count
            call("tp_instance_write_state", instance, name, first_row, rows, array.ctypes.data, array.nbytes)

    def copy_state(self, name: str | None = None, *, from_row: int, to_row: int) -> None:
        """Copies one row of a state over another on the GPU, or does so in every state."""
        self._handle.call("tp_instance_copy_state", name, from_row, to_row)

    def _failure(self, function: str, *arguments: object) -> Status | None:
        """Makes a call that changes nothing, and gives the status with which it is refused."""
        with self._handle as instance:
            try:
                call(function, instance, *arguments)
            except Error as error:
                return error.status
        return None

    def _rows_of(self, state: str) -> int:
        """Finds which of a state's extents counts its rows: no empty range of rows can start past that one."""
        extents = {each for each in self._planned(state).shape if isinstance(each, int)}
        for rows in sorted({1, *extents}, reverse=True):
            if self._failure("tp_instance_read_state", state, rows, 0, None, 0) != Status.ERROR_SHAPE:
                return rows
        return 0

    def _planned(self, name: str) -> TensorInfo:
        info = self.tensor(name)
        if info is None:
            raise Error(f"the shape of {name!r} is not known until its plan is ready; call prepare", Status.NOT_READY)
        return info

    @staticmethod
    def _room(info: TensorInfo | None, dtype: DTypeLike | None) -> Array:
        if info is None or info.dtype is None:
            return np.empty(0, np.float32)  # There is nothing to read yet, as the plugin will say.
        return np.empty([each for each in info.shape if isinstance(each, int)], info.dtype if dtype is None else dtype)
