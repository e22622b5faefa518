"""Number-theoretic transforms and low-degree extension."""

from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._call import Operation, call
from ._entry import repeatable, traceable
from ._field import FieldLike, Numbers, to_field, to_residues
from ._numpy import check_writable, holds_objects, type_name
from ._overlap import may_overlap
from ._residues import call_on_residues, words_for

Order: TypeAlias = Literal["natural", "bitrev"]
NttMethod: TypeAlias = Literal["auto", "direct", "cooley-tukey", "six-step"]

_NTT = Operation(_core.ntt, ("x",), call_on_residues)
_INTT = Operation(_core.intt, ("x",), call_on_residues)
_LDE = Operation(_core.lde, ("x",), call_on_residues)
_LDE_WITH_COEFFICIENTS = Operation(_core.lde_with_coefficients, ("x",))
_ENCODE = Operation(_core.encode, ("coefficients",), call_on_residues)


@traceable
@repeatable
def ntt(
    x: object,
    field: FieldLike = "goldilocks",
    *,
    axis: int = -1,
    root: Numbers | None = None,
    shift: Numbers | None = 1,
    negacyclic: bool = False,
    in_order: Order = "natural",
    out_order: Order = "natural",
    method: NttMethod = "auto",
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Transform along one axis: ``X[k]`` is the sum of ``x[j] * (shift * root**k)**j``, modulo a prime.

    Parameters
    ----------
    x : array_like
        A NumPy, CuPy, PyTorch or JAX array of integers, or a list or object array of Python integers of
        any size. Each stands for its residue, negative ones too. In a 256-bit field an integer array has
        a last axis of four little-endian uint64, which `axis` does not count.
    field : str, int, list of int or Field
        A name such as "goldilocks", "babybear" or "bn254", a prime, or a list with one prime for each
        index of the first axis. See `Field`.
    axis : int
        The transformed axis, whose length ``n`` is a power of two. The other axes are a batch.
    root : int or list of int, optional
        Of order ``n``, or ``2 * n`` if `negacyclic`. By default, the field's.
    shift : int or list of int
        Picks the coset. Like `root` it stands for its residue, and may be a list for a list of primes.
    negacyclic : bool
        Evaluate at ``shift * root**(2 * k + 1)``.
    in_order, out_order : {"natural", "bitrev"}
        The order of the input and of the result along that axis.
    method : {"auto", "direct", "cooley-tukey", "six-step"}
        All give the same result. "direct" is the matrix of ``n**2`` powers, for ``n`` up to ``2**14``.
    out : array, optional
        Receives the result and sets its type: a 32- or 64-bit integer type that holds every residue, or
        object. It is `x` itself, for a transform in place, or does not overlap it.
    device : str, optional
        "cpu", "cuda", "cuda:1", "sycl", ... By default, where the arrays are. Host arrays are copied there
        and back.
    threads : int, optional
        The most CPU threads to use. By default, the cores allowed to the process or OMP_NUM_THREADS.

    Returns
    -------
    array
        Residues below the prime, in `out` or in a new array of the input's kind, where it is. They are
        uint32 for primes under ``2**31``, and else uint64. In a 256-bit field, Python integers come back
        as an object array.

    Raises
    ------
    TypeError
        `x` does not hold integers, or the type of `out` cannot hold the result.
    ValueError
        A shape or an option is wrong, or the field has no root of that order.
    RuntimeError
        The device is missing or has failed.

    Examples
    --------
    >>> papilio.ntt([3, 1])
    array([4, 2], dtype=uint64)
    >>> int(papilio.ntt(range(8), "babybear")[1])
    1976151680
    >>> papilio.ntt([0, 1, 0, 0], 17, negacyclic=True)
    array([ 2,  8, 15,  9], dtype=uint32)
    """
    bound = to_field("field", field)
    roots, shifts = to_residues("root", root, bound), to_residues("shift", shift, bound)
    options = (bound, axis, roots, shifts, in_order, out_order, bool(negacyclic), method)
    return call(_NTT, (x,), out, device, threads, options)


@traceable
@repeatable
def intt(
    x: object,
    field: FieldLike = "goldilocks",
    *,
    axis: int = -1,
    root: Numbers | None = None,
    shift: Numbers | None = 1,
    negacyclic: bool = False,
    in_order: Order = "natural",
    out_order: Order = "natural",
    method: NttMethod = "auto",
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Undo `ntt` with the same root and shift. It shares the arguments, result and errors of `ntt`.

    `in_order` and `out_order` are the orders of this call's own input and result.

    Examples
    --------
    >>> spectrum = papilio.ntt([1, 2, 3, 4], shift=7, out_order="bitrev")
    >>> papilio.intt(spectrum, shift=7, in_order="bitrev")
    array([1, 2, 3, 4], dtype=uint64)
    """
    bound = to_field("field", field)
    roots, shifts = to_residues("root", root, bound), to_residues("shift", shift, bound)
    options = (bound, axis, roots, shifts, in_order, out_order, bool(negacyclic), method)
    return call(_INTT, (x,), out, device, threads, options)


@traceable
@repeatable
def lde(
    x: object,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    axis: int = -1,
    root: Numbers | None = None,
    shift: Numbers | None = None,
    in_order: Order = "natural",
    out_order: Order = "natural",
    coefficients: object = None,
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Extend a polynomial's values on the ``n``-point subgroup to its values at ``shift * root**k``.

    Parameters
    ----------
    x : array_like
        The values at the powers of ``root**blowup``, as `ntt` takes them.
    blowup : int
        A power of two. The result has ``n * blowup`` points along `axis`.
    root : int or list of int, optional
        Of order ``n * blowup``. By default, the field's.
    shift : int or list of int, optional
        By default, `Field.shift`.
    in_order, out_order : {"natural", "bitrev"}
        A bit reversal spans the whole input, or the whole result.
    coefficients : array, optional
        Also receives the polynomial's coefficients, in natural order. It has the shape of `x`, holds the
        result's type or objects, and overlaps neither `x` nor `out`.
    out : array, optional
        Receives the result and sets its type. It must not overlap `x`.
    field, axis, device, threads
        As in `ntt`, whose result types and errors this shares.

    Examples
    --------
    >>> papilio.lde([1, 16], 2, 17, shift=1)
    array([ 1, 13, 16,  4], dtype=uint32)
    >>> import numpy as np
    >>> polynomial = np.empty(2, np.uint32)
    >>> values = papilio.lde([1, 16], 2, 17, coefficients=polynomial)
    >>> polynomial
    array([0, 1], dtype=uint32)
    """
    bound = to_field("field", field)
    roots, shifts = to_residues("root", root, bound), to_residues("shift", shift, bound)
    options = (bound, axis, roots, shifts, in_order, out_order, blowup)
    if coefficients is None:
        return call(_LDE, (x,), out, device, threads, options)
    return _lde_with_coefficients(x, coefficients, out, device, threads, options)


def _lde_with_coefficients(
    x: object, coefficients: Any, out: Any, device: str | None, threads: int | None, options: tuple[Any, ...]
) -> Any:
    def run(target: object) -> Any:
        return call_on_residues(_LDE_WITH_COEFFICIENTS, (x,), out, device, threads, options, target)

    # The extension cannot see an overlap with an array that goes through a copy.
    for name, other in (("x", x), ("out", out)):
        if (
            isinstance(coefficients, np.ndarray)
            and isinstance(other, np.ndarray)
            and may_overlap(coefficients, other)
        ):
            raise ValueError(f"coefficients overlaps {name}, but must lie apart from it")
    if not holds_objects(coefficients):
        return run(coefficients)
    check_writable(coefficients, "coefficients")
    field = options[0]
    if out is None:
        result_type = "uint32" if max(field.moduli) < 2**31 else "uint64"
    else:
        result_type = "uint64" if holds_objects(out) else type_name(getattr(out, "dtype", "uint64"))
    with words_for(coefficients, field.is_wide, result_type) as words:
        return run(words)


@traceable
@repeatable
def encode(
    coefficients: object,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    axis: int = -1,
    root: Numbers | None = None,
    shift: Numbers | None = None,
    in_order: Order = "natural",
    out_order: Order = "natural",
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Take a polynomial's ``n`` coefficients to its ``n * blowup`` values at ``shift * root**k``.

    This is the second half of `lde`, whose other arguments, result and errors it shares. The coefficients
    are in `in_order`, and the lowest is first.

    Examples
    --------
    >>> papilio.encode([0, 1], 2, 17, shift=1)
    array([ 1, 13, 16,  4], dtype=uint32)
    """
    bound = to_field("field", field)
    roots, shifts = to_residues("root", root, bound), to_residues("shift", shift, bound)
    options = (bound, axis, roots, shifts, in_order, out_order, blowup)
    return call(_ENCODE, (coefficients,), out, device, threads, options)
