"""Separable convolution and template matching."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _core
from ._call import Operation, call, refuse_capture
from ._entry import repeatable, traceable
from ._libraries import as_foreign, is_bfloat, is_narrowed, is_traced, narrowed
from ._masks import PLAIN_TYPES, MaskedInput
from ._numpy import Array, Integers, holding_type, is_ready, to_input, type_name
from ._options import Boundary, Method, Mode, NanPolicy, Options, Rounding, Subnormals, Window, read_boundary
from ._pieces import is_copied
from ._routes import read_first

_SEPARABLE = Operation(_core.convolve_separable, ("a",))
_MATCH = Operation(_core.match_template, ("image", "template"))


def on_host(name: str, value: object) -> Array:
    """A small input that planning reads, as an array that is ready."""
    if is_ready(value):
        return np.asarray(value)
    if (foreign := as_foreign(name, value)) is None:
        return to_input(name, value)
    if foreign.gpu is not None:
        refuse_capture([foreign], f"reading {name}", "give it as a NumPy array")
    return to_input(name, foreign.to_host())


@traceable
@repeatable
def convolve_separable(
    a: object,
    factors: Iterable[object],
    mode: Mode = "full",
    *,
    axes: Integers = None,
    boundary: Boundary = "zero",
    window: Window = None,
    nan: NanPolicy = "propagate",
    min_weight: float = 0,
    rounding: Rounding = "nearest",
    subnormals: Subnormals = "keep",
    dtype: object = None,
    clip: bool = False,
    method: Method = "auto",
    max_memory: int | None = None,
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Convolve `a` with the outer product of `factors`, at the cost of their lengths' sum.

    A factor whose values are all equal is a box, which takes about the same time at any length. Sums of
    floats are rounded after each factor, so there is no `exact`. Integers are exact.

    Parameters
    ----------
    a : array_like
        As in `convolve`.
    factors : sequence of array_like
        A 1-D factor for each of `axes`, in their order. They are read on the host, so NumPy's arrays are
        the fastest, even beside an `a` on a GPU.
    mode, axes, boundary, window, nan, min_weight, rounding, subnormals, dtype, clip, method
        As in `convolve`.
    max_memory, out, device, threads
        As in `convolve`.

    Examples
    --------
    >>> edge = [[0, 0, 9], [0, 0, 9]]
    >>> papilio.convolve_separable(edge, [[1, 2, 1], [1, 0, -1]], "same", boundary="nearest")
    array([[ 0, 36, 36],
           [ 0, 36, 36]])
    """
    if not np.iterable(factors):
        raise TypeError(f"factors is {factors!r}, but must be a sequence with a 1-D array for each axis")
    factors = tuple(factors)
    has_traced_factor = any(map(is_traced, factors))
    lines = () if has_traced_factor else tuple(on_host("a factor", factor) for factor in factors)
    if dtype is not None:
        dtype = type_name(dtype)
    if type(boundary) not in PLAIN_TYPES:
        boundary = read_boundary(boundary, nan)
    if lines and not is_ready(a):
        a = read_first(a, np.empty(0, np.result_type(*lines)), nan, exact=False)
        if dtype is None and out is None and all(map(is_bfloat, (a, *factors))):
            dtype = "bfloat16"  # The factors have become float32 on the host.
        if dtype is None and out is None and is_narrowed(a=a):
            promoted = np.result_type(holding_type("a", a), *lines)
            wide = "int64" if promoted.kind in "biu" else promoted.name
            dtype = None if narrowed(wide) == wide else narrowed(wide)
    if max_memory is not None:
        max_memory = _less_copies(max_memory, a, out)
    a = a.filled() if isinstance(a, MaskedInput) else a
    given = (
        mode, axes, boundary, window, nan, False, rounding, subnormals, dtype, method, max_memory, clip,
        min_weight, None,
    )  # fmt: skip
    if has_traced_factor:
        from ._factors import convolve_by_factors

        return convolve_by_factors(a, factors, out, device, threads, Options(*given))
    return call(_SEPARABLE, (a,), out, device, threads, (lines, given))


def _less_copies(max_memory: int, *arrays: Any) -> int:
    copied = sum(
        np.prod(array.shape, dtype=int) * array.dtype.itemsize for array in arrays if is_copied(array)
    )
    if copied == 0:
        return max_memory
    if copied >= max_memory:
        raise ValueError(
            f"max_memory is {max_memory} bytes, but must be over {copied} for arrays that are masked, "
            "unaligned or of the other byte order, and so are copied"
        )
    return max_memory - int(copied)


@traceable
@repeatable
def match_template(
    image: object,
    template: object,
    *,
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """The zero-mean normalised cross-correlation of `template` with each window of `image` that holds it.

    Every score lies in [-1, 1], and is within 1e-4 of the truth, also where a window is nearly flat. A flat
    window or template gives 0, and a window with a NaN or an infinity gives NaN.

    Parameters
    ----------
    image, template : array_like
        Real arrays of the same rank. The template is finite, and no larger than the image on any axis.
    out : array, optional
        Receives the scores. It holds float32 or float64.
    device, threads
        As in `convolve`.

    Returns
    -------
    array
        Of shape ``image.shape - template.shape + 1``. It is float32 if that holds both inputs, and
        otherwise float64.

    Examples
    --------
    >>> papilio.match_template([5, 5, 5, 6, 7, 6, 5], [1, 2, 3]).round(3)
    array([ 0.   ,  0.866,  1.   ,  0.   , -1.   ])
    """
    return call(_MATCH, (image, template), out, device, threads, ())
