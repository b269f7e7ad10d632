#!/usr/bin/env python3
"""Exports a language model from Hugging Face with a cache for each layer, as Optimum names them.

It needs torch and transformers. sizes.py measures the result.
"""

import argparse
from pathlib import Path

import torch
from torch import nn
from transformers import AutoModelForCausalLM, DynamicCache


class Step(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, positions: torch.Tensor, *past: torch.Tensor) -> tuple:
        cache = DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = self.model(ids, attention_mask=mask, position_ids=positions, past_key_values=cache).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    step = Step(arguments.model).eval()
    config = step.model.config
    parts = [f"{layer}.{kind}" for layer in range(config.num_hidden_layers) for kind in ("key", "value")]
    past = [torch.zeros(1, config.num_key_value_heads, 5, config.head_dim) for _ in parts]
    example = (
        torch.ones(1, 3, dtype=torch.int64),
        torch.ones(1, 8, dtype=torch.int64),
        torch.arange(5, 8)[None],
        *past,
    )
    free = {"input_ids": {1: "new"}, "attention_mask": {1: "total"}, "position_ids": {1: "new"}}
    free |= {f"past_key_values.{part}": {2: "past"} for part in parts}
    outputs = ["logits", *(f"present.{part}" for part in parts)]
    torch.onnx.export(
        step, example, arguments.output, input_names=[*free], output_names=outputs, dynamic_axes=free, dynamo=False
    )


if __name__ == "__main__":
    main()
