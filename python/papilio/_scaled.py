"""Convolves Python's own numbers exactly: a finite float is an integer over a power of two."""

import math
from typing import Any

import numpy as np

from ._digits import Run, convolve_integers
from ._numpy import Array
from ._options import Options, Rounding


def convolve_numbers(run: Run, a: Array, b: Array, options: Options, like: Array) -> Array:
    """Gives the shape and type of `like`. The inputs have an axis. `options` are settled and checked."""
    flush = options.subnormals == "flush"
    has_fill = not isinstance(options.boundary, str)
    a_parts, b_parts = _parts(a, flush), _parts(b, flush)
    fill = options.boundary if has_fill else 0
    # The fill goes last in a, to be scaled with it.
    a_parts = np.concatenate([a_parts, np.array([[fill.real], [fill.imag]], object)], axis=1)
    (a_whole, a_shift), (b_whole, b_shift) = _to_integers(a_parts), _to_integers(b_parts)

    def product(i: int, j: int) -> Array:
        if not (any(a_whole[i]) and any(b_whole[j])):
            return np.zeros(like.shape, object)
        scaled = options._replace(boundary=a_whole[i, -1]) if has_fill else options
        return convolve_integers(run, a_whole[i, :-1].reshape(a.shape), b_whole[j].reshape(b.shape), scaled)

    real = product(0, 0) - product(1, 1)
    if like.dtype.kind == "O" or (like.dtype.kind in "iu" and not options.clip):
        return _narrowed(real, like.dtype)

    # Which cells are NaN or infinite depends only on the signs of the finite values.
    is_complex = like.dtype.kind == "c"
    a_signs, b_signs = _signs(a_parts, is_complex), _signs(b_parts, is_complex)
    marks = np.zeros(())
    if not (np.isfinite(a_signs).all() and np.isfinite(b_signs).all()):
        boundary = a_signs[-1] if has_fill else options.boundary
        wide = options._replace(boundary=boundary, exact=True, dtype=None, clip=False)
        marks = run(a_signs[:-1].reshape(a.shape), b_signs.reshape(b.shape), wide)
    if options.clip:
        return _clipped(real, a_shift + b_shift, marks, like.dtype, options.rounding)

    result = np.empty(like.shape, like.dtype)
    limits = np.finfo(like.dtype)
    rounded = np.frompyfunc(lambda cell: _rounded(cell, a_shift + b_shift, limits, options), 1, 1)
    result.real = rounded(real)
    np.copyto(result.real, marks.real, where=~np.isfinite(marks.real))
    if is_complex:
        result.imag = rounded(product(0, 1) + product(1, 0))
        np.copyto(result.imag, marks.imag, where=~np.isfinite(marks.imag))
    return result


def _parts(array: Array, flush: bool) -> Array:
    """An object array of two rows: the real parts and the imaginary ones."""
    items = array.ravel().tolist()
    parts = [[item.real for item in items], [item.imag for item in items]]
    if flush:
        least = float(np.finfo(array.dtype if array.dtype.kind in "fc" else float).smallest_normal)
        parts = [[0 if abs(part) < least else part for part in row] for row in parts]
    return np.array(parts, object)


def _is_finite(part: float) -> bool:
    return isinstance(part, int) or math.isfinite(part)


def _to_integers(parts: Array) -> tuple[Array, int]:
    """Gives the finite values times 2**shift, with zeros for the rest, and the shift."""
    ratios = [part.as_integer_ratio() if _is_finite(part) else (0, 1) for part in parts.ravel().tolist()]
    scale = max(denominator for _, denominator in ratios)
    integers = [numerator * (scale // denominator) for numerator, denominator in ratios]
    return np.array(integers, object).reshape(parts.shape), scale.bit_length() - 1


def _signs(parts: Array, is_complex: bool) -> Array:
    """Gives -1, 0 or 1 for each finite part, and the others as they are."""
    sign = np.frompyfunc(lambda part: (part > 0) - (part < 0) if _is_finite(part) else part, 1, 1)
    signs: Array = np.ascontiguousarray(sign(parts).T, float)
    return signs.view(complex)[:, 0] if is_complex else signs[:, 0]


def _narrowed(cells: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind != "O":
        limits = np.iinfo(dtype)
        if len(outside := np.argwhere((cells < limits.min) | (cells > limits.max))):
            cell = cells[tuple(outside[0])]
            raise OverflowError(
                f"a {'negative ' if cell < 0 else ''}cell of the result has {cell.bit_length()} bits, and "
                f"does not fit {dtype}; dtype=object holds any integer, a float dtype rounds it, and "
                "clip=True saturates it"
            )
    return cells.astype(dtype)


def _clipped(cells: Array, shift: int, marks: Array, dtype: np.dtype[Any], rounding: Rounding) -> Array:
    """cells / 2**shift, rounded to integers and saturated. `marks` has the cells that are NaN or infinite."""
    if np.isnan(marks).any():
        raise ValueError(
            f"a cell of the result is NaN, which clip cannot take to {dtype}; give a float dtype"
        )
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max

    def clip(cell: int, mark: float) -> int:
        if math.isinf(mark):
            return greatest if mark > 0 else least
        magnitude = _rounded_magnitude(cell, shift, rounding)
        return min(magnitude, greatest) if cell > 0 else max(-magnitude, least)

    return np.asarray(np.frompyfunc(clip, 2, 1)(cells, marks), dtype)


def _is_outward(cell: int, rounding: Rounding) -> bool:
    return rounding == ("up" if cell > 0 else "down")


def _rounded_magnitude(cell: int, dropped: int, rounding: Rounding) -> int:
    """The magnitude of cell / 2**dropped, once that is rounded to an integer."""
    kept, rest = abs(cell) >> dropped, abs(cell) & ((1 << dropped) - 1)
    if rounding == "nearest":
        return kept + (2 * rest + kept % 2 > 1 << dropped)
    return kept + (rest > 0 and _is_outward(cell, rounding))


def _rounded(cell: int, shift: int, limits: "np.finfo[Any]", options: Options) -> float:
    """cell / 2**shift, rounded once to the type of `limits`."""
    if cell == 0:
        return 0.0
    # The last place of the result is 2**place.
    place = max(cell.bit_length() - shift - 1, limits.minexp, -shift + limits.nmant) - limits.nmant
    kept = _rounded_magnitude(cell, place + shift, options.rounding)

    exponent = kept.bit_length() + place - 1
    if exponent >= limits.maxexp:
        overflows = options.rounding == "nearest" or _is_outward(cell, options.rounding)
        value = math.inf if overflows else float(limits.max)
    elif exponent < limits.minexp and options.subnormals == "flush":
        value = 0.0
    else:
        value = math.ldexp(kept, place)
    return value if cell > 0 else -value
