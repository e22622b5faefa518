"""Convolves piece by piece where whole copies of the arrays would pass `max_memory`.

The extension reads and writes only aligned arrays in the machine's byte order, with no mask. So the result is
cut into boxes, and each is a window of the convolution of just those parts of the inputs that it reaches.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._masks import MaskedInput
from ._numpy import Array, element_type, is_ready
from ._options import Options
from ._overlap import may_overlap

# Convolves or correlates two arrays into a third, and copies any that is not ready.
Run: TypeAlias = Callable[[Any, Any, Any, Options], object]

_EXTENSIONS = ("wrap", "reflect", "mirror", "nearest")


def is_copied(array: object) -> bool:
    """Whether a host array of numbers must go through a copy."""
    if isinstance(array, np.ndarray):
        return array.dtype != object and not is_ready(np.asarray(array))
    return isinstance(array, MaskedInput)


class _Part(NamedTuple):
    """What a piece takes of one axis. The range of `a` passes its ends where the boundary extends it."""

    a: range
    b: range
    out: range
    window: slice


class _Axis(NamedTuple):
    a_length: int
    b_length: int
    # The cells of the full result that are wanted, or those of a batch.
    cells: range
    is_convolved: bool
    # Each piece takes all of a summed axis, which counts as one cell of the result.
    is_summed: bool


class Pieces:
    """The pieces of one convolution. Its options are settled and checked, and it has cells."""

    def __init__(self, a: Any, b: Any, out: Any, options: Options, correlates: bool) -> None:
        self._a, self._b, self._out, self._correlates = a, b, out, correlates
        rank = len(a.shape)
        self._convolved = options.convolved_axes(rank)
        windows = dict(zip(self._convolved, options.wanted_cells(a.shape, b.shape), strict=True))
        summed = options.summed_axes(rank)
        lengths = list(out.shape)
        for axis in sorted(summed):
            lengths.insert(axis, 1)
        self._axes = [
            _Axis(
                m,
                n,
                range(m + n - 1)[windows[axis]] if axis in windows else range(k),
                axis in windows,
                axis in summed,
            )
            for axis, (m, n, k) in enumerate(zip(a.shape, b.shape, lengths, strict=True))
        ]
        self._boundary = "zero" if options.mode == "valid" else options.boundary
        # A ready `a` is passed whole, for the extension to extend.
        self._extends = is_copied(a) and self._boundary in _EXTENSIONS
        self._cuts_a = self._extends or self._boundary not in _EXTENSIONS
        # A boundary's value meets all of b, and interpolation needs its sum.
        self._cuts_b = self._boundary == "zero" and options.nan == "propagate"
        self._options = options._replace(mode="full", boundary="zero" if self._extends else self._boundary)

    def run(self, run: Run) -> None:
        limit = _to_limit(self._options.max_memory)
        box = self._choose_box(limit)
        self._refuse_overlap()
        copied = self._copied_bytes(box)
        options = self._options._replace(max_memory=limit - copied)
        starts = (range(0, len(axis.cells), length) for axis, length in zip(self._axes, box, strict=True))
        try:
            for corner in itertools.product(*starts):
                self._run_piece(run, list(map(self._part, self._axes, corner, box)), options)
        except ValueError as error:
            if "max_memory" not in str(error):
                raise
            raise ValueError(
                f"{error}. That is what is left of {limit} bytes: up to half of max_memory holds converted "
                "parts of the arrays"
            ) from None

    def _choose_box(self, limit: int) -> list[int]:
        """The lengths of a piece of the result, whose copies take at most half of `limit`."""
        box = [len(axis.cells) for axis in self._axes]
        while 2 * (copied := self._copied_bytes(box)) > limit:
            # A piece that is shorter than the kernel would spend most of its work on the margins.
            halves = [
                [*box[:index], (length + 1) // 2, *box[index + 1 :]]
                for index, (axis, length) in enumerate(zip(self._axes, box, strict=True))
                if length > (min(axis.a_length, axis.b_length) if axis.is_convolved else 1)
            ]
            if not halves:
                raise ValueError(
                    f"max_memory is {limit} bytes, but must be at least {2 * copied} for arrays that are "
                    "masked, unaligned or of the other byte order, and so are converted in parts"
                )
            box = min(halves, key=self._copied_bytes)
        return box

    def _copied_bytes(self, box: list[int]) -> int:
        """A bound for any piece of these lengths."""
        a_cells = b_cells = 1
        for (m, n, _, is_convolved, is_summed), length in zip(self._axes, box, strict=True):
            if is_convolved:
                a_cells *= length + n - 1 if self._extends else min(m, length + n - 1)
                b_cells *= min(n, length + m - 1) if self._cuts_b else n
            else:
                a_cells *= m if is_summed else min(m, length)
                b_cells *= n if is_summed else min(n, length)
        sizes = ((self._a, a_cells), (self._b, b_cells), (self._out, math.prod(box)))
        # A mask may take a byte for each cell as it is made Boolean.
        return sum(
            cells * (array.dtype.itemsize + isinstance(array, MaskedInput))
            for array, cells in sizes
            if is_copied(array)
        )

    def _refuse_overlap(self) -> None:
        """An early piece would overwrite what a later one reads."""
        for name, given in (("a", self._a), ("b", self._b)):
            array = given.values if isinstance(given, MaskedInput) else given
            if (
                isinstance(array, np.ndarray)
                and isinstance(self._out, np.ndarray)
                and may_overlap(array, self._out)
            ):
                raise ValueError(f"out overlaps {name}; give it memory of its own")

    def _part(self, axis: _Axis, start: int, length: int) -> _Part:
        m, n, cells, is_convolved, is_summed = axis
        out = range(start, min(start + length, len(cells)))
        if is_summed:
            return _Part(range(m), range(n), out, slice(None))
        if not is_convolved:
            return _Part(out if m > 1 else range(1), out if n > 1 else range(1), out, slice(None))
        first, end = cells.start + out.start, cells.start + out.stop
        a = range(first - n + 1, end)
        if not self._extends:
            a = range(max(a.start, 0), min(a.stop, m)) if self._cuts_a else range(m)
        b = range(max(first - m + 1, 0), min(end, n)) if self._cuts_b else range(n)
        window = slice(first - a.start - b.start, end - a.start - b.start)
        return _Part(a, range(n - b.stop, n - b.start) if self._correlates else b, out, window)

    def _run_piece(self, run: Run, parts: list[_Part], options: Options) -> None:
        a_ranges = [part.a for part in parts]
        a = _gather(self._a, a_ranges, self._boundary) if is_copied(self._a) else self._a[_index(a_ranges)]
        b = self._b[_index([part.b for part in parts])]
        window = tuple(parts[axis].window for axis in self._convolved) or None
        kept = [part.out for part, axis in zip(parts, self._axes, strict=True) if not axis.is_summed]
        run(a, b, self._out[_index(kept)], options._replace(window=window))


def _to_limit(max_memory: Any) -> int:
    if isinstance(max_memory, bool) or not hasattr(max_memory, "__index__"):
        raise TypeError(f"max_memory is {max_memory!r}, but must be an integer")
    return int(max_memory)


def _index(ranges: list[range]) -> tuple[Any, ...]:
    """With the ellipsis, an array without axes gives a view too."""
    return (*(slice(cells.start, cells.stop) for cells in ranges), ...)


def _gather(a: Array | MaskedInput, ranges: list[range], boundary: object) -> Array:
    """A ready copy of these cells of `a`, as its boundary extends it."""
    copy = np.empty([len(cells) for cells in ranges], element_type("a", a))
    runs = (_runs(cells, length, boundary) for cells, length in zip(ranges, a.shape, strict=True))
    for block in itertools.product(*runs):
        into, taken = zip(*block, (..., ...), strict=True)
        target, source = copy[into], a[taken]
        if isinstance(source, MaskedInput):
            source.copy_to(target)
        else:
            np.copyto(target, source)
    return copy


def _runs(cells: range, length: int, boundary: object) -> Iterator[tuple[slice, slice]]:
    """Cuts `cells` of an extended axis into slices of a copy, each with the slice of the axis that fills it.

    Cells -2 to 4 of a reflected axis of 3 are [1::-1], [0:3] and [2:0:-1].
    """
    start = cells.start
    while start < cells.stop:
        if 0 <= start < length:
            end = min(length, cells.stop)
            source = slice(start, end)
        elif boundary == "nearest" or length == 1:
            end, source = (min(0, cells.stop), slice(1)) if start < 0 else (cells.stop, slice(-1, None))
        else:
            span = length - 1 if boundary == "mirror" else length
            lap, offset = divmod(start, span)
            end = min(start + span - offset, cells.stop)
            if boundary == "wrap" or lap % 2 == 0:
                source = slice(offset, offset + end - start)
            else:
                source = slice(-1 - offset, -1 - offset - (end - start), -1)
        yield slice(start - cells.start, end - cells.start), source
        start = end
