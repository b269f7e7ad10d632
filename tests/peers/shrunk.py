#!/usr/bin/env python3
"""Measures models that were shrunk at import: size, memory and time against float32, and an upscaler's quality."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from plugin import ROOT, SHARED, Plugin
from quantised import FORMS, prepare
from reference import onnxruntime_session
from workloads import Workload

MODELS = "espcn_x3", "realesrgan_anime_x4", "selfie_segmentation", "face_landmark", "vittrack"
PRECISIONS = "float16", "int8-weights", "int4-weights", "int8"
ROUNDS = 15


def costs(plugin: Plugin, name: str, folder: Path) -> None:
    workload = Workload.load(SHARED / "models" / name)
    sample = folder / name / "sample"
    sample.mkdir(parents=True)
    for index, array in enumerate(workload.inputs.values()):
        np.save(sample / f"input_{index}", array)
    flags = [[], *([f"--precision={each}", f"--samples={sample.parent}"] for each in PRECISIONS)]
    pinned = workload.shape_flags()
    instances = [plugin.load(workload.model, folder / f"{i}.tpass", *pinned, *each) for i, each in enumerate(flags)]
    times = np.zeros((ROUNDS + 1, len(instances)))
    for row in times:
        for index, instance in enumerate(instances):
            start = time.perf_counter()
            instance.run(workload.inputs, list(workload.expected))
            row[index] = time.perf_counter() - start
    sizes = np.array(
        [[each.asset.stat().st_size, each.plan()["weight_bytes"], each.plan()["arena_bytes"]] for each in instances]
    )
    ratios = np.column_stack([sizes / sizes[0], np.median(times[1:] / times[1:, :1], 0)])
    for precision, row in zip(PRECISIONS, ratios[1:], strict=True):
        print(f"| {name} | {precision} | " + " | ".join(f"{ratio:.2f}" for ratio in row) + " |", flush=True)


def quality(plugin: Plugin, folder: Path) -> None:
    workload = Workload.load(SHARED / "models/espcn_x3")
    [(name, example)], outputs = workload.inputs.items(), list(workload.expected)
    (folder / "samples").mkdir()
    samples = []
    for path in sorted((SHARED / "images").glob("*.png")):
        luma = np.asarray(Image.open(path).convert("L").resize(example.shape[:1:-1]), np.float32)[None, None] / 255
        np.save(folder / "samples" / path.stem, luma)
        samples.append({name: luma})
    original = onnxruntime_session(workload.model)

    def show(label: str, results: list) -> None:
        error = np.mean(np.square(np.subtract(results, [original.run(outputs, sample) for sample in samples])))
        print(f"espcn_x3, {label}: {-10 * np.log10(error):.1f} dB PSNR against float32")

    for precision in PRECISIONS:
        flags = f"--precision={precision}", f"--samples={folder / 'samples'}"
        instance = plugin.load(workload.model, folder / "model.tpass", *flags)
        show(precision, [instance.run(sample, outputs) for sample in samples])
    FORMS["QDQ int8"](prepare(workload, folder), folder / "theirs.onnx", samples)
    theirs = onnxruntime_session(folder / "theirs.onnx", optimised=False)
    show("ONNX Runtime's int8", [theirs.run(outputs, sample) for sample in samples])


def restoration(plugin: Plugin, folder: Path) -> None:
    """How well the sample upscaler restores halved photographs. The one that calibrates it is not scored."""
    calibration, *others = sorted((SHARED / "images").glob("*.png"))

    def tensor(picture: Image.Image) -> np.ndarray:
        return np.asarray(picture, np.float32).transpose(2, 0, 1)[None] / 255

    def halved_and_whole(path: Path) -> tuple[np.ndarray, np.ndarray]:
        picture = Image.open(path).convert("RGB")
        picture = picture.crop((0, 0, picture.width // 2 * 2, picture.height // 2 * 2))
        return tensor(picture.reduce(2)), tensor(picture)

    (folder / "calibration").mkdir()
    np.save(folder / "calibration/picture", halved_and_whole(calibration)[0])
    pairs = [halved_and_whole(path) for path in others]
    for precision in None, *PRECISIONS:
        flags = [f"--precision={precision}", f"--samples={folder / 'calibration'}"] if precision else []
        instance = plugin.load(ROOT / "assets/upscaler_x2.onnx", folder / "model.tpass", *flags)
        errors = [np.mean(np.square(instance.run({"image": half}, ["upscaled"])[0] - whole)) for half, whole in pairs]
        psnr = np.mean(-10 * np.log10(errors))
        print(f"upscaler_x2, {precision or 'float32'}: {psnr:.2f} dB PSNR against the originals")


def main() -> None:
    plugin = Plugin()
    with tempfile.TemporaryDirectory() as folder:
        restoration(plugin, Path(folder))
        quality(plugin, Path(folder))
        print(f"\nAs shares of float32's, on {plugin.device}.\n")
        print("| Model | Precision | Asset | Weights | Arena | Time |\n" + "|---" * 6 + "|")
        for name in sys.argv[1:] or MODELS:
            costs(plugin, name, Path(folder))


if __name__ == "__main__":
    main()
