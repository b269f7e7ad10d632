"""Prints the PSNR of the upscaler, bicubic and bilinear on pictures, and on drawn scenes that training never saw."""

import argparse
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

from pictures import Pair, Pixels, draw_scene, halve


def psnr(picture: Pixels, truth: Pixels) -> float:
    """Over all three channels and the whole picture, border included."""
    return float(10 * np.log10(255**2 / np.mean((picture.astype(np.float64) - truth) ** 2)))


def scores(session: onnxruntime.InferenceSession, pair: Pair) -> list[float]:
    half, full = pair
    filters = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC
    results = [np.asarray(Image.fromarray(half).resize((full.shape[1], full.shape[0]), method)) for method in filters]
    (upscaled,) = session.run(None, {"image": half.transpose(2, 0, 1)[None].astype(np.float32) / 255})
    results.append((255 * upscaled[0].transpose(1, 2, 0)).round().astype(np.uint8))
    return [psnr(result, full) for result in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, nargs="*", help="full-resolution pictures, to halve and restore")
    parser.add_argument("--model", type=Path, default=Path(__file__).with_name("upscaler_x2.onnx"))
    arguments = parser.parse_args()

    rows: dict[str, list[Pair]] = {}
    for path in arguments.pictures:
        for method in Image.Resampling.BICUBIC, Image.Resampling.BOX:
            rows[f"{path.stem}, halved by {method.name.lower()}"] = [halve(Image.open(path).convert("RGB"), method)]
    rng = np.random.default_rng(1)  # Training uses seed 0.
    rows["40 drawn scenes, mean"] = [draw_scene(rng) for _ in range(40)]

    session = onnxruntime.InferenceSession(arguments.model)
    print("| PSNR, dB | Bilinear | Bicubic | Upscaler |\n|---|---|---|---|")
    for title, pairs in rows.items():
        means = np.mean([scores(session, pair) for pair in pairs], axis=0)
        print(f"| {title} | " + " | ".join(f"{mean:.2f}" for mean in means) + " |")


if __name__ == "__main__":
    main()
