"""What the Python benchmarks share: clocks, turns and the choice of rows."""

import argparse
import time
from collections.abc import Callable, Mapping

import numpy as np

Work = Callable[[], object]

TYPES = {"f64": np.float64, "f32": np.float32}
GPU_CALLS = 10


def wall_seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def gpu_seconds(work: Work) -> float:
    """The time between CUDA events, for one of several calls."""
    import cupy

    start, stop = cupy.cuda.Event(), cupy.cuda.Event()
    # One call ahead of the first event compiles, and keeps the GPU busy while the host enqueues the rest.
    work()
    start.record()
    for _ in range(GPU_CALLS):
        work()
    stop.record()
    stop.synchronize()
    return float(cupy.cuda.get_elapsed_time(start, stop)) * 1e-3 / GPU_CALLS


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
