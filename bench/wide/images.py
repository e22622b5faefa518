"""More of the CPU's families on images: OpenCV's usual calls, scipy.ndimage, templates and banks."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
import scipy.ndimage
import scipy.signal
from races import Work

import papilio

from .cpu import filter_row
from .problems import SLOPE, SMOOTH, everyday_filters
from .rows import BOUNDARIES, Array, Draw, Family, Row, label, near


def everyday(draw: Draw) -> Iterator[Row]:
    """The manual's rows, which are not drawn."""
    for problem in everyday_filters(draw, (1200, 1600)):
        yield filter_row(draw, problem)
    image = draw.noise((1200, 1600), "uint8")
    options: dict[str, Any] = {"boundary": "mirror", "dtype": "int16", "threads": draw.threads}
    ours = partial(papilio.convolve_separable, image, [SMOOTH, SLOPE], "same", **options)
    peer = partial(cv2.Sobel, image, cv2.CV_16S, 1, 0)
    yield Row(f"{label(image)} * Sobel", ours, {"Sobel": peer}, near(peer, "int64"))


def ndimage(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        name, rank = draw.pick(*papilio.ndimage.__all__), draw.pick(2, 2, 2, 3)
        shape = [draw.size(64, 2048) if rank == 2 else draw.size(24, 128) for _ in range(rank)]
        # Derivatives of unsigned integers wrap.
        blurs = not any(word in name for word in ("laplace", "gradient", "sobel", "prewitt"))
        image = draw.noise(shape, draw.pick("float32", "float64", *["uint8", "uint16"] * blurs))
        taps = draw.size(3, 15 if rank == 2 else 7)
        arguments: list[Any] = []
        if name.startswith("gaussian"):
            arguments = [draw.size(5, 80) / 10]
        elif name.startswith("uniform"):
            arguments = [draw.size(3, 51)]
        elif name.startswith("co"):
            weights = draw.random.random((2 * taps,) if name.endswith("1d") else (taps,) * rank)
            arguments = [weights / weights.sum()]
        options: dict[str, Any] = {"mode": draw.pick(*BOUNDARIES.values())[0]}
        if name.endswith("1d"):
            options["axis"] = draw.pick(0, -1)
        ours, peer = (
            partial(getattr(module, name), image, *arguments, **options)
            for module in (papilio.ndimage, scipy.ndimage)
        )
        size = [np.shape(argument) or argument for argument in arguments]
        check = near(peer, image.dtype, rank * (image.dtype.kind == "u"))
        yield Row(f"{name} {label(image)} {size} {options}", ours, {"scipy": peer}, check)


def templates(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows // 3):
        image = draw.noise((draw.size(128, 2000), draw.size(128, 2000)), draw.pick("uint8", "float32"))
        template = image[: draw.size(8, 120), : draw.size(8, 120)].copy()
        peer = partial(cv2.matchTemplate, image, template, cv2.TM_CCOEFF_NORMED)
        ours = partial(papilio.match_template, image, template, threads=draw.threads)
        yield Row(
            f"{label(template)} in {label(image)}", ours, {"matchTemplate": peer}, near(peer, "float32")
        )


def by_each_kernel(image: Array, bank: Array) -> Array:
    result = np.empty((len(bank), *image.shape), image.dtype)
    for kernel, plane in zip(bank, result, strict=True):
        cv2.filter2D(image, -1, kernel, plane, borderType=cv2.BORDER_CONSTANT)
    return result


def banks(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows // 3):
        image = draw.noise((draw.size(128, 1200), draw.size(128, 1200)), "float32")
        bank = draw.noise((draw.size(4, 40), *[draw.size(7, 63) | 1] * 2), "float32")
        frames = np.broadcast_to(image, (len(bank), *image.shape))
        ours = partial(papilio.correlate, image[None], bank, "same", axes=(1, 2), threads=draw.threads)
        peers: dict[str, Work] = {"filter2D": partial(by_each_kernel, image, bank)}
        expected = partial(scipy.signal.fftconvolve, frames, bank[:, ::-1, ::-1], "same", (1, 2))
        yield Row(f"{label(image)} * {label(bank)}", ours, peers, near(expected, "float32"))


FAMILIES: dict[str, Family] = {
    "everyday": everyday,
    "ndimage": ndimage,
    "templates": templates,
    "banks": banks,
}
