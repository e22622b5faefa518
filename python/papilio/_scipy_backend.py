"""Serves the calls of scipy.fft, and leaves those that Papilio cannot make to SciPy."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ._libraries import library_of

# Papilio declines long double, so its transform tells whether another back end answers.
_PROBE = np.zeros(1, np.longdouble)


def serve(function: Callable[..., Any] | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Gives NotImplemented to decline. `function` is Papilio's namesake of SciPy's, if it has one."""
    x = args[0] if args else kwargs.get("x")
    dtype = getattr(x, "dtype", None)
    if function is None or (isinstance(dtype, np.dtype) and dtype.char in "gG"):
        if x is not _PROBE:
            _reach_scipy()
        return NotImplemented
    # Cosine and sine transforms have a `type` before `workers`.
    if len(args) < 6 + function.__name__.lstrip("i").startswith("d") and kwargs.get("workers") is None:
        kwargs = {**kwargs, "workers": sys.modules["scipy.fft"].get_workers()}
    try:
        return function(*args, **kwargs)
    except (TypeError, ValueError, OverflowError):
        # SciPy would take another library's array to the host, and drop its derivatives.
        if library_of(x) or not _reach_scipy():
            raise
    return NotImplemented


def _reach_scipy() -> bool:
    """Makes sure that a declined call has a back end to go to. It is false where the caller set `only`."""
    if _is_answered():
        return True
    _register_scipy()
    return _is_answered()


def _is_answered() -> bool:
    try:
        sys.modules["scipy.fft"].fft(_PROBE)
    except NotImplementedError:
        return False
    return True


@cache
def _register_scipy() -> None:
    """scipy.fft.set_global_backend has put Papilio in the place of SciPy's own back end."""
    sys.modules["scipy.fft"].register_backend("scipy")
