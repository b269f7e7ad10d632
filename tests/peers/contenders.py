"""Tensorpass and its peers behind one interface. A new peer is a function like these, listed in gpu_peers."""

import importlib.metadata
import importlib.util
import pickle
import subprocess
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from driver import milliseconds
from plugin import Plugin, convert
from reference import onnxruntime_session
from workloads import Workload


@dataclass
class Setting:
    """One way to run a workload. A contender yields each that is worth trying, and competes with its fastest."""

    name: str
    device: str
    run: Callable[[], list[np.ndarray]]  # From inputs in host memory to outputs in host memory.

    def time(self) -> float:
        """The milliseconds of one run."""
        return milliseconds(self.run)


Contender = Callable[[Workload, Path], Iterator[Setting]]


def tensorpass(plugin: Plugin, workload: Workload, folder: Path) -> Iterator[Setting]:
    instance = plugin.load(workload.model, folder / "model.tpass", *workload.shape_flags())
    yield Setting("default", plugin.device, lambda: instance.run(workload.inputs, list(workload.expected)))


def ncnn_vulkan(workload: Workload, folder: Path) -> Iterator[Setting]:
    import ncnn

    # The pnnx package needs torch only to be imported; its converter is a program of its own.
    pnnx = importlib.util.find_spec("pnnx")
    if pnnx is None:
        raise RuntimeError("pnnx is not installed")
    if ncnn.get_gpu_count() == 0:
        raise RuntimeError("there is no Vulkan device; on Debian, install mesa-vulkan-drivers")
    onnx.save(onnx.load(workload.model), folder / "model.onnx")  # pnnx writes beside the model.
    types = {"float32": "f32", "int32": "i32", "int64": "i64"}
    shapes = ",".join(
        f"{list(x.shape)}{types.get(x.dtype.name, '')}".replace(" ", "") for x in workload.inputs.values()
    )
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


class WebGpuSetting(Setting):
    """A session in webgpu_worker.py. The worker times its own runs, so the pipe to it does not count against it."""

    def __init__(self, python: Path, model: bytes, layout: str, inputs: dict[str, np.ndarray]) -> None:
        command = [python, Path(__file__).with_name("webgpu_worker.py")]
        self.worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        weakref.finalize(self, self.worker.communicate)  # The worker ends when its input is closed.
        version, problem = ask(self.worker, (model, layout, inputs))
        if problem:
            raise RuntimeError(problem)
        super().__init__(layout, f"ONNX Runtime {version}", lambda worker=self.worker: ask(worker, "run")[0])

    def time(self) -> float:
        return ask(self.worker, "run")[1]


def ask(worker: subprocess.Popen, request: object) -> tuple:
    try:
        pickle.dump(request, worker.stdin)
        worker.stdin.flush()
        return pickle.load(worker.stdout)
    except (EOFError, BrokenPipeError):
        raise RuntimeError(f"its process ended with status {worker.wait()}") from None


def onnxruntime_webgpu(python: Path, workload: Workload, _folder: Path) -> Iterator[Setting]:
    if not python.exists():
        raise RuntimeError(f"there is no {python}")
    # Like the other contenders it is told the inputs' shapes, which lets it fold the model's shape arithmetic.
    model = onnx.load(workload.model)
    for tensor in model.graph.input:
        if tensor.name in workload.inputs:
            shape = workload.inputs[tensor.name].shape
            tensor.type.CopyFrom(onnx.helper.make_tensor_type_proto(tensor.type.tensor_type.elem_type, shape))
    problems = []
    layouts = "NHWC", "NCHW"
    for layout in layouts:
        try:
            yield WebGpuSetting(python, model.SerializeToString(), layout, workload.inputs)
        except RuntimeError as error:
            problems.append(error)
    if len(problems) == len(layouts):
        raise problems[0]


def onnxruntime_cpu(workload: Workload, _folder: Path) -> Iterator[Setting]:
    session = onnxruntime_session(workload.model)
    device = f"native code, ONNX Runtime {importlib.metadata.version('onnxruntime')}"
    yield Setting("all cores", device, lambda: session.run(None, workload.inputs))


def gpu_peers(webgpu_python: Path) -> dict[str, Contender]:
    return {"ncnn Vulkan": ncnn_vulkan, "ONNX Runtime WebGPU": partial(onnxruntime_webgpu, webgpu_python)}
