"""Exact convolution of floats and machine integers, against fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from convolution_strategies import FLOATS, INTEGERS, METHODS, ROUNDINGS, geometries
from exact_oracle import assert_same_bits, exact_convolution, rounded
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from python_oracles import assert_same, convolution

import papilio

methods = pytest.mark.parametrize("method", METHODS)


@settings(max_examples=200)
@given(
    geometries(longest=6),
    st.tuples(*[st.sampled_from(FLOATS * 3 + INTEGERS)] * 2),
    st.sampled_from(ROUNDINGS),
    st.sampled_from(METHODS),
    st.sampled_from(["convolve", "correlate", "Convolver"]),
    st.data(),
)
def test_any_values_give_the_true_sum_rounded_once(geometry, types, rounding, method, front, data):
    *shapes, options = geometry
    a, b = (data.draw(arrays.arrays(dtype, tuple(shape))) for shape, dtype in zip(shapes, types, strict=True))
    dtype = data.draw(st.sampled_from(FLOATS[3:] if "c" in a.dtype.kind + b.dtype.kind else FLOATS))
    kernel = np.asarray(np.flip(b, options["axes"])) if front == "correlate" else b
    kernel = np.asarray(kernel.conj()) if front == "correlate" and b.dtype.kind == "c" else kernel
    expected = exact_convolution(a, kernel, dtype, rounding, **options)
    options |= {"exact": True, "rounding": rounding, "dtype": dtype, "method": method}
    if front == "Convolver":
        assert_same_bits(papilio.Convolver(b, a.shape, a.dtype, **options)(a), expected)
    else:
        assert_same_bits(getattr(papilio, front)(a, b, **options), expected)


@methods
@pytest.mark.parametrize(
    ("a", "b", "dtype", "expected"),
    [
        pytest.param([1, 1e-20], [1, 1e-20], "float64", [1, 2e-20, 1e-20 * 1e-20], id="small cells"),
        pytest.param(
            [0.5, 0, 0, 0.5], [0.5, 0, 0, 0.5], "float64", [0.25, 0, 0, 0.5, 0, 0, 0.25], id="zeros"
        ),
        pytest.param(
            [1e16, 1, -1e16], [1, 1, 1], "float64", [1e16, 1e16, 1, -1e16, -1e16], id="cancellation"
        ),
        pytest.param(
            [1, 2**-24, 2**-60],
            [1, 1, 1],
            "float32",
            [1, 1, 1 + 2**-23, 2**-24, 2**-60],
            id="double rounding",
        ),
        pytest.param([1e200, 1], [1e200, 1], "float64", [np.inf, 2e200, 1], id="overflow in one cell"),
        pytest.param([1, 2, np.nan, 4], [1, 1], "float64", [1, 3, np.nan, np.nan, 4], id="a NaN"),
    ],
)
def test_small_cases_alone_and_in_a_large_array(device, method, a, b, dtype, expected):
    a, b, expected = (np.array(values, dtype) for values in (a, b, expected))
    for margins in (0, (3000, 2000)):
        result = papilio.convolve(np.pad(a, margins), b, exact=True, method=method, device=device)
        assert_same_bits(result, np.pad(expected, margins))


@methods
def test_the_far_tail_of_a_sum_of_binomials(device, method):
    p = [math.comb(1000, k) / 2**1000 for k in range(1001)]
    result = papilio.convolve(p, p, exact=True, method=method, device=device)
    assert not np.signbit(result).any()
    assert result[1300:].sum() == pytest.approx(8.1467e-42, rel=1e-4, abs=0)
    for k in (0, 150, 210, 1000, 1300):
        terms = (Fraction(p[j]) * Fraction(p[k - j]) for j in range(max(k - 1000, 0), min(k, 1000) + 1))
        assert result[k] == float(sum(terms))


@methods
def test_integers_never_pass_through_floats(device, method):
    options = {"method": method, "device": device}
    millions = [10**6] * 4000
    ramp = np.array([*range(1, 4001), *range(3999, 0, -1)])
    assert_same(papilio.convolve(millions, millions, **options), 10**12 * ramp, "int64")
    assert_same(papilio.convolve([2], [2**62], dtype=object, **options), [2**63], object)
    assert_same(papilio.convolve([1, 1], [-(2**62)] * 2, **options), [-(2**62), -(2**63), -(2**62)], "int64")
    with pytest.raises(OverflowError, match=r"int64.*dtype=object"):
        papilio.convolve([1, 1], [2**62] * 2, **options)


def test_down_and_up_enclose_the_true_sum(device):
    a, b = np.random.default_rng(9).normal(size=(2, 60))
    low, high = (
        papilio.convolve(a, b, exact=np.True_, rounding=way, device=device) for way in ("down", "up")
    )
    true = convolution(*([Fraction(value) for value in values] for values in (a, b)))
    assert all(Fraction(x) < cell < Fraction(y) for x, cell, y in zip(low, true, high, strict=True))
    assert_same(np.nextafter(low, np.inf), high, "float64")


def test_a_plan_is_not_reused_for_other_rounding_or_limbs():
    a = np.array([2**53 + 1, -(2**53) - 3])
    for _ in range(2):
        results = [papilio.convolve(a, [1], dtype=float, rounding=way) for way in ROUNDINGS]
        assert [(int(x) - 2**53, int(y) + 2**53) for x, y in results] == [(0, -4), (2, -2), (0, -4), (0, -2)]
        assert_same(papilio.convolve(a, [1]), a, "int64")
        assert_same(papilio.convolve(a, [1], dtype=object), a, object)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (2049, [2048, 2050, 2048, 2048]),
        (-2051, [-2052, -2050, -2052, -2050]),
        (65519, [65504, np.inf, 65504, 65504]),
        (65520, [np.inf, np.inf, 65504, 65504]),
        (-(10**400), [-np.inf, -65504, -np.inf, -65504]),
        (Fraction(-1, 2**25), [-0.0, -0.0, -(2**-24), -0.0]),
        (0, [0, 0, 0, 0]),
    ],
    ids=range(7),
)
def test_the_oracle_rounds_by_ieee_rules(value, expected):
    assert_same_bits(np.array([rounded(value, "float16", way) for way in ROUNDINGS]), np.float16(expected))
