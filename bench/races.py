"""What the Python benchmarks of convolution share: inputs, checks, turns and the choice of rows."""

import argparse
import math
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Work = Callable[[], object]

TYPES = {"f64": np.float64, "f32": np.float32}


class Problem(NamedTuple):
    """A full convolution."""

    precision: str
    shapes: str
    a: tuple[int, ...]
    b: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"{self.precision} {self.shapes}"

    def inputs(self) -> tuple[NDArray[Any], NDArray[Any]]:
        random = np.random.default_rng(1)
        a, b = (random.uniform(-1, 1, shape).astype(TYPES[self.precision]) for shape in (self.a, self.b))
        return a, b


def check(name: str, a: Any, b: Any, result: Any, fftconvolve: Callable[[Any, Any], Any]) -> None:
    """Exit unless every cell is near the peer's in float64, which has an error of its own."""
    wide_a, wide_b = a.astype(np.float64), b.astype(np.float64)
    expected = fftconvolve(wide_a, wide_b)
    epsilon = float(np.finfo(a.dtype).eps) + float(np.finfo(np.float64).eps)
    norms = math.sqrt(float((wide_a**2).sum()) * float((wide_b**2).sum()))
    bound = 2 * math.log2(expected.size + 2) * epsilon * norms
    if (
        result.dtype != a.dtype
        or result.shape != expected.shape
        or not (abs(result - expected) <= bound).all()
    ):
        raise SystemExit(f"Papilio is wrong on {name}")


def wall_seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def by_turns(
    contenders: Mapping[str, Work],
    rounds: int,
    seconds: Callable[[Work], float],
    pick: Callable[[list[float]], float],
) -> tuple[float, str, float]:
    """Give the time of "papilio", and the name and time of its fastest peer. `pick` sums up the rounds."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            samples[name].append(seconds(work))
    times = {name: pick(values) for name, values in samples.items()}
    ours = times.pop("papilio")
    peer = min(times, key=times.__getitem__)
    return ours, peer, times[peer]


def chosen_rows(description: str | None) -> Callable[[str], bool]:
    """Read the command line, and give a test of whether it asks for the row of some name."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold every word")
    words = parser.parse_args().words
    return lambda name: all(word in name for word in words)
