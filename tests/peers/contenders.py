"""Tensorpass and its peers behind one interface. A new peer is a function like these, listed in GPU_PEERS."""

import importlib.metadata
import importlib.util
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from plugin import Plugin, convert
from reference import onnxruntime_session
from workloads import Workload


@dataclass
class Setting:
    """One way to run a workload. A contender yields each that is worth trying, and competes with its fastest."""

    name: str
    device: str
    run: Callable[[], list[np.ndarray]]  # From inputs in host memory to outputs in host memory.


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
    session = onnxruntime_session(workload.model)
    device = f"native code, ONNX Runtime {importlib.metadata.version('onnxruntime')}"
    yield Setting("all cores", device, lambda: session.run(None, workload.inputs))


GPU_PEERS = {"ncnn Vulkan": ncnn_vulkan}

# MNN's published packages have no GPU back end, so it stands as a baseline: the ratio of its best GPU time to ONNX
# Runtime's CPU time, from a build of both on another two-core machine, on llvmpipe of Mesa 22.3.6 and of 26.2.3.
MNN_OVER_CPU = {
    "espcn_x3": (555 / 33, 575 / 33),
    "squeezenet": (141 / 4.5, 93 / 4.5),
    "mobilenet_v2": (138 / 5.3, 110 / 5.3),
    "resnet18": (322 / 20, 302 / 20),
    "matmul": (15 / 1.6, 13 / 1.6),
    "mlp": (3.6 / 0.33, 4.6 / 0.33),
}
