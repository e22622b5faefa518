"""Exact convolution beside SciPy's inexact one, checked by rational arithmetic."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import scipy.signal
from numpy.typing import NDArray

import papilio

from .rows import Array, Draw, Family, Row, gaussian, label

SAMPLES = 12


def true_sum(a: NDArray[Any], b: NDArray[Any], cell: NDArray[np.intp]) -> Fraction:
    """Give one cell of the full result."""
    taps = [
        np.arange(max(0, k - n + 1), min(m, k + 1)) for k, n, m in zip(cell, a.shape, b.shape, strict=True)
    ]
    x = a[np.ix_(*(k - j for k, j in zip(cell, taps, strict=True)))]
    y = b[np.ix_(*taps)]
    terms = (x != 0) & (y != 0)
    # Every denominator is a power of two, and none of a product is above 2^2148.
    scale = 2148
    total = 0
    for first, second in zip(x[terms].tolist(), y[terms].tolist(), strict=True):
        (p, q), (r, s) = first.as_integer_ratio(), second.as_integer_ratio()
        total += (p * r) << (scale + 2 - q.bit_length() - s.bit_length())
    return Fraction(total, 2**scale)


def is_rounded(value: Any, truth: Fraction) -> bool:
    """Tell whether a finite NumPy number is the nearest of its type, and the even one at a tie."""
    if value.dtype.kind == "i":
        return int(value) == truth
    error = abs(Fraction(float(value)) - truth)
    neighbours = np.nextafter(value, np.array([-np.inf, np.inf], value.dtype))
    others = min(abs(Fraction(float(neighbour)) - truth) for neighbour in neighbours)
    return error < others or (error == others and int(value.view(f"u{value.itemsize}")) % 2 == 0)


def is_exact(a: Array, b: Array, contender: str, result: Array) -> bool:
    """Whether sampled cells are the true sums, rounded. Of an inexact peer, only the shape is asked."""
    shape = tuple(np.add(a.shape, b.shape) - 1)
    if contender != "papilio" or result.shape != shape:
        return result.shape == shape
    indices = (0, result.size - 1, *np.random.default_rng(2).integers(0, result.size, SAMPLES))
    cells = (np.unravel_index(index, shape) for index in indices)
    return all(is_rounded(result[cell], true_sum(a, b, np.array(cell))) for cell in cells)


def inputs_of(draw: Draw, kind: str, shape: tuple[int, ...], taps: tuple[int, ...]) -> tuple[Array, Array]:
    random = draw.random
    if kind == "16-bit":
        return random.integers(0, 2**16, shape, np.uint16), random.integers(-(2**15), 2**15, taps, np.int16)
    if kind == "64-bit":
        return random.integers(-(2**24), 2**24, shape), random.integers(-(2**20), 2**20, taps)
    dtype = draw.pick("float32", "float64")
    if kind == "normal":
        return draw.noise(shape, dtype), draw.noise(taps, dtype)
    if kind == "sky":
        image = random.normal(1000, 30, shape) + 1e9 * (random.random(shape) < 1e-4)
        return image.astype(dtype), gaussian(taps, 16).astype(dtype)
    return draw.noise(shape, dtype), gaussian(taps, 4).astype(dtype)


def exact(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        kind = draw.pick("16-bit", "64-bit", "normal", "blurred", "sky")
        if draw.pick(True, False):
            shape: tuple[int, ...] = (draw.size(200, 2_000_000),)
            taps: tuple[int, ...] = (draw.size(8, min(shape[0], 20_000)),)
        else:
            shape = (draw.size(64, 2048), draw.size(64, 2048))
            taps = (draw.size(3, min(*shape, 127)),) * 2
        a, b = inputs_of(draw, kind, shape, taps)
        peers = {name: partial(getattr(scipy.signal, name), a, b) for name in ("fftconvolve", "oaconvolve")}
        ours = partial(papilio.convolve, a, b, exact=True, threads=draw.threads)
        yield Row(f"{kind} {label(a)} * {label(b)}", ours, peers, partial(is_exact, a, b))


FAMILIES: dict[str, Family] = {"exact": exact}
