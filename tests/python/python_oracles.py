"""The definitions of convolution and of the NTT, in Python integers and long doubles."""

import numpy as np

PRIME = 2**64 - 2**32 + 1
# Each has order 2**32.
ROOTS = {"goldilocks": 1753635133440165772, "goldilocks-plonky2": 7277203076849721926}


def convolution(a, b, mode="full"):
    a, b = np.asarray(a), np.asarray(b)
    wide = np.longdouble if "f" in (a.dtype.kind, b.dtype.kind) else object
    a, b = a.astype(wide), b.astype(wide)
    lengths = list(zip(a.shape, b.shape, strict=True))
    full = np.zeros([m + n - 1 for m, n in lengths], wide)
    with np.errstate(invalid="ignore"):
        for index in np.ndindex(b.shape):
            full[tuple(slice(j, j + m) for j, m in zip(index, a.shape, strict=True))] += a * b[index]
    windows = {
        "full": [slice(None) for _ in lengths],
        "same": [slice((n - 1) // 2, (n - 1) // 2 + m) for m, n in lengths],
        "valid": [slice(min(m, n) - 1, max(m, n)) for m, n in lengths],
    }
    return full[(*windows[mode], ...)]


def assert_within_bound(result, a, b, mode="full"):
    """Checks the documented bound on a float result's error. A NaN fails it."""
    expected = convolution(a, b, mode)
    a, b = np.asarray(a, np.longdouble), np.asarray(b, np.longdouble)
    cells = np.prod(np.add(a.shape, b.shape) - 1)
    bound = 2 * np.log2(cells + 2) * np.finfo(result.dtype).eps * np.sqrt(np.sum(a * a) * np.sum(b * b))
    assert result.shape == expected.shape
    assert np.all(np.abs(result - expected.astype(np.longdouble)) <= bound)


def bit_reversal(length):
    bits = length.bit_length() - 1
    return [int(f"{index:0{bits}b}"[::-1], 2) for index in range(length)]


def transform(x, field="goldilocks", *, inverse=False, axis=-1, in_order="natural", out_order="natural"):
    x = np.moveaxis(np.asarray(x, object), axis, -1)
    length = x.shape[-1]
    root = pow(ROOTS[field], (-1 if inverse else 1) * 2**32 // length, PRIME)
    scale = pow(length, -1, PRIME) if inverse else 1
    powers = np.array([pow(root, exponent, PRIME) for exponent in range(length)], object)
    matrix = powers[np.outer(np.arange(length), np.arange(length)) % length]
    if in_order == "bitrev":
        x = x[..., bit_reversal(length)]
    result = np.dot(x, matrix) * scale % PRIME
    if out_order == "bitrev":
        result = result[..., bit_reversal(length)]
    return np.moveaxis(result, -1, axis).astype(np.uint64)


def assert_same(result, expected, dtype):
    np.testing.assert_array_equal(result, np.asarray(expected).astype(dtype), strict=True)
