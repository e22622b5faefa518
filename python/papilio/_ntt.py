"""Number-theoretic transforms."""

from typing import Any, Literal, TypeAlias

from . import _core
from ._call import Operation, call

Order: TypeAlias = Literal["natural", "bitrev"]


def _modulus(field: str, *_: object) -> int:
    # A transform of length 1 only reduces its input.
    return int(ntt([-1], field)[0]) + 1


_NTT = Operation(_core.ntt, ("x",), _modulus)
_INTT = Operation(_core.intt, ("x",), _modulus)


def ntt(
    x: object,
    field: str = "goldilocks",
    *,
    axis: int = -1,
    in_order: Order = "natural",
    out_order: Order = "natural",
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Transform along one axis: ``X[k]`` is the sum of ``x[j] * root**(j * k)``, modulo a prime.

    Parameters
    ----------
    x : array_like
        A NumPy, CuPy, PyTorch or JAX array of integers, or a list or object array of Python integers of
        any size. Each stands for its residue, negative ones too.
    field : {"goldilocks", "goldilocks-plonky2"}
        The prime and its roots of unity. Both are modulo ``2**64 - 2**32 + 1``: the first has the roots
        of Plonky3, the second those of plonky2.
    axis : int
        The transformed axis, whose length is a power of two. The other axes are a batch.
    in_order, out_order : {"natural", "bitrev"}
        The order of the input and of the result along that axis.
    out : array, optional
        Receives the result. It is `x` itself, for a transform in place, or does not overlap it.
    device : str, optional
        "cpu", "cuda", "cuda:1", "sycl", ... By default, where the arrays are. Host arrays are copied there
        and back.
    threads : int, optional
        The most CPU threads to use. By default, the cores allowed to the process or OMP_NUM_THREADS.

    Returns
    -------
    array of uint64
        Residues below the prime, in `out` or in a new array of the input's kind, where it is.

    Raises
    ------
    TypeError
        `x` does not hold integers, or `out` does not hold uint64.
    ValueError
        A shape or an option is wrong.
    RuntimeError
        The device is missing or has failed.

    Examples
    --------
    >>> papilio.ntt([3, 1])
    array([4, 2], dtype=uint64)
    >>> int(papilio.ntt(range(8))[1])
    18445622567621360637
    """
    return call(_NTT, (x,), out, device, threads, (field, axis, in_order, out_order))


def intt(
    x: object,
    field: str = "goldilocks",
    *,
    axis: int = -1,
    in_order: Order = "natural",
    out_order: Order = "natural",
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Undo `ntt`, whose arguments, result and errors this shares.

    `in_order` and `out_order` are the orders of this call's own input and result.

    Examples
    --------
    >>> spectrum = papilio.ntt([1, 2, 3, 4], out_order="bitrev")
    >>> papilio.intt(spectrum, in_order="bitrev")
    array([1, 2, 3, 4], dtype=uint64)
    """
    return call(_INTT, (x,), out, device, threads, (field, axis, in_order, out_order))
