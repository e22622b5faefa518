"""The bit-reversal permutation."""

from typing import Any

import numpy as np

from . import _core
from ._call import Operation, call
from ._entry import repeatable, traceable
from ._libraries import library_of
from ._numpy import is_ready, to_array

_BIT_REVERSE = Operation(_core.bit_reverse, ("x",))


@traceable
@repeatable
def bit_reverse(x: object, axis: int = -1) -> Any:
    """Give a copy of `x` in which element ``k`` of one axis lies at the bit reversal of ``k``.

    Parameters
    ----------
    x : array_like
        A NumPy array of any type, objects too; a CuPy, PyTorch or JAX array; or a list.
    axis : int
        The axis, whose length is a power of two. It counts every axis, so for 256-bit elements held as
        four words the last axis of elements is -2.

    Returns
    -------
    array
        Of the kind, type and shape of `x`, where it is.

    Examples
    --------
    >>> papilio.bit_reverse(range(8))
    array([0, 4, 2, 6, 1, 5, 3, 7])
    """
    if type(x) is not np.ndarray and not library_of(x):
        x = to_array("x", x)
    if isinstance(x, np.ndarray) and not is_ready(x):
        return x.ravel()[bit_reverse(np.arange(x.size).reshape(x.shape), axis)]
    return call(_BIT_REVERSE, (x,), None, None, None, (axis,))
