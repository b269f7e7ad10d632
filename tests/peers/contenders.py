"""Tensorpass and its peers behind one interface. To add a peer, write a function like these and list it in PEERS."""

import importlib.metadata
import importlib.util
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plugin import Plugin, convert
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


def onnxruntime_session(model: Path, optimised: bool = True):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Threads that go on spinning after a run would take cores from whoever is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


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
    session = onnxruntime_session(workload.model)
    device = f"native code, ONNX Runtime {importlib.metadata.version('onnxruntime')}"
    yield Setting("all cores", device, lambda: session.run(None, workload.inputs))


PEERS = {"ncnn Vulkan": ncnn_vulkan, "ONNX Runtime CPU": onnxruntime_cpu}
