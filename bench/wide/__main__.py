"""Whole calls on shapes, types, layouts and data that are drawn from a seed, beside the fastest peer.

Each row checks Papilio's result and its peers'. A ratio is the best peer's time over Papilio's. Each family
prints its geometric mean, and then its rows, worst first.
"""

import argparse
import math
import statistics
import timeit
import zlib
from collections.abc import Callable
from typing import NamedTuple

from races import Work, by_turns, gpu_seconds, wall_seconds

from .rows import Draw, Family, Row

ROUNDS = 3
# A round repeats a short call for about this long, and a peer that is this many times slower runs only once.
ROUND_SECONDS = 0.01
HOPELESS = 4


class Outcome(NamedTuple):
    ratio: float
    line: str


def repeated_seconds(work: Work) -> float:
    once = wall_seconds(work)
    count = int(ROUND_SECONDS / once)
    return timeit.timeit(work, number=count) / count if count > 1 else once


def race(row: Row, seconds: Callable[[Work], float]) -> Outcome:
    seconds = row.seconds or (wall_seconds if row.is_first_call else seconds)
    contenders = {"papilio": row.ours, **row.peers}
    first = {name: seconds(work) for name, work in contenders.items()}
    for name, work in contenders.items():
        if not row.is_right(name, work()):
            raise SystemExit(f"{name} is wrong on {row.name}")
    if row.is_first_call:
        peer = min(row.peers, key=first.__getitem__)
        ours, theirs = first["papilio"], first[peer]
    else:
        best = min(first[name] for name in row.peers)
        rivals = {
            name: work
            for name, work in contenders.items()
            if name == "papilio" or first[name] <= HOPELESS * best
        }
        ours, peer, theirs = by_turns(rivals, ROUNDS, seconds, min)
    return Outcome(theirs / ours, f"{theirs / ours:8.2f}x {ours * 1e6:11.1f} us  {peer:<16} {row.name}")


def families_for(on_gpu: bool, threads: int) -> dict[str, Family]:
    # Each side imports the peers of its own device.
    if on_gpu:
        from . import gpu

        return gpu.FAMILIES
    from . import calls, cpu, exact, fields, fronts, images

    cpu.limit_threads(threads)
    return (
        cpu.FAMILIES | images.FAMILIES | exact.FAMILIES | fields.FAMILIES | calls.FAMILIES | fronts.FAMILIES
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m wide", description=__doc__)
    parser.add_argument("families", nargs="*", help="all, by default")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=24, help="how many each family draws")
    parser.add_argument("--show", type=int, default=5, help="how many each family prints")
    parser.add_argument("--threads", type=int, default=1, help="for Papilio and its peers on the CPU")
    parser.add_argument("--cuda", action="store_true", help="run the GPU's families")
    given = parser.parse_args()
    families = families_for(given.cuda, given.threads)
    if unknown := set(given.families) - set(families):
        parser.error(f"{', '.join(sorted(unknown))} is not among {', '.join(families)}")
    for name in given.families or families:
        draw = Draw([given.seed, zlib.crc32(name.encode())], given.rows, given.threads)
        outcomes = sorted(
            race(row, gpu_seconds if given.cuda else repeated_seconds) for row in families[name](draw)
        )
        mean = math.exp(statistics.fmean(math.log(outcome.ratio) for outcome in outcomes))
        print(f"{name}: mean {mean:.2f}x, worst {outcomes[0].ratio:.2f}x, of {len(outcomes)} rows")
        print(*(outcome.line for outcome in outcomes[: given.show]), sep="\n", flush=True)


main()
