"""A workload is a model with one set of inputs, the outputs that are right for them, and a tolerance."""

import json
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import synthetic
from plugin import ROOT, SHARED
from reference import onnxruntime_session

IMAGE = 1, 3, 224, 224
SYNTHETIC = {
    "squeezenet": (synthetic.squeezenet, IMAGE),
    "mobilenet_v2": (synthetic.mobilenet_v2, IMAGE),
    "resnet18": (synthetic.resnet18, IMAGE),
    "matmul": (synthetic.matmul, (512, 512)),
    "mlp": (synthetic.mlp, (256, 64)),
    "transformer": (synthetic.transformer, (128, 384)),
    "convolutions": (synthetic.convolutions, (1, 64, 112, 112)),
}
SAMPLES = {
    "policy_1": ("crowd_policy", (1, 10)),
    "policy_4096": ("crowd_policy", (4096, 10)),
    "upscaler": ("upscaler_x2", (1, 3, 540, 960)),
}
MINILM_URL = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx"
MINILM_TOKENS = 32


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

    @classmethod
    def on_inputs(cls, name: str, model: Path, arrays: list[np.ndarray]) -> "Workload":
        """ONNX Runtime says what is right."""
        session = onnxruntime_session(model)
        inputs = {given.name: array for given, array in zip(session.get_inputs(), arrays, strict=True)}
        names = [output.name for output in session.get_outputs()]
        expected = dict(zip(names, session.run(names, inputs), strict=True))
        return cls(name, model, inputs, expected, {"range_tolerance": 1e-3})

    @classmethod
    def on_noise(cls, name: str, model: Path, shape: tuple[int, ...]) -> "Workload":
        return cls.on_inputs(name, model, [np.random.default_rng(0).random(shape, np.float32)])

    @classmethod
    def minilm(cls) -> "Workload":
        """The sentence encoder all-MiniLM-L6-v2 on one sentence. It is downloaded into the build folder."""
        model = ROOT / "build/downloads/minilm.onnx"
        if not model.exists():
            model.parent.mkdir(parents=True, exist_ok=True)
            urllib.request.urlretrieve(MINILM_URL, model.with_suffix(".part"))
            model.with_suffix(".part").rename(model)
        tokens = np.random.default_rng(0).integers(1000, 30000, (1, MINILM_TOKENS))
        return cls.on_inputs("minilm", model, [tokens, np.ones_like(tokens), np.zeros_like(tokens)])

    @classmethod
    def named(cls, name: str, scratch: Path) -> "Workload":
        """One of those above, a model of the shared folder, or the path of a folder in the ONNX test layout."""
        if name == "minilm":
            return cls.minilm()
        if name in SAMPLES:
            return cls.on_noise(name, ROOT / "assets" / f"{SAMPLES[name][0]}.onnx", SAMPLES[name][1])
        if name not in SYNTHETIC:
            return cls.load(Path(name) if Path(name).is_dir() else SHARED / "models" / name)
        onnx.save(synthetic.build(*SYNTHETIC[name]), scratch / f"{name}.onnx")
        return cls.on_noise(name, scratch / f"{name}.onnx", SYNTHETIC[name][1])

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
