"""Python integers as a last axis of 64-bit words, the lowest first, and back."""

import numpy as np

from ._numpy import Array


def to_words(integers: Array, count: int) -> Array:
    """Takes integers from 0 to 2**(64 * count) - 1."""
    data = b"".join([item.to_bytes(8 * count, "little") for item in integers.ravel().tolist()])
    return np.frombuffer(data, "<u8").reshape(*integers.shape, count)


def from_words(words: Array, *, signed: bool = False) -> Array:
    """Gives an object array. Signed words are in two's complement."""
    data, size = words.astype("<u8", copy=False).tobytes(), 8 * words.shape[-1]
    integers = [
        int.from_bytes(data[start : start + size], "little", signed=signed)
        for start in range(0, len(data), size)
    ]
    return np.array(integers, object).reshape(words.shape[:-1])
