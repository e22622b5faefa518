"""Default threads beside one thread, while other processes keep the cores busy with the same call.

Usage: busy.py [PROCESSES...]
"""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from multiprocessing.synchronize import Barrier

import numpy as np

import papilio

SECONDS = 1.0


def calls(threads: int | None) -> dict[str, Callable[[], object]]:
    random = np.random.default_rng(1)
    line = random.normal(size=2**16).astype(complex)
    words = random.integers(2**62, size=2**20, dtype=np.uint64)
    image, kernel = random.random((1024, 1024), np.float32), random.random((15, 15), np.float32)
    return {
        "FFT f64 2^16": lambda: papilio.fft.fft(line, workers=threads),
        "Goldilocks 2^20": lambda: papilio.ntt(words, threads=threads),
        "f32 1024^2 * 15^2": lambda: papilio.convolve(image, kernel, threads=threads),
    }


def loop(name: str, threads: int | None, start: Barrier, rates: "multiprocessing.SimpleQueue[float]") -> None:
    call = calls(threads)[name]
    call()
    start.wait()
    began = time.perf_counter()
    count = 0
    while (spent := time.perf_counter() - began) < SECONDS:
        call()
        count += 1
    rates.put(count / spent)


def seconds_per_call(name: str, threads: int | None, processes: int) -> float:
    start = multiprocessing.Barrier(processes)
    rates: multiprocessing.SimpleQueue[float] = multiprocessing.SimpleQueue()
    workers = [
        multiprocessing.Process(target=loop, args=(name, threads, start, rates)) for _ in range(processes)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        if worker.exitcode != 0:
            sys.exit(f"{name} failed")
    return processes / sum(rates.get() for _ in workers)


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores")
    print(f"{'':20}{'processes':>10}{'one thread, us':>16}{'default, us':>14}{'default / one':>15}")
    for processes in map(int, sys.argv[1:] or [1, cores, 2 * cores]):
        for name in calls(None):
            one, default = (seconds_per_call(name, threads, processes) for threads in (1, None))
            print(
                f"{name:20}{processes:10}{one * 1e6:16.0f}{default * 1e6:14.0f}{default / one:15.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
