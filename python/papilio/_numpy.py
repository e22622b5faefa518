"""Turns lists, scalars and NumPy arrays of any layout into arrays that the extension can read and write."""

import operator
import reprlib
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._libraries import is_bfloat
from ._masks import read_array, refuse_masked_out, unmasked
from ._overlap import refuse_self_overlap
from ._torch_modes import to_size

Array: TypeAlias = NDArray[Any]
Integers: TypeAlias = Iterable[SupportsIndex] | SupportsIndex | None

_REAL_TYPES = frozenset(np.dtype(code) for code in "?bhiqBHIQefd")
OFFERED_TYPES = _REAL_TYPES | frozenset(np.dtype(code) for code in "FD")
_TYPE_NAMES = {dtype: dtype.name for dtype in OFFERED_TYPES}
# These may hold one integer that operator.index does not see.
_NO_INDEX = frozenset((np.bool_, np.ndarray))
_NUMBER_TYPES: tuple[tuple[Callable[[Any], complex], tuple[type, ...]], ...] = (
    (int, (int, np.bool_, np.integer)),
    (float, (float, np.float32, np.float16)),
    (complex, (complex, np.complex64)),
)
_OFFERED = "an integer type, float16, float32, float64, complex64 or complex128"


def type_name(dtype: Any, name: str = "dtype") -> str:
    """NumPy's name for a `dtype` argument, which may also be one of PyTorch's."""
    if type(dtype).__module__ == "torch" or (isinstance(dtype, str) and dtype == "bfloat16"):
        return str(dtype).removeprefix("torch.")
    try:
        parsed = np.dtype(dtype)
    except (TypeError, ValueError):
        raise TypeError(f"{name} is {dtype!r}, but must be {_OFFERED}") from None
    return _TYPE_NAMES.get(parsed) or parsed.name


def element_type(name: str, array: Any) -> np.dtype[Any]:
    """NumPy's type for the elements of any library's array."""
    if (held := type_name(array.dtype)) not in _TYPE_NAMES.values():
        raise TypeError(f"{name} holds {held}, but must hold {_OFFERED}")
    return np.dtype(held)


def holding_type(name: str, array: Any) -> np.dtype[Any]:
    """As `element_type`, but float32 for bfloat16, which NumPy lacks."""
    return np.dtype(np.float32) if is_bfloat(array) else element_type(name, array)


def to_indices(name: str, given: Any) -> tuple[int, ...] | None:
    """Reads axes or lengths as SciPy does."""
    if given is None:
        return None
    try:
        return tuple(map(to_size, given if np.iterable(given) else (given,)))
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers, but is {given!r}") from None


def is_ready(value: object) -> bool:
    """Whether the extension can read `value` as it is."""
    if type(value) is not np.ndarray or not value.flags.aligned:
        return False
    # The strides of an aligned real array are whole elements; those of a complex one need not be.
    return value.dtype in _REAL_TYPES or (
        value.dtype in OFFERED_TYPES
        and (value.flags.forc or not any(stride % value.itemsize for stride in value.strides))
    )


def to_array(name: str, value: object) -> Array:
    """Reads `value` as NumPy does, but keeps integers whole: as objects, if no 64-bit type holds them all."""
    return _to_array(name, unmasked(name, value))


def _to_array(name: str, value: object) -> Array:
    array = read_array(name, value)
    # NumPy reads a list as float64 where its integers are of both signed and unsigned 64-bit types.
    if array.dtype == object or (
        array.dtype == np.float64 and _is_from_items(array, value) and (array == np.trunc(array)).all()
    ):
        with suppress(TypeError):
            return _from_integers(name, value)
    return array


def to_input(name: str, value: object) -> Array:
    """Gives `value` as a ready array, copied only if it has to be."""
    array = to_numbers(name, value, exact=False)
    if array.dtype == object:
        least, greatest = min(array.flat), max(array.flat)
        bits = max(greatest, ~least).bit_length() + (least < 0)
        raise OverflowError(
            f"{name} holds integers that need {bits} bits, but they must all fit int64 or all fit uint64; "
            "convert them to floats if rounding is acceptable"
        )
    return array if is_ready(array) else array.astype(native_type(name, array), order="C")


def to_numbers(name: str, value: object, exact: bool) -> Array:
    """Gives an array of a type that is offered, in any layout, or of the integers that no type holds.

    Those among floats are rounded to float64, unless the result is to be `exact`.
    """
    value = unmasked(name, value)
    array = _to_array(name, value)
    if array.dtype == object or (exact and _may_be_rounded(array, value)):
        objects = array if array.dtype == object else np.asarray(value, object)
        items = [_to_number(name, item) for item in objects.flat]
        dtype = number_type(items)
        if dtype == "int64" or (exact and not all(map(_is_float64, items))):
            dtype = "object"
        array = np.array(items, dtype).reshape(array.shape)
    if array.dtype != object:
        native_type(name, array)
    return array


def number_type(items: Iterable[complex]) -> str:
    """The type that Python's numbers promote to, whatever their sizes."""
    types = set(map(type, items))
    return "complex128" if complex in types else "float64" if float in types else "int64"


def holds_objects(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def to_integers(name: str, value: object) -> Array:
    """As `to_array`, but refuses all except integers."""
    value = unmasked(name, value)
    array = read_array(name, value)
    if array.dtype.kind in "biu":
        return array
    if array.dtype != object and hasattr(value, "__array__"):
        raise TypeError(f"{name} holds {array.dtype}, but must hold integers")
    return _from_integers(name, value)


def check_writable(out: Array, name: str = "out") -> None:
    refuse_masked_out(out, name)
    if not out.flags.writeable:
        raise ValueError(f"{name} is read-only, but must be writable")
    # The extension tests the arrays that it writes itself.
    if not (out.flags.forc or is_ready(np.asarray(out))):
        refuse_self_overlap(name, out.shape, out.strides, out.itemsize)


def to_output(name: str, out: Array) -> Array:
    """Gives a ready view of `out`, or else a new array from which to fill it."""
    check_writable(out, name)
    array = np.asarray(out)
    return array if is_ready(array) else np.empty(array.shape, native_type(name, array))


def native_type(name: str, array: Array) -> np.dtype[Any]:
    """The type of `array` in this machine's byte order. One that is not offered is an error."""
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    if dtype not in OFFERED_TYPES:
        raise TypeError(f"{name} holds {array.dtype}, but must hold {_OFFERED}")
    return dtype


def _from_integers(name: str, value: object) -> Array:
    items = np.asarray(value, dtype=object)
    integers = []
    for item in items.ravel().tolist():
        try:
            integers.append(operator.index(item.tolist() if type(item) in _NO_INDEX else item))
        except TypeError:
            raise TypeError(f"{name} holds {reprlib.repr(item)}, but must hold integers") from None
    least, greatest = min(integers, default=0), max(integers, default=0)
    if least >= -(2**63) and greatest < 2**63:
        return np.array(integers, np.int64).reshape(items.shape)
    return np.array(integers, np.uint64 if least >= 0 and greatest < 2**64 else object).reshape(items.shape)


def _is_from_items(array: Array, value: object) -> bool:
    """Whether NumPy chose the type of `array` from the items of `value`, which is no array and no buffer."""
    return array.flags.owndata and not hasattr(value, "__array__")


def _may_be_rounded(array: Array, value: object) -> bool:
    """Whether NumPy may have rounded an integer when it read `value` as `array`."""
    return (
        _is_from_items(array, value) and array.dtype.char in "dD" and bool((abs(array.real) >= 2**53).any())
    )


def _to_number(name: str, item: Any) -> complex:
    """Gives an int, a float or a complex, and none of their subclasses."""
    number = item[()] if isinstance(item, np.ndarray) else item
    for plain, types in _NUMBER_TYPES:
        if isinstance(number, types):
            return plain(number)
    raise TypeError(f"{name} holds {reprlib.repr(item)}, but must hold integers, floats or complex numbers")


def _is_float64(number: complex) -> bool:
    return not isinstance(number, int) or (abs(number) <= sys.float_info.max and float(number) == number)
