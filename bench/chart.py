"""Draws the ratios in the benchmarks' output as an SVG chart, on standard output.

Each file is one panel, which has the file's name as its title.
"""

import argparse
import html
import math
import re
from collections.abc import Iterator
from pathlib import Path

TIME = r"[\d.]+ [num]s"
# The work, our time, perhaps a floor, the peer, its time, and the ratio.
ROW = re.compile(rf"^(\S.*?) +{TIME}(?: +{TIME})? +([A-Za-z].*?) +{TIME} +([\d.]+)x", re.MULTILINE)

# In pixels. The axis is logarithmic, and a bar starts at a ratio of 1.
WIDTH = 900
LINE = 16
ONE = 440
DOUBLING = 70
TICKS = (0.5, 1, 2, 4, 8)
FASTER, SLOWER = "#2b7bba", "#d1603d"


def place(ratio: float) -> float:
    return ONE + DOUBLING * math.log2(ratio)


def text(x: float, line: int, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{line * LINE}" {style}>{html.escape(words)}</text>'


def panel(title: str, rows: list[tuple[str, str, str]], top: int) -> Iterator[str]:
    yield text(8, top, title, 'font-weight="bold"')
    for tick in TICKS:
        yield text(place(tick), top, f"{tick}x", 'text-anchor="middle" fill="#666"')
        yield f'<path d="M{place(tick):.0f} {top * LINE + 3}v{len(rows) * LINE}" stroke="#ddd"/>'
    for line, (work, peer, ratio) in enumerate(rows, top + 1):
        end = place(float(ratio))
        colour = FASTER if end >= ONE else SLOWER
        yield text(8, line, work)
        yield f'<path d="M{ONE} {line * LINE - 4}H{end:.0f}" stroke="{colour}" stroke-width="11"/>'
        yield text(max(end, ONE) + 6, line, f"{ratio}x {peer}")


def main() -> None:
    """Draw the files that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="what a benchmark printed")
    parts: list[str] = []
    top = 1
    for file in parser.parse_args().files:
        rows = ROW.findall(file.read_text(encoding="utf-8"))
        if not rows:
            parser.error(f"{file} has no row with a peer")
        parts += panel(file.stem, rows, top)
        top += len(rows) + 2
    size = f'width="{WIDTH}" height="{top * LINE}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>', *parts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
