#!/usr/bin/env python3
"""Times Tensorpass beside its peers, interleaved in one run, from host input to host output, in float32.

Set-up, after `./run build`, with Debian's mesa-vulkan-drivers and python3-venv:

    python3 -m venv build/peers
    build/peers/bin/pip install --no-deps -r tests/peers/requirements.txt
    build/peers/bin/python tests/peers/speed.py
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from contenders import PEERS, Setting, tensorpass
from plugin import ROOT, SHARED, Plugin
from workloads import Workload

WORKLOADS = [SHARED / "models" / name for name in ("espcn_x3",)]
US = "Tensorpass"


def milliseconds(setting: Setting) -> float:
    start = time.perf_counter()
    setting.run()
    return 1000 * (time.perf_counter() - start)


def best_setting(contender: Callable, workload: Workload) -> Setting:
    """The fastest of the contender's settings that give the right answer."""
    trials, problems = [], []
    with tempfile.TemporaryDirectory() as folder:
        for setting in contender(workload, Path(folder)):
            if problem := workload.mismatch(setting.run()):
                problems.append(f"{setting.name}: {problem}")
            else:
                trials.append((min(milliseconds(setting) for _ in range(3)), setting))
    if not trials:
        raise RuntimeError("; ".join(problems))
    return min(trials, key=lambda trial: trial[0])[1]


def spread(values: np.ndarray) -> str:
    low, median, high = np.percentile(values, (25, 50, 75))
    return f"{median:.2f} ({low:.2f} to {high:.2f})"


def compare(workload: Workload, contenders: dict[str, Callable], rounds: int) -> bool:
    """Prints one table, and says whether Tensorpass is in it."""
    print(f"\n## {workload.name}\n", flush=True)
    settings = {}
    for name, contender in contenders.items():
        try:
            settings[name] = best_setting(contender, workload)
        except (RuntimeError, ImportError) as error:
            print(f"{name} is left out: {error}\n")

    names = list(settings)
    times: dict[str, list[float]] = {name: [] for name in names}
    order = np.random.default_rng(0)
    for _ in range(rounds):
        for index in order.permutation(len(names)):
            times[names[index]].append(milliseconds(settings[names[index]]))

    print("| Runtime | Best setting | Device | ms | Its time / ours |\n|---|---|---|---|---|")
    for name, setting in settings.items():
        ratio = spread(np.divide(times[name], times[US])) if US in times and name != US else ""
        print(f"| {name} | {setting.name} | {setting.device} | {spread(np.array(times[name]))} | {ratio} |")
    return US in times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*", default=WORKLOADS, help="models in the ONNX test layout")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        workloads = [Workload.load(folder) for folder in arguments.folders]
        contenders = {US: partial(tensorpass, Plugin(arguments.build)), **PEERS}
    except (OSError, RuntimeError) as error:
        sys.exit(f"speed.py: {error}. It needs model folders and a finished `./run build`.")
    print(f"Medians of {arguments.rounds} rounds, with quartiles. Ratios are taken within each round.")
    measured = [compare(workload, contenders, arguments.rounds) for workload in workloads]
    return 0 if all(measured) else 1


if __name__ == "__main__":
    sys.exit(main())
