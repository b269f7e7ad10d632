#!/usr/bin/env python3
"""Checks ML-Agents policies against ONNX Runtime: a crowd's recurrent state, and how sampled actions fall."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from plugin import SHARED, Plugin
from reference import onnxruntime_session
from workloads import Workload

AGENTS, FRAMES, DRAWS = 500, 100, 4000


def crowd(plugin: Plugin, asset: Path) -> bool:
    workload = Workload.load(SHARED / "models/mlagents_hallway_lstm")
    ours = plugin.load(workload.model, asset, "--state=recurrent_out=recurrent_in")
    theirs = onnxruntime_session(workload.model)
    random = np.random.default_rng(0)
    state = np.zeros((AGENTS, *workload.inputs["recurrent_in"].shape[1:]), np.float32)
    ours.set_shape("recurrent_in", state.shape)
    worst = 0.0
    for frame in range(FRAMES):
        inputs = {
            name: (np.ones if "mask" in name else random.random)((AGENTS, *x.shape[1:])).astype(x.dtype)
            for name, x in workload.inputs.items()
            if name != "recurrent_in"
        }
        for row in random.integers(AGENTS, size=3 if frame else 0):
            ours.call("reset_state", "recurrent_in", int(row), 1)
            state[row] = 0
        [found] = ours.run(inputs, ["recurrent_out"])
        [state] = theirs.run(["recurrent_out"], {**inputs, "recurrent_in": state})
        worst = max(worst, np.abs(found - state).max() / np.abs(state).max())
    print(f"{workload.name}: {AGENTS} agents, {FRAMES} frames, state within {worst:.1e} of its range")
    return worst <= workload.case["range_tolerance"]


def distributions(plugin: Plugin, asset: Path, name: str) -> bool:
    """A two-sample Kolmogorov-Smirnov test for each action, at a significance of 0.0001."""
    workload = Workload.load(SHARED / "models" / name)
    rows = 100
    inputs = {key: x[:1].repeat(rows, 0) for key, x in workload.inputs.items()}
    outputs = [list(workload.expected)[index] for index in workload.case["skip_outputs"]]
    ours, theirs = plugin.load(workload.model, asset), onnxruntime_session(workload.model)
    samples = [
        np.concatenate([np.hstack([y.reshape(rows, -1) for y in run()]) for _ in range(DRAWS // rows)])
        for run in (lambda: ours.run(inputs, outputs), lambda: theirs.run(outputs, inputs))
    ]
    distance = 0.0
    for a, b in zip(np.sort(samples[0], 0).T, np.sort(samples[1], 0).T, strict=True):
        points = np.concatenate([a, b])
        distance = max(
            distance, np.abs(a.searchsorted(points, "right") - b.searchsorted(points, "right")).max() / DRAWS
        )
    limit = np.sqrt(-np.log(0.0001 / 2) / DRAWS)
    print(f"{name}: distance {distance:.4f} of at most {limit:.4f}, over {len(np.unique(samples[0]))} distinct values")
    return distance <= limit


def main() -> int:
    plugin = Plugin()
    with tempfile.TemporaryDirectory() as folder:
        asset = Path(folder) / "model.tpass"
        names = "mlagents_3dball", "mlagents_hallway_lstm"
        return 0 if all([crowd(plugin, asset), *(distributions(plugin, asset, name) for name in names)]) else 1


if __name__ == "__main__":
    sys.exit(main())
