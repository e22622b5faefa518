"""Fills the holes of a picture, blurs it, finds its edges and searches it for a ring.

Saves the five panels side by side. Needs Pillow.
"""

import argparse
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import papilio

SIDE = 176
RADIUS = 14


def scene() -> NDArray[np.uint8]:
    """Rings and discs of several colours. The first ring's centre is at (32, 32)."""
    y, x = np.indices((SIDE, SIDE))
    picture = np.full((SIDE, SIDE, 3), (24, 32, 56), np.uint8)
    colours = [(250, 190, 60), (90, 200, 230), (240, 110, 120), (150, 220, 130)]
    for index in range(9):
        distance = np.hypot(y - 32 - index // 3 * 56, x - 32 - index % 3 * 56)
        picture[(distance < RADIUS) & (distance >= (0 if index % 2 else 8))] = colours[index % 4]
    return picture


def panels() -> list[NDArray[Any]]:
    picture = scene()
    images: dict[str, Any] = {"mode": "same", "axes": (0, 1), "boundary": "mirror"}
    as_bytes = images | {"dtype": "uint8", "clip": True}

    holed = picture.astype(np.float32)
    holed[np.indices((SIDE, SIDE)).sum(0) % 16 < 2] = np.nan
    filled = papilio.convolve(holed, np.ones((3, 3), np.float32) / 9, nan="interpolate", **as_bytes)

    blurred = papilio.ndimage.gaussian_filter(picture, 4, axes=(0, 1))

    smooth, slope = [1, 2, 1], [1, 0, -1]
    across = papilio.convolve_separable(picture, [smooth, slope], dtype="int16", **images)
    down = papilio.convolve_separable(picture, [slope, smooth], dtype="int16", **images)

    grey = picture.sum(2)
    ring = grey[32 - RADIUS : 33 + RADIUS, 32 - RADIUS : 33 + RADIUS]
    scores = np.pad(papilio.match_template(grey, ring), RADIUS).clip(0, 1)
    return [
        np.nan_to_num(holed, nan=255),
        np.where(np.isnan(holed), filled, picture),
        blurred,
        np.hypot(across, down) / 3,
        np.dstack([255 * scores] * 3),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", default="filters.png")
    framed = [np.pad(panel, [(0, 0), (2, 2), (0, 0)], constant_values=255) for panel in panels()]
    Image.fromarray(np.hstack(framed).clip(0, 255).astype(np.uint8)).save(parser.parse_args().output)


if __name__ == "__main__":
    main()
