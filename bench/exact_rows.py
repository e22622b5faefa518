"""The CPU's rows of exact convolution: their data, and a check by rational arithmetic."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy.stats
from numpy.random import Generator
from numpy.typing import NDArray

Inputs = tuple[NDArray[Any], NDArray[Any]]

IMAGE = (2048, 2048)
KERNEL = (127, 127)
SAMPLES = 40


class ExactRow(NamedTuple):
    """A convolution, and the function that draws its inputs."""

    name: str
    inputs: Callable[[Generator], Inputs]
    mode: Literal["full", "same"] = "full"


def gaussian(side: int, sigma: float) -> NDArray[np.float64]:
    line = np.exp(-(((np.arange(side) - side // 2) / sigma) ** 2) / 2)
    return np.outer(line / line.sum(), line / line.sum())


def integers(random: Generator) -> Inputs:
    return random.integers(0, 2**16, IMAGE, np.uint16), random.integers(-(2**15), 2**15, KERNEL, np.int16)


def blurred(sigma: float) -> Callable[[Generator], Inputs]:
    return lambda random: (
        random.normal(size=IMAGE).astype(np.float32),
        gaussian(KERNEL[0], sigma).astype(np.float32),
    )


def normals(random: Generator) -> Inputs:
    return random.normal(size=IMAGE), random.normal(size=KERNEL)


def sky(random: Generator) -> Inputs:
    image = random.normal(1000, 30, IMAGE)
    image.flat[random.integers(0, image.size, image.size // 10000)] += 1e9
    return image, gaussian(65, 2)


def binomials(_: Generator) -> Inputs:
    heads = scipy.stats.binom.pmf(np.arange(100001), 100000, 0.5)
    return heads, heads


EXACT_ROWS = [
    ExactRow("uint16 2048^2 * int16 127^2", integers),
    ExactRow("f32 2048^2 * Gaussian 127^2, sigma 16", blurred(16)),
    ExactRow("f64 2048^2 * normal 127^2", normals),
    ExactRow("f32 2048^2 * Gaussian 127^2, sigma 2", blurred(2)),
    ExactRow("f64 sky 2048^2 * Gaussian 65^2, same", sky, "same"),
    ExactRow("Binomial(100000, 1/2) with itself", binomials),
]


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


def check_exact(name: str, a: NDArray[Any], b: NDArray[Any], mode: str, result: NDArray[Any]) -> None:
    """Exit unless sampled cells, half of them among those that are not zero, are the true sums rounded."""
    first = (np.array(b.shape) - 1) // 2 * (mode == "same")
    shape = a.shape if mode == "same" else tuple(np.add(a.shape, b.shape) - 1)
    dtype = a.dtype if a.dtype.kind == "f" else np.dtype(np.int64)
    if result.shape != shape or result.dtype != dtype or not result.any() or not np.isfinite(result).all():
        raise SystemExit(f"Papilio is wrong on {name}")
    random = np.random.default_rng(2)
    anywhere = random.integers(0, result.size, SAMPLES // 2)
    for index in (0, result.size - 1, *anywhere, *random.choice(np.flatnonzero(result), SAMPLES // 2)):
        cell = np.unravel_index(index, shape)
        if not is_rounded(result[cell], true_sum(a, b, first + cell)):
            raise SystemExit(f"Papilio is wrong on {name}, in cell {tuple(map(int, cell))}")
