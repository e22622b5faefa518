"""Finds the masks that numpy.asarray would drop, also within lists.

A value is masked where the `mask` attribute of its array is true. That array may be what a dask collection
computes, the `data` of a wrapper, or what `__array__` gives. The NA of pandas is masked too.
"""

import array
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._libraries import as_foreign, masked_error, split_masked_tensor

# These hold neither a mask nor a derivative.
PLAIN_TYPES = frozenset((bool, int, float, complex, str, *np.sctypeDict.values()))
_FLAT_SEQUENCES = (str, bytes, bytearray, range, memoryview, array.array)
# NumPy's limit. It also ends the walk of a list that holds itself.
_MAX_AXES = 64

# The index of a part of an input, and that part's mask.
_Holes: TypeAlias = list[tuple[tuple[int, ...], Any]]


@dataclass(frozen=True, slots=True)
class MaskedInput:
    """An array that is read as floats of `dtype`, with NaN where `mask`, of the same shape, is not zero."""

    values: NDArray[Any]
    mask: NDArray[Any]
    dtype: np.dtype[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __getitem__(self, index: Any) -> "MaskedInput":
        return MaskedInput(self.values[index], self.mask[index], self.dtype)

    def copy_to(self, target: NDArray[Any]) -> NDArray[Any]:
        np.copyto(target, self.values, "unsafe")
        np.copyto(target, np.nan, where=self.mask.astype(bool, copy=False))
        return target

    def filled(self) -> NDArray[Any]:
        return self.copy_to(np.empty(self.shape, self.dtype))


def split_mask(name: str, value: object) -> tuple[Any, NDArray[Any] | None]:
    """Gives values that NumPy can read with no loss, and their mask if any of them is masked."""
    holes: _Holes = []
    values = _strip(name, value, (), holes)
    if not holes:
        return values, None
    shape = read_array(name, values).shape
    if len(holes) == 1 and holes[0][0] == ():
        return values, np.broadcast_to(holes[0][1], shape)
    mask = np.zeros(shape, bool)
    for index, part in holes:
        mask[index] |= np.asarray(part, bool)
    return values, mask


def unmasked(name: str, value: object) -> Any:
    """As `split_mask`, but a masked value is an error."""
    holes: _Holes = []
    values = _strip(name, value, (), holes)
    if holes:
        raise masked_error(name)
    return values


def refuse_masked_out(out: NDArray[Any], name: str = "out") -> None:
    if type(out) is not np.ndarray and _mask_of(out) is not None:
        raise masked_error(name, is_output=True)


def read_array(name: str, values: object) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None


def _strip(name: str, value: Any, index: tuple[int, ...], holes: _Holes) -> Any:
    """Gives `value`, which lies at `index` of the input, without its masks, and adds those to `holes`."""
    if type(value) in PLAIN_TYPES or (type(value) is np.ndarray and value.dtype != object):
        return value
    if len(index) > _MAX_AXES:
        raise ValueError(f"{name} is not a rectangular array of numbers: it is nested too deeply")
    if type(value) in (list, tuple) or _is_nested_sequence(value):
        if PLAIN_TYPES.issuperset(map(type, value)):
            return value
        return [_strip(name, item, (*index, place), holes) for place, item in enumerate(value)]
    if value is _pandas_missing():
        holes.append((index, True))
        return 0
    if parts := split_masked_tensor(name, value):
        value, mask = parts
        if mask.any():
            holes.append((index, np.asarray(mask.cpu())))
    if foreign := as_foreign(name, value):
        return foreign.array
    return _strip_array(name, value, index, holes)


def _is_nested_sequence(value: object) -> bool:
    return (
        isinstance(value, Sequence)
        and not isinstance(value, _FLAT_SEQUENCES)
        and not hasattr(value, "__array__")
    )


def _strip_array(name: str, value: Any, index: tuple[int, ...], holes: _Holes) -> Any:
    if hasattr(type(value), "__dask_graph__"):
        value = value.compute()
    if isinstance(value, np.ndarray):
        layers = [value]
    elif hasattr(value, "__array__"):
        layers = [value, _attribute(value, "data"), np.asanyarray(value)]
    elif _has_attribute(value, "mask") and hasattr(_attribute(value, "data"), "__array__"):
        layers = [value, np.asanyarray(value.data)]
    else:
        return value
    values = np.asarray(layers[-1])
    # Wrappers share one mask among their layers.
    masks = list({id(mask): mask for mask in map(_mask_of, layers) if mask is not None}.values())
    for mask in masks:
        if mask.shape not in ((), values.shape):
            raise ValueError(f"{name} has shape {values.shape}, but its mask has shape {mask.shape}")
        holes.append((index, mask))
        if values.dtype == object:
            values = np.where(mask, 0, values)
    if values.dtype == object and not PLAIN_TYPES.issuperset(map(type, values.flat)):
        values = values.copy()
        for place, item in np.ndenumerate(values):
            values[place] = _strip(name, item, (*index, *place), holes)
    return values


def _mask_of(value: Any) -> NDArray[Any] | None:
    """Gives None unless some value is masked."""
    if getattr(getattr(value, "dtype", None), "na_value", None) is _pandas_missing():
        mask = value.isna()
    elif (mask := _attribute(value, "mask")) is None or callable(mask):
        return None
    flags = np.asarray(mask)
    if flags.dtype.names:
        flags = flags != np.zeros((), flags.dtype)
    return flags if flags.any() else None


def _pandas_missing() -> object:
    """Where pandas is not loaded, it is an object that no input holds."""
    return getattr(sys.modules.get("pandas"), "NA", _pandas_missing)


def _has_attribute(value: object, name: str) -> bool:
    """A field, a column or a coordinate of that name, which `__getattr__` would find, is not one."""
    return hasattr(type(value), name) or name in getattr(value, "__dict__", ())


def _attribute(value: object, name: str) -> Any:
    return getattr(value, name, None) if _has_attribute(value, name) else None
