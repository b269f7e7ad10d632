#!/usr/bin/env python3
"""What ten times the nodes, or ten times the weights, costs to import, load and plan.

Each figure is the median of a few rounds, in which the two sizes take turns in fresh processes. Times are CPU times.
Memory is the peak resident size above what the process held before the step, less the code that it paged in; for an
import, both are above those of a model of one node. Then each public model is loaded. The exit status is 1 if a cost
grows more than twelvefold, or if loading takes more than 1.5 times the asset's size.

It needs Linux with glibc, and the set-up that speed.py describes.
"""

import argparse
import ctypes
import re
import sys
import tempfile
import time
from collections.abc import Callable
from ctypes import byref, c_void_p, sizeof
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from costs import MIB, figure, row, table
from plugin import ROOT, SHARED, Handle, ModelDesc, Plugin, TensorInfo, convert
from synthetic import Net

MOST_GROWTH = 12
MOST_LOADED = 1.5
WIDTH = 16
STEPS = "import", "load from a path", "load from memory", "plan"
# A child's peak size starts from its parent's, so a bare interpreter stands between this process and the program.
LAUNCHER = """import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
sys.exit(status != 0)"""


def declared(name: str, shape: tuple[int, ...] | None = None, element: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element, shape)


class Sketch(Net):
    """A network of rows, which starts with the input "x"."""

    def __init__(self, width: int = WIDTH) -> None:
        super().__init__()
        self.inputs, self.width = [], width
        self.input("x")
        self.matrix = self.noise(width, WIDTH, deviation=0.1)

    def input(self, name: str) -> str:
        self.inputs.append(declared(name, (4, self.width)))
        self.channels[name] = self.width
        return name

    def mix(self, x: str) -> str:
        """A pass of its own, with no new weights."""
        return self.op("MatMul", x, self.matrix)

    def model(self, *outputs: str) -> onnx.ModelProto:
        graph = helper.make_graph(self.nodes, "sketch", self.inputs, [declared(name) for name in outputs], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def chain(nodes: int) -> onnx.ModelProto:
    net, x = Sketch(), "x"
    while len(net.nodes) < nodes:
        x = net.relu(net.mix(x))
    return net.model(x)


def elementwise_chain(nodes: int) -> onnx.ModelProto:
    net, x = Sketch(), "x"
    while len(net.nodes) < nodes:
        x = net.op("Tanh", x)
    return net.model(x)


def view_chain(nodes: int) -> onnx.ModelProto:
    net, x = Sketch(), "x"
    while len(net.nodes) < nodes:
        x = net.op("Transpose", x)
    return net.model(x)


def fan_out(nodes: int) -> onnx.ModelProto:
    net = Sketch()
    return net.model(net.op("Concat", *[net.mix("x") for _ in range(nodes - 1)], axis=1))


def skips(nodes: int) -> onnx.ModelProto:
    """As in a U-Net, everything on the way down is read again on the way up."""
    net, down = Sketch(), ["x"]
    while len(down) <= nodes // 3:
        down.append(net.mix(down[-1]))
    x = down.pop()
    while down:
        x = net.op("Add", net.mix(x), down.pop())
    return net.model(x)


def ports(nodes: int) -> onnx.ModelProto:
    net = Sketch()
    return net.model(*[net.relu(net.input(f"x{i}")) for i in range(nodes)])


def initializers(nodes: int) -> onnx.ModelProto:
    net, x = Sketch(), "x"
    while len(net.nodes) < nodes:
        x = net.op("Add", x, net.noise(WIDTH, deviation=1))
    return net.model(x)


def branches(nodes: int) -> onnx.ModelProto:
    net, x = Sketch(), "x"
    net.inputs.append(declared("condition", (), TensorProto.BOOL))
    for i in range(nodes // 3):
        sides = {
            side: helper.make_graph([helper.make_node(kind, [x], [f"{kind}{i}"])], side, [], [declared(f"{kind}{i}")])
            for side, kind in (("then_branch", "Sin"), ("else_branch", "Cos"))
        }
        x = net.op("If", "condition", channels=WIDTH, **sides)
    return net.model(x)


def weights(mebibytes: int) -> onnx.ModelProto:
    """Four layers, whatever their size."""
    net, x = Sketch(1024), "x"
    for channels in (mebibytes * 64, 1024) * 2:
        x = net.dense(x, channels)
    return net.model(x)


GRAPHS = {
    build.__name__: build
    for build in (chain, elementwise_chain, view_chain, fan_out, skips, ports, initializers, branches, weights)
}


def resident(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def cost_of(work: Callable[[], object]) -> tuple[float, int]:
    """Seconds and bytes."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    held, start = resident("RssAnon"), time.process_time()
    work()
    return time.process_time() - start, resident("VmHWM") - resident("RssFile") - resident("RssShmem") - held


def measure_here(build: Path, step: str, asset: Path, output: str) -> tuple[float, int]:
    plugin, model, instance = Plugin(build), Handle(), Handle()
    desc = ModelDesc(sizeof(ModelDesc), bytes(asset))
    if step == "load from memory":
        data = asset.read_bytes()
        desc = ModelDesc(sizeof(ModelDesc), None, ctypes.cast(data, c_void_p), len(data))

    def load() -> None:
        plugin.call("tp_model_load", plugin.context, byref(desc), byref(model))

    def plan() -> None:
        plugin.call("tp_instance_create", model, byref(instance))
        # An output's shape comes from the plan, and needs no program.
        plugin.call("tp_instance_get_tensor", instance, output.encode(), byref(TensorInfo(sizeof(TensorInfo))))

    loading = cost_of(load)
    return cost_of(plan) if step == "plan" else loading


class Subject:
    """A model, and its asset."""

    def __init__(self, build: Path, model: onnx.ModelProto, stem: Path) -> None:
        self.build, self.output = build, model.graph.output[0].name
        self.source, self.asset = stem.with_suffix(".onnx"), stem.with_suffix(".tpass")
        onnx.save(model, self.source)
        self.measure("import")

    def measure(self, step: str) -> np.ndarray:
        """Milliseconds and MiB."""
        if step == "import":
            command = ["-S", "-c", LAUNCHER, self.build / "bin/tensorpass", "import", self.source, "-o", self.asset]
        else:
            command = [__file__, "--build", self.build, "--child", step, self.asset, self.output]
        return np.array(convert([sys.executable, *command]).split(), float) * (1000, 1 / MIB)


def compare(arguments: argparse.Namespace, folder: Path) -> list[str]:
    """Prints the table, and returns the targets that were missed."""
    least = Subject(arguments.build, elementwise_chain(1), folder / "least")
    missed = []
    table("Graph", "Step", "ms", "At ten times", "Growth", "MiB", "At ten times", "Growth", "Over the asset's size")
    for name in arguments.graphs:
        size = arguments.mebibytes if name == "weights" else arguments.nodes
        pair = [Subject(arguments.build, GRAPHS[name](size * factor), folder / str(factor)) for factor in (1, 10)]
        for step in arguments.step or STEPS:
            costs = np.array([[each.measure(step) for each in pair] for _ in range(arguments.rounds)])
            if step == "import":
                costs -= np.median([least.measure(step) for _ in range(arguments.rounds)], 0)
            (small_ms, small_mib), (large_ms, large_mib) = np.median(costs, 0)
            slower, larger = np.median(costs[:, 1] / costs[:, 0], 0)
            shares = {"time": (slower, MOST_GROWTH), "memory": (larger, MOST_GROWTH)}
            loaded = "-"
            if step.startswith("load"):
                loaded = large_mib * MIB / pair[1].asset.stat().st_size
                shares["memory over the asset's size"] = loaded, MOST_LOADED
            row(name, step, small_ms, large_ms, slower, small_mib, large_mib, larger, loaded)
            missed += [f"{name}, {step}: {what} {figure(got)}" for what, (got, most) in shares.items() if got > most]
    return missed


def load_public_models(build: Path, folder: Path) -> list[str]:
    """Prints the table, and returns the targets that were missed."""
    missed = []
    table("Model", "Asset, MiB", "Loading, MiB", "Over the asset's size")
    for source in sorted(SHARED.glob("models/*/model.onnx")):
        subject = Subject(build, onnx.load(source), folder / "public")
        size, held = subject.asset.stat().st_size / MIB, subject.measure("load from a path")[1]
        row(source.parent.name, size, held, held / size)
        if held / size > MOST_LOADED:
            missed.append(f"{source.parent.name}: memory over the asset's size {figure(held / size)}")
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graphs", nargs="*", default=list(GRAPHS), help=", ".join(GRAPHS))
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--nodes", type=int, default=2000, help="of the smaller model")
    parser.add_argument("--mebibytes", type=int, default=16, help="of the smaller model's weights")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--step", choices=STEPS, action="append", help="measure only this; may be repeated")
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.graphs) - set(GRAPHS):
        parser.error(f"there is no graph named {', '.join(sorted(unknown))}")
    if min(arguments.nodes // 3, arguments.mebibytes, arguments.rounds) < 1:
        parser.error("--nodes must be at least 3, and --mebibytes and --rounds at least 1")
    try:
        if arguments.child:
            step, asset, output = arguments.child
            print(*measure_here(arguments.build, step, Path(asset), output))
            return
        with tempfile.TemporaryDirectory() as folder:
            if missed := compare(arguments, Path(folder)) + load_public_models(arguments.build, Path(folder)):
                sys.exit("\n".join(["", "Past the target:", *missed]))
    except (OSError, RuntimeError) as error:
        sys.exit(f"scaling.py: {error}")


if __name__ == "__main__":
    main()
