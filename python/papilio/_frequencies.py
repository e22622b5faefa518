"""The lengths, frequencies and order of a spectrum's terms."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._entry import entry_point, traceable
from ._libraries import library_of
from ._masks import unmasked


@traceable
@entry_point
def next_fast_len(target: SupportsIndex, real: bool = False) -> int:
    """The least length from `target` on whose prime factors are at most 11, or at most 5 for `real` data.

    >>> papilio.fft.next_fast_len(1009)
    1024
    """
    return _core.next_fast_len(operator.index(target), bool(real))


def _in_library(frequencies: Any, xp: Any, device: Any) -> Any:
    if xp is None and device not in (None, "cpu"):
        raise ValueError(f"device is {device!r}, which needs an array library as xp, such as torch")
    return (
        frequencies
        if xp is None
        else xp.asarray(frequencies, **({} if device is None else {"device": device}))
    )


@entry_point
def fftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Any:
    """The frequencies of the terms of `fft`, for `n` samples that lie `d` apart.

    The result is a NumPy array, or one of the library `xp` on its `device`.

    >>> papilio.fft.fftfreq(4, 0.5)
    array([ 0. ,  0.5, -1. , -0.5])
    """
    return _in_library(np.fft.fftfreq(n, d), xp, device)


@entry_point
def rfftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Any:
    """As `fftfreq`, for the terms of `rfft`.

    >>> papilio.fft.rfftfreq(4, 0.5)
    array([0. , 0.5, 1. ])
    """
    return _in_library(np.fft.rfftfreq(n, d), xp, device)


def _shift(name: str, x: Any, axes: Any) -> Any:
    """Another library shifts its own arrays, and so keeps their derivatives."""
    if library := library_of(x):
        return getattr(library.namesake(".fft"), name)(x, axes)
    return getattr(np.fft, name)(unmasked("x", x), axes)


@traceable
@entry_point
def fftshift(x: object, axes: int | Iterable[int] | None = None) -> Any:
    """Moves the term of frequency zero to the middle of `axes`, or of all. The result is of the input's kind.

    >>> papilio.fft.fftshift([0, 1, 2, -2, -1])
    array([-2, -1,  0,  1,  2])
    """
    return _shift("fftshift", x, axes)


@traceable
@entry_point
def ifftshift(x: object, axes: int | Iterable[int] | None = None) -> Any:
    """Undoes `fftshift`.

    >>> papilio.fft.ifftshift([-2, -1, 0, 1, 2])
    array([ 0,  1,  2, -2, -1])
    """
    return _shift("ifftshift", x, axes)
