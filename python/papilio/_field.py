"""Prime fields, and the arguments that name a field or one of its elements."""

import operator
import reprlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from . import _core
from ._call import Operation, call
from ._entry import entry_point, repeatable, traceable
from ._masks import unmasked
from ._numpy import holds_objects
from ._power import MUL, power
from ._residues import NUMBER_LIMIT, call_on_residues, read_integers

# One integer, or one for each prime of a list.
Numbers: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
FieldLike: TypeAlias = "Field | str | Numbers"

_ADD = Operation(_core.add, ("a", "b"), call_on_residues)
_SUB = Operation(_core.sub, ("a", "b"), call_on_residues)
_INV = Operation(_core.inv, ("a",), call_on_residues)
_MUL_ADD = Operation(_core.mul_add, ("a", "b", "c"), call_on_residues)
_DOT = Operation(_core.dot, ("a", "b"), call_on_residues)
_POWERS = Operation(_core.powers, ("x",), call_on_residues)


class Field:
    """A prime with a convention for its roots of unity, or a list of primes. It is immutable.

    Parameters
    ----------
    field : str, int, list of int or Field
        "goldilocks", "goldilocks-plonky2", "babybear", "babybear-risc0", "koalabear", "bn254" or
        "bls12-381"; any prime under ``2**255``; or a list of primes under ``2**62``, one for each index
        of an array's first axis.

    Notes
    -----
    The arithmetic takes arrays, lists and scalars, which broadcast as in NumPy. Elements, results, `out`,
    `device` and `threads` are as in `ntt`. On a GPU's arrays a call only enqueues work, except `inv` and a
    `pow` that may meet a zero with a negative exponent, which wait.

    Examples
    --------
    >>> f = papilio.Field(17)
    >>> f.mul([1, 2, -3], 10)
    array([10,  3,  4], dtype=uint32)
    >>> papilio.ntt([0, 1, 0, 0], f)
    array([ 1, 13, 16,  4], dtype=uint32)
    """

    # Pickles name the module, and must outlive this private one.
    __module__ = "papilio"
    __slots__ = ("_bound", "_literal")
    _bound: _core.Field

    @entry_point
    def __init__(self, field: FieldLike) -> None:
        self._bound = to_field("field", field)
        # It stands for the field in a graph of torch.compile.
        self._literal = repr(argument_for(self._bound))

    @property
    @entry_point
    def modulus(self) -> Any:
        """The prime, or the list of them.

        >>> papilio.Field("babybear").modulus
        2013265921
        """
        return self._one_or_list(self._bound.moduli)

    @property
    @entry_point
    def shift(self) -> Any:
        """The default shift of `lde`, or a list with one for each prime.

        >>> papilio.Field([17, 97]).shift
        [3, 5]
        """
        return self._one_or_list(self._bound.shifts())

    @entry_point
    def root_of_unity(self, n: int) -> Any:
        """The default root of a cyclic `ntt` of length `n`, or a list with one for each prime.

        >>> papilio.Field("goldilocks").root_of_unity(4) == 2**48
        True
        """
        return self._one_or_list(self._bound.roots_of_unity(n))

    @entry_point
    def negacyclic_root(self, n: int) -> Any:
        """The default root of a negacyclic `ntt` of length `n`, or a list with one for each prime.

        Its order is ``2 * n``.

        >>> papilio.Field([17, 97]).negacyclic_root(4)
        [2, 33]
        """
        return self._one_or_list(self._bound.negacyclic_roots(n))

    @traceable
    @repeatable
    def add(
        self,
        a: object,
        b: object,
        *,
        out: object = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """Give ``a + b``.

        >>> papilio.Field([17, 97]).add([[10, 20], [10, 20]], 10)
        array([[ 3, 13],
               [20, 30]], dtype=uint32)
        """
        return call(_ADD, (a, b), out, device, threads, (self._bound,))

    @traceable
    @repeatable
    def sub(
        self,
        a: object,
        b: object,
        *,
        out: object = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """Give ``a - b``.

        >>> papilio.Field(17).sub(0, [1, 2])
        array([16, 15], dtype=uint32)
        """
        return call(_SUB, (a, b), out, device, threads, (self._bound,))

    @traceable
    @repeatable
    def mul(
        self,
        a: object,
        b: object,
        *,
        out: object = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """Give ``a * b``.

        >>> papilio.Field("bn254").mul([2**64, -1], [2, -1])
        array([36893488147419103232, 1], dtype=object)
        """
        return call(MUL, (a, b), out, device, threads, (self._bound,))

    # A repeated call has room for only two inputs.
    @traceable
    @entry_point
    def mul_add(
        self,
        a: object,
        b: object,
        c: object,
        *,
        out: object = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """Give ``a * b + c``.

        >>> papilio.Field(17).mul_add([1, 2, 3], 10, -1)
        array([ 9,  2, 12], dtype=uint32)
        """
        return call(_MUL_ADD, (a, b, c), out, device, threads, (self._bound,))

    @traceable
    @repeatable
    def pow(
        self,
        a: object,
        exponent: object,
        *,
        out: object = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """Give ``a ** exponent``, where ``0 ** 0`` is 1.

        Exponents are plain integers of any size, in 256-bit fields too. A negative one inverts.

        >>> papilio.Field(17).pow(2, [-1, 0, 1, 5, 10**30])
        array([ 9,  1,  2, 15,  1], dtype=uint32)
        """
        return power(self._bound, a, exponent, out, device, threads)

    @traceable
    @repeatable
    def inv(
        self, a: object, *, out: object = None, device: str | None = None, threads: int | None = None
    ) -> Any:
        """Give ``1 / a``. A zero raises ValueError.

        >>> papilio.Field(17).inv([1, 2, 3])
        array([1, 9, 6], dtype=uint32)
        """
        return call(_INV, (a,), out, device, threads, (self._bound,))

    @traceable
    @repeatable
    def dot(
        self,
        a: object,
        b: object,
        axis: int = -1,
        *,
        out: object = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """Sum ``a * b`` along one axis of the shape that they broadcast to, which the result lacks.

        It cannot be the axis of a list's primes. An empty sum is 0. `out` must not overlap an input.

        >>> papilio.Field(17).dot([[1, 2], [3, 4]], [1, 10])
        array([4, 9], dtype=uint32)
        """
        return call(_DOT, (a, b), out, device, threads, (self._bound, axis))

    @traceable
    @repeatable
    def powers(
        self, x: object, n: int, *, out: object = None, device: str | None = None, threads: int | None = None
    ) -> Any:
        """Give ``1, x, ..., x**(n - 1)`` for each element of `x`, along a new last axis.

        With a list of primes, a scalar serves them all. `out` must not overlap `x`.

        >>> papilio.Field([17, 97]).powers(5, 4)
        array([[ 1,  5,  8,  6],
               [ 1,  5, 25, 28]], dtype=uint32)
        """
        if self._bound.is_list:
            x = integers = read_integers("x", x)
            # A number beyond a word is reduced here, and so needs a place for each residue.
            if holds_objects(integers) and integers.ndim == 0:
                x = np.broadcast_to(integers, len(self._bound.moduli))
        return call(_POWERS, (x,), out, device, threads, (self._bound, n))

    def __eq__(self, other: object) -> bool:
        return self._bound.name == other._bound.name if isinstance(other, Field) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._bound.name)

    def __repr__(self) -> str:
        return f"papilio.Field({self._argument()!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._argument(),)

    def _argument(self) -> Any:
        argument = argument_for(self._bound)
        return list(argument) if isinstance(argument, tuple) else argument

    def _one_or_list(self, numbers: tuple[int, ...]) -> Any:
        return list(numbers) if self._bound.is_list else numbers[0]


_core.set_field_type(Field)


def to_field(name: str, value: object) -> _core.Field:
    """The field that the argument `name` stands for."""
    if isinstance(value, str):
        return _make_field(name, value)
    if isinstance(value, Field):
        return value._bound
    return _make_field(name, to_numbers(name, value, "a name, a prime, a list of primes or a Field"))


def argument_for(field: _core.Field) -> str | int | tuple[int, ...]:
    """The inverse of `to_field`."""
    if not field.name[0].isdigit():
        return field.name
    return field.moduli if field.is_list else field.moduli[0]


def to_numbers(name: str, value: Any, expected: str) -> int | tuple[int, ...]:
    """Reads an integer, or a sequence of them."""
    if type(value) is int:
        return value
    # Some arrays of one element pass for integers.
    items = unmasked(name, value).tolist() if hasattr(value, "tolist") else value
    try:
        if isinstance(items, list | tuple | range):
            return tuple(map(operator.index, items))
        if not isinstance(items, bool):
            return operator.index(items)
    except TypeError:
        pass
    raise TypeError(f"{name} is {reprlib.repr(value)}, but must be {expected}")


def to_residues(name: str, value: object, field: _core.Field) -> tuple[int, ...]:
    """Reads a root or a shift, as no number for the default, as one, or as one for each prime."""
    if value is None:
        return ()
    if type(value) is int and 0 <= value < NUMBER_LIMIT:
        return (value,)
    numbers = to_numbers(name, value, "an integer, or a list of them for a list of primes")
    primes = field.moduli
    if isinstance(numbers, int):
        return tuple(numbers % prime for prime in primes)
    if not field.is_list:
        raise TypeError(f"{name} is a list, but must be one integer, as the field is not a list of primes")
    if len(numbers) != len(primes):
        raise ValueError(
            f"{name} is a list of {len(numbers)}, but must be one integer or a list of {len(primes)}, "
            "with one for each prime"
        )
    return tuple(map(operator.mod, numbers, primes))


def show_number(number: int) -> str:
    """Python refuses to print an integer of thousands of digits."""
    return str(number) if number.bit_length() <= 512 else f"a number of {number.bit_length()} bits"


# Making a field tests its primes and may factor p - 1.
@lru_cache(maxsize=256)
def _make_field(name: str, value: str | int | tuple[int, ...]) -> _core.Field:
    if isinstance(value, str):
        return _core.Field.named(value)
    if isinstance(value, int):
        if not 2 <= value < 2**255:
            raise ValueError(f"{name} is {show_number(value)}, but must be a prime under 2^255")
        return _core.Field.of(value)
    for prime in value:
        if not 2 <= prime < 2**62:
            raise ValueError(f"{name} holds {show_number(prime)}, but a list must hold primes under 2^62")
    return _core.Field.of_list(value)
