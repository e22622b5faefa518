"""Turns scipy.ndimage's modes, origins and rounding into the arguments of convolutions. It sees no array."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ._numpy import Array
from ._options import Boundary

_BOUNDARIES: dict[str, Boundary] = {
    "reflect": "reflect",
    "grid-mirror": "reflect",
    "mirror": "mirror",
    "nearest": "nearest",
    "wrap": "wrap",
    "grid-wrap": "wrap",
}
_CONSTANT = ("constant", "grid-constant")
# Weights are raised by this factor before their sums are truncated, so that a whole sum never falls short.
_RAISED = 1 + 2.0**-48
# The steps of larger weights are not cached.
_MAX_CACHED_BYTES = 1 << 16


class Weights(NamedTuple):
    """An array of float64 or complex128, in a form that can be hashed."""

    data: bytes
    kind: str
    shape: tuple[int, ...]

    @classmethod
    def of(cls, values: Any) -> "Weights":
        array = np.asarray(values, complex if np.iscomplexobj(values) else float)
        return cls(array.tobytes(), array.dtype.char, array.shape)

    def array(self) -> Array:
        return np.ndarray(self.shape, self.kind, self.data)


class Filter(NamedTuple):
    """A correlation, whose weights are not conjugated. They have an axis for each of `axes`."""

    weights: Weights
    axes: tuple[int, ...]
    origins: tuple[int, ...]
    mode: str


class Problem(NamedTuple):
    shape: tuple[int, ...]
    given: np.dtype[Any]
    wanted: np.dtype[Any]
    cval: complex
    # Whether the array's library lacks 64-bit types.
    is_narrowed: bool


class Step(NamedTuple):
    """A convolution with the outer product of `kernels`. Its sums are then cast to the wanted type."""

    kernels: list[Array]
    # The keywords that place the kernel; and those of the sums' type.
    where: dict[str, Any]
    types: dict[str, Any]


def _is_whole(values: Any) -> bool:
    return bool(np.isrealobj(values) and np.all((np.abs(values) < 2**53) & (np.trunc(values) == values)))


def truncates(problem: Problem) -> bool:
    """Whether sums under whole weights lose a fraction."""
    return problem.wanted.kind in "biu" and not (problem.given.kind in "biu" and problem.cval.real % 1 == 0)


def _boundary(mode: str, cval: complex) -> Boundary:
    if mode in _CONSTANT:
        return "zero" if cval == 0 else cval
    if mode not in _BOUNDARIES:
        raise RuntimeError(f"mode is {mode!r}, but must be one of {', '.join([*_BOUNDARIES, *_CONSTANT])}")
    return _BOUNDARIES[mode]


def _range_of(dtype: np.dtype[Any]) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def _window(shape: tuple[int, ...], filters: Sequence[Filter]) -> dict[str, Any]:
    """The keywords that centre the filters' outer product."""
    places = [
        place for one in filters for place in zip(one.axes, one.weights.shape, one.origins, strict=True)
    ]
    starts = {axis: (taps - 1) // 2 - origin for axis, taps, origin in places}
    if not any(origin for _, _, origin in places):
        return {"mode": "same", "axes": tuple(starts)}
    return {"axes": tuple(starts), "window": [slice(at, at + shape[axis]) for axis, at in starts.items()]}


def _wide_type(problem: Problem, kernels: list[Array]) -> np.dtype[Any]:
    """A type that holds the exact sums under whole weights."""
    given, wanted = problem.given, problem.wanted
    if wanted == given == np.uint64 and all(kernel.min() >= 0 for kernel in kernels):
        return wanted
    peak = max(*map(abs, _range_of(given)), abs(problem.cval))
    bound = peak * math.prod(abs(kernel).sum() for kernel in kernels)
    wide = np.dtype("i2" if bound < 2**15 else "i4" if bound < 2**31 or problem.is_narrowed else "i8")
    return wanted if wanted.kind == "i" and wanted.itemsize > wide.itemsize else wide


def _typed(problem: Problem, kernels: list[Array]) -> tuple[list[Array], dict[str, Any]]:
    """The kernels and the keywords whose types give SciPy's result."""
    given, wanted = problem.given, problem.wanted
    if wanted.kind in "fc":
        is_single = np.can_cast(given, np.complex64) and np.can_cast(wanted, np.complex64)
        if is_single and all(2.0**-100 < abs(kernel).max() < 2.0**100 for kernel in kernels):
            kernels = [
                kernel.astype(kernel.dtype.char.replace("d", "f").replace("D", "F")) for kernel in kernels
            ]
        return kernels, {"dtype": wanted}
    if not truncates(problem) and all(map(_is_whole, kernels)):
        return [kernel.astype(np.int64) for kernel in kernels], {"dtype": _wide_type(problem, kernels)}

    [kernel] = kernels
    if given.kind in "iu" and given.itemsize <= 2 and wanted.kind in "iu" and np.can_cast(given, wanted):
        low, high = _range_of(wanted)
        # A mean cannot leave the range, so nothing needs to wrap. Weights of 34 bits give exact sums.
        if kernel.min() >= 0 and kernel.sum() < 1 + 2.0**-20 and low <= problem.cval.real <= high:
            unit = 2.0 ** (8 * given.itemsize - 50)
            raised = kernel * _RAISED if kernel.ndim == 1 else np.ceil(kernel / unit) * unit
            return [raised], {"dtype": wanted, "clip": True, "rounding": "zero"}
    return [kernel * _RAISED], {"dtype": np.dtype("f4" if problem.is_narrowed else "f8")}


@lru_cache(256)
def _steps(problem: Problem, filters: tuple[Filter, ...]) -> list[Step]:
    if not filters:
        return []
    boundaries = [_boundary(one.mode, problem.cval) for one in filters]
    kernels = [np.flip(one.weights.array()).copy() for one in filters]
    first = problem._replace(cval=0) if isinstance(boundaries[0], str) else problem

    def joins(index: int) -> bool:
        # SciPy gives each filter's input the same constant, and truncates after each.
        keeps_fill = first.cval == 0 or abs(kernels[index - 1].sum() - 1) < 1e-14
        is_exact = not truncates(first) and _is_whole(kernels[0]) and _is_whole(kernels[index])
        return boundaries[index] is boundaries[0] and keeps_fill and (first.wanted.kind in "fc" or is_exact)

    count = next((index for index in range(1, len(filters)) if not joins(index)), len(filters))
    typed, types = _typed(first, kernels[:count])
    step = Step(typed, _window(problem.shape, filters[:count]) | {"boundary": boundaries[0]}, types)
    return [step, *steps_of(problem._replace(given=problem.wanted), filters[count:])]


def steps_of(problem: Problem, filters: tuple[Filter, ...]) -> list[Step]:
    """Takes the filters in turn, and as many of them together as then give the same result."""
    is_small = sum(len(one.weights.data) for one in filters) <= _MAX_CACHED_BYTES
    return (_steps if is_small else _steps.__wrapped__)(problem, filters)
