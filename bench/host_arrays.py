"""NumPy arrays through a GPU and back, beside the link: medians of the wall clock.

The floor is the time that CuPy takes to copy the input there and the result back, one after the other, in
pinned memory. Pageable is the same from and to NumPy's memory. Papilio fills an array that exists, or
allocates one.
"""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import cupyx
import numpy as np
from numpy.typing import NDArray
from races import Work, chosen_rows, wall_seconds

import papilio

ROUNDS = 5
RANDOM = np.random.default_rng(1)
KERNEL = RANDOM.random((31, 31), np.float32)

# The input, and the call.
ROWS: dict[str, tuple[Callable[[], NDArray[Any]], Callable[..., Any]]] = {
    "convolve f32 4096^2 * 31^2": (
        partial(RANDOM.random, (4096, 4096), np.float32),
        lambda x, **options: papilio.convolve(x, KERNEL, **options),
    ),
    "convolve f32 16384^2 * 31^2": (
        partial(RANDOM.random, (16384, 16384), np.float32),
        lambda x, **options: papilio.convolve(x, KERNEL, **options),
    ),
    "fft f64 2^24": (lambda: RANDOM.random(2**25).view(np.complex128), papilio.fft.fft),
    "lde goldilocks 2^22 x 16": (
        partial(RANDOM.integers, 0, 2**63, (16, 2**22), np.uint64),
        partial(papilio.lde, blowup=2, out_order="bitrev"),
    ),
}


def seconds(work: Work) -> float:
    work()
    return statistics.median(wall_seconds(work) for _ in range(ROUNDS))


def copy_seconds(x: NDArray[Any], out: NDArray[Any]) -> float:
    there, back = cupy.empty(x.shape, x.dtype), cupy.empty(out.shape, out.dtype)
    return seconds(lambda: (there.set(x), back.get(out=out)))


def time_row(name: str, x: NDArray[Any], call: Callable[..., Any]) -> None:
    """Check against the CPU's result, time and print one row."""
    out, expected = call(x, device="cuda"), call(x)
    tolerance = 0 if x.dtype.kind == "u" else 100 * np.finfo(x.dtype).eps * np.abs(expected).max()
    if not np.abs(out - expected).max() <= tolerance:
        raise SystemExit(f"Papilio is wrong on {name}")
    times = [
        seconds(partial(call, x, device="cuda", out=out)),
        seconds(partial(call, x, device="cuda")),
        copy_seconds(cupyx.empty_like_pinned(x), cupyx.empty_like_pinned(out)),
        copy_seconds(x, out),
    ]
    rate = (x.nbytes + out.nbytes) / times[2]
    print(
        f"{name:<32}" + "".join(f"{time * 1e3:9.1f} ms" for time in times),
        f"{rate * 1e-9:6.1f} GB/s",
        flush=True,
    )


def main() -> None:
    """Run the rows that the command line asks for."""
    is_chosen = chosen_rows(__doc__)
    print(
        f"{'work':<32}"
        + "".join(f"{title:>12}" for title in ("with out", "allocating", "floor", "pageable", "link"))
    )
    for name, (draw, call) in ROWS.items():
        if is_chosen(name):
            time_row(name, draw(), call)


if __name__ == "__main__":
    main()
