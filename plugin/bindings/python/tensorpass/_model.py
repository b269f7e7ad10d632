"""Loaded models."""

import ctypes
import itertools
from collections.abc import Sequence

from tensorpass import _native as native
from tensorpass._arrays import TensorInfo, tensor_info
from tensorpass._context import Context
from tensorpass._conversion import StrPath, text_of
from tensorpass._handles import Handle, Owner
from tensorpass._importer import asset_of
from tensorpass._library import call
from tensorpass._native import Role
from tensorpass._pictures import Convention


class Model(Owner):
    """A model in a context. Any thread may use it, and its instances keep working after it is closed."""

    def __init__(self, context: Context, source: StrPath | bytes, *, import_flags: Sequence[str] = ()) -> None:
        """Loads a .tpass, .onnx or .tflite file, or the bytes of one. The last two are imported with `import_flags`."""
        self.context = context
        super().__init__(Handle("model", native.tp_model(), context._handle))
        with asset_of(source, import_flags) as desc, self._handle as value:
            call("tp_model_load", context._handle.value, desc, value)

    def reload(self, source: StrPath | bytes, *, import_flags: Sequence[str] = ()) -> None:
        """Replaces the model with one that has the same inputs, outputs and state. Instances keep their bindings."""
        with asset_of(source, import_flags) as desc:
            self._handle.call("tp_model_reload", desc)

    @property
    def inputs(self) -> list[TensorInfo]:
        """The inputs as the model declares them, in the graph's order."""
        return self._tensors(Role.INPUT)

    @property
    def outputs(self) -> list[TensorInfo]:
        """Likewise for the outputs. `Instance.tensor` gives their true shapes."""
        return self._tensors(Role.OUTPUT)

    @property
    def metadata(self) -> dict[str, str]:
        entries = {}
        key, text = ctypes.c_char_p(), ctypes.c_char_p()
        with self._handle as model:
            for index in itertools.count():
                call("tp_model_get_metadata", model, index, ctypes.byref(key), ctypes.byref(text))
                if key.value is None or text.value is None:
                    break
                entries[text_of(key.value)] = text_of(text.value)
        return entries

    def label(self, output: str, index: int) -> str | None:
        """Gives the name of a class that an output scores or numbers, if the model has one."""
        label = ctypes.c_char_p()
        with self._handle as model:
            call("tp_model_get_label", model, output, index, ctypes.byref(label))
            return None if label.value is None else text_of(label.value)

    def convention(self, name: str) -> Convention:
        """Gives the convention that the asset stores for an input or output."""
        stored = native.tp_convention()
        self._handle.call("tp_model_get_convention", name, stored)
        return Convention._from_native(stored)

    def _tensors(self, role: Role) -> list[TensorInfo]:
        tensors, count, info = [], ctypes.c_uint32(), native.tp_tensor_info()
        with self._handle as model:
            call("tp_model_count", model, role, ctypes.byref(count))
            for index in range(count.value):
                call("tp_model_get_tensor", model, role, index, info)
                tensors.append(tensor_info(info))
        return tensors
