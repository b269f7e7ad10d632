"""Trains upscaler_x2.onnx, which doubles the width and height of an RGB picture."""

import argparse
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import skimage.data
from onnx import helper
from PIL import Image

from pictures import Pair, draw_scene, vary_photograph
from training import Weights, save_onnx, train

# Public-domain and CC0 photographs that ship inside scikit-image; docs/get-started/samples.md credits them.
PHOTOGRAPHS = ("brick", "camera", "camera", "coins", "grass", "gravel", "immunohistochemistry", "rocket", "rocket")
# Name: (input channels, output channels). The last twelve are 2x2 pixels of RGB.
CONVOLUTIONS = {"features": (3, 16), "mapping": (16, 16), "detail": (16, 12), "base": (3, 12)}
PATCH = 32
BATCH = 12


def initial_weights(rng: np.random.Generator) -> Weights:
    """The network starts as nearest-neighbour upscaling, with features that ignore brightness."""
    weights: dict[str, Any] = {}
    for name, (inputs, outputs) in CONVOLUTIONS.items():
        weights[f"{name}.weight"] = rng.normal(0, (9 * inputs) ** -0.5, (outputs, inputs, 3, 3))
        weights[f"{name}.bias"] = np.zeros(outputs)
    weights["features.weight"] -= weights["features.weight"].mean(axis=(2, 3), keepdims=True)
    weights["detail.weight"] *= 0.05
    weights["base.weight"][:] = 0
    weights["base.weight"][:, :, 1, 1] = np.tile(np.eye(3), (4, 1))
    weights["features.slope"] = weights["mapping.slope"] = np.full((16, 1, 1), 0.1)
    return {name: jnp.asarray(values, jnp.float32) for name, values in weights.items()}


def upscale(weights: Weights, half: Any) -> Any:
    """The network that export() writes, on NHWC pictures and without its final Clip."""

    def conv(name: str, x: Any) -> Any:
        kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0)
        y = jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return y + weights[f"{name}.bias"]

    x = half
    for name in ("features", "mapping"):
        x = conv(name, x)
        x = jnp.where(x > 0, x, x * weights[f"{name}.slope"].ravel())
    x = conv("detail", x) + conv("base", half)
    count, height, width, _ = x.shape
    return x.reshape(count, height, width, 2, 2, 3).transpose(0, 1, 3, 2, 4, 5).reshape(count, 2 * height, 2 * width, 3)


def loss(weights: Weights, batch: Any) -> Any:
    """The mean of each patch's root-mean-square error, so that harsh patches do not drown out subtle ones."""
    half, full = batch
    return jnp.sqrt(jnp.mean((upscale(weights, half / 255) - full / 255) ** 2, axis=(1, 2, 3)) + 1e-5).mean()


def patch(rng: np.random.Generator, pair: Pair) -> Pair:
    """A random square of the pair, flipped and with its channels shuffled."""
    half, full = pair
    y, x = (rng.integers(extent - PATCH + 1) for extent in half.shape[:2])
    rows, columns = rng.choice((-1, 1), 2)
    channels = rng.permutation(3)
    half = half[y : y + PATCH, x : x + PATCH][::rows, ::columns, channels]
    full = full[2 * y : 2 * (y + PATCH), 2 * x : 2 * (x + PATCH)][::rows, ::columns, channels]
    return (half.swapaxes(0, 1), full.swapaxes(0, 1)) if rng.random() < 0.5 else (half, full)


def export(weights: Weights, path: Path) -> None:
    def conv(name: str, source: str) -> Any:
        inputs = [source, f"{name}.weight", f"{name}.bias"]
        return helper.make_node("Conv", inputs, [name], name, kernel_shape=[3, 3], pads=[1, 1, 1, 1])

    def prelu(name: str) -> Any:
        return helper.make_node("PRelu", [name, f"{name}.slope"], [f"{name}.active"], f"{name}.prelu")

    nodes = [
        conv("features", "image"),
        prelu("features"),
        conv("mapping", "features.active"),
        prelu("mapping"),
        conv("base", "image"),
        conv("detail", "mapping.active"),
        helper.make_node("Add", ["detail", "base"], ["sum"], "residual"),
        helper.make_node("Clip", ["sum", "black", "white"], ["blocks"], "clip"),
        helper.make_node("DepthToSpace", ["blocks"], ["upscaled"], "shuffle", blocksize=2, mode="DCR"),
    ]
    save_onnx(
        path,
        "Doubles the width and height of an RGB picture with values from 0 to 1.",
        nodes,
        {**weights, "black": 0, "white": 1},
        ("image", [1, 3, "height", "width"]),
        ("upscaled", [1, 3, "height_x2", "width_x2"]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40000)
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("upscaler_x2.onnx"))
    arguments = parser.parse_args()

    rng = np.random.default_rng(0)
    photographs = [Image.fromarray(getattr(skimage.data, name)()) for name in PHOTOGRAPHS]
    pairs = [draw_scene(rng) for _ in range(400)]
    pairs += [vary_photograph(rng, photograph) for photograph in photographs for _ in range(45)]

    def next_batch() -> Any:
        halves, fulls = zip(*(patch(rng, pairs[i]) for i in rng.integers(len(pairs), size=BATCH)), strict=True)
        return np.stack(halves), np.stack(fulls)

    export(train(initial_weights(rng), loss, next_batch, arguments.steps, 4e-3), arguments.output)


if __name__ == "__main__":
    main()
