"""What all families share: a row, the drawing of its inputs, and the check of its results."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from races import Work

Array = NDArray[Any]
Check = Callable[[str, Any], bool]
_Choice = TypeVar("_Choice")

# Papilio's boundaries, by the names of scipy.ndimage and of numpy.pad.
BOUNDARIES = {
    "zero": ("constant", "constant"),
    "wrap": ("wrap", "wrap"),
    "reflect": ("reflect", "symmetric"),
    "mirror": ("mirror", "reflect"),
    "nearest": ("nearest", "edge"),
}


class Row(NamedTuple):
    name: str
    ours: Work
    peers: Mapping[str, Work]
    # Takes a contender's name and its result.
    is_right: Check
    # Only each contender's first run counts.
    is_first_call: bool = False
    # Takes the place of the device's clock.
    seconds: Callable[[Work], float] | None = None


class Draw:
    def __init__(self, seed: Sequence[int], rows: int, threads: int) -> None:
        self.random = np.random.default_rng(seed)
        self.rows = rows
        self.threads = threads

    def pick(self, *choices: _Choice) -> _Choice:
        return choices[self.random.integers(len(choices))]

    def size(self, least: int, most: int) -> int:
        """Each doubling is as likely as the next."""
        return round(math.exp(self.random.uniform(math.log(least), math.log(max(least, most)))))

    def length(self, least: int, most: int) -> int:
        """A power of two, a smooth number, an odd one, a prime or any."""
        n = self.size(least, most)
        kind = self.pick("binary", "binary", "smooth", "smooth", "odd", "prime", "any")
        if kind == "binary":
            return 1 << max(n.bit_length() - 1, 1)
        while (
            (kind == "smooth" and 210**30 % n)
            or (kind == "odd" and n % 2 == 0)
            or (kind == "prime" and not is_prime(n))
        ):
            n += 1
        return n

    def noise(self, shape: Sequence[int], dtype: str) -> Array:
        if np.dtype(dtype).kind == "c":
            return np.asarray(self.noise(shape, "float32") + 1j * self.noise(shape, "float32"), dtype)
        if np.dtype(dtype).kind == "f":
            return self.random.standard_normal(shape, np.float32).astype(dtype)
        return self.random.integers(0, min(np.iinfo(dtype).max, 4095), shape).astype(dtype)

    def laid_out(self, array: Array) -> Array:
        """The same values, as NumPy allocates them, in Fortran's order, as a crop, or unaligned."""
        kind = self.pick("plain", "plain", "plain", "fortran", "crop", "unaligned")
        if kind == "fortran":
            return np.asfortranarray(array)
        if kind == "plain":
            return array
        if kind == "crop":
            view = np.empty(np.add(array.shape, 3), array.dtype)[tuple(slice(1, n + 1) for n in array.shape)]
        else:
            view = np.empty(array.size + 1, array.dtype)[1:].reshape(array.shape)
        view[...] = array
        return view


Family = Callable[[Draw], Iterator[Row]]


def is_prime(n: int) -> bool:
    return all(n % factor for factor in range(2, math.isqrt(n) + 1))


def gaussian(shape: Sequence[int], deviations: float) -> Array:
    """It sums to 1, and reaches this many deviations from its middle."""
    lines = [np.exp(-0.5 * np.linspace(-deviations, deviations, n) ** 2) for n in shape]
    return np.asarray(reduce(np.multiply.outer, [line / line.sum() for line in lines]))


def label(array: Any) -> str:
    order = "" if array.flags.c_contiguous else " Fortran" if array.flags.f_contiguous else " view"
    return f"{array.dtype} {'x'.join(map(str, array.shape))}{order}"


def to_host(array: Any) -> Array:
    return np.asarray(
        array.get() if hasattr(array, "get") else array.cpu() if hasattr(array, "cpu") else array
    )


def near(expected: Callable[[], Any], dtype: Any, slack: float = 0) -> Check:
    """Results must be within rounding of what `expected` gives, beside its largest cell, plus `slack`."""
    tolerance = 1e-10 if np.dtype(dtype).char in "dDlq" else 1e-4
    reference = cache(lambda: to_host(expected()))

    def check(_: str, result: Any) -> bool:
        found, wanted = to_host(result), reference()
        return found.shape == wanted.shape and bool(
            abs(found - wanted).max() <= tolerance * abs(wanted).max() + slack
        )

    return check
