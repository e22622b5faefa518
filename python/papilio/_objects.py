"""Takes a convolution to the extension, with the Python integers in it that no NumPy type holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._call import Operation, call, convert_and_call, prepare
from ._libraries import as_foreign
from ._numpy import Array, check_writable, holds_objects, is_ready, number_type, to_numbers, type_name
from ._options import Options
from ._scaled import convolve_numbers
from ._words import from_words

# The library takes 32 axes, and the digits and the limbs are two of them.
_MOST_AXES = 30


def read(name: str, value: object, exact: bool) -> Any:
    """Another library's array, a ready array, or an object array of numbers that no type holds."""
    return value if is_ready(value) or as_foreign(name, value) else to_numbers(name, value, exact)


def call_with_objects(
    operation: Operation,
    inputs: tuple[object, ...],
    out: Any,
    device: str | None,
    threads: int | None,
    packed: tuple[Any, ...],
) -> Any:
    """The `convert` of convolve and correlate, and their way in for dtype=object."""
    options = Options(*packed[0])
    a, b = map(partial(read, exact=options.exact), operation.input_names, inputs)
    if holds_objects(out) and options.dtype is None:
        options = options._replace(dtype="object")
    if not (holds_objects(a) or holds_objects(b)):
        if options.dtype != "object":
            return convert_and_call(operation, (a, b), out, device, threads, (options,))
        _check_whole(_type_of(a), _type_of(b))
        return _call_for_limbs(operation, (a, b), out, device, threads, (options,))

    _check_on_host(a=a, b=b, out=out)
    if options.dtype is None and isinstance(out, np.ndarray):
        options = options._replace(dtype=type_name(out.dtype))
    options = options.settled()
    like = _result_like(a.shape, _type_of(a), b, options, device, threads)
    _check_out(out, like.dtype, like.shape)
    if like.size == 0:
        return _deliver(like.copy(), out)
    # NumPy's operations on an object array without axes give no array.
    a, b = np.atleast_1d(a, b)
    if operation is CORRELATE:
        b = np.flip(b, options.convolved_axes(b.ndim))
        b = b.conj() if np.dtype(_type_of(b)).kind == "c" else b

    def run(a: Array, b: Array, options: Options) -> Any:
        return _core.convolve(a, b, np.empty, device, threads, 0, options)

    options = options._replace(window=options.window or None)
    return _deliver(convolve_numbers(run, a, b, options, np.atleast_1d(like)).reshape(like.shape), out)


CONVOLVE = Operation(_core.convolve, ("a", "b"), call_with_objects)
CORRELATE = Operation(_core.correlate, ("a", "b"), call_with_objects)


def prepare_convolver(
    b: object, a_shape: object, a_type: str, options: Options, device: str | None, threads: int | None
) -> Callable[[object, object], Any]:
    """Gives what a Convolver does with `a` and `out`."""
    kernel = read("b", b, options.exact)
    if a_type == "object" or holds_objects(kernel):
        return _without_spectrum(kernel, a_shape, a_type, options.settled(), device, threads)
    if options.dtype == "object":
        _check_whole(a_type, _type_of(kernel))

    def make(array: object, device: str | None, stream: int) -> _core.Convolver:
        return _core.Convolver(array, device, threads, stream, a_shape, a_type, options)

    def convert(operation: Operation, inputs: tuple[object, ...], *others: Any) -> Any:
        a = read("a", inputs[0], options.exact)
        if holds_objects(a):
            _check_type(a, a_type)
        return (_call_for_limbs if options.dtype == "object" else convert_and_call)(operation, (a,), *others)

    bound = prepare(make, "b", kernel, device)
    operation, device = Operation(bound.run, ("a",), convert), bound.device
    start: Callable[..., Any] = convert if options.dtype == "object" else call
    return lambda a, out: start(operation, (a,), out, device, None, ())


def _without_spectrum(
    b: Array, a_shape: Any, a_type: str, options: Options, device: str | None, threads: int | None
) -> Callable[[object, object], Any]:
    """How integers are split depends on the sizes in each `a`, so only a copy of `b` is kept."""
    _check_on_host(b=b)
    shape = tuple(a_shape) if np.iterable(a_shape) else (a_shape,)
    like = _result_like(shape, "int64" if a_type == "object" else a_type, b, options, device, threads)
    b, options = b.copy(), options._replace(dtype=like.dtype.name)

    def run(value: object, out: object) -> Any:
        a = read("a", value, options.exact)
        _check_type(a, a_type)
        if tuple(a.shape) != shape:
            raise ValueError(f"a has shape {tuple(a.shape)}, but this Convolver is for shape {shape}")
        return call_with_objects(CONVOLVE, (a, b), out, device, threads, (options,))

    return run


def _call_for_limbs(
    operation: Operation,
    inputs: tuple[object, ...],
    out: Any,
    device: str | None,
    threads: int | None,
    options: tuple[object, ...],
) -> Any:
    def allocate(shape: Sequence[int], dtype: str) -> Array:
        _check_out(out, np.dtype(object), tuple(shape[:-1]))
        return np.empty(shape, dtype)

    limbs = convert_and_call(replace(operation, allocate=allocate), inputs, None, device, threads, options)
    return _deliver(from_words(limbs, signed=True), out)


def _result_like(
    a_shape: tuple[int, ...], a_type: str, b: Array, options: Options, device: str | None, threads: int | None
) -> Array:
    """Has the library check the problem on types that it knows, so that errors are in the caller's terms."""
    if b.ndim > _MOST_AXES:
        raise ValueError(f"b has {b.ndim} axes, but with integers beyond 64 bits the most is {_MOST_AXES}")
    if options.nan == "interpolate":
        raise ValueError(
            "nan is 'interpolate', which is not exact, but an input holds integers that no NumPy type "
            "holds; convert them to floats"
        )
    b_type = _type_of(b)
    if options.dtype == "object":
        _check_whole(a_type, b_type)
    plan = _core.Convolver(_zeros(b.shape, b_type), device, threads, 0, a_shape, a_type, options)
    like: Array = plan.result_like(_zeros)
    return _zeros(like.shape[:-1], "object") if options.dtype == "object" else like


def _zeros(shape: Sequence[int], dtype: str) -> Array:
    """They take no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def _type_of(array: Any) -> str:
    return number_type(array.flat) if holds_objects(array) else type_name(array.dtype)


def _check_whole(a_type: str, b_type: str) -> None:
    for name, held in (("a", a_type), ("b", b_type)):
        if not held.startswith(("bool", "int", "uint")):
            raise TypeError(
                f"dtype is 'object', which is for two integer inputs, but {name} holds {held}; "
                "exact=True rounds a sum of floats once"
            )


def _check_type(a: Any, a_type: str) -> None:
    if a_type not in ("object", held := type_name(a.dtype)):
        held = "integers that no NumPy type holds" if held == "object" else held
        raise TypeError(f"a holds {held}, but this Convolver is for {a_type}; a_dtype=object takes any")


def _check_on_host(**arrays: object) -> None:
    for name, array in arrays.items():
        if as_foreign(name, array):
            raise TypeError(
                f"{name} is of type {type(array).__name__}, but beside integers beyond 64 bits it must be a "
                "NumPy array; device='cuda' still does the work on a GPU"
            )


def _check_out(out: object, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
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
