"""The options of convolution."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, SupportsComplex, SupportsFloat, TypeAlias

import numpy as np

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

    def settled(self) -> "Options":
        """The same in Python's own immutable values, which may be read more than once."""
        axes, window = (
            None if items is None else tuple(items) if np.iterable(items) else (items,)
            for items in (self.axes, self.window)
        )
        boundary = self.boundary.item() if getattr(self.boundary, "ndim", None) == 0 else self.boundary
        return self._replace(axes=axes, boundary=boundary, window=window)

    def convolved_axes(self, rank: int) -> tuple[int, ...]:
        """For options that are settled and checked."""
        return tuple(range(rank) if self.axes is None else (int(axis) % rank for axis in self.axes))
