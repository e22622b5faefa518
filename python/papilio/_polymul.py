"""Products of polynomials modulo a number."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._call import Operation, call, convert_and_call, prepare
from ._entry import entry_point, repeatable, traceable
from ._field import Field, FieldLike, show_number, to_field, to_numbers
from ._libraries import library_of
from ._numpy import Integers, holds_objects, type_name
from ._residues import (
    WIDE_WORDS,
    Modulus,
    call_on_residues,
    is_typed_array,
    is_wide,
    read_integers,
    residue_words,
    spread_moduli,
    write_residues,
)

Wrap: TypeAlias = Literal["cyclic", "negacyclic"]

_POLYMUL = Operation(_core.polymul, ("a", "b"), call_on_residues)


@traceable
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


class Multiplier:
    """Multiplies many polynomials of one shape and type by `b`, of which it keeps a copy and the spectrum.

    It never changes, and may be called from many threads at once. It is pickled as its arguments.

    Parameters
    ----------
    b : array_like
        As in `polymul`. Changing it later does not change the multiplier.
    a_shape : int or sequence of int
        The shape of every `a`, with its axis of words if it has one.
    a_dtype : data-type
        The type of every `a`, or `object` for integers of any size, on the host. In a 256-bit field it is
        uint64 for words, and `object` for Python integers.
    modulus, wrap, threads
        As in `polymul`.
    dtype : data-type, optional
        The result's integer type, which in `polymul` is set by `out`.
    device : str, optional
        Where every call runs. By default, where `b` is: so give "cuda" if `b` is on the host and the `a`s
        are on a GPU.

    Examples
    --------
    >>> times_x = papilio.Multiplier([0, 1, 0, 0], 4, int, 17, wrap="negacyclic")
    >>> times_x([1, 2, 3, 4])
    array([13,  1,  2,  3], dtype=uint32)
    """

    # Pickles name the module, and must outlive this private one.
    __module__ = "papilio"
    __slots__ = ("__weakref__", "_arguments", "_run")

    @entry_point
    def __init__(
        self,
        b: object,
        a_shape: Integers,
        a_dtype: object,
        modulus: FieldLike,
        *,
        wrap: Wrap | None = None,
        dtype: object = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        listed = tuple(a_shape) if np.iterable(a_shape) else a_shape
        lengths = to_numbers("a_shape", listed, "an integer or a sequence of integers")
        shape = (lengths,) if isinstance(lengths, int) else lengths
        a_type = type_name(a_dtype, "a_dtype")
        result_type = None if dtype is None else type_name(dtype)
        checked = _to_modulus(modulus)
        wide = is_wide(checked)

        # Python integers are reduced here, so the extension sees their residues in words.
        factor = words = read_integers("b", b)
        reduces_a, reduces_b = a_type == "object", _needs_reducing(b, factor, wide)
        moduli = spread_moduli(checked, [shape, factor.shape]) if reduces_a or reduces_b else np.empty(())
        if reduces_b:
            words = residue_words(factor, moduli, wide)
        a_layout = shape, a_type
        if reduces_a:
            a_layout = (*shape, WIDE_WORDS) if wide else np.broadcast_shapes(shape, moduli.shape), "uint64"

        def make(array: object, device: str | None, stream: int) -> _core.Multiplier:
            return _core.Multiplier(array, device, threads, stream, *a_layout, checked, wrap, result_type)

        bound, copy, device = prepare("Multiplier", make, words, device)
        self._arguments = {
            "b": factor.astype(object) if reduces_b else copy,
            "a_shape": shape,
            "a_dtype": a_type,
            "modulus": checked if isinstance(checked, int) else Field(modulus),
            "wrap": wrap,
            "dtype": result_type,
            "device": device,
            "threads": threads,
        }

        def convert(operation: Operation, inputs: tuple[object, ...], out: object, *others: Any) -> Any:
            a = _read_for_multiplier(inputs[0], shape, a_type, wide)
            if reduces_a:
                a = residue_words(a, moduli, wide)
            return write_residues(
                lambda target: convert_and_call(operation, (a,), target, *others),
                out,
                wide,
                as_objects=wide and reduces_a and reduces_b,
                word_type=bound.result_type,
            )

        start: Callable[..., Any] = convert if reduces_a else call
        operation, place = Operation(bound.run, ("a",), convert), bound.device

        def run(a: object, out: object) -> Any:
            return start(operation, (a,), out, place, None, ())

        self._run = repeatable(run)

    @entry_point
    def __call__(self, a: object, out: object = None) -> Any:
        """Gives a new array of the kind of `a`, or `out`, which holds the result's type or objects."""
        return self._run(a, out)

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments by their public names, which later releases keep, and a subclass's attributes."""
        return self._arguments, getattr(self, "__dict__", {})

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
        arguments, attributes = state
        Multiplier.__init__(self, **arguments)
        getattr(self, "__dict__", {}).update(attributes)


def _needs_reducing(given: object, integers: object, wide: bool) -> bool:
    """Whether an input, which was read as `integers`, is not yet in words that the extension takes."""
    return not is_typed_array(given) if wide else holds_objects(integers)


def _read_for_multiplier(given: object, a_shape: tuple[int, ...], a_type: str, wide: bool) -> Any:
    """Checks what the extension cannot, since it sees only words."""
    a = read_integers("a", given)
    if a_type != "object":
        if _needs_reducing(given, a, wide):
            raise TypeError(
                f"a holds Python integers, but this Multiplier is for {a_type}; a_dtype=object takes any"
            )
    elif library_of(a) or (wide and is_typed_array(given)):
        raise TypeError(
            f"a is an array of {type_name(a.dtype)}, but this Multiplier is for Python integers; "
            "make one with a_dtype=a.dtype"
        )
    elif a.shape != a_shape:
        raise ValueError(f"a has shape {a.shape}, but this Multiplier is for shape {a_shape}")
    return a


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
