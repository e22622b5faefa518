"""The CPU's families in floating point: filters, missing values, signals and Fourier transforms."""

import os
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import cv2
import ducc0
import mkl_fft.interfaces.numpy_fft
import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
import threadpoolctl
from astropy import convolution as astropy
from races import Work

import papilio

from .problems import Filter, Transform, draw_cosines, draw_filter, draw_transform
from .rows import BOUNDARIES, Array, Draw, Family, Row, gaussian, label, near

# A peer that sums directly races only up to this many terms, which take it about a second.
MOST_TERMS = 1e9
BORDERS = {
    "zero": cv2.BORDER_CONSTANT,
    "reflect": cv2.BORDER_REFLECT,
    "mirror": cv2.BORDER_REFLECT_101,
    "nearest": cv2.BORDER_REPLICATE,
}


def limit_threads(threads: int) -> None:
    # papilio.ndimage takes no `threads`.
    os.environ["OMP_NUM_THREADS"] = str(threads)
    cv2.setNumThreads(threads)
    threadpoolctl.threadpool_limits(threads)


def padded_correlation(problem: Filter, dtype: Any) -> Array:
    padded = np.pad(problem.image.astype(dtype), problem.halo, BOUNDARIES[problem.boundary][1])  # type: ignore[call-overload]
    return np.asarray(
        scipy.signal.fftconvolve(padded, np.flip(problem.full_rank_kernel), "valid", problem.axes)
    )


def filter_peers(problem: Filter) -> dict[str, Work]:
    image, kernel, kind, boundary = problem
    mode = BOUNDARIES[boundary][0]
    peers: dict[str, Work] = {
        "fftconvolve": lambda: padded_correlation(problem, kernel.dtype).astype(image.dtype)
    }
    if kind == "box":
        peers["uniform_filter"] = partial(
            scipy.ndimage.uniform_filter, image, len(kernel), mode=mode, axes=problem.axes
        )
    elif kind == "separable":
        along = partial(scipy.ndimage.correlate1d, weights=problem.factor, mode=mode)
        peers["correlate1d"] = lambda: reduce(lambda x, axis: along(x, axis=axis), problem.axes, image)
    elif image.size * kernel.size < MOST_TERMS and kernel.size < 1000:
        peers["ndimage"] = partial(scipy.ndimage.correlate, image, problem.full_rank_kernel, mode=mode)
    if kernel.ndim == 2 and boundary in BORDERS:
        border = BORDERS[boundary]
        peers["filter2D"] = partial(cv2.filter2D, image, -1, kernel, borderType=border)
        if kind != "dense":
            peers["sepFilter2D"] = partial(
                cv2.sepFilter2D, image, -1, problem.factor, problem.factor, borderType=border
            )
        if kind == "separable":
            # That of gaussian(shape, 3).
            sigma = (len(kernel) - 1) / 6
            peers["GaussianBlur"] = partial(cv2.GaussianBlur, image, kernel.shape, sigma, borderType=border)
        if kind == "box":
            peers["blur"] = partial(cv2.blur, image, kernel.shape, borderType=border)
    return peers


def filter_row(draw: Draw, problem: Filter) -> Row:
    image, kernel, kind, boundary = problem
    ours = problem.by_papilio(image, kernel, threads=draw.threads)
    # SciPy truncates after each axis.
    check = near(
        partial(padded_correlation, problem, np.float64), kernel.dtype, 3 * (image.dtype.kind == "u")
    )
    return Row(f"{label(image)} * {kind} {len(kernel)}, {boundary}", ours, filter_peers(problem), check)


def filters(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        yield filter_row(draw, draw_filter(draw))


def missing(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows // 3):
        image = draw.noise((draw.size(64, 1500), draw.size(64, 1500)), "float64")
        image[draw.random.random(image.shape) < draw.pick(0.001, 0.01, 0.1)] = np.nan
        kernel = gaussian((draw.size(5, 63) | 1,) * 2, 3)
        peers: dict[str, Work] = {"convolve_fft": partial(astropy.convolve_fft, image, kernel)}
        if image.size * kernel.size < MOST_TERMS:
            peers["astropy"] = partial(astropy.convolve, image, kernel)
        ours = partial(papilio.convolve, image, kernel, "same", nan="interpolate", threads=draw.threads)
        yield Row(
            f"{label(image)} * Gaussian {len(kernel)}", ours, peers, near(peers["convolve_fft"], image.dtype)
        )


def signal_row(draw: Draw, kind: str, a: Array, b: Array, mode: Any, axis: int | None) -> Row:
    """`axis` is the only one that is convolved, unless all are."""
    peers: dict[str, Work] = {
        name: partial(getattr(scipy.signal, name), a, b, mode, axis) for name in ("fftconvolve", "oaconvolve")
    }
    results = abs(a.size - b.size) + 1 if mode == "valid" else a.size
    if a.ndim == 1 and results * b.size < MOST_TERMS:
        peers["numpy"] = partial(np.convolve, a, b, mode)
    if kind == "stereo" and a.size * b.size < MOST_TERMS:
        peers["numpy"] = lambda: np.stack([np.convolve(channel, b[:, 0], mode) for channel in a.T], 1)
    wide = np.result_type(a, np.float64)
    check = near(lambda: scipy.signal.fftconvolve(a.astype(wide), b.astype(wide), mode, axis), a.dtype)
    ours = partial(papilio.convolve, a, b, mode, axes=axis, threads=draw.threads)
    return Row(f"{kind} {label(a)} * {label(b)}, {mode}", ours, peers, check)


def signals(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        kind = draw.pick("filter", "filter", "filter", "filter", "lags", "stereo", "pairs", "cube")
        dtype = draw.pick("float32", "float64", "float64", "complex128", "int64")
        n, mode, axis = draw.size(50, 10_000_000), draw.pick("full", "same", "valid"), None
        shapes: list[tuple[int, ...]] = [(n,), (draw.size(2, n),)]
        if kind == "lags":
            shapes, mode = [(n + draw.size(1, 200) - 1,), (n,)], "valid"
        elif kind == "stereo":
            shapes, axis = [(n // 2 + 50, 2), (draw.size(2, min(n // 2, 100_000)), 1)], 0
        elif kind == "pairs":
            length = draw.size(4, 300)
            count = draw.size(100, 2_000_000 // length)
            shapes, axis = [(count, length), (count, draw.size(2, length))], 1
        elif kind == "cube":
            rank = int(draw.random.integers(4, 9))
            shapes, mode = [(round(20_000 ** (1 / rank)),) * rank, (draw.pick(2, 3),) * rank], "full"
        a, b = (draw.noise(shape, dtype) for shape in shapes)
        yield signal_row(draw, kind, draw.laid_out(a), b, mode, axis)


def by_ducc(problem: Transform, threads: int) -> Array:
    function, array, axes = problem
    if function == "rfftn":
        return np.asarray(ducc0.fft.r2c(array, axes, nthreads=threads))
    if function == "irfftn":
        return np.asarray(
            ducc0.fft.c2r(array, axes, 2 * array.shape[axes[-1]] - 2, False, 2, nthreads=threads)
        )
    return np.asarray(
        ducc0.fft.c2c(array, axes, function == "fftn", 2 * (function == "ifftn"), nthreads=threads)
    )


def ffts(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        problem = function, array, axes = draw_transform(draw, 8, 2**24)
        peers: dict[str, Work] = {
            "scipy": partial(getattr(scipy.fft, function), array, axes=axes, workers=draw.threads),
            "ducc": partial(by_ducc, problem, draw.threads),
            "MKL": partial(getattr(mkl_fft.interfaces.numpy_fft, function), array, axes=axes),
        }
        ours = partial(getattr(papilio.fft, function), array, axes=axes, workers=draw.threads)
        yield Row(f"{function} {label(array)}, axes {axes}", ours, peers, near(peers["scipy"], array.dtype))


def cosines(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        (function, array, axes), number = draw_cosines(draw, 8, 2**24)
        peers: dict[str, Work] = {
            "scipy": partial(getattr(scipy.fft, function), array, number, axes=axes, workers=draw.threads),
            "ducc": partial(getattr(ducc0.fft, function[:3]), array, number, axes, nthreads=draw.threads),
        }
        ours = partial(getattr(papilio.fft, function), array, number, axes=axes, workers=draw.threads)
        name = f"{function} {number} {label(array)}, axes {axes}"
        yield Row(name, ours, peers, near(peers["scipy"], array.dtype))


def large(draw: Draw) -> Iterator[Row]:
    """The manual's rows, which are not drawn."""
    for side, taps, rank in ((2048, 15, 2), (2048, 127, 2), (2048, 2048, 2), (2**22, 1024, 1), (128, 15, 3)):
        for dtype in ("float32", "float64"):
            a, b = (draw.noise((n,) * rank, dtype) for n in (side, taps))
            yield signal_row(draw, "noise", a, b, "full", None)


FAMILIES: dict[str, Family] = {
    "filters": filters,
    "missing": missing,
    "signals": signals,
    "fft": ffts,
    "cosines": cosines,
    "large": large,
}
