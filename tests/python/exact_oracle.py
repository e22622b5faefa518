"""Exact convolution by its definition: sums of fractions, rounded by a search among a type's values."""

import math
from fractions import Fraction

import numpy as np
from python_oracles import convolution


def rounded(value, dtype, rounding="nearest"):
    """A fraction as a number of this real type."""
    dtype = np.dtype(dtype)
    if value < 0:
        return -rounded(-value, dtype, {"up": "down", "down": "up"}.get(rounding, rounding))

    def number(bits):
        return np.array(bits, f"u{dtype.itemsize}").view(dtype)[()]

    def worth(bits):
        # Infinity comes where the next power of two would.
        return Fraction(2) ** np.finfo(dtype).maxexp if bits == infinity else Fraction(float(number(bits)))

    # Numbers that are not negative are in the order of their bits.
    infinity = np.array(np.inf, dtype).view(f"u{dtype.itemsize}").item()
    near = np.array(float(min(value, worth(infinity - 1))), dtype).view(f"u{dtype.itemsize}").item()
    below = near if worth(near) <= value else near - 1
    low, high = worth(below), worth(below + 1)
    assert low <= value and (value < high or below + 1 == infinity)
    if rounding == "nearest":
        return number(below + ((value - low, below % 2) > (high - value, 0)))
    return number(below + (rounding == "up" and value > low))


def mapped(function, array):
    array = np.asarray(array, object)
    return np.array([function(item) for item in array.ravel().tolist()], object).reshape(array.shape)


def is_finite(number):
    return isinstance(number, int) or math.isfinite(number)


class Sum:
    """A fraction, and beside it the IEEE sum of the terms that are not finite."""

    def __init__(self, finite, special=0.0):
        self.finite, self.special = finite, special

    @classmethod
    def of(cls, number):
        return cls(Fraction(number)) if is_finite(number) else cls(0, number)

    def sign(self):
        return self.special or (self.finite > 0) - (self.finite < 0)

    def __mul__(self, other):
        special = self.sign() * other.sign() if self.special or other.special else 0.0
        return Sum(self.finite * other.finite, special)

    def __add__(self, other):
        other = other or Sum(0)
        return Sum(self.finite + other.finite, self.special + other.special)

    __radd__ = __add__

    def rounded(self, dtype, rounding):
        return np.nan if math.isnan(self.special) else self.special or rounded(self.finite, dtype, rounding)


def exact_convolution(a, b, dtype, rounding="nearest", boundary="zero", **options):
    """`a` and `b` hold any of Python's or NumPy's numbers, and `dtype` is a float or a complex type."""

    def product(first, second, sign=1):
        def part(number):
            return Sum.of(getattr(number, first))

        outside = boundary if isinstance(boundary, str) else part(boundary)
        kernel = mapped(lambda number: Sum.of(sign * getattr(number, second)), b)
        return convolution(mapped(part, a), kernel, boundary=outside, **options)

    def finished(sums):
        with np.errstate(invalid="ignore"):
            return mapped(lambda cell: cell.rounded(np.finfo(dtype).dtype, rounding), sums)

    real = product("real", "real")
    result = np.empty(real.shape, dtype)
    if result.dtype.kind != "c":
        result[...] = finished(real)
        return result
    with np.errstate(invalid="ignore"):
        result.real = finished(real + product("imag", "imag", -1))
        result.imag = finished(product("real", "imag") + product("imag", "real"))
    return result


def assert_same_bits(result, expected):
    """Tells the two zeros apart, and NaNs too."""
    np.testing.assert_array_equal(result, expected, strict=True)
    assert result.tobytes() == expected.tobytes()
