#!/usr/bin/env python3
"""Quantises float models with ONNX Runtime in each of its forms, and checks that Tensorpass gives its results.

The tolerance is twice the difference between its own optimised and unoptimised runs, and at least two steps of the
output's quantisation. A form with float outputs has no steps, and gets the float model's tolerance instead.

A value that falls on a tie may round either way, and a deep model can amplify that one step far past the tolerance. A
model that misses is therefore run again with every quantised tensor's readers given ONNX Runtime's values. Being more
than one step off "by layer" cannot be put down to ties.
"""

import logging
import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper, version_converter
from onnxruntime import quantization
from onnxruntime.capi.onnxruntime_pybind11_state import Fail
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from plugin import SHARED, Plugin
from reference import onnxruntime_session
from workloads import Workload

MODELS = (
    "mnist_cntk",
    "godot_car_parking",
    "policy_external_data",
    "espcn_x3",
    "ppocr_cls",
    "blazeface",
    "selfie_segmentation",
    "vittrack",
)


class Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: list[dict[str, np.ndarray]]) -> None:
        self.samples = iter(samples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.samples, None)


def static(source: Path, target: Path, samples: list[dict[str, np.ndarray]], **options: object) -> None:
    try:
        quantization.quantize_static(source, target, Samples(samples), **options)
        onnxruntime_session(target, optimised=False).run(None, samples[0])
    except (ValueError, Fail):  # Its per-channel mode fails on a bias of several axes.
        quantization.quantize_static(source, target, Samples(samples), **{**options, "per_channel": False})


def dynamic(source: Path, target: Path, _samples: list) -> None:
    quantization.quantize_dynamic(source, target, weight_type=QuantType.QUInt8)


def four_bits(source: Path, target: Path, _samples: list, **options: object) -> None:
    unfused = onnx.load(source.with_name("converted.onnx"))  # It passes over a MatMul that has become a Gemm.
    quantiser = MatMulNBitsQuantizer(unfused, block_size=32, **options)
    quantiser.process()
    onnx.save(quantiser.model.model, target)


FORMS: dict[str, Callable] = {
    "QDQ int8": partial(static, per_channel=True),
    "QDQ uint8": partial(static, activation_type=QuantType.QUInt8, weight_type=QuantType.QUInt8),
    "QDQ int16": partial(static, activation_type=QuantType.QInt16, weight_type=QuantType.QInt16),
    "QDQ int4": partial(static, activation_type=QuantType.QUInt8, weight_type=QuantType.QInt4, per_channel=True),
    "QOperator": partial(
        static, quant_format=QuantFormat.QOperator, activation_type=QuantType.QUInt8, per_channel=True
    ),
    "dynamic": dynamic,
    "MatMulNBits": partial(four_bits, is_symmetric=False),
    "int4 blocks": partial(four_bits, is_symmetric=True, quant_format=QuantFormat.QDQ),
}


def prepare(workload: Workload, folder: Path) -> Path:
    """In an opset that has every form, with constants folded, as the quantiser wants it."""
    model = version_converter.convert_version(onnx.load(workload.model), 21)
    inputs = [each for each in model.graph.input if each.name in workload.inputs]
    model.graph.ClearField("input")
    model.graph.input.extend(inputs)
    model.ir_version = 10
    onnx.save(model, folder / "converted.onnx")
    quantization.quant_pre_process(folder / "converted.onnx", folder / "float.onnx", skip_symbolic_shape=True)
    return folder / "float.onnx"


def step_of(graph: onnx.GraphProto, name: str) -> float:
    """The scale of the nearest dequantisation that the tensor follows from, through operators of one input."""
    writers = {output: node for node in graph.node for output in node.output}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    while name in writers and writers[name].op_type in ("Reshape", "Identity", "Transpose", "Flatten", "Squeeze"):
        name = writers[name].input[0]
    node = writers.get(name)
    if node is None or node.op_type != "DequantizeLinear":
        return 0
    return float(numpy_helper.to_array(constants[node.input[1]]).max())


def steps_by_layer(plugin: Plugin, workload: Workload, path: Path) -> int:
    """The most that any quantised tensor is off, when it is worked out from ONNX Runtime's earlier ones."""
    model = onnx.load(path)
    graph = model.graph
    names = [node.output[0] for node in graph.node if re.match("(Dynamic)?QuantizeL|QLinear|QGemm", node.op_type)]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    onnx.save(model, path)
    expected = onnxruntime_session(path, optimised=False).run(names, workload.inputs)
    given = {f"{name}/given": values for name, values in zip(names, expected, strict=True)}
    for node in graph.node:
        node.input[:] = [f"{name}/given" if name in names else name for name in node.input]
    for name, values in given.items():
        graph.input.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(values.dtype), values.shape)
        )
    onnx.save(model, path)
    found = plugin.load(path, path.with_suffix(".tpass"), *workload.shape_flags()).run(workload.inputs | given, names)
    return max(np.abs(ours.astype(int) - theirs).max() for ours, theirs in zip(found, expected, strict=True))


def check(plugin: Plugin, workload: Workload, model: Path) -> tuple[str, bool]:
    names, graph = list(workload.expected), onnx.load(model).graph
    optimised, plain = (onnxruntime_session(model, each).run(names, workload.inputs) for each in (True, False))
    found = plugin.load(model, model.with_suffix(".tpass"), *workload.shape_flags()).run(workload.inputs, names)
    worst = 0.0
    for name, ours, a, b in zip(names, found, optimised, plain, strict=True):
        floor = 2 * step_of(graph, name) or workload.case.get("range_tolerance", 1e-3) * np.abs(b).max()
        if error := min(np.abs(ours - a).max(), np.abs(ours - b).max()):
            worst = np.maximum(worst, error / max(2 * np.abs(a - b).max(), floor))
    steps = "" if worst <= 1 else f" (by layer: {steps_by_layer(plugin, workload, model)})"
    return f"{worst:.2f}{steps}", worst <= 1


def main() -> int:
    logging.disable(logging.WARNING)
    plugin, passed = Plugin(), True
    print("The error as a share of its tolerance.\n\n| Model | " + " | ".join(FORMS) + " |\n" + "|---" * 9 + "|")
    for name in sys.argv[1:] or MODELS:
        workload, cells = Workload.load(SHARED / "models" / name), []
        with tempfile.TemporaryDirectory() as folder:
            source, target = prepare(workload, Path(folder)), Path(folder) / "model.onnx"
            for quantise in FORMS.values():
                quantise(source, target, [workload.inputs])
                if not any("uant" in node.op_type or "NBits" in node.op_type for node in onnx.load(target).graph.node):
                    cells.append("-")
                    continue
                try:
                    cell, right = check(plugin, workload, target)
                except RuntimeError as error:
                    cell, right = str(error), False
                cells.append(cell)
                passed &= right
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
