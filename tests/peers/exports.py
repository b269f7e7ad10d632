#!/usr/bin/env python3
"""Exports models afresh, and checks them against ONNX Runtime.

Besides requirements.txt it needs torch, timm, transformers and onnxscript, and downloads three models.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from torch import nn
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from plugin import Instance, Plugin
from reference import onnxruntime_session

TOLERANCE = 1e-4  # Of the largest expected magnitude.
TOKENS = 32


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()

        def block(inputs: int, outputs: int) -> nn.Module:
            first, second = nn.Conv2d(inputs, outputs, 3, padding=1), nn.Conv2d(outputs, outputs, 3, padding=1)
            return nn.Sequential(first, nn.BatchNorm2d(outputs), nn.ReLU(), second, nn.GroupNorm(4, outputs), nn.SiLU())

        self.down = nn.ModuleList([block(3, 16), block(16, 32), block(32, 64)])
        self.up = nn.ModuleList([block(64, 32), block(48, 16)])
        self.widen, self.head = nn.ConvTranspose2d(64, 32, 2, 2), nn.Conv2d(16, 2, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        a = self.down[0](x)
        b = self.down[1](nn.functional.max_pool2d(a, 2))
        c = self.up[0](torch.cat([b, self.widen(self.down[2](nn.functional.max_pool2d(b, 2)))], 1))
        c = nn.functional.interpolate(c, size=a.shape[2:], mode="bilinear")
        return self.head(self.up[1](torch.cat([a, c], 1)))


class Step(nn.Module):
    """One token, with the keys and values of all layers as one tensor."""

    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2", attn_implementation="eager")

    def forward(self, token: torch.Tensor, position: torch.Tensor, past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        cache = DynamicCache()
        for layer in range(self.model.config.n_layer):
            cache.update(past[layer, 0], past[layer, 1], layer)
        mask = torch.zeros(1, 1, 1, 1)
        logits = self.model(token, past_key_values=cache, position_ids=position, attention_mask=mask).logits
        return logits, torch.stack([torch.stack([layer.keys, layer.values]) for layer in cache.layers])


def report(name: str, found: list[np.ndarray], expected: list[np.ndarray]) -> bool:
    error = max(np.abs(a - b).max() / np.abs(b).max() for a, b in zip(found, expected, strict=True))
    print(f"{name}: within {error:.1e} of the range", flush=True)
    return error <= TOLERANCE


def check(plugin: Plugin, name: str, model: Path, folder: Path, inputs: dict[str, np.ndarray]) -> bool:
    theirs = onnxruntime_session(model)
    outputs = [output.name for output in theirs.get_outputs()]
    return report(name, plugin.load(model, folder / "model.tpass").run(inputs, outputs), theirs.run(outputs, inputs))


def pictures(plugin: Plugin, folder: Path) -> list[bool]:
    results, path = [], folder / "model.onnx"
    for name, module in ("resnet18", timm.create_model("resnet18.a1_in1k", pretrained=True)), ("U-Net", UNet()):
        for dynamo in False, True:
            free = {"x": {0: "batch", 2: "height", 3: "width"}}
            example = (torch.rand(2, 3, 64, 96),)
            torch.onnx.export(module.eval(), example, path, input_names=["x"], dynamic_axes=free, dynamo=dynamo)
            label = f"{name}, {'dynamo' if dynamo else 'TorchScript'}"
            results.append(check(plugin, label, path, folder, {"x": torch.rand(1, 3, 224, 160).numpy()}))
    return results


def sentences(plugin: Plugin, folder: Path) -> bool:
    name = "Xenova/all-MiniLM-L6-v2"
    texts = ["The guard walks past the gate.", "Run!"]
    inputs = AutoTokenizer.from_pretrained(name)(texts, padding=True, return_token_type_ids=True, return_tensors="np")
    return check(plugin, name, Path(hf_hub_download(name, "onnx/model.onnx")), folder, dict(inputs))


def generation(plugin: Plugin, folder: Path) -> bool:
    """Two instances take turns, each reading the cache from the other's output buffer."""
    path, zero = folder / "step.onnx", torch.zeros(1, 1, dtype=torch.int64)
    names = {"input_names": ["token", "position", "past"], "output_names": ["logits", "present"]}
    example = (zero, zero, torch.rand(6, 2, 1, 12, 3, 64))
    torch.onnx.export(Step().eval(), example, path, dynamic_axes={"past": {4: "length"}}, dynamo=False, **names)
    theirs, first = onnxruntime_session(path), plugin.load(path, folder / "step.tpass")
    ours = [first, Instance(plugin, first.asset)]
    tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    tokens = tokenizer("The old castle")["input_ids"]
    past = np.zeros((6, 2, 1, 12, 0, 64), np.float32)
    first.write("past", past)
    found, expected = [], []
    for position in range(len(tokens) - 1 + TOKENS):
        inputs = {"token": np.array([[tokens[position]]]), "position": np.array([[position]])}
        found += ours[position % 2].run(inputs, ["logits"])
        logits, past = theirs.run(None, {**inputs, "past": past})
        ours[1 - position % 2].feed("past", ours[position % 2], "present", past.shape)
        expected.append(logits)
        if position + 1 == len(tokens):
            tokens.append(int(found[-1].argmax()))
    same = [a.argmax() for a in found] == [b.argmax() for b in expected]
    return report(f"distilgpt2, {tokenizer.decode(tokens)!r}", found, expected) and same


def main() -> int:
    torch.manual_seed(0)
    plugin = Plugin()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return 0 if all([*pictures(plugin, folder), sentences(plugin, folder), generation(plugin, folder)]) else 1


if __name__ == "__main__":
    sys.exit(main())
