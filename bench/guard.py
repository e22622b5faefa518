"""What the default's freedom from noise costs, and what missing values do: whole calls, by turns.

Each row gives the default's time, and that of something else over it: the plain transform, the exact result,
the same call on data with no NaN, or astropy. With the word "cuda", arrays are CuPy's and time is taken by
CUDA events. Otherwise it is the best wall time on one thread.
"""

import statistics
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from races import TYPES, Work, by_turns, chosen_rows, gpu_seconds, wall_seconds

import papilio

Array = NDArray[Any]
ON_GPU = "cuda" in sys.argv
SIDE = 4096 if ON_GPU else 2048
ROUNDS = 5
random = np.random.default_rng(1)


class Row(NamedTuple):
    name: str
    inputs: Callable[[], tuple[Array, Array]]
    peer: str
    options: dict[str, Any]


def gaussian(side: int, sigma: float) -> Array:
    line = np.exp(-0.5 * ((np.arange(side) - side // 2) / sigma) ** 2)
    return np.outer(line, line) / float(line.sum()) ** 2


@cache
def photograph(side: int = SIDE) -> Array:
    """Grey levels from 0 to 1, whose spectrum falls as 1 / f, as those of natural scenes do."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) + 4 / side
    field = np.fft.irfft2(np.fft.rfft2(random.normal(size=(side, side))) / frequency)
    levels: Array = np.round(np.clip(0.45 + 0.2 * field / field.std(), 0, 1) * 255) / 255
    return levels


def outside_disc(image: Array, value: float) -> Array:
    y, x = np.indices(image.shape) / len(image) - 0.5
    return np.where(np.hypot(y, x) < 0.4, image, value)


def sprinkled(array: Array, share: float, value: float) -> Array:
    return np.where(random.random(array.shape) < share, value, array)


def noise(*shape: int) -> Array:
    return random.normal(size=shape)


def speech() -> Array:
    """Three seconds of sound and two of silence, by turns, at 48 kHz."""
    return noise(SIDE**2) * (np.arange(SIDE**2) % 240_000 < 144_000)


def room(taps: int) -> Array:
    """A response that dies away by 60 dB."""
    return noise(taps) * np.logspace(0, -3, taps)


def laplacian(side: int, sigma: float) -> Array:
    return gaussian(side, sigma) - gaussian(side, 1.6 * sigma)


def rows() -> Iterator[Row]:
    blur, wide = gaussian(31, 4), gaussian(101, 12)
    same = {"mode": "same"}
    dense = {
        "noise * noise 31^2": lambda: (noise(SIDE, SIDE), noise(31, 31)),
        "noise * Gaussian 101^2": lambda: (noise(SIDE, SIDE), wide),
        "noise * noise 1024": lambda: (noise(SIDE**2), noise(1024)),
        "noise * noise, both long": lambda: (noise(SIDE**2 // 4), noise(SIDE**2 // 4)),
        "photograph * Gaussian 31^2": lambda: (photograph(), blur),
        "photograph * Laplacian 31^2": lambda: (photograph(), laplacian(31, 2.5)),
    }
    for name, inputs in dense.items():
        yield Row(f"dense, {name}", inputs, "transform", same)
    yield Row("dense, photograph * Gaussian 31^2, full", lambda: (photograph(), blur), "transform", {})
    yield Row(
        "dense, activations 56^2 * 31^2",
        lambda: (np.maximum(noise(SIDE // 256, 128, 56, 56), 0), noise(1, 128, 31, 31)),
        "transform",
        same | {"axes": (2, 3)},
    )
    black = {
        "surround * Gaussian 31^2": lambda: (outside_disc(photograph(), 0), blur),
        "surround * Gaussian 101^2": lambda: (outside_disc(photograph(), 0), wide),
        "silences * room 2048": lambda: (speech(), room(2048)),
        "silences * room 48000": lambda: (speech(), room(48000)),
    }
    for name, inputs in black.items():
        yield Row(f"black, {name}", inputs, "transform", same)
    uneven = {
        "spikes * Gaussian 65^2": lambda: (sprinkled(photograph(), 1e-5, 1e20), gaussian(65, 8)),
        "stars * Gaussian 65^2": lambda: (sprinkled(np.zeros((SIDE, SIDE)), 1e-3, 1), gaussian(65, 2)),
        "fading * room 48000": lambda: (noise(SIDE**2) * np.logspace(0, -30, SIDE**2), room(48000)),
        "tails * tails": lambda: (gaussian(SIDE // 4, SIDE / 80), gaussian(SIDE // 8, SIDE / 160)),
    }
    for name, inputs in uneven.items():
        yield Row(f"uneven, {name}", inputs, "exact", same)
    for side, kernel in ((5, gaussian(5, 1)), (31, blur)):
        for policy in ("propagate", "interpolate"):
            holed = partial(lambda kernel: (sprinkled(photograph(), 0.01, np.nan), kernel), kernel)
            yield Row(f"1% NaN, {policy}, {side}^2", holed, "clean", same | {"nan": policy})

    def disc() -> tuple[Array, Array]:
        return outside_disc(photograph(SIDE // 2), np.nan), wide

    interpolating = same | {"nan": "interpolate"}
    yield Row("disc, propagate, 101^2", disc, "clean", same)
    yield Row("disc, min_weight 1e-4, 101^2", disc, "clean", interpolating | {"min_weight": 1e-4})
    yield Row("disc, interpolate, 101^2", disc, "clean" if ON_GPU else "astropy", interpolating)


def peer_of(row: Row, a: Any, b: Any, threads: dict[str, Any]) -> Work:
    if row.peer == "astropy":
        from astropy.convolution import convolve_fft  # Only a CPU's row needs it.

        return partial(convolve_fft, a, b, normalize_kernel=True, allow_huge=True)
    if row.peer == "clean":
        clean = a.copy()
        clean[np.isnan(a)] = 0.5
        return partial(papilio.convolve, clean, b, "same", **threads)
    change: dict[str, Any] = {"exact": True} if row.peer == "exact" else {"method": "transform"}
    return partial(papilio.convolve, a, b, **row.options, **change, **threads)


def check(name: str, a: Any, b: Any, result: Any, options: dict[str, Any]) -> None:
    """Exit unless each cell is as near the exact one as is promised. Interpolation has no exact form."""
    if options.get("nan") == "interpolate":
        return
    exact = papilio.convolve(a, b, **options, exact=True)
    terms = papilio.convolve(abs(a), abs(b), **options, exact=True)
    tolerance = 2.0**-30 if a.dtype == np.float64 else 2.0**-10
    if (abs(result - exact) > tolerance * terms + np.finfo(a.dtype).tiny).any():
        raise SystemExit(f"Papilio is wrong on {name}")


def main() -> None:
    wanted = chosen_rows(__doc__)
    place: Callable[[Array], Any] = np.asarray
    seconds: Callable[[Work], float] = wall_seconds
    pick: Callable[[list[float]], float] = min
    threads: dict[str, Any] = {"threads": 1}
    if ON_GPU:
        import cupy

        place, seconds, pick, threads = cupy.asarray, gpu_seconds, statistics.median, {}
    for row in rows():
        inputs = cache(row.inputs)
        for precision, dtype in TYPES.items():
            name = f"{precision} {row.name}"
            if not wanted(f"{name} cuda"):
                continue
            a, b = (place(array.astype(dtype)) for array in inputs())
            default = partial(papilio.convolve, a, b, **row.options, **threads)
            check(name, a, b, default(), row.options)
            contenders = {"papilio": default, row.peer: peer_of(row, a, b, threads)}
            ours, peer, theirs = by_turns(contenders, ROUNDS, seconds, pick)
            print(
                f"{name:<46} {ours * 1e3:9.3f} ms  {peer:<10} {theirs * 1e3:9.3f} ms {theirs / ours:6.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
