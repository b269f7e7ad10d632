#!/usr/bin/env python3
"""Writes models with the tools that users have, and checks Tensorpass against those tools' own runtimes.

docs/contributing/testing.md describes the parts. Flags that this does not know go to `tensorpass verify`.
"""

import argparse
import inspect
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from ai_edge_litert import schema_py_generated

import onnx_operators
import real_models
import scikit_learn
import tflite_operators
from cases import ROOT
from tflite_schema import differences

SCHEMAS = ROOT / "editor/importer/tflite"
DEFAULT_PARTS = ["schema", "onnx", "scikit-learn", "tflite"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=[*DEFAULT_PARTS, "optimised", "mediapipe"])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    arguments, flags = parser.parse_known_args()
    parts, folder = arguments.only or DEFAULT_PARTS, arguments.build / "formats"
    problems = []
    if "schema" in parts:
        problems += differences(SCHEMAS / "tflite.fbs", inspect.getsource(schema_py_generated))
    if "mediapipe" in parts:
        generated = real_models.mediapipe_wheel(folder).read("mediapipe/tasks/metadata/metadata_schema_py_generated.py")
        problems += differences(SCHEMAS / "tflite_metadata.fbs", generated.decode())
    writers = {"onnx": onnx_operators.write, "scikit-learn": scikit_learn.write, "tflite": tflite_operators.write}
    writers |= {
        "optimised": real_models.write_optimised,
        "mediapipe": partial(real_models.write_mediapipe, downloads=folder),
    }
    runs = {}
    for part in (part for part in parts if part in writers):
        shutil.rmtree(folder / part, ignore_errors=True)
        writers[part](folder / part)
        with (folder / f"{part}.log").open("w") as log:
            runs[part] = subprocess.Popen(
                [arguments.build / "bin/tensorpass", "verify", *flags, folder / part], stdout=log, stderr=log
            )
    for part, run in runs.items():
        status = run.wait()
        lines = [line for line in (folder / f"{part}.log").read_text().splitlines() if not line.startswith("pass ")]
        print(f"{part}:", "\n".join(lines))
        if status != 0:
            problems.append(f"the part {part} ended with the status {status}")
    print("\n".join(problems) or "All agree.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
