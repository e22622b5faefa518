"""Convolves integers of any size, as 64-bit digits on one more convolved axis.

The digits of a product are the convolution of its factors' digits, before the carries. So the work grows
with the sum of the two widths, and not with their product.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ._numpy import Array
from ._options import Options
from ._words import from_words, to_words

# The extension's convolution of two ready arrays, into a new one.
Run: TypeAlias = Callable[[Array, Array, Options], Array]

_SIGN_BIT = np.uint64(2**63)


def convolve_integers(run: Run, a: Array, b: Array, options: Options) -> Array:
    """Takes and gives object arrays of integers, with an axis or more. `options` are settled and checked."""
    axes = options.convolved_axes(a.ndim)
    boundary = "zero" if options.mode == "valid" else options.boundary
    if not isinstance(boundary, str):
        # With its boundary, a is that number everywhere, plus a - number within its range.
        within = convolve_integers(run, a - boundary, b, options._replace(boundary="zero"))
        return np.asarray(within + boundary * b.sum(axes, keepdims=True))

    # The mode itself would crop the digits' axis too.
    window = options.wanted_cells(a.shape, b.shape)
    a_digits, b_digits = _to_digits(a), _to_digits(b)
    # Zeros keep the boundary of the digits' axis out of the sums that are taken.
    margin = 0 if boundary == "zero" else b_digits.shape[-1] - 1
    wanted = slice(margin, margin + a_digits.shape[-1] + b_digits.shape[-1] - 1)
    limbs = run(
        np.pad(a_digits, [(0, 0)] * a.ndim + [(margin, margin)]),
        b_digits,
        options._replace(
            mode="full",
            axes=(*axes, -1),
            boundary=boundary,
            window=(*window, wanted),
            dtype="object",
            clip=False,
        ),
    )
    # Limb k of digit d has the weight 2**(64 * (d + k)), and only the last limb has a sign.
    cells = _from_digits(limbs[..., -1])
    for index in reversed(range(limbs.shape[-1] - 1)):
        cells = (cells << 64) + from_words(limbs[..., index])
    return cells


def _bias(count: int) -> int:
    """Adding this takes each of `count` digits from int64 to uint64, which flips its top bit."""
    return int.from_bytes((2**63).to_bytes(8, "little") * count, "little")


def _to_digits(integers: Array) -> Array:
    """Gives int64 digits. With two bits to spare, a number plus the bias is from 0 to 2**(64 * count) - 1."""
    bits = max(integers.max(), -integers.min()).bit_length()
    count = (bits + 1) // 64 + 1
    return np.bitwise_xor(to_words(integers + _bias(count), count), _SIGN_BIT).view(np.int64)


def _from_digits(digits: Array) -> Array:
    """Undoes `_to_digits`, from the same bits as uint64."""
    return from_words(digits ^ _SIGN_BIT) - _bias(digits.shape[-1])
