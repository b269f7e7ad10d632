"""Writes cases in the layout that `tensorpass verify` reads."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
RANDOM = np.random.default_rng(0)
Arrays = Sequence[np.ndarray]


def normal(*shape: int) -> np.ndarray:
    return RANDOM.standard_normal(shape).astype(np.float32)


def integers(low: int, high: int, *shape: int, dtype: type = np.int32) -> np.ndarray:
    return RANDOM.integers(low, high, shape).astype(dtype)


def write_case(folder: Path, name: str, model: bytes, data: Sequence[tuple[Arrays, Arrays]], **tolerances) -> None:
    """`data` has the inputs and the expected outputs of each data set."""
    folder.mkdir(parents=True)
    (folder / name).write_bytes(model)
    (folder / "case.json").write_text(json.dumps(tolerances))
    for number, sides in enumerate(data):
        (folder / f"test_data_set_{number}").mkdir()
        for role, arrays in zip(("input", "output"), sides, strict=True):
            for index, array in enumerate(arrays):
                path = folder / f"test_data_set_{number}" / f"{role}_{index}.pb"
                path.write_bytes(numpy_helper.from_array(np.asarray(array)).SerializeToString())


def session(model: bytes | Path, optimised: Path | None = None) -> onnxruntime.InferenceSession:
    """Runs the model as it is, unless it is also to be saved as the extended optimiser leaves it."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_EXTENDED if optimised else levels.ORT_DISABLE_ALL
    if optimised:
        options.optimized_model_filepath = str(optimised)
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def write_onnx_case(folder: Path, model: onnx.ModelProto, *inputs: Arrays, **tolerances) -> None:
    """Takes the expected outputs from ONNX Runtime."""
    model.ir_version = 10
    reference = session(model.SerializeToString())
    names = [each.name for each in model.graph.input]
    data = [(arrays, reference.run(None, dict(zip(names, arrays, strict=True)))) for arrays in inputs]
    write_case(folder, "model.onnx", model.SerializeToString(), data, **tolerances)


class Fixed:
    """An input of a node that is an initializer."""

    def __init__(self, values: np.ndarray | onnx.TensorProto) -> None:
        self.tensor = values if isinstance(values, onnx.TensorProto) else numpy_helper.from_array(np.asarray(values))


class Nodes:
    """Writes a case for each node that it is called with. An input is an array, a Fixed or None."""

    def __init__(self, folder: Path, domain: str, opset: int = 17) -> None:
        self.folder, self.domain, self.count = folder, domain, 0
        self.opsets = {"com.microsoft": 1, "ai.onnx.ml": 3, "": opset}

    def __call__(self, kind: str, *inputs, outputs: Sequence[str] = ("y",), tolerance: float = 1e-4, **attributes):
        names = ["" if given is None else f"x{i}" for i, given in enumerate(inputs)]
        arrays = {name: x for name, x in zip(names, inputs, strict=True) if isinstance(x, np.ndarray)}
        graph = helper.make_graph(
            [helper.make_node(kind, names, outputs, domain=self.domain, **attributes)], kind, [], []
        )
        for name, given in zip(names, inputs, strict=True):
            if isinstance(given, Fixed):
                graph.initializer.append(given.tensor)
                graph.initializer[-1].name = name
        for name, array in arrays.items():
            element = helper.np_dtype_to_tensor_dtype(array.dtype)
            graph.input.append(helper.make_tensor_value_info(name, element, array.shape))
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs if name)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid(*each) for each in self.opsets.items()])
        self.count += 1
        write_onnx_case(self.folder / f"{kind}_{self.count}", model, [*arrays.values()], range_tolerance=tolerance)
