"""Convolution on a GPU from Python, beside the fastest of CuPy's functions: medians, by turns.

Arrays are on the GPU and time is taken by CUDA events. Both sides transform the kernel and allocate their
result in every call. The streamed row goes from a host array to another, and is timed by the wall clock.
"""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import cupyx.scipy.signal
import numpy as np
from races import Problem, Work, by_turns, check, chosen_rows, wall_seconds

import papilio

PROBLEMS = [
    Problem("f32", "4096^2 * 5^2", (4096, 4096), (5, 5)),
    Problem("f32", "4096^2 * 31^2", (4096, 4096), (31, 31)),
    Problem("f32", "4096^2 * 255^2", (4096, 4096), (255, 255)),
    Problem("f32", "4096^2 * 4096^2", (4096, 4096), (4096, 4096)),
    Problem("f32", "2^24 * 4096", (2**24,), (4096,)),
    Problem("f32", "256^3 * 31^3", (256, 256, 256), (31, 31, 31)),
    Problem("f64", "4096^2 * 4096^2", (4096, 4096), (4096, 4096)),
]
# Its input is four times the memory that Papilio may use. CuPy has no limit.
STREAMED = Problem("f32", "16384^2 * 31^2", (16384, 16384), (31, 31))
STREAMED_MEMORY = 256 * 2**20
# CuPy's direct sums take tens of milliseconds with a kernel of this many cells, and minutes with the largest.
MOST_DIRECT_CELLS = 1024
ROUNDS = 5
CALLS = 10


def peers(b: Any) -> dict[str, Callable[[Any, Any], Any]]:
    functions = {"fftconvolve": cupyx.scipy.signal.fftconvolve, "oaconvolve": cupyx.scipy.signal.oaconvolve}
    if b.size <= MOST_DIRECT_CELLS:
        functions["convolve"] = partial(cupyx.scipy.signal.convolve, method="direct")
    return functions


def gpu_seconds(work: Work) -> float:
    start, stop = cupy.cuda.Event(), cupy.cuda.Event()
    # One call ahead of the first event compiles, and keeps the GPU busy while the host enqueues the rest.
    work()
    start.record()
    for _ in range(CALLS):
        work()
    stop.record()
    stop.synchronize()
    return float(cupy.cuda.get_elapsed_time(start, stop)) * 1e-3 / CALLS


def print_row(name: str, ours: float, peer: str, theirs: float) -> None:
    print(
        f"{name:<32} {ours * 1e6:8.0f} us  {peer:<12} {theirs * 1e6:8.0f} us {theirs / ours:6.2f}x",
        flush=True,
    )


def race(name: str, problem: Problem) -> None:
    """Check, time and print one row."""
    a, b = map(cupy.asarray, problem.inputs())
    check(name, a, b, papilio.convolve(a, b), cupyx.scipy.signal.fftconvolve)
    functions: dict[str, Callable[[Any, Any], Any]] = {"papilio": papilio.convolve, **peers(b)}
    work = {contender: partial(function, a, b) for contender, function in functions.items()}
    print_row(name, *by_turns(work, ROUNDS, gpu_seconds, statistics.median))


def race_from_the_host(name: str, problem: Problem) -> None:
    """Both sides fill one host array, so that neither pays for its first touch."""
    a, b = problem.inputs()
    out = np.full(np.add(a.shape, b.shape) - 1, np.nan, a.dtype)

    def through_cupy(function: Callable[[Any, Any], Any]) -> None:
        cupy.ascontiguousarray(function(cupy.asarray(a), cupy.asarray(b))).get(out=out)

    ours = partial(papilio.convolve, a, b, max_memory=STREAMED_MEMORY, out=out, device="cuda")
    ours()
    check(name, cupy.asarray(a), cupy.asarray(b), cupy.asarray(out), cupyx.scipy.signal.fftconvolve)
    work = {"papilio": ours, **{peer: partial(through_cupy, function) for peer, function in peers(b).items()}}
    print_row(name, *by_turns(work, ROUNDS, wall_seconds, statistics.median))


def free_gpu_memory() -> None:
    cupy.fft.config.get_plan_cache().clear()
    cupy.get_default_memory_pool().free_all_blocks()


def main() -> None:
    """Run the rows that the command line asks for."""
    is_chosen = chosen_rows(__doc__)
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
    print(f"{'work':<32} {'Papilio':>11}  {'CuPy ' + cupy.__version__:<24} {'ratio':>7}")
    for problem in PROBLEMS:
        if is_chosen(name := f"convolve {problem.name}"):
            race(name, problem)
            free_gpu_memory()
    if is_chosen(name := f"streamed {STREAMED.name}"):
        race_from_the_host(name, STREAMED)


if __name__ == "__main__":
    main()
