"""Whether arrays share memory, for an `out` that is filled from a copy, which the extension never sees."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

# The search is NP-hard. This many candidates take some milliseconds.
_MAX_WORK = 2**16


def may_overlap(a: NDArray[Any], b: NDArray[Any]) -> bool:
    """It is exact, but says true where a bounded search cannot decide."""
    try:
        return bool(np.shares_memory(a, b, max_work=_MAX_WORK))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def refuse_self_overlap(name: str, shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> None:
    """The strides are in bytes."""
    # Only its addresses are used.
    cells = as_strided(np.empty(1, f"V{itemsize}"), shape, strides)
    for axis in range(len(shape)):
        # Two cells that meet can be moved alike, until one is at 0 on the first axis where they differ.
        before = (slice(1),) * axis
        if may_overlap(cells[(*before, slice(1))], cells[(*before, slice(1, None))]):
            raise ValueError(
                f"{name} has shape {shape} and strides {strides} bytes, but must not overlap itself"
            )
