"""Convolution on the CPU against SciPy: one thread, best of several runs, by turns.

Both sides plan and allocate their result in every call, as a user's script does. A row of memory gives the
peak of one call in a new process, result included, in units of the result's size. The word `exact` picks
the rows of exact convolution, whose peers are inexact.
"""

import multiprocessing
import re
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.signal
from exact_rows import EXACT_ROWS, ExactRow, check_exact
from races import TYPES, Problem, Work, by_turns, check, chosen_rows, wall_seconds

import papilio

TWO_LARGE = ("2048^2 * 2048^2", (2048, 2048), (2048, 2048))
SHAPES = [
    ("2048^2 * 127^2", (2048, 2048), (127, 127)),
    ("2048^2 * 15^2", (2048, 2048), (15, 15)),
    ("2^22 * 1024", (2**22,), (1024,)),
    ("128^3 * 15^3", (128, 128, 128), (15, 15, 15)),
    TWO_LARGE,
]
ROUNDS = 3

CONTENDERS: dict[str, Callable[[Any, Any], Any]] = {
    "papilio": partial(papilio.convolve, threads=1),
    "fftconvolve": scipy.signal.fftconvolve,
    "oaconvolve": scipy.signal.oaconvolve,
}


def race(name: str, problem: Problem) -> None:
    """Check, time and print one row."""
    a, b = problem.inputs()
    check(name, a, b, CONTENDERS["papilio"](a, b), scipy.signal.fftconvolve)
    work = {contender: partial(function, a, b) for contender, function in CONTENDERS.items()}
    time_row(name, work)


def race_exact(name: str, row: ExactRow) -> None:
    """Check, time and print one row of exact convolution."""
    a, b = row.inputs(np.random.default_rng(1))
    ours = partial(papilio.convolve, a, b, row.mode, exact=True, threads=1)
    check_exact(name, a, b, row.mode, ours())
    if a.ndim == 1:
        peer = {"np.convolve": partial(np.convolve, np.trim_zeros(a), np.trim_zeros(b))}
    else:
        peer = {"fftconvolve": partial(scipy.signal.fftconvolve, a, b, row.mode)}
    time_row(name, {"papilio": ours, **peer})


def time_row(name: str, work: Mapping[str, Work]) -> None:
    ours, peer, theirs = by_turns(work, ROUNDS, wall_seconds, min)
    print(
        f"{name:<44} {ours * 1e3:7.1f} ms  {peer:<12} {theirs * 1e3:7.1f} ms {theirs / ours:6.2f}x",
        flush=True,
    )


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def peak_over_result(contender: str, problem: Problem) -> float:
    """Needs a new process, whose heap has no freed memory to reuse."""
    a, b = problem.inputs()
    before = resident_bytes("VmRSS")
    result = CONTENDERS[contender](a, b)
    return float((resident_bytes("VmHWM") - before) / result.nbytes)


def weigh(name: str, problem: Problem) -> None:
    """Print one row of memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        ours, theirs = (
            pool.submit(peak_over_result, who, problem).result() for who in ("papilio", "fftconvolve")
        )
    print(
        f"{name:<44} {ours:9.2f}x  {'fftconvolve':<12} {theirs:9.2f}x {theirs / ours:6.2f}x",
        flush=True,
    )


def main() -> None:
    """Run the rows that the command line asks for."""
    is_chosen = chosen_rows(__doc__)
    print(f"{'work':<44} {'Papilio':>10}  {'SciPy ' + scipy.__version__:<23} {'ratio':>7}")
    for shapes in SHAPES:
        for problem in (Problem(label, *shapes) for label in TYPES):
            if is_chosen(name := f"convolve {problem.name}"):
                race(name, problem)
    for row in EXACT_ROWS:
        if is_chosen(name := f"exact {row.name}"):
            race_exact(name, row)
    for problem in (Problem(label, *TWO_LARGE) for label in TYPES):
        if is_chosen(name := f"memory {problem.name}"):
            weigh(name, problem)


if __name__ == "__main__":
    main()
