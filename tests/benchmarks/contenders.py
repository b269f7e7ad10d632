"""Tensorpass and its peers behind one interface. To add a peer, write a function like these and list it in PEERS."""

import ctypes
import importlib.util
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from onnx import helper

from workloads import Workload


@dataclass
class Setting:
    """One way to run a workload. A contender yields each that is worth trying, and competes with its fastest."""

    name: str
    device: str
    run: Callable[[], list[np.ndarray]]  # From inputs in host memory to outputs in host memory.


def convert(command: list, folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{Path(command[0]).name} failed: {done.stderr.strip()[-300:]}")


def structure(*fields: type) -> type:
    return type("Struct", (ctypes.Structure,), {"_fields_": [(f"_{i}", field) for i, field in enumerate(fields)]})


class Tensorpass:
    """The C API through ctypes, in the same headless context that the command line uses."""

    # The structs of tensorpass.h.
    Error = structure(ctypes.c_int, ctypes.c_char * 1020)
    Handle = structure(ctypes.c_void_p, ctypes.c_uint64)
    ContextDesc = structure(*[ctypes.c_uint32] * 2, *[ctypes.c_void_p] * 3)
    ContextInfo = structure(*[ctypes.c_uint32] * 2, *[ctypes.c_char_p] * 2, *[ctypes.c_uint64] * 2)
    ModelDesc = structure(ctypes.c_uint32, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t)

    def __init__(self, build: Path) -> None:
        self.build = build.resolve()
        self.library = ctypes.CDLL(str(self.build / "lib/libtensorpass.so"))
        headless = ctypes.CDLL(str(self.build / "lib/libtp_benchmark_context.so"))
        headless.open_headless.restype = ctypes.c_void_p
        loader = headless.open_headless()
        if not loader:
            raise RuntimeError("there is no OpenGL context")
        self.context = ctypes.c_void_p()
        desc = self.ContextDesc(ctypes.sizeof(self.ContextDesc), 0, loader)
        self.call("tp_context_create", ctypes.byref(desc), ctypes.byref(self.context))
        info = self.ContextInfo(ctypes.sizeof(self.ContextInfo))
        self.call("tp_context_get_info", self.context, ctypes.byref(info))
        self.device = f"{info._2.decode()}, OpenGL {info._3.decode()}"

    def call(self, function: str, *arguments: object) -> None:
        error = self.Error()
        if getattr(self.library, function)(*arguments, ctypes.byref(error)) != 0:
            raise RuntimeError(error._1.decode(errors="replace"))

    def copy(self, function: str, instance: object, name: str, array: np.ndarray) -> np.ndarray:
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        data, size = ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)
        self.call(function, instance, name.encode(), element, data, size)
        return array

    def __call__(self, workload: Workload, folder: Path) -> Iterator[Setting]:
        asset = folder / "model.tpass"
        shapes = [f"--shape={name}={'x'.join(map(str, x.shape))}" for name, x in workload.inputs.items() if x.ndim]
        convert([self.build / "bin/tensorpass", "import", workload.model, "-o", asset, *shapes], folder)
        model, instance = self.Handle(), self.Handle()
        desc = self.ModelDesc(ctypes.sizeof(self.ModelDesc), bytes(asset))
        self.call("tp_model_load", self.context, ctypes.byref(desc), ctypes.byref(model))
        self.call("tp_instance_create", model, ctypes.byref(instance))

        def run() -> list[np.ndarray]:
            for name, array in workload.inputs.items():
                self.copy("tp_instance_write", instance, name, array)
            self.call("tp_instance_enqueue", instance)
            return [self.copy("tp_instance_read", instance, n, np.empty_like(x)) for n, x in workload.expected.items()]

        yield Setting("default", self.device, run)


def ncnn_vulkan(workload: Workload, folder: Path) -> Iterator[Setting]:
    import ncnn

    # The pnnx package needs torch only to be imported; its converter is a program of its own.
    pnnx = importlib.util.find_spec("pnnx")
    if pnnx is None:
        raise RuntimeError("pnnx is not installed")
    if ncnn.get_gpu_count() == 0:
        raise RuntimeError("there is no Vulkan device; on Debian, install mesa-vulkan-drivers")
    for file in workload.model.parent.iterdir():  # pnnx writes beside the model, and external data lies there too.
        (folder / file.name).symlink_to(file)
    shapes = ",".join(str(list(array.shape)).replace(" ", "") for array in workload.inputs.values())
    convert([Path(pnnx.origin).with_name("pnnx"), "model.onnx", f"inputshape={shapes}", "fp16=0"], folder)
    inputs = [(x[0] if x.ndim > 1 and len(x) == 1 else x).copy() for x in workload.inputs.values()]

    def setting(name: str, winograd23: bool, winograd43: bool, sgemm: bool) -> Setting:
        net = ncnn.Net()
        net.opt.use_vulkan_compute = True
        net.set_vulkan_device(0)  # Left to itself, ncnn passes over a software device.
        # Cooperative matrices have no switch in Python; they are for 16-bit storage, so this turns them off too.
        for option in "fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_packed", "bf16_storage":
            setattr(net.opt, f"use_{option}", False)
        net.opt.use_winograd_convolution = winograd23 or winograd43
        net.opt.use_winograd23_convolution, net.opt.use_winograd43_convolution = winograd23, winograd43
        net.opt.use_sgemm_convolution = sgemm
        if net.load_param(str(folder / "model.ncnn.param")) or net.load_model(str(folder / "model.ncnn.bin")):
            raise RuntimeError("ncnn cannot load the converted model")
        on_cpu = sorted({layer.type for layer in net.layers() if not layer.support_vulkan})
        if on_cpu or not net.opt.use_vulkan_compute:
            raise RuntimeError(f"ncnn would leave Vulkan for the CPU in: {', '.join(on_cpu) or 'every layer'}")

        def run() -> list[np.ndarray]:
            with net.create_extractor() as extractor:
                for index, array in enumerate(inputs):
                    extractor.input(f"in{index}", ncnn.Mat(array))
                return [np.array(extractor.extract(f"out{index}")[1]) for index in range(len(workload.expected))]

        return Setting(name, f"{ncnn.get_gpu_info(0).device_name()}, ncnn {ncnn.__version__}", run)

    yield setting("Winograd 4x3", True, True, True)
    yield setting("Winograd 2x3", True, False, True)
    yield setting("GEMM", False, False, True)
    yield setting("direct", False, False, False)


def onnxruntime_cpu(workload: Workload, _folder: Path) -> Iterator[Setting]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    # Threads that go on spinning after a run would take cores from whoever is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(workload.model, options, ["CPUExecutionProvider"])
    device = f"native code, ONNX Runtime {onnxruntime.__version__}"
    yield Setting(f"{options.intra_op_num_threads} threads", device, lambda: session.run(None, workload.inputs))


PEERS = {"ncnn Vulkan": ncnn_vulkan, "ONNX Runtime CPU": onnxruntime_cpu}
