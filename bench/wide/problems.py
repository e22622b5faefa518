"""Draws the filters and the Fourier transforms that both devices race."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from races import Work

import papilio

from .rows import BOUNDARIES, Array, Draw, gaussian

# Sobel's factors.
SMOOTH, SLOPE = [1, 2, 1], [1, 0, -1]


class Filter(NamedTuple):
    """A correlation in mode "same", whose result has the image's type. Colour is a last axis."""

    image: Array
    kernel: Array
    kind: str
    boundary: str

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple(range(self.kernel.ndim))

    @property
    def full_rank_kernel(self) -> Array:
        return self.kernel.reshape(self.kernel.shape + (1,) * (self.image.ndim - self.kernel.ndim))

    @property
    def factor(self) -> Array:
        """The line whose outer power is the kernel, unless that is dense."""
        return np.asarray(self.kernel.sum(self.axes[1:]))

    @property
    def halo(self) -> list[tuple[int, int]]:
        return [(n // 2, n // 2) for n in self.full_rank_kernel.shape]

    def by_papilio(self, image: Any, kernel: Any, **options: Any) -> Work:
        """The image and the kernel are on the device. Factors stay on the host, and are symmetric."""
        clips = self.image.dtype.kind == "u"
        options |= {"axes": self.axes, "boundary": self.boundary, "dtype": self.image.dtype, "clip": clips}
        if self.kind == "dense":
            return partial(papilio.correlate, image, kernel, "same", **options)
        return partial(papilio.convolve_separable, image, [self.factor] * len(self.axes), "same", **options)


def draw_kernel(draw: Draw, kind: str, taps: tuple[int, ...], dtype: str) -> Array:
    """Its sum is 1, and its type suits an image of `dtype`."""
    kernel = (
        gaussian(taps, 3)
        if kind == "separable"
        else np.ones(taps)
        if kind == "box"
        else draw.random.random(taps)
    )
    return np.asarray(kernel / kernel.sum(), "float64" if dtype == "float64" else "float32")


def draw_filter(draw: Draw) -> Filter:
    form = draw.pick("grey", "grey", "colour", "volume")
    if form == "volume":
        shape: tuple[int, ...] = tuple(draw.size(32, 160) for _ in range(3))
        taps: tuple[int, ...] = (draw.size(3, 15) | 1,) * 3
    else:
        height = draw.size(32, 2160)
        shape = (height, draw.size(height, height * 16 // 9)) + (3,) * (form == "colour")
        taps = (draw.size(3, min(101, height - 1)) | 1,) * 2
    dtype = draw.pick("uint8", "uint16", "float32", "float32", "float64")
    kind = draw.pick("dense", "dense", "separable", "box")
    kernel = draw_kernel(draw, kind, taps, dtype)
    return Filter(draw.laid_out(draw.noise(shape, dtype)), kernel, kind, draw.pick(*BOUNDARIES))


def everyday_filters(draw: Draw, shape: tuple[int, int]) -> Iterator[Filter]:
    for dtype, channels, kind, sides in (
        ("float32", (), "dense", (3, 5, 7)),
        ("float32", (), "separable", (9, 25)),
        ("uint8", (3,), "separable", (3, 9)),
        ("uint8", (), "box", (5, 51)),
    ):
        image = draw.noise(shape + channels, dtype)
        for side in sides:
            yield Filter(image, draw_kernel(draw, kind, (side, side), dtype), kind, "mirror")


class Transform(NamedTuple):
    """`function` is one of scipy.fft's, which takes the array and then `axes`."""

    function: str
    array: Array
    axes: tuple[int, ...]


def draw_shape(draw: Draw, least_points: int, most_points: int) -> tuple[list[int], list[int]]:
    """Gives a shape, and the axes to transform."""
    rank = draw.pick(1, 1, 1, 2, 2, 3)
    shape = [draw.length(8, round(most_points ** (1 / rank))) for _ in range(rank)]
    axes = list(range(rank))
    points = int(np.prod(shape))
    if points < least_points or (points < most_points // 8 and draw.pick(True, False)):
        place = draw.pick(0, 0, 0, rank)
        shape.insert(place, draw.size(max(2, least_points // points), most_points // 4 // points))
        axes = [axis + (place == 0) for axis in axes]
    return shape, axes


def draw_cosines(draw: Draw, least_points: int, most_points: int) -> tuple[Transform, int]:
    """Gives a cosine or sine transform, and its type."""
    shape, axes = draw_shape(draw, least_points, most_points)
    array = draw.laid_out(draw.noise(shape, draw.pick("float32", "float64")))
    return Transform(draw.pick("dctn", "dctn", "dstn"), array, tuple(axes)), draw.pick(1, 2, 2, 2, 3, 3, 4)


def draw_transform(draw: Draw, least_points: int, most_points: int) -> Transform:
    shape, axes = draw_shape(draw, least_points, most_points)
    function = draw.pick("fftn", "ifftn", "rfftn", "rfftn", "irfftn")
    is_real = function == "rfftn" or (function == "fftn" and draw.pick(True, False, False))
    array = draw.noise(
        shape, draw.pick("float32", "float64") if is_real else draw.pick("complex64", "complex128")
    )
    if function == "irfftn":
        # Libraries differ on a spectrum that no real array has.
        array = np.fft.rfftn(array.real.take(range(shape[axes[-1]] & -2), axes[-1]), axes=axes).astype(
            array.dtype, "C"
        )
    return Transform(function, draw.laid_out(array), tuple(axes))
