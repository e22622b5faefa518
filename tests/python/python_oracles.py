"""The definition of convolution, in Python integers and long doubles."""

import numpy as np

PADDING = {"wrap": "wrap", "reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}


def listed_axes(axes, rank):
    return list(range(rank)) if axes is None else [int(axis) % rank for axis in np.atleast_1d(axes)]


def extended(a, b, axes, boundary):
    """`a` with as much of its boundary as `b` reaches."""
    widths = [(n - 1, n - 1) if axis in axes else (0, 0) for axis, n in enumerate(b.shape)]
    if boundary == "zero" or not axes:
        return a
    if boundary in PADDING:
        return np.pad(a, widths, PADDING[boundary])
    padded = np.full(np.add(a.shape, np.sum(widths, 1)), boundary, a.dtype)
    padded[tuple(slice(before, before + m) for (before, _), m in zip(widths, a.shape, strict=True))] = a
    return padded


def convolution(a, b, mode="full", *, axes=None, boundary="zero", window=None):
    """Object arrays, of integers or fractions, are summed exactly."""
    a, b = np.asarray(a), np.asarray(b)
    kinds = a.dtype.kind + b.dtype.kind
    wide = np.clongdouble if "c" in kinds else np.longdouble if "f" in kinds else object
    a, b, axes = a.astype(wide), b.astype(wide), listed_axes(axes, a.ndim)

    def on_axes(slices):
        chosen = dict(zip(axes, slices, strict=True))
        return (*(chosen.get(axis, slice(None)) for axis in range(a.ndim)), ...)

    lengths = [(a.shape[axis], b.shape[axis]) for axis in axes]
    boundary = "zero" if mode == "valid" else boundary
    source = extended(a, b, axes, boundary)
    shape = [
        m + n - 1 if axis in axes or 1 in (m, n) else m
        for axis, (m, n) in enumerate(zip(source.shape, b.shape, strict=True))
    ]
    full = np.zeros(shape, wide)
    with np.errstate(invalid="ignore"):
        for tap in np.ndindex(*(n for _, n in lengths)):
            cells = on_axes(slice(j, j + source.shape[axis]) for j, axis in zip(tap, axes, strict=True))
            full[cells] += source * b[on_axes(slice(j, j + 1) for j in tap)]
    if boundary != "zero":
        full = full[on_axes(slice(n - 1, m + 2 * n - 2) for m, n in lengths)]
    windows = {
        "full": window or [slice(None) for _ in lengths],
        "same": [slice((n - 1) // 2, (n - 1) // 2 + m) for m, n in lengths],
        "valid": [slice(min(m, n) - 1, max(m, n)) for m, n in lengths],
    }
    return full[on_axes(windows[mode])]


def assert_within_bound(result, a, b, mode="full", *, axes=None, boundary="zero", window=None):
    """Checks the documented bound on a float result's error. A NaN fails it."""
    expected = convolution(a, b, mode, axes=axes, boundary=boundary, window=window)
    a, b = np.asarray(a, np.clongdouble), np.asarray(b, np.clongdouble)
    axes = tuple(listed_axes(axes, a.ndim))
    cells = np.prod([a.shape[axis] + b.shape[axis] - 1 for axis in axes])
    squares = [np.sum(abs(x) ** 2, axes, keepdims=True) for x in (extended(a, b, axes, boundary), b)]
    limits = np.finfo(result.dtype)
    bound = 2 * np.log2(cells + 2) * limits.eps * np.sqrt(squares[0] * squares[1])
    assert result.shape == expected.shape
    assert np.all(np.abs(result - expected.astype(np.clongdouble)) <= bound + limits.smallest_subnormal)


def assert_same(result, expected, dtype):
    np.testing.assert_array_equal(result, np.asarray(expected).astype(dtype), strict=True)
