"""The parts of the benchmark that have no peer: passes beside the driver's peaks, overheads, and growth."""

import json
import os
import tempfile
from ctypes import c_uint64
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from driver import Driver, milliseconds
from plugin import ROOT, SHARED, Instance, Plugin, convert
from workloads import Workload

MIB = 1 << 20
GROWTH = (
    (ROOT / "assets/upscaler_x2.onnx", (1, 3, 160, 320), (1, 3, 400, 1280)),
    (ROOT / "assets/crowd_policy.onnx", (4096, 10), (40960, 10)),
    (SHARED / "models/yunet_dynamic/model.onnx", (1, 3, 256, 256), (10, 3, 256, 256)),
)


def table(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n" + "|---" * len(columns) + "|")


def figure(value: float) -> str:
    return f"{value:.3g}" if value < 1000 else f"{value:.0f}"


def row(*cells: object) -> None:
    print("|", " | ".join(figure(cell) if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


@dataclass
class Bench:
    plugin: Plugin
    driver: Driver
    folder: Path
    rounds: int

    def checked(self, workload: Workload, *flags: str, limit: int = 0) -> Instance:
        instance = self.plugin.load(workload.model, self.folder / "model.tpass", *flags)
        instance.call("set_memory_limit", c_uint64(limit))
        if problem := workload.mismatch(instance.run(workload.inputs, list(workload.expected))):
            raise RuntimeError(f"{workload.name}: {problem}")
        return instance

    def median(self, measure) -> np.ndarray:
        return np.median([measure() for _ in range(self.rounds)], 0)

    def first_results(self, asset: Path) -> list[float]:
        """With both caches empty, and then with both filled; each less a steady run."""
        with tempfile.TemporaryDirectory() as cache:
            command = [self.plugin.program, "bench", asset, "--runs=3", "--json", f"--cache={cache}/ours"]
            environment = {**os.environ, "MESA_SHADER_CACHE_DIR": f"{cache}/mesa"}
            runs = [json.loads(convert(command, environment=environment)) for _ in range(2)]
        return [run["first_result_ms"] - run["median_ms"] for run in runs]

    def overheads(self, workloads: list[Workload]) -> None:
        table(
            "Workload",
            "Passes",
            "Our CPU, us",
            "Share of its empty dispatches",
            "Weights, MiB",
            "Transient, MiB",
            "Cold start, ms",
            "Warm start, ms",
            "Warm / cold",
        )
        for workload in workloads:
            instance = self.checked(workload, *workload.shape_flags())
            plan = instance.plan()
            passes = len(plan["passes"])
            instance.call("enqueue")  # Arenas shrink now, if the last workload's were larger.
            with self.driver.absent():
                own = self.median(partial(milliseconds, partial(instance.call, "enqueue")))
            share = own / (passes * self.median(self.driver.empty_dispatch_ms))
            cold, warm = self.first_results(instance.asset)
            row(
                workload.name,
                passes,
                1000 * own,
                share,
                plan["weight_bytes"] / MIB,
                plan["arena_bytes"] / MIB,
                cold,
                warm,
                warm / cold,
            )

    def passes(self, workloads: list[Workload]) -> None:
        flops, traffic = self.median(self.driver.gigaflops).max(), self.median(self.driver.gigabytes_a_second)
        print(f"\nThe driver's peaks: {flops:.1f} GFLOP/s of FMAs, and {traffic:.1f} GB/s in a copy.")
        for workload in workloads:
            instance = self.checked(workload, *workload.shape_flags())
            times = self.median(lambda of=instance: [each["time_ms"] for each in of.plan(timed=True)["passes"]])
            table(workload.name, "Kernel", "ms", "GFLOP/s", "Share of peak", "GB/s", "Share of peak")
            for each, time in zip(instance.plan()["passes"], times, strict=True):
                rate, moved = 2e-6 * each["multiply_adds"] / time, 1e-6 * each["bytes"] / time
                row(
                    each["label"],
                    f"{each['kernel']} {each['variant']}",
                    time,
                    rate,
                    rate / flops,
                    moved,
                    moved / traffic,
                )

    def product_rates(self) -> None:
        """By the direct algorithm's count, over every pass of the operators that are named."""
        table("Product", "GFLOP/s", "Of FMAs alone", "Share")
        for name, operators, work in ("convolutions", {1, 2, 3}, 3 * 9 * 64 * 64 * 112 * 112), ("matmul", {0}, 512**3):
            instance = self.checked(Workload.named(name, self.folder))

            def rates(of: Instance = instance, operators: set = operators, work: int = work) -> list[float]:
                passes = of.plan(timed=True)["passes"]
                time = sum(each["time_ms"] for each in passes if operators & {op["index"] for op in each["operators"]})
                return [2e-6 * work / time, *self.driver.gigaflops()]

            ours, *peaks = self.median(rates)
            row(name, ours, max(peaks), ours / max(peaks))

    def ratio(self, runs: list[tuple[Instance, Workload]], rounds: int) -> float:
        """The second's time over the first's."""
        work = [partial(instance.run, each.inputs, list(each.expected)) for instance, each in runs]
        return np.median([np.divide(*[milliseconds(run) for run in reversed(work)]) for _ in range(rounds)])

    def growth(self) -> None:
        table("Model", "From", "To", "Time grows by", "Memory grows by")
        for model, *shapes in GROWTH:
            name = model.parent.name if model.stem == "model" else model.stem
            runs = [(self.checked(each), each) for each in (Workload.on_noise(name, model, shape) for shape in shapes)]
            small, large = (instance.plan()["arena_bytes"] for instance, _ in runs)
            sizes = ("x".join(map(str, shape)) for shape in shapes)
            row(name, *sizes, self.ratio(runs, self.rounds), large / small if small else "none is used")

    def large_frame(self) -> None:
        table("Model", "Transient MiB, untiled", "Tiled", "Time, tiled / untiled")
        workload = Workload.on_noise(
            "realesrgan_anime_x4", SHARED / "models/realesrgan_anime_x4/model.onnx", (1, 3, 540, 960)
        )
        runs = [(self.checked(workload, limit=limit), workload) for limit in (0, 64 * MIB)]
        row(workload.name, *(instance.plan()["arena_bytes"] / MIB for instance, _ in runs), self.ratio(runs, 2))
