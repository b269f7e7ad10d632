"""A model that runs on NumPy arrays, with the methods of ONNX Runtime's InferenceSession."""

import os
from collections.abc import Mapping, Sequence
from typing import Self

from numpy.typing import ArrayLike

from tensorpass._arrays import Array, TensorInfo, as_array
from tensorpass._context import Context
from tensorpass._conversion import StrPath
from tensorpass._instance import Instance
from tensorpass._library import Error
from tensorpass._model import Model
from tensorpass._native import PrepareMode, Status

# Each thread that compiles has a GL context, which takes memory.
_MOST_THREADS = 8


def _require_known(role: str, names: Sequence[str], known: Mapping[str, TensorInfo]) -> None:
    for name in names:
        if name not in known:
            raise Error(f"the model has no {role} named {name!r}; it has {list(known)}", Status.ERROR_UNKNOWN_NAME)


def _checked(info: TensorInfo, data: ArrayLike) -> Array:
    array = as_array(info.name, data, info.dtype)
    if array.dtype != info.dtype:
        raise Error(
            f"the input {info.name!r} is {info.dtype}, but the data is {array.dtype}; convert it with astype",
            Status.ERROR_TYPE,
        )
    if not info.admits(array.shape):
        raise Error(
            f"the input {info.name!r} has the shape {info.shape}, but {list(array.shape)} was given; resize the data, "
            "or change a fixed dimension with the import flag --shape",
            Status.ERROR_SHAPE,
        )
    return array


class Session:
    """Runs a model as ONNX Runtime's InferenceSession does. Threads may share one, and their runs take turns."""

    def __init__(
        self,
        source: StrPath | bytes,
        *,
        device: str | int | None = None,
        import_flags: Sequence[str] = (),
        context: Context | None = None,
    ) -> None:
        """Opens an .onnx, .tflite or .tpass file, or the bytes of one.

        It runs in `context`, or else in a hidden context of its own on `device`, which is a part of a device's name or
        its number. `import_flags` are those of `tensorpass import`.
        """
        if context is not None and device is not None:
            raise ValueError("give either a device or a context")
        if context is not None and context.prepare_mode != PrepareMode.BLOCKING:
            # In the other modes, a run may repeat an earlier one until its own plan is ready.
            raise ValueError("a session needs a context whose prepare_mode is BLOCKING")
        self._has_own_context = context is None
        helpers = min(len(os.sched_getaffinity(0)), _MOST_THREADS) - 1
        self.context = Context(device=device, helper_threads=helpers) if context is None else context
        self.model = Model(self.context, source, import_flags=import_flags)
        self.instance = Instance(self.model)
        self._inputs = {each.name: each for each in self.model.inputs}
        self._outputs = {each.name: each for each in self.model.outputs}
        self._states = self.instance.states

    def get_inputs(self) -> list[TensorInfo]:
        return self.model.inputs

    def get_outputs(self) -> list[TensorInfo]:
        return self.model.outputs

    def run(self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike]) -> list[Array]:
        """Runs the model, and gives the named outputs as new arrays. With no names, it gives them all.

        Every input needs data, except state. State that is left out goes on from the last run, or starts as zeros.
        """
        if isinstance(output_names, str):
            raise TypeError(f"give the names of the outputs as a list, such as [{output_names!r}]")
        names = list(output_names or ()) or [each.name for each in self.get_outputs()]
        _require_known("output", names, self._outputs)
        _require_known("input", list(input_feed), self._inputs)
        if missing := [name for name in self._inputs if name not in input_feed and name not in self._states]:
            raise Error(f"the feed lacks the inputs {missing}", Status.ERROR_MISSING_INPUT)
        arrays = {name: _checked(self._inputs[name], data) for name, data in input_feed.items()}
        with self.instance._handle:
            self._size_states(arrays)
            for name, array in arrays.items():
                self.instance.write(name, array)
            self.instance.enqueue()
            return [self.instance.read(name) for name in names]

    def close(self) -> None:
        """Frees the GPU's memory now, instead of when nothing refers to the session any more."""
        self.instance.close()
        self.model.close()
        if self._has_own_context:
            self.context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _size_states(self, arrays: Mapping[str, Array]) -> None:
        """Gives the state that is not fed the lengths that its named dimensions have in the feed."""
        wanted = {each for name in self._states if name not in arrays for each in self._inputs[name].shape}
        lengths: dict[str, int] = {}
        for name, array in arrays.items():
            for symbol, length in zip(self._inputs[name].shape, array.shape, strict=False):
                if not isinstance(symbol, str) or symbol == "None" or symbol not in wanted:
                    continue
                if lengths.setdefault(symbol, length) != length:
                    raise Error(f"the feed gives {symbol!r} both {lengths[symbol]} and {length}", Status.ERROR_SHAPE)
        for symbol, length in lengths.items():
            self.instance.set_length(symbol, length)
