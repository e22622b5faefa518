"""The options of convolution."""

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, SupportsComplex, SupportsFloat, TypeAlias

import numpy as np

from ._masks import split_mask, unmasked

Mode: TypeAlias = Literal["full", "same", "valid"]
Boundary: TypeAlias = (
    Literal["zero", "wrap", "reflect", "mirror", "nearest"] | SupportsFloat | SupportsComplex
)
Window: TypeAlias = slice | Iterable[slice] | None
NanPolicy: TypeAlias = Literal["propagate", "interpolate"]
Rounding: TypeAlias = Literal["nearest", "up", "down", "zero"]
Subnormals: TypeAlias = Literal["keep", "flush"]
Method: TypeAlias = Literal["auto", "direct", "transform"]


class Options(NamedTuple):
    """Names the items of the tuple that the extension takes and checks."""

    mode: Mode
    axes: Any
    boundary: Any
    window: Any
    nan: NanPolicy
    exact: bool
    rounding: Rounding
    subnormals: Subnormals
    dtype: str | None
    method: Method
    max_memory: int | None
    clip: bool
    min_weight: float
    sum_axes: Any

    def settled(self) -> "Options":
        """The same in Python's own immutable values, which may be read more than once."""
        axes, window, sum_axes = (
            None if items is None else tuple(items) if np.iterable(items) else (items,)
            for items in (self.axes, self.window, self.sum_axes)
        )
        boundary = self.boundary.item() if getattr(self.boundary, "ndim", None) == 0 else self.boundary
        return self._replace(axes=axes, boundary=boundary, window=window, sum_axes=sum_axes)

    def convolved_axes(self, rank: int) -> tuple[int, ...]:
        """For options that are settled and checked."""
        if self.axes is None:
            return tuple(axis for axis in range(rank) if axis not in self.summed_axes(rank))
        return tuple(int(axis) % rank for axis in self.axes)

    def summed_axes(self, rank: int) -> tuple[int, ...]:
        """For options that are settled and checked."""
        return tuple(int(axis) % rank for axis in self.sum_axes or ())

    def wanted_cells(self, a_shape: tuple[int, ...], b_shape: tuple[int, ...]) -> list[slice]:
        """The window that stands for the mode. For options that are settled and checked."""
        lengths = [(a_shape[axis], b_shape[axis]) for axis in self.convolved_axes(len(a_shape))]
        if self.mode == "same":
            return [slice((n - 1) // 2, (n - 1) // 2 + m) for m, n in lengths]
        if self.mode == "valid":
            return [slice(min(m, n) - 1, max(m, n)) for m, n in lengths]
        return list(self.window or [slice(None)] * len(lengths))


def read_boundary(boundary: Any, nan: NanPolicy) -> Any:
    """An array without axes may hold a mask or a derivative, which taking its number would drop."""
    if getattr(boundary, "ndim", None) != 0:
        return boundary
    if nan != "interpolate":
        return unmasked("boundary", boundary)
    value, mask = split_mask("boundary", boundary)
    return value if mask is None else math.nan
