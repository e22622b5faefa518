"""What a user of Python waits for on a CPU: whole calls on NumPy arrays, and the first call of a process.

Each call is timed on one thread and on all, allocating its result; and on one thread into an array that
exists.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.fft
import scipy.signal
from races import Work, chosen_rows, wall_seconds

import papilio

ROUNDS = 5
THREADS = len(os.sched_getaffinity(0))

# Prints the seconds of the import and of the first call.
FIRST_CALL = """
import sys, time
import numpy as np
a, b = np.ones((1024, 1024), np.float32), np.ones((31, 31), np.float32)
start = time.perf_counter()
import papilio
imported = time.perf_counter()
papilio.convolve(a, b, device=sys.argv[1])
print(imported - start, time.perf_counter() - imported)
"""


def with_workers(function: Callable[..., Any], x: object, threads: int, out: object = None) -> object:
    return function(x, workers=threads, out=out)


def calls() -> dict[str, tuple[Callable[..., Any], Work | None]]:
    """Give our call of each name, and SciPy's on all threads where it has them."""
    random = np.random.default_rng(1)
    image, kernel = (random.uniform(-1, 1, (side, side)).astype(np.float32) for side in (2048, 31))
    line = random.normal(size=2**21).view(np.complex128)
    square = line.reshape(1024, 1024)
    words = random.integers(0, 2**63, (2**20, 16), np.uint64)

    def convolve() -> object:
        with scipy.fft.set_workers(THREADS):
            return scipy.signal.oaconvolve(image, kernel)

    return {
        "convolve f32 2048^2 * 31^2": (partial(papilio.convolve, image, kernel), convolve),
        "the same, exact": (partial(papilio.convolve, image, kernel, exact=True), None),
        "fft f64 2^20": (
            partial(with_workers, papilio.fft.fft, line),
            partial(scipy.fft.fft, line, workers=THREADS),
        ),
        "fft2 f64 1024^2": (
            partial(with_workers, papilio.fft.fft2, square),
            partial(scipy.fft.fft2, square, workers=THREADS),
        ),
        "ntt goldilocks 2^24": (partial(papilio.ntt, words.ravel(), out_order="bitrev"), None),
        "lde goldilocks 2^20 x 16": (partial(papilio.lde, words, 2, axis=0, out_order="bitrev"), None),
    }


def time_call(name: str, ours: Callable[..., Any], peer: Work | None) -> None:
    """Check, time and print one row."""
    out = ours(threads=1)
    if not np.array_equal(out, ours(threads=THREADS)):
        raise SystemExit(f"Papilio's result depends on the threads in {name}")
    if peer is not None and not np.allclose(out, peer(), atol=1e-3):
        raise SystemExit(f"Papilio is wrong on {name}")
    works = [
        partial(ours, threads=1),
        partial(ours, threads=1, out=out),
        partial(ours, threads=THREADS),
        peer,
    ]
    times = (min(wall_seconds(work) for _ in range(ROUNDS)) for work in works if work is not None)
    print(f"{name:<32}" + "".join(f"{time * 1e3:11.1f} ms" for time in times), flush=True)


def time_first_calls(device: str) -> None:
    """Time a process with an empty kernel cache, and the next."""
    with tempfile.TemporaryDirectory() as cache:
        # NVRTC keeps a cache of its own.
        environment = os.environ | {"PAPILIO_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        for state in ("first", "second"):
            printed = subprocess.check_output([sys.executable, "-c", FIRST_CALL, device], env=environment)
            importing, calling = (float(word) * 1e3 for word in printed.split())
            print(
                f"{state} process on {device}: import {importing:.0f} ms, f32 1024^2 * 31^2 {calling:.0f} ms"
            )


def main() -> None:
    """Run the rows that the command line asks for."""
    is_chosen = chosen_rows(__doc__)
    print(f"{'work':<32}{'1 thread':>14}{'with out':>14}{f'{THREADS} threads':>14}{'SciPy':>14}")
    for name, (ours, peer) in calls().items():
        if is_chosen(name):
            time_call(name, ours, peer)
    for device in papilio.devices():
        if device in {"cpu", "cuda:0"} and is_chosen(f"first process on {device}"):
            time_first_calls(device)


if __name__ == "__main__":
    main()
