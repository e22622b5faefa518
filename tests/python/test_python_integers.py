"""Convolution of Python's integers beyond 64 bits, alone and with floats."""

import math

import numpy as np
import pytest
from convolution_strategies import FLOATS, METHODS, ROUNDINGS, geometries
from exact_oracle import assert_same_bits, exact_convolution
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from python_oracles import assert_same, convolution

import papilio

FRONTS = st.sampled_from(["convolve", "correlate", "Convolver"])
# The ends of digits, ties of each float type, and the ends of their ranges.
POWERS = st.sampled_from([0, 11, 16, 24, 53, 62, 63, 64, 75, 126, 127, 128, 191, 970, 1024])
EDGES = st.lists(st.tuples(st.sampled_from([-1, 1]), POWERS), max_size=3).map(
    lambda terms: sum(sign * 2**power for sign, power in terms)
)
INTEGERS = EDGES | st.integers(-(2**200), 2**200)


def objects(data, shape, elements):
    return data.draw(arrays.arrays(object, tuple(shape), elements=elements))


def through(front, a, b, **options):
    """Each front gives the convolution."""
    if front == "Convolver":
        return papilio.Convolver(b, a.shape, object, **options)(a)
    if front == "correlate":
        b = np.array(np.conj(np.flip(b, options["axes"])), object)
    return getattr(papilio, front)(a, b, **options)


@settings(max_examples=200)
@given(geometries(longest=6), st.sampled_from(METHODS), FRONTS, st.data())
def test_integers_of_any_size(geometry, method, front, data):
    *shapes, options = geometry
    a, b = (objects(data, shape, INTEGERS) for shape in shapes)
    result = through(front, a, b, dtype=object, method=method, **options)
    assert_same(result, convolution(a, b, **options), object)
    assert {type(cell) for cell in result.flat} <= {int}


@settings(max_examples=300)
@given(geometries(longest=3), st.sampled_from(FLOATS), st.sampled_from(ROUNDINGS), FRONTS, st.data())
def test_with_any_floats_the_sum_is_rounded_once(geometry, dtype, rounding, front, data):
    *shapes, options = geometry
    kinds = [INTEGERS, st.floats(), INTEGERS | st.floats()]
    kinds += [INTEGERS | st.complex_numbers()] if "complex" in dtype else []
    a, b = (objects(data, shape, data.draw(st.sampled_from(kinds))) for shape in shapes)
    result = through(front, a, b, exact=True, rounding=rounding, dtype=dtype, **options)
    assert_same_bits(result, exact_convolution(a, b, dtype, rounding, **options))


@pytest.mark.parametrize("dtype", FLOATS[:3])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounding_at_the_ends_of_a_type(dtype, rounding):
    limits = np.finfo(dtype)
    # Each row adds up to a count of last places. The huge one keeps the others from being read as floats.
    counts = [0, 2, 2**limits.nmant, 2 ** (limits.nmant + 1), 2**70 + 1]
    a = [[sign * count, sign * step / 4] for count in counts for step in range(-5, 6) for sign in (-1, 1)]
    for place in (limits.minexp - limits.nmant, limits.maxexp - limits.nmant - 1):
        b = [[2.0**place] * 2]
        result = papilio.convolve(a, b, "valid", exact=True, rounding=rounding, dtype=dtype)
        assert_same_bits(result, exact_convolution(a, b, dtype, rounding, mode="valid"))


@pytest.mark.parametrize("method", METHODS)
def test_binomial_coefficients_on_every_device(device, method):
    row = [math.comb(300, k) for k in range(301)]
    result = papilio.convolve(row, row, dtype=object, method=method, device=device)
    assert result.tolist() == [math.comb(600, k) for k in range(601)]


def test_integers_of_a_million_bits():
    x, y = 3**600_000, -(7**400_000)
    assert papilio.convolve([x, 1], [y, 1], dtype=object).tolist() == [x * y, x + y, 1]
    with pytest.raises(OverflowError, match="int64"):
        papilio.convolve([x], [1])


def test_the_result_type_does_not_depend_on_the_sizes():
    assert_same(papilio.convolve([2**70, 5 - 2**70], [1, 1], "valid"), [5], "int64")
    assert_same(papilio.convolve([2**70, 3 - 2**70], np.float32([0.5, 0.5]), "valid"), [1.5], "float64")
    assert_same(papilio.convolve([2**70, 3 - 2**70], [1j, 1j], "valid"), [3j], "complex128")
    assert_same(papilio.convolve([2**64, -1], [1, 1], "valid", dtype="uint64"), [2**64 - 1], "uint64")
    assert_same(papilio.convolve(2**70, -3, dtype=object), -3 * 2**70, object)


@pytest.mark.parametrize(
    "a",
    [
        [2**53 + 1, -(2.0**53)],
        [np.uint64(2**53 + 1), np.float32(-(2**53))],
        [np.array(2**53 + 1), -(2.0**53)],
        np.array([2**80 + 1, -(2.0**80)], object),
    ],
)
def test_an_integer_among_floats_is_rounded_only_without_exact(a):
    assert_same(papilio.convolve(a, [1, 1], "valid", exact=True), [1], "float64")
    assert_same(papilio.convolve(a, [1, 1], "valid", method="direct"), [0], "float64")


@pytest.mark.parametrize("boundary", [0.1, np.float32(1e-40), 5e-324, -np.inf, np.nan, 0, 1 - 0.3j, 2**63])
def test_a_boundary_is_neither_rounded_nor_flushed(boundary):
    a, b, number = [2**53 + 1, 0.5], [0, 2**70, -3], np.asarray(boundary).item()
    result = papilio.convolve(a, b, boundary=boundary, exact=True, subnormals="flush", dtype=complex)
    expected = exact_convolution(a, b, complex, boundary=number)
    expected.real[abs(expected.real) < np.finfo(float).smallest_normal] *= 0
    assert_same_bits(result, expected)


def test_subnormals_are_flushed_in_their_own_type():
    b = np.float32([1e-40, 2**-100])
    assert_same(papilio.convolve([2**70], b), 2.0**70 * b.astype(float), "float64")
    assert_same(papilio.convolve([2**70], b, subnormals="flush"), [0, 2**-30], "float64")
    result = papilio.convolve([-(2**80)], b, subnormals="flush", dtype="float16")
    assert_same_bits(result, np.float16([0, -0.0]))


@pytest.mark.parametrize(("a", "dtype"), [([1, 2], object), ([2**70, 2], object), ([2**70, 2], ">f4")])
def test_out_sets_the_type_and_is_returned(a, dtype):
    out = np.zeros(4, dtype)[::-2]
    assert papilio.convolve(a, [3], out=out) is out
    assert out.tolist() == [3 * a[0], 6]


def test_options_may_be_iterators():
    result = papilio.convolve(
        [[2**70, 1]], [[1, 1]], axes=iter([1]), window=iter([slice(1, 2)]), dtype=object
    )
    assert result.tolist() == [[2**70 + 1]]


def test_a_convolver_gives_and_keeps_python_integers(device):
    convolver = papilio.Convolver([2**62, 1], 2, int, dtype=object, device=device)
    assert_same(convolver(np.array([4, 8])), [2**64, 2**65 + 4, 8], object)
    b, out = np.array([2**70, 1], object), np.empty(3, object)
    convolver = papilio.Convolver(b, 2, int, dtype=object, device=device)
    b[0] = 0
    assert convolver([1, -1], out) is out
    assert out.tolist() == [2**70, 1 - 2**70, -1]


@pytest.mark.parametrize(
    ("b", "a_dtype", "a", "error", "message"),
    [
        ([1], int, [2**70, 1], TypeError, "a holds integers that no NumPy type holds.*a_dtype=object"),
        ([1], float, [2**53 + 1, 0.5], TypeError, "a holds integers that no NumPy type holds"),
        ([2**70], int, [0.5, 1], TypeError, "a holds float64, but this Convolver is for int64"),
        ([1], object, [1, 2, 3], ValueError, r"a has shape \(3,\), but this Convolver is for shape \(2,\)"),
        ([1], object, [0.5, 1], TypeError, "int64"),
    ],
)
def test_wrong_calls_of_a_convolver(b, a_dtype, a, error, message):
    convolver = papilio.Convolver(b, 2, a_dtype, exact=True)
    with pytest.raises(error, match=message):
        convolver(a)


@pytest.mark.parametrize(("dtype", "least", "greatest"), [("int8", -128, 127), ("uint64", 0, 2**64 - 1)])
def test_clip_saturates_integers_of_any_size(dtype, least, greatest):
    a, expected = [2**70, 5 - 2**70, 2**71 - 5, -(2**80)], [5, greatest, least]
    assert papilio.convolve(a, [1, 1], "valid", dtype=dtype, clip=True).tolist() == expected
    assert papilio.Convolver([1, 1], 4, object, "valid", dtype=dtype, clip=True)(a).tolist() == expected
