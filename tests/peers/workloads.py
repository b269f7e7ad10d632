"""A workload is a model folder in the ONNX test layout: its model, first data set and tolerance."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper


@dataclass
class Workload:
    name: str
    model: Path
    inputs: dict[str, np.ndarray]
    expected: dict[str, np.ndarray]
    case: dict

    @classmethod
    def load(cls, folder: Path) -> "Workload":
        def tensors(kind: str, names: list[str]) -> dict[str, np.ndarray]:
            files = (folder / "test_data_set_0" / f"{kind}_{k}.pb" for k in range(len(names)))
            return {
                name: numpy_helper.to_array(onnx.load_tensor(file)) for name, file in zip(names, files, strict=True)
            }

        model, case = folder.resolve() / "model.onnx", folder / "case.json"
        graph = onnx.load(model, load_external_data=False).graph
        constants = {tensor.name for tensor in graph.initializer}
        return cls(
            model.parent.name,
            model,
            tensors("input", [tensor.name for tensor in graph.input if tensor.name not in constants]),
            tensors("output", [tensor.name for tensor in graph.output]),
            json.loads(case.read_text()) if case.exists() else {},
        )

    def shape_flags(self) -> list[str]:
        return [f"--shape={name}={'x'.join(map(str, x.shape))}" for name, x in self.inputs.items() if x.ndim]

    def mismatch(self, outputs: list[np.ndarray]) -> str | None:
        """What is wrong with the outputs, if anything. Axes of extent 1 are ignored, since ncnn drops the batch."""
        for index, ((name, expected), found) in enumerate(zip(self.expected.items(), outputs, strict=True)):
            if index in self.case.get("skip_outputs", []):
                continue
            expected, found = expected.squeeze(), found.squeeze()
            if (found.shape, found.dtype) != (expected.shape, expected.dtype):
                return f"'{name}' is {found.dtype}{found.shape}, not {expected.dtype}{expected.shape}"
            if expected.dtype.kind != "f":
                right = found == expected
            else:
                absolute, relative = (1e-3, 4e-3) if expected.dtype == np.float16 else (1e-5, 1e-3)
                if "range_tolerance" in self.case:
                    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
                    absolute, relative = 1e-6 + self.case["range_tolerance"] * largest, 0
                right = np.isclose(found, expected, relative, absolute, equal_nan=True)
            if not right.all():
                return f"{np.count_nonzero(~right)} of the {right.size} values of '{name}' are wrong"
        return None
