"""Reads the arguments of scipy.ndimage's linear filters, and makes their weights."""

import numbers
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np

from ._entry import entry_point, repeatable
from ._filters import on_host
from ._ndimage_steps import Filter, Weights, truncates
from ._ndimage_sums import Output, correlate_dense, correlate_lines, read_input
from ._numpy import Array

Modes: TypeAlias = str | Sequence[str]
Integers: TypeAlias = int | Sequence[int]
Reals: TypeAlias = float | Sequence[float]

_SLOPE, _CURVATURE, _SOBEL, _PREWITT = map(Weights.of, ([-1, 0, 1], [1, -2, 1], [1, 2, 1], [1, 1, 1]))


def _axis(axis: int, rank: int) -> int:
    index = operator.index(axis)
    if not -rank <= index < rank:
        raise np.exceptions.AxisError(index, rank)
    return index % rank


def _axes(axes: Integers | None, rank: int) -> list[int]:
    if axes is None:
        return list(range(rank))
    found = [_axis(axis, rank) for axis in (axes if isinstance(axes, Iterable) else [axes])]
    if len(set(found)) < len(found):
        raise ValueError(f"axes is {axes!r}, but axes must be unique")
    return found


def _each(name: str, given: Any, count: int) -> list[Any]:
    """One value for each axis."""
    if isinstance(given, str | int | float) or not np.iterable(given):
        return [given] * count
    if len(values := list(given)) != count:
        raise RuntimeError(
            f"{name} has {len(values)} values, but must have one, or one for each of {count} axes"
        )
    return values


def _along(axis: int, weights: Weights, mode: str, origin: int = 0) -> Filter:
    if not isinstance(mode, str):
        raise RuntimeError(f"mode is {mode!r}, but must be the name of one mode")
    return Filter(weights, (axis,), (origin,), mode)


def _correlated(kernel: Array, convolves: bool) -> Weights:
    return Weights.of(np.flip(kernel) if convolves else kernel.conj() if kernel.dtype.kind == "c" else kernel)


def _centred(origin: int, length: int, *, convolves: bool) -> int:
    """The origin of a correlation."""
    shift = operator.index(origin)
    shift = -shift - (length % 2 == 0) if convolves else shift
    if not -(length // 2) <= shift <= (length - 1) // 2:
        raise ValueError(f"origin is {origin}, which lies outside weights of length {length}")
    return shift


def _dense(
    input: object, weights: object, output: object, mode: str, cval: complex, origin: Integers,
    axes: Integers | None, *, convolves: bool,
) -> Any:  # fmt: skip
    x, kernel = read_input(input), on_host("weights", weights)
    target = Output(x, output, cval, kernel.dtype.kind == "c")
    named = _axes(axes, x.ndim)
    if kernel.ndim != len(named) or kernel.size == 0:
        raise RuntimeError(
            f"weights has shape {kernel.shape}, but must have a cell, and one axis for each of {len(named)}"
        )
    if not isinstance(mode, str):
        raise RuntimeError(f"mode is {mode!r}, but a sequence of modes is only for separable filters")
    origins = _each("origin", origin, len(named))
    shifts = [_centred(*pair, convolves=convolves) for pair in zip(origins, kernel.shape, strict=True)]
    # The axes of the weights follow the input's, in whatever order they are named.
    origins = [shift for _, shift in sorted(zip(named, shifts, strict=True))]
    dense = Filter(_correlated(kernel, convolves), tuple(sorted(named)), tuple(origins), mode)
    return target.deliver(correlate_dense(x, dense, target))


def _line(
    input: object,
    weights: object,
    axis: int,
    output: object,
    mode: str,
    cval: complex,
    origin: int,
    *,
    convolves: bool,
) -> Any:
    x, kernel = read_input(input), on_host("weights", weights)
    target = Output(x, output, cval, kernel.dtype.kind == "c")
    if kernel.ndim != 1 or kernel.size == 0:
        raise RuntimeError(f"weights has shape {kernel.shape}, but must have one axis, and a cell")
    shift = _centred(origin, len(kernel), convolves=convolves)
    line = _along(_axis(axis, x.ndim), _correlated(kernel, convolves), mode, shift)
    return target.deliver(correlate_lines(x, [line], target))


@entry_point
def correlate(
    input: object, weights: object, output: object = None, mode: str = "reflect", cval: complex = 0.0,
    origin: Integers = 0, *, axes: Integers | None = None,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.correlate`."""
    return _dense(input, weights, output, mode, cval, origin, axes, convolves=False)


@entry_point
def convolve(
    input: object, weights: object, output: object = None, mode: str = "reflect", cval: complex = 0.0,
    origin: Integers = 0, *, axes: Integers | None = None,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.convolve`."""
    return _dense(input, weights, output, mode, cval, origin, axes, convolves=True)


@repeatable
def correlate1d(
    input: object, weights: object, axis: int = -1, output: object = None, mode: str = "reflect",
    cval: complex = 0.0, origin: int = 0,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.correlate1d`."""
    return _line(input, weights, axis, output, mode, cval, origin, convolves=False)


@repeatable
def convolve1d(
    input: object, weights: object, axis: int = -1, output: object = None, mode: str = "reflect",
    cval: complex = 0.0, origin: int = 0,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.convolve1d`."""
    return _line(input, weights, axis, output, mode, cval, origin, convolves=True)


@lru_cache(256)
def _gaussian_weights(sigma: float, order: int, radius: int) -> Weights:
    """Derivative n of a Gaussian is the Gaussian times Hermite's polynomial n, over (-sigma)^n.

    A correlation's weights are reversed, which cancels the sign.
    """
    x = np.arange(-radius, radius + 1) / sigma
    weights = np.exp(-0.5 * x * x)
    hermite = np.polynomial.hermite_e.hermeval(x, [0] * order + [1])
    return Weights.of(weights / weights.sum() * hermite / sigma**order)


def _gaussian(axis: int, sigma: float, order: int, mode: str, truncate: float, radius: int | None) -> Filter:
    if radius is None:
        radius = int(truncate * float(sigma) + 0.5)
    if not isinstance(radius, numbers.Integral) or radius < 0:
        raise ValueError(f"radius is {radius!r}, but must be an integer that is not negative")
    if order < 0:
        raise ValueError(f"order is {order}, but must not be negative")
    if sigma == 0:
        raise ZeroDivisionError("sigma is 0, but must be positive")
    return _along(axis, _gaussian_weights(float(sigma), operator.index(order), int(radius)), mode)


def _gaussians(
    axes: list[int],
    sigma: Reals,
    order: Integers,
    mode: Modes,
    truncate: float = 4.0,
    radius: Integers | None = None,
) -> list[Filter]:
    given = {"sigma": sigma, "order": order, "mode": mode, "radius": radius}
    values = zip(axes, *(_each(name, value, len(axes)) for name, value in given.items()), strict=True)
    return [_gaussian(axis, s, n, m, truncate, r) for axis, s, n, m, r in values if s > 1e-15]


def _apply(x: Any, lines: list[Filter], output: object, cval: complex) -> Any:
    target = Output(x, output, cval)
    return target.deliver(correlate_lines(x, lines, target))


@repeatable
def gaussian_filter1d(
    input: object, sigma: float, axis: int = -1, order: int = 0, output: object = None, mode: str = "reflect",
    cval: complex = 0.0, truncate: float = 4.0, *, radius: int | None = None,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.gaussian_filter1d`."""
    x = read_input(input)
    return _apply(x, [_gaussian(_axis(axis, x.ndim), sigma, order, mode, truncate, radius)], output, cval)


@repeatable
def gaussian_filter(
    input: object, sigma: Reals, order: Integers = 0, output: object = None, mode: Modes = "reflect",
    cval: complex = 0.0, truncate: float = 4.0, *, radius: Integers | None = None,
    axes: Integers | None = None,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.gaussian_filter`."""
    x = read_input(input)
    return _apply(x, _gaussians(_axes(axes, x.ndim), sigma, order, mode, truncate, radius), output, cval)


def _box(axis: int, size: int, mode: str, origin: int) -> Filter:
    if operator.index(size) < 1:
        raise RuntimeError(f"size is {size}, but must be at least 1")
    return _along(axis, Weights.of(np.full(size, 1 / size)), mode, _centred(origin, size, convolves=False))


@repeatable
def uniform_filter1d(
    input: object, size: int, axis: int = -1, output: object = None, mode: str = "reflect",
    cval: complex = 0.0, origin: int = 0,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.uniform_filter1d`."""
    x = read_input(input)
    return _apply(x, [_box(_axis(axis, x.ndim), size, mode, origin)], output, cval)


@repeatable
def uniform_filter(
    input: object, size: Integers = 3, output: object = None, mode: Modes = "reflect", cval: complex = 0.0,
    origin: Integers = 0, *, axes: Integers | None = None,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.uniform_filter`."""
    x = read_input(input)
    named = _axes(axes, x.ndim)
    given = {"size": size, "mode": mode, "origin": origin}
    values = zip(named, *(_each(name, value, len(named)) for name, value in given.items()), strict=True)
    return _apply(x, [_box(axis, int(n), m, o) for axis, n, m, o in values if n > 1], output, cval)


def _edges(input: object, axis: int, output: object, mode: Modes, cval: complex, smooth: Weights) -> Any:
    x = read_input(input)
    first, modes = _axis(axis, x.ndim), _each("mode", mode, x.ndim)
    smoothing = [_along(other, smooth, modes[other]) for other in range(x.ndim) if other != first]
    return _apply(x, [_along(first, _SLOPE, modes[first]), *smoothing], output, cval)


@repeatable
def sobel(
    input: object, axis: int = -1, output: object = None, mode: Modes = "reflect", cval: complex = 0.0
) -> Any:
    """As `scipy.ndimage.sobel`."""
    return _edges(input, axis, output, mode, cval, _SOBEL)


@repeatable
def prewitt(
    input: object, axis: int = -1, output: object = None, mode: Modes = "reflect", cval: complex = 0.0
) -> Any:
    """As `scipy.ndimage.prewitt`."""
    return _edges(input, axis, output, mode, cval, _PREWITT)


def _total(x: Any, target: Output, count: int, term: Callable[[int], Any]) -> Any:
    """The sum of `count` new arrays, or a copy of x if there are none."""
    if count == 0:
        return correlate_lines(x, [], target)
    total = term(0)
    for index in range(1, count):
        total += term(index)
    return total


@cache
def _cross(rank: int) -> Weights:
    """The sum of the second differences along each axis."""
    steps = abs(np.indices([3] * rank) - 1).sum(0)
    return Weights.of(np.where(steps == 0, -2 * rank, steps == 1))


@entry_point
def laplace(
    input: object,
    output: object = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Integers | None = None,
) -> Any:
    """As `scipy.ndimage.laplace`."""
    x = read_input(input)
    target, named = Output(x, output, cval), _axes(axes, x.ndim)
    modes = _each("mode", mode, len(named))
    # One kernel does it all, unless each axis has a mode or a truncation of its own.
    if 0 < len(named) <= 3 and isinstance(mode, str) and not truncates(target.problem):
        cross = Filter(_cross(len(named)), tuple(sorted(named)), (0,) * len(named), mode)
        return target.deliver(correlate_dense(x, cross, target))

    def term(index: int) -> Any:
        return correlate_lines(x, [_along(named[index], _CURVATURE, modes[index])], target, is_last=False)

    return target.deliver(_total(x, target, len(named), term))


def _derivatives(
    x: Any,
    target: Output,
    axes: list[int],
    order: int,
    sigma: Reals,
    mode: Modes,
    kwargs: dict[str, Any],
) -> Callable[[int], Any]:
    """Gives the function that takes the Gaussian's derivative along one of `axes`, in that axis's mode."""
    modes = _each("mode", mode, len(axes))

    def derivative(index: int) -> Any:
        orders = [order * (place == index) for place in range(len(axes))]
        return correlate_lines(
            x, _gaussians(axes, sigma, orders, modes[index], **kwargs), target, is_last=False
        )

    return derivative


@entry_point
def gaussian_laplace(
    input: object, sigma: Reals, output: object = None, mode: Modes = "reflect", cval: complex = 0.0, *,
    axes: Integers | None = None, **kwargs: Any,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.gaussian_laplace`."""
    x = read_input(input)
    target, named = Output(x, output, cval), _axes(axes, x.ndim)
    return target.deliver(
        _total(x, target, len(named), _derivatives(x, target, named, 2, sigma, mode, kwargs))
    )


@entry_point
def gaussian_gradient_magnitude(
    input: object, sigma: Reals, output: object = None, mode: Modes = "reflect", cval: complex = 0.0, *,
    axes: Integers | None = None, **kwargs: Any,
) -> Any:  # fmt: skip
    """As `scipy.ndimage.gaussian_gradient_magnitude`."""
    x = read_input(input)
    target, named = Output(x, output, cval), _axes(axes, x.ndim)
    derivative = _derivatives(x, target, named, 1, sigma, mode, kwargs)

    def square(index: int) -> Any:
        term = derivative(index)
        term *= term
        return term

    total = _total(x, target, len(named), square)
    if not named:
        return target.deliver(total)
    if target.dtype.kind in "fc":
        total **= 0.5
        return target.deliver(total)
    return target.deliver(target.cast(total**0.5))
