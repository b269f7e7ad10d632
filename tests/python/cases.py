#!/usr/bin/env python3
"""Runs cases in ONNX's test layout through Session, with the rules of `tensorpass verify`."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import tensorpass


def numbered(folder: Path, prefix: str) -> list[np.ndarray]:
    count = len(list(folder.glob(f"{prefix}_*.pb")))
    return [numpy_helper.to_array(onnx.load_tensor(str(folder / f"{prefix}_{k}.pb"))) for k in range(count)]


def compare(actual: np.ndarray, expected: np.ndarray, options: dict) -> None:
    np.testing.assert_equal((actual.dtype.name, actual.shape), (expected.dtype.name, expected.shape))
    relative, absolute = (4e-3, 1e-3) if expected.dtype == np.float16 else (1e-3, 1e-5)
    if expected.dtype.kind != "f":
        relative, absolute = 0, options.get("level_tolerance", 0)
    elif "range_tolerance" in options:
        largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
        relative, absolute = 0, 1e-6 + options["range_tolerance"] * largest
    corner = tuple(slice(extent) for extent in options.get("corner", [])[: expected.ndim])
    if absolute == 0:
        np.testing.assert_array_equal(actual[corner], expected[corner])
    else:
        np.testing.assert_allclose(actual[corner].astype(float), expected[corner].astype(float), relative, absolute)


def check(case: Path) -> None:
    """Raises unless every output of every data set is right."""
    options = json.loads((case / "case.json").read_text()) if (case / "case.json").exists() else {}
    (model,) = (path for path in (case / "model.onnx", case / "model.tflite") if path.exists())
    data_sets = sorted(case.glob("test_data_set_*"))
    assert data_sets
    with tensorpass.Session(model) as session:
        states = len(session.instance.states)
        names = [each.name for each in session.get_inputs()]
        for data_set in data_sets:
            feed = dict(zip(names[: len(names) - states], numbered(data_set, "input"), strict=True))
            outputs = session.run(None, feed)
            pairs = zip(outputs[: len(outputs) - states], numbered(data_set, "output"), strict=True)
            for index, (actual, expected) in enumerate(pairs):
                if index not in options.get("skip_outputs", []):
                    compare(actual, expected, options)
            session.instance.reset_state()


def main() -> int:
    cases = sorted({found.parent for folder in sys.argv[1:] for found in Path(folder).rglob("test_data_set_0")})
    failed = 0
    for case in cases:
        try:
            check(case)
            print("pass", case.name, flush=True)
        except (AssertionError, tensorpass.Error) as failure:
            print("FAIL", case.name, failure, flush=True)
            failed += 1
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
