"""Convolution."""

from typing import Any, Literal, TypeAlias

from . import _core
from ._call import Operation, call
from ._numpy import type_name

Mode: TypeAlias = Literal["full", "same", "valid"]
Method: TypeAlias = Literal["auto", "direct", "transform"]

_CONVOLVE = Operation(_core.convolve, ("a", "b"))


def convolve(
    a: object,
    b: object,
    mode: Mode = "full",
    *,
    dtype: object = None,
    method: Method = "auto",
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Convolve two arrays: on each axis, ``full[k]`` is the sum of ``a[k - j] * b[j]``.

    Two integer or Boolean inputs give exact integers. A NaN or an infinity reaches only the cells whose
    sums hold it.

    Parameters
    ----------
    a, b : array_like
        NumPy, CuPy, PyTorch or JAX arrays, lists or scalars, of the same rank (0 to 2). They hold
        Booleans, integers, float32 or float64.
    mode : {"full", "same", "valid"}
        "full" gives ``len(a) + len(b) - 1`` cells on each axis; "same" gives ``len(a)`` of them, from
        ``(len(b) - 1) // 2``; "valid" gives those where one input covers the other.
    dtype : data-type, optional
        The result type. By default floats promote as in NumPy, and two integer inputs give int64.
    method : {"auto", "direct", "transform"}
        Direct sums or Fourier transforms. "auto" takes the one expected to be faster.
    out : array, optional
        Receives the result and sets its type. It must not overlap itself or an input.
    device : str, optional
        "cpu", "cuda", "cuda:1", "sycl", ... By default, where the arrays are. Host arrays are copied there
        and back.
    threads : int, optional
        The most CPU threads to use. By default, the cores allowed to the process or OMP_NUM_THREADS.

    Returns
    -------
    array
        `out`, or a new array of the inputs' kind, where they are.

    Raises
    ------
    OverflowError
        An integer cell does not fit the result type.
    TypeError
        A type is not offered, or float inputs are to give integers.
    ValueError
        A shape or an option is wrong.
    RuntimeError
        The device is missing or has failed.

    Examples
    --------
    >>> papilio.convolve([1, 2, 3], [1, 10])
    array([ 1, 12, 23, 30])
    >>> papilio.convolve([1.0, 2.0, 3.0], [0.5, 0.5], "valid", dtype="float32")
    array([1.5, 2.5], dtype=float32)
    """
    if dtype is not None:
        dtype = type_name(dtype)
    return call(_CONVOLVE, (a, b), out, device, threads, (mode, dtype, method))
