"""The C API through ctypes, in the same headless context that the command line uses."""

import ctypes
import json
import subprocess
from ctypes import byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p, sizeof
from pathlib import Path

import numpy as np
from onnx import helper

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
TP_CONTEXT_NO_RESTORE = 2


def convert(command: list, folder: Path | None = None, environment: dict | None = None) -> str:
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"{Path(command[0]).name} failed: {done.stderr.strip()[-400:]}")
    return done.stdout


def structure(**fields: type) -> type:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


# The leading fields of the structs in tensorpass.h.
Error = structure(status=c_int32, message=ctypes.c_char * 1020)
Handle = structure(context=c_void_p, id=c_uint64)
ContextDesc = structure(size=c_uint32, flags=c_uint32, loader=c_void_p, log=c_void_p, user=c_void_p)
ContextInfo = structure(size=c_uint32, software=c_uint32, renderer=c_char_p, version=c_char_p, counts=c_uint64 * 5)
ModelDesc = structure(size=c_uint32, path=c_char_p, data=c_void_p, data_size=c_size_t)
BufferDesc = structure(size=c_uint32, buffer=c_uint32, offset=c_uint64, next_use=c_uint32)
TensorInfo = structure(
    size=c_uint32,
    type=c_int32,
    name=c_char_p,
    rank=c_int32,
    dims=c_int64 * 8,
    symbols=c_char_p * 8,
    bytes=c_uint64,
    counted_axis=c_int32,
)


class Plugin:
    def __init__(self, build: Path = ROOT / "build", loader: int | None = None, flags: int = 0) -> None:
        """Opens an OpenGL context, unless `loader` is that of another Plugin, whose context it then shares."""
        self.program = build.resolve() / "bin/tensorpass"
        self.library = ctypes.CDLL(str(build.resolve() / "lib/libtensorpass.so"))
        if loader is None:
            headless = ctypes.CDLL(str(build.resolve() / "lib/libtp_benchmark_context.so"))
            headless.open_headless.restype = c_void_p
            loader = headless.open_headless()
        if not loader:
            raise RuntimeError("there is no OpenGL context")
        self.context = c_void_p()
        self.call("tp_context_create", byref(ContextDesc(sizeof(ContextDesc), flags, loader)), byref(self.context))
        info = self.info()
        self.loader, self.software = loader, bool(info.software)
        self.device = f"{info.renderer.decode()}, OpenGL {info.version.decode()}"

    def call(self, function: str, *arguments: object) -> None:
        error = Error()
        if getattr(self.library, function)(*arguments, byref(error)) != 0:
            raise RuntimeError(error.message.decode(errors="replace"))

    def info(self) -> ctypes.Structure:
        info = ContextInfo(sizeof(ContextInfo))
        self.call("tp_context_get_info", self.context, byref(info))
        return info

    def compiled(self) -> int:
        return self.info().counts[0]

    def gpu_bytes(self) -> int:
        return sum(self.info().counts[2:])

    def load(self, model: Path, asset: Path, *flags: str) -> "Instance":
        """Imports the model into `asset`, and makes an instance of that."""
        convert([self.program, "import", model, "-o", asset, *flags])
        return Instance(self, asset)


class Instance:
    def __init__(self, plugin: Plugin, asset: Path) -> None:
        self.plugin, self.asset, self.handle, model = plugin, asset, Handle(), Handle()
        plugin.call("tp_model_load", plugin.context, byref(ModelDesc(sizeof(ModelDesc), bytes(asset))), byref(model))
        plugin.call("tp_instance_create", model, byref(self.handle))
        plugin.library.tp_model_destroy(model)

    def __del__(self) -> None:
        self.plugin.library.tp_instance_destroy(self.handle)

    def call(self, function: str, *arguments: object) -> None:
        texts = [argument.encode() if isinstance(argument, str) else argument for argument in arguments]
        self.plugin.call(f"tp_instance_{function}", self.handle, *texts)

    def set_shape(self, name: str, shape: tuple[int, ...]) -> None:
        self.call("set_shape", name, (c_int64 * len(shape))(*shape), len(shape))

    def set_length(self, symbol: str, length: int) -> None:
        self.call("set_length", symbol, c_int64(length))

    def write(self, name: str, array: np.ndarray) -> None:
        array = np.asarray(array, order="C")
        self.set_shape(name, array.shape)
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        self.call("write", name, element, c_void_p(array.ctypes.data), c_size_t(array.nbytes))

    def read(self, name: str) -> np.ndarray:
        info = TensorInfo(sizeof(TensorInfo))
        self.call("get_tensor", name, byref(info))
        array = np.empty(info.dims[: info.rank], helper.tensor_dtype_to_np_dtype(info.type))
        self.call("read", name, info.type, c_void_p(array.ctypes.data), c_size_t(array.nbytes), None)
        return array

    def feed(self, name: str, source: "Instance", output: str, shape: tuple[int, ...]) -> None:
        """Binds the buffer of another instance's output as an input."""
        desc = BufferDesc(sizeof(BufferDesc))
        source.call("get_buffer", output, byref(desc))
        self.set_shape(name, shape)
        self.call("bind_buffer", name, byref(desc))

    def run(self, inputs: dict[str, np.ndarray], outputs: list[str]) -> list[np.ndarray]:
        for name, array in inputs.items():
            self.write(name, array)
        self.call("enqueue")
        return [self.read(name) for name in outputs]

    def plan(self, timed: bool = False) -> dict:
        reports = []
        sink = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)(lambda _, text: reports.append(json.loads(text)))
        self.plugin.call("tp_inspect_report", self.handle, 1 | 8 * timed, sink, None)
        return reports[0]
