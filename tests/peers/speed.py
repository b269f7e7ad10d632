#!/usr/bin/env python3
"""Times Tensorpass beside its peers, interleaved in one run, from host input to host output, in float32.

Set-up, after `./run build`, with Debian's mesa-vulkan-drivers and python3-venv:

    python3 -m venv build/peers
    build/peers/bin/pip install --no-deps -r tests/peers/requirements.txt
    python3 -m venv build/peers-webgpu
    build/peers-webgpu/bin/pip install --no-deps -r tests/peers/requirements-webgpu.txt
    build/peers/bin/python tests/peers/speed.py

To see what a change did, race an earlier build alone:

    build/peers/bin/python tests/peers/speed.py --only peers --no-peers --baseline OTHER/build

docs/reference/performance.md describes the method.
"""

import argparse
import os
import platform
import re
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import costs
from contenders import Contender, Setting, gpu_peers, onnxruntime_cpu, tensorpass
from driver import Driver
from plugin import ROOT, TP_CONTEXT_NO_RESTORE, Plugin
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
    "minilm",
    "policy_1",
    "policy_4096",
    "upscaler",
]
US, BASELINE, CPU = "Tensorpass", "Baseline", "ONNX Runtime CPU"
PARTS = "peers", "overheads", "passes", "products", "growth"


def processor() -> str:
    """A software driver runs on it, and the ratios between contenders depend on it."""
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{name[1] if name else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def best_setting(contender: Contender, workload: Workload) -> Setting:
    """The fastest of the contender's settings that give the right answer."""
    trials, problems = [], []
    with tempfile.TemporaryDirectory() as folder:
        for setting in contender(workload, Path(folder)):
            if problem := workload.mismatch(setting.run()):
                problems.append(problem)
            else:
                trials.append((min(setting.time() for _ in range(3)), setting))
    if not trials:
        raise RuntimeError(problems[0])
    return min(trials, key=lambda trial: trial[0])[1]


def spread(values: np.ndarray) -> str:
    low, median, high = np.percentile(values, (25, 50, 75))
    return f"{median:.2f} ({low:.2f} to {high:.2f})"


def race(
    contenders: dict[str, Contender], peers: dict[str, Contender], workload: Workload, rounds: int, notes: set[str]
) -> dict[str, np.ndarray]:
    """Each one's time in each round. `contenders` must run; one of `peers` that cannot is left out, with a note."""
    settings = {name: best_setting(contender, workload) for name, contender in contenders.items()}
    for name, peer in peers.items():
        try:
            settings[name] = best_setting(peer, workload)
            notes.add(f"{name}, on {workload.name}: {settings[name].name}; {settings[name].device}")
        except (RuntimeError, ImportError) as error:
            notes.add(f"{name}, on {workload.name}: left out, since {error}")
    times = {name: np.zeros(rounds) for name in settings}
    order = np.random.default_rng(0)
    for index in range(rounds):
        for name in order.permutation(list(settings)):
            settings[name].run()  # Whoever ran last has filled the caches with its own data.
            times[name][index] = settings[name].time()
    return times


def compare(
    contenders: dict[str, Contender], peers: dict[str, Contender], workloads: list[Workload], rounds: int
) -> None:
    columns, notes = sorted([*contenders, *peers], key=lambda name: name == CPU), set()
    ratios = {name: [] for name in columns if name not in (US, CPU)}
    print(f"\nMedian ms of {rounds} rounds. Ratios are taken within each round, and have their quartiles.")
    costs.table("Workload", *columns, *(f"{name} / ours" for name in ratios))
    for workload in workloads:
        times = race(contenders, peers, workload, rounds, notes)
        cells = [f"{np.median(times[name]):.4g}" if name in times else "-" for name in columns]
        for name, medians in ratios.items():
            cells.append(spread(times[name] / times[US]) if name in times else "-")
            if name in times:
                medians.append(np.median(times[name] / times[US]))
        costs.row(workload.name, *cells)
    for name, medians in ratios.items():
        if medians:
            print(f"\n{name} / ours, on {processor()}: the geometric mean of {len(medians)} ratios is", end=" ")
            print(f"{np.exp(np.mean(np.log(medians))):.2f}, and the least is {min(medians):.2f}.")
    print("", *sorted(notes), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=WORKLOADS, help="workloads, or folders in the ONNX test layout")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--baseline", type=Path, metavar="BUILD", help="another build of Tensorpass, to race as well")
    parser.add_argument("--no-peers", action="store_true", help="leave ncnn and ONNX Runtime out of the race")
    parser.add_argument(
        "--webgpu", type=Path, default=ROOT / "build/peers-webgpu", help="the environment with onnxruntime-webgpu"
    )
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
            contenders = {US: partial(tensorpass, plugin)}
            if arguments.baseline:
                contenders[BASELINE] = partial(tensorpass, Plugin(arguments.baseline, plugin.loader))
        except (OSError, RuntimeError) as error:
            sys.exit(f"speed.py: {error}. It needs model folders and a finished `./run build`.")
        print(plugin.device + (": a software driver, so these are not a GPU's figures" if plugin.software else ""))
        print(f"The processor: {processor()}")
        if "peers" in parts:
            peers = {}
            if not arguments.no_peers:
                contenders[CPU], peers = onnxruntime_cpu, gpu_peers(arguments.webgpu / "bin/python")
            compare(contenders, peers, workloads, arguments.rounds)
        bench = costs.Bench(plugin, Driver(plugin.loader, plugin.software), Path(folder), arguments.rounds)
        if "overheads" in parts:
            # Saving the host's state takes queries, which need a driver to answer them.
            replace(bench, plugin=Plugin(arguments.build, plugin.loader, TP_CONTEXT_NO_RESTORE)).overheads(workloads)
        if "passes" in parts:
            bench.passes(workloads)
        if "products" in parts:
            bench.product_rates()
        if "growth" in parts:
            bench.growth()
            bench.large_frame()


if __name__ == "__main__":
    main()
