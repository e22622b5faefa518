"""Times the smallest calls from Python, whose cost is nearly all overhead."""

import timeit
from collections.abc import Callable

import numpy as np

import papilio

CALLS = 10_000
ROUNDS = 15


def microseconds(call: Callable[[], object]) -> float:
    """The time of one call in the fastest round, which other processes disturbed least."""
    return min(timeit.repeat(call, number=CALLS, repeat=ROUNDS)) / CALLS * 1e6


def main() -> None:
    a, b, c = np.ones(8), np.ones(3), np.empty(10)
    x = np.arange(8, dtype=np.uint64)
    convolver = papilio.Convolver(b, a.shape, a.dtype)
    calls = {
        "papilio.convolve(a, b)": lambda: papilio.convolve(a, b),
        "papilio.convolve(a, b, out=c)": lambda: papilio.convolve(a, b, out=c),
        "convolver(a)": lambda: convolver(a),
        "papilio.signal.convolve(a, b)": lambda: papilio.signal.convolve(a, b),
        "papilio.fft.fft(a)": lambda: papilio.fft.fft(a),
        "papilio.ntt(x)": lambda: papilio.ntt(x),
        "papilio.ntt(x, out=x)": lambda: papilio.ntt(x, out=x),
        "numpy.convolve(a, b)": lambda: np.convolve(a, b),
    }
    for name, call in calls.items():
        print(f"{name:32}{microseconds(call):6.2f} µs")


if __name__ == "__main__":
    main()
