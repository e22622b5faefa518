"""Convolution with Python integers that no NumPy type holds, in an input or in the result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._call import Operation, convert_and_call
from ._libraries import library_of
from ._numpy import Array, check_writable, holds_objects, number_type, type_name
from ._options import Options
from ._scaled import convolve_numbers
from ._words import from_words

# The library takes 32 axes, and the digits and the limbs are two of them.
_MOST_AXES = 30


def convolve_objects(
    a: Any, b: Any, out: Any, device: str | None, threads: int | None, options: Options, correlates: bool
) -> Any:
    """One of the inputs, or both, is an object array."""
    check_on_host(a=a, b=b, out=out)
    if options.dtype is None and isinstance(out, np.ndarray):
        options = options._replace(dtype=type_name(out.dtype))
    options = options.settled()
    like = objects_like(a.shape, type_of(a), b, options, device, threads)
    check_out(out, like.dtype, like.shape)
    if like.size == 0:
        return _deliver(like.copy(), out)
    # NumPy's operations on an object array without axes give no array.
    a, b = np.atleast_1d(a, b)
    if correlates:
        b = np.flip(b, options.convolved_axes(b.ndim))
        b = b.conj() if np.dtype(type_of(b)).kind == "c" else b
    cells = np.atleast_1d(like)
    if summed := options.summed_axes(a.ndim):
        a, b, options = _convolved_along(summed, a, b, options)
        cells = np.expand_dims(like, summed)

    def run(a: Array, b: Array, options: Options) -> Any:
        return _core.convolve(a, b, np.empty, device, threads, 0, options)

    options = options._replace(window=options.window or None)
    return _deliver(convolve_numbers(run, a, b, options, cells).reshape(like.shape), out)


def _convolved_along(
    summed: tuple[int, ...], a: Array, b: Array, options: Options
) -> tuple[Array, Array, Options]:
    """A sum of products is the one valid cell of a convolution with `b` reversed."""
    extents = {axis: max(a.shape[axis], b.shape[axis]) for axis in summed}
    whole = options._replace(
        mode="full",
        axes=options.convolved_axes(a.ndim) + summed,
        window=(*options.wanted_cells(a.shape, b.shape), *(slice(n - 1, n) for n in extents.values())),
        boundary="zero" if options.mode == "valid" else options.boundary,
        sum_axes=None,
    )
    a, b = (np.broadcast_to(x, [extents.get(axis, n) for axis, n in enumerate(x.shape)]) for x in (a, b))
    return a, np.flip(b, summed), whole


def call_for_limbs(
    operation: Operation,
    inputs: tuple[object, ...],
    out: Any,
    device: str | None,
    threads: int | None,
    options: tuple[object, ...],
) -> Any:
    def allocate(shape: Sequence[int], dtype: str) -> Array:
        check_out(out, np.dtype(object), tuple(shape[:-1]))
        return np.empty(shape, dtype)

    limbs = convert_and_call(replace(operation, allocate=allocate), inputs, None, device, threads, options)
    return _deliver(from_words(limbs, signed=True), out)


def objects_like(
    a_shape: tuple[int, ...], a_type: str, b: Array, options: Options, device: str | None, threads: int | None
) -> Array:
    """As `result_like`, with the limits of inputs that hold objects."""
    if b.ndim > _MOST_AXES:
        raise ValueError(f"b has {b.ndim} axes, but with integers beyond 64 bits the most is {_MOST_AXES}")
    if options.nan == "interpolate":
        raise ValueError(
            "nan is 'interpolate', which is not exact, but an input holds integers that no NumPy type "
            "holds; convert them to floats"
        )
    return result_like(a_shape, a_type, b, options, device, threads, allocates=False)


def result_like(
    a_shape: tuple[int, ...],
    a_type: str,
    b: Any,
    options: Options,
    device: str | None,
    threads: int | None,
    *,
    allocates: bool,
) -> Array:
    """Gives an array of the result's shape and type, which has no memory unless it `allocates`.

    The library checks the whole problem on types that it knows, so that errors are in the caller's terms.
    """
    b_type = type_of(b)
    allocate: Callable[..., Array] = np.empty if allocates else _zeros
    problem = (a_shape, a_type, b.shape, b_type)
    if options.dtype != "object":
        return _core.convolution_like(*problem, allocate, device, threads, options)
    check_whole(a_type, b_type)
    return allocate(_core.convolution_like(*problem, _zeros, device, threads, options).shape[:-1], "object")


def _zeros(shape: Sequence[int], dtype: str) -> Array:
    """They take no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def type_of(array: Any) -> str:
    """NumPy's name for the type of any library's array. Python's integers count as int64."""
    return number_type(array.flat) if holds_objects(array) else type_name(array.dtype)


def check_whole(a_type: str, b_type: str) -> None:
    for name, held in (("a", a_type), ("b", b_type)):
        if not held.startswith(("bool", "int", "uint")):
            raise TypeError(
                f"dtype is 'object', which is for two integer inputs, but {name} holds {held}; "
                "exact=True rounds a sum of floats once"
            )


def check_on_host(**arrays: object) -> None:
    for name, array in arrays.items():
        if library_of(array):
            raise TypeError(
                f"{name} is of type {type(array).__name__}, but beside integers beyond 64 bits it must be a "
                "NumPy array; device='cuda' still does the work on a GPU"
            )


def check_out(out: object, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
    if out is None:
        return
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out is of type {type(out).__name__}, but must be a NumPy array of {dtype}")
    check_writable(out)
    if out.dtype.name != dtype.name:
        raise TypeError(f"out holds {out.dtype.name}, but the result is {dtype}")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")


def _deliver(result: Array, out: Array | None) -> Array:
    if out is None:
        return result
    np.copyto(out, result)
    return out
