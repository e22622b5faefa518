"""Puts the arguments and the ways of scipy.signal in terms of papilio.convolve and papilio.correlate."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _convolve
from ._entry import repeatable, traceable
from ._libraries import as_foreign, astype, is_bfloat, is_narrowed, is_traced, narrowed
from ._masks import unmasked
from ._numpy import Integers, holding_type, holds_objects, is_ready, to_indices, to_numbers
from ._options import Boundary, Method, Mode

ScipyMethod: TypeAlias = Literal["auto", "direct", "fft"]
ScipyBoundary: TypeAlias = Literal["fill", "wrap", "symm", "pad", "circular", "symmetric"]

_METHODS: dict[str, Method] = {"auto": "auto", "direct": "direct", "fft": "transform"}
# Direct sums may be faster than a transform up to this many terms in all, or this many for each input cell.
_SMALL_TERMS = 1 << 16
_TERMS_PER_CELL = 64
_EXTENSIONS: dict[str, Boundary] = {
    "wrap": "wrap",
    "circular": "wrap",
    "symm": "reflect",
    "symmetric": "reflect",
}


@traceable
@repeatable
def convolve(in1: object, in2: object, mode: Mode = "full", method: ScipyMethod = "auto") -> Any:
    """As `scipy.signal.convolve`. Integers are exact under every `method`.

    >>> papilio.signal.convolve([1, 2, 3], [1, 10], "same")
    array([ 1, 12, 23])
    """
    return _run(_convolve.convolve, *_read(in1, in2), mode, method)


@traceable
@repeatable
def correlate(in1: object, in2: object, mode: Mode = "full", method: ScipyMethod = "auto") -> Any:
    """As `scipy.signal.correlate`. Integers are exact under every `method`.

    >>> papilio.signal.correlate([1, 2, 3], [1, 10], "same")
    array([10, 21, 32])
    """
    return _run(_convolve.correlate, *_read(in1, in2), mode, method)


@traceable
@repeatable
def fftconvolve(in1: object, in2: object, mode: Mode = "full", axes: Integers = None) -> Any:
    """As `scipy.signal.fftconvolve`: the plain transform, with its noise, unless direct sums are faster.

    >>> papilio.signal.fftconvolve([[1, 2], [3, 4]], [[1, 10]], axes=1)
    array([[ 1., 12., 20.],
           [ 3., 34., 40.]])
    """
    a, b = _read(in1, in2)
    if a.ndim == 0:
        return _run(_convolve.convolve, a, b, mode)
    if 0 in (*a.shape, *b.shape):
        empty = (a if 0 in a.shape else b).reshape(0)
        return astype("an input", empty, "float32" if is_narrowed(in1=empty) else "float64")
    asked = _to_axes(axes, a.ndim)
    # SciPy only broadcasts along an axis of length 1, and its "same" crops broadcast axes too.
    convolved = [axis for axis in asked if a.shape[axis] > 1 and b.shape[axis] > 1]
    if mode == "same":
        shapes = zip(a.shape, b.shape, strict=True)
        b = b[tuple(slice((n - 1) // 2, (n + 1) // 2) if m == 1 else slice(None) for m, n in shapes)]
    if not convolved:
        return _run(_convolve.convolve, a, b, mode, axes=asked[0])
    # Each input counts as its spectrum does.
    types = (np.float64 if t.kind in "biu" else np.promote_types(t, np.float32) for t in _types(a, b))
    lengths = [(a.shape[axis], b.shape[axis]) for axis in convolved]
    cells = sum(math.prod(shape) for shape in zip(*lengths, strict=True))
    is_plain = not _are_whole(a, b) and _terms(lengths, mode) > max(_SMALL_TERMS, _TERMS_PER_CELL * cells)
    dtype = np.result_type(*types)
    return _run(_convolve.convolve, a, b, mode, "fft" if is_plain else "auto", dtype, axes=convolved)


@traceable
@repeatable
def oaconvolve(in1: object, in2: object, mode: Mode = "full", axes: Integers = None) -> Any:
    """As `scipy.signal.oaconvolve`. It is the same as `fftconvolve`, which also works in tiles.

    >>> papilio.signal.oaconvolve([1, 2, 3], [1, 10], "valid")
    array([12., 23.])
    """
    return fftconvolve(in1, in2, mode, axes)


@traceable
@repeatable
def convolve2d(
    in1: object, in2: object, mode: Mode = "full", boundary: ScipyBoundary = "fill", fillvalue: object = 0
) -> Any:
    """As `scipy.signal.convolve2d`, and like it by direct sums, unless both inputs are integers.

    >>> papilio.signal.convolve2d([[1, 2, 3]], [[1, 10]], "same", "wrap")
    array([[31, 12, 23]])
    """
    a, b = _read_planes(in1, in2)
    return _run_planes(_convolve.convolve, a, b, mode, _to_boundary(boundary, fillvalue, a, b))


@traceable
@repeatable
def correlate2d(
    in1: object, in2: object, mode: Mode = "full", boundary: ScipyBoundary = "fill", fillvalue: object = 0
) -> Any:
    """As `scipy.signal.correlate2d`, which centres an even kernel one cell later than `correlate` does.

    >>> papilio.signal.correlate2d([[1, 2, 3]], [[1, 10]], "same")
    array([[21, 32,  3]])
    """
    a, b = _read_planes(in1, in2)
    lengths = list(zip(a.shape, b.shape, strict=True))
    window = None
    if mode == "same":
        mode, window = "full", [slice(n // 2, n // 2 + m) for m, n in lengths]
    if mode == "valid" and any(m < n for m, n in lengths) and _common_type(a, b).kind == "c":
        # SciPy swaps the inputs here, and so conjugates in1 in place of in2.
        a, b = _conjugate(a), _conjugate(b)
    return _run_planes(_convolve.correlate, a, b, mode, _to_boundary(boundary, fillvalue, a, b), window)


def _run_planes(
    function: Callable[..., Any], a: Any, b: Any, mode: Mode, boundary: Boundary, window: object = None
) -> Any:
    if _are_whole(a, b) and isinstance(boundary, float) and not boundary.is_integer():
        # A signed type and uint64 promote to float64, and so keep the fraction of a fill.
        b = astype("in2", b, "float64")
    return _run(
        function, a, b, mode, "auto" if _are_whole(a, b) else "direct", boundary=boundary, window=window
    )


def _run(
    function: Callable[..., Any],
    a: Any,
    b: Any,
    mode: Mode,
    method: ScipyMethod = "auto",
    dtype: np.dtype[Any] | None = None,
    **options: object,
) -> Any:
    if method not in tuple(_METHODS):
        raise ValueError(f"method is {method!r}, but must be 'auto', 'direct' or 'fft'")
    if method == "auto" and not _are_whole(a, b) and _scipy_may_sum(a, b, mode):
        method = "direct"
    if dtype is None and (is_bfloat(a) or is_bfloat(b)):
        return function(a, b, mode, method=_METHODS[method], **options)
    if dtype is None:
        dtype = _common_type(a, b)
    if dtype.kind != "O" and is_narrowed(in1=a, in2=b):
        dtype = np.dtype(narrowed(dtype.name))
    # Sums of Booleans are counts, which neither overflow float32 nor round to zero in it.
    is_boolean = dtype.kind == "b"
    result = function(
        a, b, mode, dtype="float32" if is_boolean else dtype, method=_METHODS[method], **options
    )
    result = result != 0 if is_boolean else result
    return result[()] if result.ndim == 0 else result


def _terms(lengths: list[tuple[int, int]], mode: Mode) -> int:
    """The terms of all cells, given both inputs' lengths on each convolved axis. For "same" it is a bound."""
    return math.prod((abs(m - n) + 1) * min(m, n) if mode == "valid" else m * n for m, n in lengths)


def _scipy_may_sum(a: Any, b: Any, mode: Mode) -> bool:
    """True wherever SciPy's default takes direct sums, whose users count on whole numbers staying whole."""
    lengths = list(zip(a.shape, b.shape, strict=True))
    terms = _terms(lengths, mode)
    if terms <= _SMALL_TERMS:
        return True
    full = math.prod(m + n - 1 for m, n in lengths)
    butterflies = full * math.log(full)
    return terms <= ((1 << 23) + 40 * butterflies if a.ndim == 1 else _SMALL_TERMS + butterflies)


def _read_one(name: str, value: object) -> Any:
    if is_ready(value) or is_traced(value):
        return value
    if foreign := as_foreign(name, value):
        return foreign.array
    array = to_numbers(name, value, exact=False)
    # As in SciPy, an object array of integers gives one, however small they are.
    return array.astype(object) if holds_objects(value) and array.dtype.kind in "iu" else array


def _read(in1: object, in2: object) -> tuple[Any, Any]:
    a, b = _read_one("in1", in1), _read_one("in2", in2)
    if a.ndim != b.ndim:
        raise ValueError(f"in1 has rank {a.ndim} and in2 has rank {b.ndim}, but they must be equal")
    return a, b


def _read_planes(in1: object, in2: object) -> tuple[Any, Any]:
    a, b = _read(in1, in2)
    if a.ndim != 2:
        raise ValueError(f"in1 and in2 have rank {a.ndim}, but must have rank 2")
    return a, b


def _types(a: Any, b: Any) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """Python's integers count as int64."""
    first, second = (
        np.dtype(np.int64) if holds_objects(array) else holding_type(name, array)
        for name, array in (("in1", a), ("in2", b))
    )
    return first, second


def _are_whole(a: Any, b: Any) -> bool:
    return all(t.kind in "biu" for t in _types(a, b))


def _common_type(a: Any, b: Any) -> np.dtype[Any]:
    if (holds_objects(a) or holds_objects(b)) and _are_whole(a, b):
        return np.dtype(object)
    return np.promote_types(*_types(a, b))


def _conjugate(array: Any) -> Any:
    foreign = None if is_traced(array) else as_foreign("in2", array)
    with nullcontext() if foreign is None else foreign.temporaries():
        return array.conj()


def _to_axes(axes: Integers, rank: int) -> list[int]:
    given = to_indices("axes", range(rank) if axes is None else axes) or ()
    different = {axis % rank for axis in given if -rank <= axis < rank}
    if not given or len(different) < len(given):
        raise ValueError(
            f"axes is {axes!r}, but must be one or more different axes from {-rank} to {rank - 1}"
        )
    return sorted(different)


def _to_boundary(boundary: ScipyBoundary, fillvalue: object, a: Any, b: Any) -> Boundary:
    if boundary in tuple(_EXTENSIONS):
        return _EXTENSIONS[boundary]
    if boundary not in ("fill", "pad"):
        raise ValueError(f"boundary is {boundary!r}, but must be 'fill', 'wrap' or 'symm'")
    dtype = _common_type(a, b)
    # SciPy casts the value to the result type, and so drops a fraction where that is an integer type.
    cast: Callable[[Any], complex] = {"f": float, "c": complex}.get(dtype.kind, int)
    fill = unmasked("fillvalue", fillvalue)
    try:
        return cast((fill if hasattr(fill, "item") else np.asarray(fill)).item())
    except (TypeError, ValueError, OverflowError):
        raise ValueError(
            f"fillvalue is {fillvalue!r}, but must be one number that {dtype} can hold"
        ) from None
