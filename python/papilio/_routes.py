"""Takes a convolution to the extension where that cannot read some argument as it is."""

import sys
from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._call import Operation, convert_and_call
from ._libraries import (
    as_foreign,
    is_narrowed,
    is_traced,
    leader_of,
    library_of,
    narrowed,
    split_masked_tensor,
)
from ._masks import MaskedInput, split_mask
from ._numpy import holding_type, holds_objects, is_ready, to_numbers, type_name
from ._objects import call_for_limbs, check_out, check_whole, convolve_objects, result_like, type_of
from ._options import NanPolicy, Options
from ._pieces import Pieces, is_copied


def read(name: str, value: object, exact: bool) -> Any:
    """Another library's array, a NumPy array of numbers, or an object array of those that no type holds."""
    return value if is_ready(value) or library_of(value) else to_numbers(name, value, exact)


def read_first(value: object, b: Any, nan: NanPolicy, exact: bool) -> Any:
    """As `read`, for `a`, whose masked values may be missing ones. Those give a MaskedInput."""
    if nan != "interpolate":
        return read("a", value, exact)
    if parts := split_masked_tensor("a", value):
        values, mask = parts
        tensor = as_foreign("a", values)
        if tensor is None or not mask.any():
            return values
        floats = values if values.is_floating_point() else tensor.astype(_type_with_nan(values, b).name)
        return floats.masked_fill(mask, np.nan)
    if library_of(value):
        return value
    values, mask = split_mask("a", value)
    a = read("a", values, exact)
    return a if mask is None else MaskedInput(a, mask, _type_with_nan(a, b))


def _type_with_nan(a: Any, b: Any) -> np.dtype[Any]:
    """A float type for `a` that keeps the result's type, or makes an integer one float64."""
    a_type, b_type = _number_type("a", a), _number_type("b", b)
    return np.dtype(np.float64) if _are_whole(a_type, b_type) else np.promote_types(a_type, np.float16)


def _are_whole(a_type: np.dtype[Any], b_type: np.dtype[Any]) -> bool:
    return a_type.kind in "biu" and b_type.kind in "biu"


def _number_type(name: str, array: Any) -> np.dtype[Any]:
    return np.dtype(type_of(array)) if holds_objects(array) else holding_type(name, array)


def convert_convolution(
    operation: Operation,
    inputs: tuple[object, ...],
    out: Any,
    device: str | None,
    threads: int | None,
    packed: tuple[Any, ...],
) -> Any:
    """The `convert` of convolve and correlate, and their way in for dtype=object."""
    options = Options(*packed[0])
    b = read("b", inputs[1], options.exact)
    return route(
        operation, read_first(inputs[0], b, options.nan, options.exact), b, out, device, threads, options
    )


CONVOLVE = Operation(_core.convolve, ("a", "b"), convert_convolution)
CORRELATE = Operation(_core.correlate, ("a", "b"), convert_convolution)


def route(
    operation: Operation, a: Any, b: Any, out: Any, device: str | None, threads: int | None, options: Options
) -> Any:
    """Convolves or correlates what `read_first` and `read` have given."""
    if options.axes is not None and 0 < len(b.shape) < len(a.shape) and not any(map(is_traced, (a, b))):
        options = options.settled()
        b = _with_full_rank(b, a.shape, options)
    if options.dtype is None and holds_objects(out):
        options = options._replace(dtype="object")
    if holds_objects(a) or holds_objects(b):
        return convolve_objects(a, b, out, device, threads, options, operation is CORRELATE)
    if options.dtype == "object":
        check_whole(type_of(a), type_of(b))
    elif options.dtype is None and out is None and is_narrowed(a=a, b=b):
        types = holding_type("a", a), holding_type("b", b)
        wide = "int64" if _are_whole(*types) else np.promote_types(*types).name
        if narrowed(wide) != wide:
            options = options._replace(dtype=narrowed(wide))
    if (
        options.max_memory is not None
        and any(map(is_copied, (a, b, out)))
        and not any(map(is_traced, (a, b)))
    ):
        return _in_pieces(operation, a, b, out, device, threads, options.settled())
    return _run(operation, device, threads, a, b, out, options)


def _with_full_rank(b: Any, a_shape: tuple[int, ...], options: Options) -> Any:
    """A view of `b` with an axis for each of a's. If `axes` does not suit it, the extension will say so."""
    rank = len(a_shape)
    if not all(isinstance(axis, int | np.integer) and -rank <= axis < rank for axis in options.axes):
        return b
    axes = options.convolved_axes(rank)
    if not len(set(axes)) == len(axes) == len(b.shape):
        return b
    order = np.argsort(axes).tolist()
    b = b.permute(order) if hasattr(b, "permute") else b.transpose(order)
    return b[tuple(slice(None) if axis in axes else None for axis in range(rank))]


def _run(
    operation: Operation, device: str | None, threads: int | None, a: Any, b: Any, out: Any, options: Options
) -> Any:
    start = call_for_limbs if options.dtype == "object" else convert_and_call
    a = a.filled() if isinstance(a, MaskedInput) else a
    return start(operation, (a, b), out, device, threads, (options,))


def _in_pieces(
    operation: Operation, a: Any, b: Any, out: Any, device: str | None, threads: int | None, options: Options
) -> Any:
    target = as_foreign("out", out, is_output=True)
    if options.dtype is None and (target or isinstance(out, np.ndarray)):
        options = options._replace(dtype=type_name(out.dtype))
    # Direct sums are planned with no tables.
    checked = options._replace(method="direct", max_memory=sys.maxsize)
    like = result_like(a.shape, type_of(a), b, checked, None, None, allocates=out is None)
    if target is None:
        check_out(out, like.dtype, like.shape)
    elif tuple(out.shape) != like.shape:
        raise ValueError(f"out has shape {tuple(out.shape)}, but the result has shape {like.shape}")
    result = like if out is None else out
    if like.size > 0:
        Pieces(a, b, result, options, operation is CORRELATE).run(partial(_run, operation, device, threads))
    foreign = list(filter(None, map(as_foreign, "ab", (a, b))))
    if out is None and foreign and options.dtype != "object":
        return leader_of(foreign).from_host(result)
    return result
