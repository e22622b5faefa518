"""Turns lists, scalars and NumPy arrays of any layout into arrays that the extension can read and write."""

import operator
import reprlib
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_REAL_TYPES = frozenset(np.dtype(code) for code in "?bhiqBHIQefd")
_TYPE_NAMES = {dtype: dtype.name for dtype in (*_REAL_TYPES, np.dtype("F"), np.dtype("D"))}
_OFFERED = "an integer type, float32 or float64"


def type_name(dtype: Any) -> str:
    """NumPy's name for a `dtype` argument, which may also be one of PyTorch's."""
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    try:
        parsed = np.dtype(dtype)
    except (TypeError, ValueError):
        raise TypeError(f"dtype is {dtype!r}, but must be {_OFFERED}") from None
    return _TYPE_NAMES.get(parsed) or parsed.name


def is_ready(value: object) -> bool:
    """Whether the extension can read `value` as it is."""
    if type(value) is not np.ndarray or not value.flags.aligned:
        return False
    # The strides of an aligned real array are whole elements; those of a complex one need not be.
    return value.dtype in _REAL_TYPES or (
        value.dtype in _TYPE_NAMES
        and (value.flags.forc or not any(stride % value.itemsize for stride in value.strides))
    )


def to_input(name: str, value: object, modulus: Callable[[], int] | None) -> Array:
    """Gives `value` as a ready array, copied only if it has to be.

    Integers that no 64-bit type holds are reduced by `modulus()`, or refused if there is no such function.
    """
    _refuse_masked(name, value)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None
    # NumPy reads a list as float64 where its integers are of both signed and unsigned 64-bit types.
    if array.dtype == object or (array.dtype == np.float64 and not hasattr(value, "__array__")):
        array = _from_objects(name, value, array, modulus)
    if is_ready(array):
        return array
    return array.astype(_native_type(name, array), order="C")


def to_output(out: Array) -> Array:
    """Gives a ready view of `out`, or else a new array from which to fill it."""
    _refuse_masked("out", out)
    if not out.flags.writeable:
        raise ValueError("out is read-only, but must be writable")
    array = np.asarray(out)
    if is_ready(array):
        return array
    dtype = _native_type("out", array)
    if _may_overlap_itself(array):
        raise ValueError(f"out has shape {out.shape} and strides {out.strides}, but must not overlap itself")
    return np.empty(array.shape, dtype)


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


def _from_objects(name: str, value: object, guess: Array, modulus: Callable[[], int] | None) -> Array:
    """Finds a type for Python numbers. `guess` is NumPy's reading of them, as objects or as float64."""
    if guess.dtype != object and not np.array_equal(guess, np.trunc(guess)):
        return guess
    items = np.asarray(value, dtype=object).ravel().tolist()
    try:
        integers = [int(item) if type(item) is np.bool_ else operator.index(item) for item in items]
    except TypeError:
        return guess if guess.dtype != object else _from_numbers(name, items).reshape(guess.shape)
    return _from_integers(name, integers, modulus).reshape(guess.shape)


def _from_numbers(name: str, items: list[Any]) -> Array:
    for item in items:
        if not isinstance(item, int | float | np.bool_ | np.integer | np.float32 | np.float16):
            raise TypeError(f"{name} holds {reprlib.repr(item)}, but must hold integers or real floats")
    return np.array(items, np.float64)


def _from_integers(name: str, integers: list[int], modulus: Callable[[], int] | None) -> Array:
    least, greatest = min(integers, default=0), max(integers, default=0)
    if least >= -(2**63) and greatest < 2**63:
        return np.array(integers, np.int64)
    if least >= 0 and greatest < 2**64:
        return np.array(integers, np.uint64)
    if modulus is None:
        bits = max(greatest, ~least).bit_length() + (least < 0)
        raise OverflowError(
            f"{name} holds integers that need {bits} bits, but they must all fit int64 or all fit uint64; "
            "convert them to floats if rounding is acceptable"
        )
    prime = modulus()
    return np.array([integer % prime for integer in integers], np.uint64)
