"""The definition of convolution, in Python integers and long doubles."""

import numpy as np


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


def assert_same(result, expected, dtype):
    np.testing.assert_array_equal(result, np.asarray(expected).astype(dtype), strict=True)
