"""Products of polynomials modulo a number."""

from contextlib import suppress
from typing import Any, Literal, TypeAlias

from . import _core
from ._call import Operation, call
from ._entry import repeatable
from ._field import Field, FieldLike, show_number, to_field, to_numbers
from ._residues import Modulus, call_on_residues

Wrap: TypeAlias = Literal["cyclic", "negacyclic"]

_POLYMUL = Operation(_core.polymul, ("a", "b"), call_on_residues)


@repeatable
def polymul(
    a: object,
    b: object,
    modulus: FieldLike,
    *,
    wrap: Wrap | None = None,
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Multiply polynomials, whose coefficients lie along the last axis, lowest first.

    Parameters
    ----------
    a, b : array_like
        Coefficients, as `ntt` takes them, in any number. The other axes broadcast.
    modulus : int, str, list of int or Field
        Any number from 2 to ``2**64``, prime or not, or any field.
    wrap : {None, "cyclic", "negacyclic"}
        None gives all ``len(a) + len(b) - 1`` coefficients. The others take inputs of one length ``n``,
        and work modulo ``X**n - 1`` and ``X**n + 1``.
    out : array, optional
        Receives the result and sets its type. It may overlap the inputs.
    device, threads
        As in `ntt`.

    Returns
    -------
    array
        Canonical residues, of the types that `ntt` gives. A number up to ``2**64`` has one-word elements.

    Examples
    --------
    >>> papilio.polymul([1, 2, 3], [1, 10], 25)
    array([ 1, 12, 23,  5], dtype=uint32)
    >>> papilio.polymul([1, 2], [3, 4], 2**64, wrap="negacyclic").tolist()
    [18446744073709551611, 10]
    """
    return call(_POLYMUL, (a, b), out, device, threads, (_to_modulus(modulus), wrap))


def _to_modulus(value: object) -> Modulus:
    if not isinstance(value, str | Field):
        value = to_numbers("modulus", value, "an integer, a field's name, a list of primes or a Field")
    if not isinstance(value, int):
        return to_field("modulus", value)
    if 2 <= value <= 2**64:
        return value
    with suppress(ValueError):
        return to_field("modulus", value)
    raise ValueError(f"modulus is {show_number(value)}, but must be from 2 to 2^64, or a prime under 2^255")
