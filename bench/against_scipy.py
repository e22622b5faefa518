"""The CPU's convolution bars against SciPy: one thread, best of several runs, by turns.

Both sides plan and allocate their result in every call, as a user's script does.
"""

import argparse
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.signal
from numpy.typing import NDArray

import papilio

Array = NDArray[Any]


class Bar(NamedTuple):
    """The shapes of a convolution, and the least ratio of SciPy's time to ours."""

    name: str
    a: tuple[int, ...]
    b: tuple[int, ...]
    least_ratio: float


BARS = [
    Bar("2048^2 * 127^2", (2048, 2048), (127, 127), 5),
    Bar("2048^2 * 15^2", (2048, 2048), (15, 15), 5),
    Bar("2^22 * 1024", (2**22,), (1024,), 5),
    Bar("2048^2 * 2048^2", (2048, 2048), (2048, 2048), 3.5),
]
TYPES = {"f64": np.float64, "f32": np.float32}
ROUNDS = 3


def check(name: str, a: Array, b: Array, result: Array) -> None:
    """Exit unless every cell is near SciPy's in float64, which has an error of its own."""
    wide_a, wide_b = a.astype(np.float64), b.astype(np.float64)
    expected = scipy.signal.fftconvolve(wide_a, wide_b)
    epsilon = np.finfo(a.dtype).eps + np.finfo(np.float64).eps
    bound = 2 * math.log2(expected.size + 2) * epsilon * np.linalg.norm(wide_a) * np.linalg.norm(wide_b)
    if (
        result.dtype != a.dtype
        or result.shape != expected.shape
        or not np.all(abs(result - expected) <= bound)
    ):
        raise SystemExit(f"Papilio is wrong on {name}")


def by_turns(contenders: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Give the best time of each, in seconds."""
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(ROUNDS):
        for name, work in contenders.items():
            start = time.perf_counter()
            work()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def race(name: str, bar: Bar, dtype: type) -> None:
    """Check, time and print one row."""
    random = np.random.default_rng(1)
    a: Array = random.uniform(-1, 1, bar.a).astype(dtype)
    b: Array = random.uniform(-1, 1, bar.b).astype(dtype)
    check(name, a, b, papilio.convolve(a, b, threads=1))
    times = by_turns(
        {
            "papilio": lambda: papilio.convolve(a, b, threads=1),
            "fftconvolve": lambda: scipy.signal.fftconvolve(a, b),
            "oaconvolve": lambda: scipy.signal.oaconvolve(a, b),
        }
    )
    ours = times.pop("papilio")
    peer = min(times, key=times.__getitem__)
    ratio = times[peer] / ours
    print(
        f"{name:<32} {ours * 1e3:7.1f} ms  {peer:<12} {times[peer] * 1e3:7.1f} ms {ratio:6.2f}x "
        f"{bar.least_ratio:4g}x  {'met' if ratio >= bar.least_ratio else 'MISSED'}",
        flush=True,
    )


def main() -> None:
    """Run the rows that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold every word")
    words = parser.parse_args().words
    print(
        f"{'work':<32} {'Papilio':>10}  {'SciPy ' + scipy.__version__:<23} {'ratio':>7} {'bar':>5}  verdict"
    )
    for bar in BARS:
        for label, dtype in TYPES.items():
            name = f"convolve {label} {bar.name}"
            if all(word in name for word in words):
                race(name, bar, dtype)


if __name__ == "__main__":
    main()
