#!/usr/bin/env python3
"""What sizes that change cost, with every result checked against ONNX Runtime.

It needs the set-up that speed.py describes, and a folder of these models, which ../shared/README.md lists:

    minilm.onnx                   Xenova/all-MiniLM-L6-v2, onnx/model.onnx
    piper.onnx                    rhasspy/piper-voices, en_US-ljspeech-medium.onnx
    encoder_model.onnx            Xenova/whisper-tiny, and its encoder_model_quantized.onnx
    smol.onnx                     written by export_decoder.py

docs/reference/performance.md describes the method.
"""

import argparse
import ctypes
import tempfile
from collections.abc import Callable
from ctypes import c_char_p, c_int64, c_ssize_t, c_uint32, c_void_p
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from costs import MIB, row, table
from driver import Driver, milliseconds
from plugin import ROOT, SHARED, TP_CONTEXT_NO_RESTORE, Instance, Plugin
from reference import onnxruntime_session

RANDOM = np.random.default_rng(0)
TOLERANCE = 1e-3  # Of the largest expected magnitude.
Inputs = dict[str, np.ndarray]


def error_of(found: np.ndarray, expected: np.ndarray) -> float:
    error = float(np.abs(found - expected).max() / np.abs(expected).max()) if found.shape == expected.shape else np.inf
    if not error <= TOLERANCE:
        raise RuntimeError(f"a result of shape {found.shape} is wrong by {error} of the range")
    return error


def ratio(first: Callable[[], object], second: Callable[[], object], rounds: int) -> float:
    """The median of the first's time over the second's, taking turns."""
    return float(np.median([milliseconds(first) / milliseconds(second) for _ in range(rounds)]))


@dataclass
class Case:
    """A model, its shapes as --shape spells them, and the least, a usual and the greatest length of each symbol."""

    name: str
    model: Path
    shapes: dict[str, str]
    lengths: dict[str, tuple[int, int, int]]

    def inputs(self, lengths: dict[str, int]) -> Inputs:
        def values(name: str, shape: list[int]) -> np.ndarray:
            limits = {"input_ids": (1000, 20000), "attention_mask": (1, 2), "token_type_ids": (0, 1)}.get(name)
            return RANDOM.integers(*limits, shape) if limits else RANDOM.random(shape, np.float32)

        return {
            name: values(name, [int(lengths.get(extent, extent)) for extent in shape.split(",")])
            for name, shape in self.shapes.items()
        }


def cases(models: Path) -> list[Case]:
    words = dict.fromkeys(("input_ids", "attention_mask", "token_type_ids"), "1,tokens")
    picture = {"height": (1, 90, 270), "width": (1, 160, 480)}
    return [
        Case("MiniLM", models / "minilm.onnx", words, {"tokens": (1, 24, 128)}),
        Case("ppocr_rec", SHARED / "models/ppocr_rec/model.onnx", {"x": "1,3,32,width"}, {"width": (8, 160, 640)}),
        Case("upscaler", ROOT / "assets/upscaler_x2.onnx", {"image": "1,3,height,width"}, picture),
    ]


def random_sizes(plugin: Plugin, models: Path, folder: Path, runs: int) -> None:
    table("Model", "Programs", f"Compiled in {runs} runs", "Change of GPU memory", "Worst error", "Time / fixed plan's")
    for case in cases(models):
        flags = [f"--shape={name}={shape}" for name, shape in case.shapes.items()]
        flags += [f"--reserve={symbol}={lengths[2]}" for symbol, lengths in case.lengths.items()]
        ours, theirs = plugin.load(case.model, folder / "free.tpass", *flags), onnxruntime_session(case.model)
        outputs = [theirs.get_outputs()[0].name]
        usual = case.inputs({symbol: lengths[1] for symbol, lengths in case.lengths.items()})
        pins = [f"--shape={name}={'x'.join(map(str, array.shape))}" for name, array in usual.items()]
        fixed = plugin.load(case.model, folder / "fixed.tpass", *pins)
        for instance in fixed, ours, ours:
            instance.run(usual, outputs)
        compiled, memory, worst = plugin.compiled(), plugin.gpu_bytes(), 0.0
        for _ in range(runs):
            inputs = case.inputs({name: RANDOM.integers(n[0], n[2] + 1) for name, n in case.lengths.items()})
            worst = max(worst, error_of(ours.run(inputs, outputs)[0], theirs.run(outputs, inputs)[0]))
        changes = plugin.compiled() - compiled, plugin.gpu_bytes() - memory
        slowdown = ratio(partial(ours.run, usual, outputs), partial(fixed.run, usual, outputs), 41)
        row(case.name, ours.plan()["programs"], *changes, worst, slowdown)


class Copies:
    """A GL loader that adds up the bytes which are copied between buffers."""

    def __init__(self, loader: int) -> None:
        load = ctypes.CFUNCTYPE(c_void_p, c_char_p)
        signature = ctypes.CFUNCTYPE(None, c_uint32, c_uint32, c_ssize_t, c_ssize_t, c_ssize_t)
        name = b"glCopyBufferSubData"
        real = signature(load(loader)(name))

        def copy(*arguments: int) -> None:
            self.bytes += arguments[-1]
            real(*arguments)

        self.bytes, self.copy = 0, signature(copy)
        self.loader = load(lambda of: ctypes.cast(self.copy, c_void_p).value if of == name else load(loader)(of))


class Decoder:
    def __init__(self, plugin: Plugin, asset: Path, capacity: int) -> None:
        self.instance, self.past = Instance(plugin, asset), 0
        for symbol, most in ("new", 32), ("past", capacity), ("total", capacity + 32):
            self.instance.call("reserve", symbol, c_int64(most))

    def inputs(self, tokens: list[int]) -> Inputs:
        positions = np.arange(self.past, self.past + len(tokens))[None]
        mask = np.ones((1, self.past + len(tokens)), np.int64)
        return {"input_ids": np.array([tokens]), "attention_mask": mask, "position_ids": positions}

    def issue(self, tokens: list[int]) -> None:
        self.instance.set_length("past", self.past)
        self.instance.run(self.inputs(tokens), [])

    def step(self, tokens: list[int], keeps: bool = True) -> np.ndarray:
        self.issue(tokens)
        self.past += len(tokens) * keeps
        return self.instance.read("logits")


def resident_mib() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / MIB


def decoder(first: Plugin, models: Path, folder: Path, tokens: int) -> None:
    copies = Copies(first.loader)
    plugin = Plugin(first.program.parents[1], ctypes.cast(copies.loader, c_void_p).value, TP_CONTEXT_NO_RESTORE)
    asset = plugin.load(models / "smol.onnx", folder / "smol.tpass", "--state=present*=past_key_values*").asset
    small, large = Decoder(plugin, asset, 256), Decoder(plugin, asset, 4096)
    theirs = onnxruntime_session(models / "smol.onnx")
    cache = {each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32) for each in theirs.get_inputs()[3:]}
    worst = 0.0
    for count in 32, 32, 29, 4, 1, 1, 1:
        ids = RANDOM.integers(100, 20000, count).tolist()
        expected, *present = theirs.run(None, small.inputs(ids) | cache)
        cache = dict(zip(cache, present, strict=True))
        worst = max(worst, *(error_of(each.step(ids), expected) for each in (small, large)))
    del theirs

    table("SmolLM2-135M", "Measured")
    row("Worst error", worst)
    token, other = partial(large.step, [42], False), partial(small.step, [42], False)
    whole = np.median([milliseconds(token) for _ in range(15)])
    with Driver(first.loader, first.software).absent():
        own = np.median([milliseconds(partial(large.issue, [42])) for _ in range(15)])
    row("A token at length 100, ms", whole)
    row("Of that, ms in the plugin", own)
    row("The whole over the GPU's work", whole / (whole - own))
    row("With a capacity of 4,096 over one of 256", ratio(token, other, 21))
    before = plugin.compiled(), plugin.gpu_bytes() / MIB, resident_mib(), copies.bytes
    for _ in range(tokens):
        large.step([42])
    changes = np.subtract((plugin.compiled(), plugin.gpu_bytes() / MIB, resident_mib(), copies.bytes), before)
    for label, change in zip(("programs", "GPU MiB", "resident MiB", "bytes copied"), changes, strict=True):
        row(f"More {label} after {tokens} tokens", change)


def speech(plugin: Plugin, models: Path, folder: Path) -> None:
    table("Phonemes in Piper", "Segments", "Programs compiled", "Seconds", "Error")
    ours, theirs = (
        plugin.load(models / "piper.onnx", folder / "piper.tpass"),
        onnxruntime_session(models / "piper.onnx"),
    )
    for count in 40, 41, 25, 90:
        inputs = {"input": RANDOM.integers(1, 100, (1, count)), "input_lengths": np.array([count])}
        inputs["scales"] = np.array([0, 1, 0], np.float32)
        compiled = plugin.compiled()
        time = milliseconds(partial(ours.run, inputs, []))
        error = error_of(ours.read("output"), theirs.run(None, inputs)[0])
        row(count, 1 + len(ours.plan().get("later_segments", [])), plugin.compiled() - compiled, time / 1000, error)
    table("Whisper's encoder", "Passes", "Programs")
    for name in "encoder_model", "encoder_model_quantized":
        plan = plugin.load(models / f"{name}.onnx", folder / "whisper.tpass", "--shape=input_features=1x80x3000").plan()
        row(name, len(plan["passes"]), plan["programs"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--runs", type=int, default=500, help="at random sizes; the decoder makes twice as many tokens")
    parser.add_argument("--only", choices=("random", "decoder", "speech"))
    arguments = parser.parse_args()
    plugin = Plugin(arguments.build)
    print(plugin.device)
    parts = {"random": partial(random_sizes, runs=arguments.runs), "speech": speech}
    parts["decoder"] = partial(decoder, tokens=2 * arguments.runs)
    with tempfile.TemporaryDirectory() as folder:
        for name, part in parts.items():
            if arguments.only in (None, name):
                part(plugin, arguments.models, Path(folder))


if __name__ == "__main__":
    main()
