"""Pairs of one picture at half and at full resolution, to train and test the upscaler."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Pixels = NDArray[np.uint8]
Pair = tuple[Pixels, Pixels]

CANVAS = 768  # Scenes are drawn without antialiasing, at four times their full resolution.


def halve(full: Image.Image, method: Image.Resampling) -> Pair:
    """The picture at half size, and itself cropped to an even size."""
    full = full.crop((0, 0, full.width // 2 * 2, full.height // 2 * 2))
    return np.asarray(full.resize((full.width // 2, full.height // 2), method)), np.asarray(full)


def colour(rng: np.random.Generator) -> NDArray[np.float64]:
    """Anything from grey to fully saturated."""
    saturation = rng.random()
    return 255 * (saturation * rng.random(3) + (1 - saturation) * rng.random())


def material(rng: np.random.Generator, size: tuple[int, int]) -> Image.Image:
    """A lit surface in perspective: plain, striped, chequered, tiled or mottled."""
    y, x = np.ogrid[: size[1], : size[0]]
    angle, period = rng.uniform(0, np.pi), rng.uniform(24, 160)
    depth = period * (1 + (rng.uniform(-0.3, 1) * x + rng.uniform(-0.3, 1) * y) / CANVAS)
    u = (x * np.cos(angle) + y * np.sin(angle)) / depth
    v = (y * np.cos(angle) - x * np.sin(angle)) / depth
    match rng.integers(7):
        case 0:
            mix = np.floor(u) % 2
        case 1:
            mix = (np.floor(u) + np.floor(v)) % 2
        case 2:
            mix = np.maximum(v % 1 < 0.12, (u / 2 + np.floor(v) / 2) % 1 < 0.06)
        case 3:
            noise = Image.fromarray(rng.random((int(rng.integers(4, 48)),) * 2, np.float32))
            mix = np.asarray(noise.resize(size, Image.Resampling.BICUBIC))
        case _:
            mix = 0.5 + 0.5 * np.sin(u / 4)
    mask = Image.fromarray((255 * np.clip(mix, 0, 1)).astype(np.uint8))
    first, second = (Image.new("RGB", size, tuple(int(c) for c in colour(rng))) for _ in range(2))
    return Image.composite(first, second, mask)


def outline(rng: np.random.Generator, size: tuple[int, int]) -> Image.Image:
    """The mask of a polygon, a disc, a ring, a panel, some wires or some text."""
    mask = Image.new("L", size)
    draw = ImageDraw.Draw(mask)
    box = (0, 0, size[0] - 1, size[1] - 1)
    points = [(rng.uniform(0, size[0]), rng.uniform(0, size[1])) for _ in range(rng.integers(3, 6))]
    width = int(rng.integers(3, 20))
    match rng.integers(9):
        case 0 | 1:
            draw.ellipse(box, 255)
        case 2:
            draw.ellipse(box, None, 255, width)
        case 3:
            draw.rounded_rectangle(box, width, 255)
        case 4:
            draw.line(points, 255, width)
        case 5:
            text = "".join(chr(code) for code in rng.integers(48, 123, 12))
            draw.text((0, 0), text, 255, ImageFont.load_default(int(rng.integers(56, 160))))
        case _:
            draw.polygon(points, 255)
    return mask


def draw_scene(rng: np.random.Generator) -> Pair:
    """Overlapping shapes, as a game with or without antialiasing would draw them at half resolution."""
    canvas = material(rng, (CANVAS, CANVAS))
    for _ in range(rng.integers(6, 24)):
        size = int(rng.integers(60, 480)), int(rng.integers(60, 480))
        place = int(rng.integers(-100, CANVAS - 60)), int(rng.integers(-100, CANVAS - 60))
        canvas.paste(material(rng, size), place, outline(rng, size))
    full = canvas.reduce(4)
    samples = np.asarray(canvas)
    chance = rng.random()
    if chance < 0.05:
        return samples[4::8, 4::8].copy(), np.asarray(full)
    if chance < 0.5:  # The rotated grid of 4x multisampling.
        grid = [samples[y::8, x::8] for y, x in ((1, 2), (2, 6), (5, 1), (6, 5))]
        return np.mean(grid, axis=0).round().astype(np.uint8), np.asarray(full)
    return halve(full, Image.Resampling.BOX if chance < 0.8 else Image.Resampling.BICUBIC)


def vary_photograph(rng: np.random.Generator, photograph: Image.Image) -> Pair:
    """A part of the photograph at a random scale; a grey one is tinted. Shrinking also hides JPEG's blocks."""
    side = int(min(192 * rng.uniform(1, 2), *photograph.size))
    left, top = (int(rng.integers(extent - side + 1)) for extent in photograph.size)
    part = photograph.crop((left, top, left + side, top + side))
    values = np.asarray(part.resize((min(side, 192),) * 2, Image.Resampling.LANCZOS))
    if values.ndim == 2:
        dark, light = 0.3 * colour(rng), 255 - 0.5 * colour(rng)
        values = (dark + values[..., None] / 255 * (light - dark)).round().astype(np.uint8)
    return halve(Image.fromarray(values), Image.Resampling.BOX if rng.random() < 0.4 else Image.Resampling.BICUBIC)
