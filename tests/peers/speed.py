#!/usr/bin/env python3
"""Times Tensorpass beside its peers, interleaved in one run, from host input to host output, in float32.

Set-up, after `./run build`, with Debian's mesa-vulkan-drivers and python3-venv:

    python3 -m venv build/peers
    build/peers/bin/pip install --no-deps -r tests/peers/requirements.txt
    build/peers/bin/python tests/peers/speed.py
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import costs
from contenders import GPU_PEERS, MNN_OVER_CPU, Setting, onnxruntime_cpu, tensorpass
from driver import Driver, milliseconds
from plugin import ROOT, Plugin
from workloads import Workload

WORKLOADS = [
    "espcn_x3",
    "squeezenet",
    "mobilenet_v2",
    "resnet18",
    "matmul",
    "mlp",
    "selfie_segmentation",
    "blazeface",
    "face_landmark",
    "yunet_dynamic",
    "vittrack",
    "realesrgan_anime_x4",
    "style_mosaic",
    "policy_1",
    "policy_4096",
    "upscaler",
]
US, CPU = "Tensorpass", "ONNX Runtime CPU"
PARTS = "peers", "overheads", "passes", "targets"


def best_setting(contender: Callable, workload: Workload) -> Setting:
    """The fastest of the contender's settings that give the right answer."""
    trials, problems = [], []
    with tempfile.TemporaryDirectory() as folder:
        for setting in contender(workload, Path(folder)):
            if problem := workload.mismatch(setting.run()):
                problems.append(problem)
            else:
                trials.append((min(milliseconds(setting.run) for _ in range(3)), setting))
    if not trials:
        raise RuntimeError(problems[0])
    return min(trials, key=lambda trial: trial[0])[1]


def spread(values: np.ndarray) -> str:
    low, median, high = np.percentile(values, (25, 50, 75))
    return f"{median:.2f} ({low:.2f} to {high:.2f})"


def race(plugin: Plugin, workload: Workload, rounds: int, notes: set[str]) -> dict[str, np.ndarray]:
    settings = {US: best_setting(partial(tensorpass, plugin), workload), CPU: best_setting(onnxruntime_cpu, workload)}
    for name, contender in GPU_PEERS.items():
        try:
            settings[name] = best_setting(contender, workload)
            notes.add(f"{name}, on {workload.name}: {settings[name].name}; {settings[name].device}")
        except (RuntimeError, ImportError) as error:
            notes.add(f"{name}, on {workload.name}: left out, since {error}")
    times = {name: np.zeros(rounds) for name in settings}
    order = np.random.default_rng(0)
    for turn in range(rounds):
        for name in order.permutation(list(settings)):
            settings[name].run()  # Whoever ran last has filled the caches with its own data.
            times[name][turn] = milliseconds(settings[name].run)
    mesa = re.search(r"llvmpipe.*Mesa (\d+)", plugin.device)
    if mesa and workload.name in MNN_OVER_CPU:
        times["MNN baseline"] = times[CPU] * MNN_OVER_CPU[workload.name][int(mesa[1]) > 22]
    return times


def compare(plugin: Plugin, workloads: list[Workload], rounds: int) -> None:
    columns, notes, ratios = [US, *GPU_PEERS, "MNN baseline", CPU], set(), []
    print(f"\nMedian ms of {rounds} rounds. Ratios are taken within each round, and have their quartiles.\n")
    print(f"| Workload | {' | '.join(columns)} | Fastest GPU peer / ours |\n" + "|---" * (len(columns) + 2) + "|")
    for workload in workloads:
        times = race(plugin, workload, rounds, notes)
        cells = [f"{np.median(times[name]):.4g}" if name in times else "-" for name in columns]
        peer = min((times[name] for name in times if name not in (US, CPU)), key=np.median, default=None)
        if peer is not None:
            ratios.append(np.median(peer / times[US]))
        ratio = "-" if peer is None else spread(peer / times[US])
        print(f"| {workload.name} | {' | '.join(cells)} | {ratio} |", flush=True)
    if ratios:
        print(f"\nOf {len(ratios)} ratios, the geometric mean is {np.exp(np.mean(np.log(ratios))):.2f}", end=" ")
        print(f"and the least {min(ratios):.2f}.")
    print("", *sorted(notes), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=WORKLOADS, help="workloads, or folders in the ONNX test layout")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", choices=PARTS, action="append", help="a part of the benchmark; may be repeated")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    parts = arguments.only or PARTS
    with tempfile.TemporaryDirectory() as folder:
        try:
            workloads = [Workload.named(name, Path(folder)) for name in arguments.names]
            plugin = Plugin(arguments.build)
        except (OSError, RuntimeError) as error:
            sys.exit(f"speed.py: {error}. It needs model folders and a finished `./run build`.")
        print(plugin.device + (": a software driver, so these are not a GPU's figures" if plugin.software else ""))
        if "peers" in parts:
            compare(plugin, workloads, arguments.rounds)
        bench = costs.Bench(plugin, Driver(plugin.loader, plugin.software), Path(folder), arguments.rounds)
        if "overheads" in parts:
            bench.overheads(workloads)
        if "passes" in parts:
            bench.passes(workloads)
        if "targets" in parts:
            bench.targets()


if __name__ == "__main__":
    main()
