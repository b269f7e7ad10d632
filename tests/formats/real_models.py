"""Public models in other forms: the shared ones as ONNX Runtime's optimiser saves them, and MediaPipe's."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from cases import RANDOM, SHARED, session, write_case


def mediapipe_wheel(downloads: Path) -> zipfile.ZipFile:
    """The last release that holds the models of the older solutions."""
    if not any(downloads.glob("mediapipe-*.whl")):
        subprocess.run(
            [
                sys.executable,
                "-m",
                "pip",
                "download",
                "--quiet",
                "--no-deps",
                "--dest",
                downloads,
                "mediapipe==0.10.14",
            ],
            check=True,
        )
    return zipfile.ZipFile(next(downloads.glob("mediapipe-*.whl")))


def write_optimised(folder: Path) -> None:
    for source in sorted(SHARED.glob("models/*/model.onnx")):
        case = folder / source.parent.name
        shutil.copytree(source.parent, case, ignore=shutil.ignore_patterns("model.onnx"), copy_function=shutil.copyfile)
        case.chmod(0o755)
        session(source, optimised=case / "model.onnx")


def write_mediapipe(folder: Path, downloads: Path) -> None:
    wheel = mediapipe_wheel(downloads)
    # The face mesh with attention has custom operators that only MediaPipe itself has.
    for name in (each for each in wheel.namelist() if each.endswith(".tflite") and "with_attention" not in each):
        model = wheel.read(name)
        interpreter = Interpreter(model_content=model)
        interpreter.allocate_tensors()
        details = interpreter.get_input_details()[0]
        picture = RANDOM.random(details["shape"], np.float32)
        interpreter.set_tensor(details["index"], picture)
        interpreter.invoke()
        outputs = [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]
        write_case(folder / Path(name).stem, "model.tflite", model, [([picture], outputs)], range_tolerance=1e-3)
