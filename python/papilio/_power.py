"""Powers in a field, for exponents of any size and sign."""

from typing import Any

import numpy as np

from . import _core
from ._call import Operation, call
from ._numpy import Array
from ._residues import NUMBER_LIMIT, WIDE_WORDS, call_on_residues, read_integers, spread_moduli
from ._words import to_words

MUL = Operation(_core.mul, ("a", "b"), call_on_residues)
_POW = Operation(_core.pow, ("a", "exponent"), call_on_residues)
_POW_BY_NUMBER = Operation(_core.pow_by_number, ("a",), call_on_residues)


def power(
    field: _core.Field, a: object, exponent: object, out: object, device: str | None, threads: int | None
) -> Any:
    if type(exponent) is int and 0 <= exponent < NUMBER_LIMIT:
        return call(_POW_BY_NUMBER, (a,), out, device, threads, (field, exponent))
    exponents = read_integers("exponent", exponent)
    if isinstance(exponents, np.ndarray) and exponents.dtype == object:
        return _power_beyond_a_word(field, a, exponents, out, device, threads)
    return call(_POW, (a, exponents), out, device, threads, (field,))


def _power_beyond_a_word(
    field: _core.Field, a: object, exponents: Array, out: object, device: str | None, threads: int | None
) -> Any:
    def step(base: object, by: object, into: object = None) -> Any:
        return power(field, base, by, into, device, threads)

    # Inverting comes first, so that a zero is refused.
    if np.any(exponents < 0):
        a = step(a, np.where(exponents < 0, -1, 1))

    # Exponents count modulo p - 1; but a positive one stays positive, as 0**0 differs from 0**(p - 1).
    order = spread_moduli(field, [read_integers("a", a).shape, exponents.shape]) - 1
    reduced = np.asarray(
        np.frompyfunc(lambda e, n: e and (abs(e) - 1) % n + 1, 2, 1)(exponents, order), object
    )
    if reduced.ndim == 0:
        return step(a, int(reduced), out)
    if not field.is_wide:
        return step(a, reduced.astype(np.uint64), out)

    # Horner's rule on the exponents' words.
    words = to_words(reduced, WIDE_WORDS)
    result = step(a, words[..., 3])
    for index in (2, 1, 0):
        factors = step(result, 2**64), step(a, words[..., index])
        result = call(MUL, factors, out if index == 0 else None, device, threads, (field,))
    return result
