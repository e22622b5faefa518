"""Turns lists, scalars and NumPy arrays of any layout into arrays that the extension can read and write."""

import operator
import reprlib
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Integers: TypeAlias = Iterable[SupportsIndex] | SupportsIndex | None

_REAL_TYPES = frozenset(np.dtype(code) for code in "?bhiqBHIQefd")
_TYPE_NAMES = {dtype: dtype.name for dtype in (*_REAL_TYPES, np.dtype("F"), np.dtype("D"))}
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
    if type(dtype).__module__ == "torch":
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


def to_indices(name: str, given: Any) -> tuple[int, ...] | None:
    """Reads axes or lengths as SciPy does."""
    if given is None:
        return None
    try:
        return tuple(map(operator.index, given if np.iterable(given) else (given,)))
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers, but is {given!r}") from None


def is_ready(value: object) -> bool:
    """Whether the extension can read `value` as it is."""
    if type(value) is not np.ndarray or not value.flags.aligned:
        return False
    # The strides of an aligned real array are whole elements; those of a complex one need not be.
    return value.dtype in _REAL_TYPES or (
        value.dtype in _TYPE_NAMES
        and (value.flags.forc or not any(stride % value.itemsize for stride in value.strides))
    )


def to_array(name: str, value: object) -> Array:
    """Reads `value` as NumPy does, but keeps integers whole: as objects, if no 64-bit type holds them all."""
    array = _read(name, value)
    # NumPy reads a list as float64 where its integers are of both signed and unsigned 64-bit types.
    if array.dtype == object or (
        array.dtype == np.float64 and not hasattr(value, "__array__") and (array == np.trunc(array)).all()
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
    return array


def to_numbers(name: str, value: object, exact: bool) -> Array:
    """As `to_input`, but integers that no type holds stay Python's own, in an object array.

    Those among floats are rounded to float64, unless the result is to be `exact`.
    """
    array = to_array(name, value)
    if array.dtype == object or (exact and _may_be_rounded(array, value)):
        objects = array if array.dtype == object else np.asarray(value, object)
        items = [_to_number(name, item) for item in objects.flat]
        dtype = number_type(items)
        if dtype == "int64" or (exact and not all(map(_is_float64, items))):
            dtype = "object"
        array = np.array(items, dtype).reshape(array.shape)
    if is_ready(array) or array.dtype == object:
        return array
    return array.astype(_native_type(name, array), order="C")


def number_type(items: Iterable[complex]) -> str:
    """The type that Python's numbers promote to, whatever their sizes."""
    types = set(map(type, items))
    return "complex128" if complex in types else "float64" if float in types else "int64"


def holds_objects(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def to_integers(name: str, value: object) -> Array:
    """As `to_array`, but refuses all except integers."""
    array = _read(name, value)
    if array.dtype.kind in "biu":
        return array
    if array.dtype != object and hasattr(value, "__array__"):
        raise TypeError(f"{name} holds {array.dtype}, but must hold integers")
    return _from_integers(name, value)


def check_writable(out: Array) -> None:
    _refuse_masked("out", out)
    if not out.flags.writeable:
        raise ValueError("out is read-only, but must be writable")
    # The extension makes an exact test of the arrays that it writes itself.
    if not is_ready(np.asarray(out)) and _may_overlap_itself(out):
        raise ValueError(f"out has shape {out.shape} and strides {out.strides}, but must not overlap itself")


def to_output(out: Array) -> Array:
    """Gives a ready view of `out`, or else a new array from which to fill it."""
    check_writable(out)
    array = np.asarray(out)
    return array if is_ready(array) else np.empty(array.shape, _native_type("out", array))


def _read(name: str, value: object) -> Array:
    _refuse_masked(name, value)
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None


def _native_type(name: str, array: Array) -> np.dtype[Any]:
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    if dtype not in _TYPE_NAMES:
        raise TypeError(f"{name} holds {array.dtype}, but must hold {_OFFERED}")
    return dtype


def _refuse_masked(name: str, value: object) -> None:
    # No masked array exists until numpy.ma is loaded, which is slow.
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(value, masked.MaskedArray) and masked.is_masked(value):
        raise TypeError(f"{name} has masked values, which would be ignored; pass {name}.filled(0)")


def _may_overlap_itself(array: Array) -> bool:
    span = array.itemsize
    for stride, length in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if length > 1 and stride < span:
            return array.size > 0
        span += stride * (length - 1)
    return False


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


def _may_be_rounded(array: Array, value: object) -> bool:
    """Whether NumPy may have rounded an integer when it read `value` as `array`."""
    is_sequence = not hasattr(value, "__array__")
    return is_sequence and array.dtype.char in "dD" and bool((abs(array.real) >= 2**53).any())


def _to_number(name: str, item: Any) -> complex:
    """Gives an int, a float or a complex, and none of their subclasses."""
    number = item[()] if isinstance(item, np.ndarray) else item
    for plain, types in _NUMBER_TYPES:
        if isinstance(number, types):
            return plain(number)
    raise TypeError(f"{name} holds {reprlib.repr(item)}, but must hold integers, floats or complex numbers")


def _is_float64(number: complex) -> bool:
    return not isinstance(number, int) or (abs(number) <= sys.float_info.max and float(number) == number)
