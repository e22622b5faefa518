"""Blurs a picture as a shaking camera would, and restores it by Richardson-Lucy deconvolution.

Saves original.png, blurred.png and restored.png. Needs Pillow.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import papilio

Picture = NDArray[np.float32]

# The photons that a white pixel receives. Fewer make more noise.
PHOTONS = 50_000


def scene(size: int) -> Picture:
    """Rings that narrow outwards, under a few stars. Values are from 0 to 1."""
    y, x = (np.indices((size, size)) + 0.5) / size - 0.5
    radius = np.hypot(x, y)
    rings = (np.sin(0.6 * size * radius**2) > 0) & (radius < 0.45)
    picture = np.where(rings, 0.7, 0.05).astype(np.float32)
    rows, columns = np.random.default_rng(1).integers(0, size, (2, size // 4))
    picture[rows, columns] = 1
    return picture


def shake() -> Picture:
    """The point-spread function: a curved streak in 21 x 21 pixels, with a sum of 1."""
    time = np.linspace(-1, 1, 1000)
    streak, _, _ = np.histogram2d(6 * time**2 - 2, 10 * time, bins=21, range=[(-10.5, 10.5)] * 2)
    return np.asarray(streak / streak.sum(), np.float32)


def deconvolve(blurred: Picture, spread: Picture, steps: int, device: str) -> Picture:
    """Each step convolves twice with arrays that never change, so both are prepared once."""
    blur, transposed_blur = (
        papilio.Convolver(kernel, blurred.shape, blurred.dtype, "same", boundary="wrap", device=device)
        for kernel in (spread, spread[::-1, ::-1])
    )
    estimate = np.full_like(blurred, blurred.mean())
    predicted, correction = np.empty_like(blurred), np.empty_like(blurred)
    for _ in range(steps):
        blur(estimate, out=predicted)
        estimate *= transposed_blur(blurred / predicted, out=correction)
    return estimate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the pictures go")
    parser.add_argument("--size", type=int, default=512, help="pixels on a side (512)")
    parser.add_argument("--steps", type=int, default=200, help="iterations (200)")
    parser.add_argument("--device", default="cpu", help="cpu, cuda or sycl (cpu)")
    arguments = parser.parse_args()
    if arguments.size < 1:
        parser.error(f"--size is {arguments.size}, but must be at least 1")

    original, spread = scene(arguments.size), shake()
    light = papilio.convolve(original, spread, "same", boundary="wrap", device=arguments.device)
    blurred = (np.random.default_rng(2).poisson(light * PHOTONS) / PHOTONS).astype(np.float32)
    restored = deconvolve(blurred, spread, arguments.steps, arguments.device)

    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, picture in (("original", original), ("blurred", blurred), ("restored", restored)):
        path = arguments.folder / f"{name}.png"
        Image.fromarray(np.rint(255 * picture.clip(0, 1)).astype(np.uint8)).save(path)
        print(f"{path}: RMS error {np.sqrt(np.mean((picture - original) ** 2)):.4f}")


if __name__ == "__main__":
    main()
