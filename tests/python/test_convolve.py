"""papilio.convolve against direct sums and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from python_oracles import assert_same, assert_within_bound, convolution

import papilio

MODES = ["full", "same", "valid"]
METHODS = ["auto", "direct", "transform"]
INTEGERS = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64"]


@st.composite
def problems(draw, dtypes, elements=None):
    rank = draw(st.integers(0, 2))
    shapes = st.tuples(*[st.integers(1, 12)] * rank)
    a, b = (draw(arrays.arrays(st.sampled_from(dtypes), shapes, elements=elements)) for _ in range(2))
    differences = np.subtract(a.shape, b.shape)
    one_covers = np.all(differences >= 0) or np.all(differences <= 0)
    return a, b, draw(st.sampled_from(MODES if one_covers else MODES[:2]))


@given(problems(FLOATS, st.integers(-(2**20), 2**20).map(lambda n: n / 1024)), st.sampled_from(METHODS))
def test_floats_are_within_the_bound(problem, method):
    a, b, mode = problem
    result = papilio.convolve(a, b, mode, method=method)
    assert result.dtype == np.promote_types(a.dtype, b.dtype)
    assert_within_bound(result, a, b, mode)


@given(problems(INTEGERS), st.sampled_from([None, *INTEGERS[1:]]))
def test_integers_are_exact_or_overflow(problem, dtype):
    a, b, mode = problem
    expected = convolution(a, b, mode)
    limits = np.iinfo(dtype or "int64")
    if limits.min <= expected.min() and expected.max() <= limits.max:
        assert_same(papilio.convolve(a, b, mode, dtype=dtype), expected, limits.dtype)
    else:
        with pytest.raises(OverflowError, match=limits.dtype.name):
            papilio.convolve(a, b, mode, dtype=dtype)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("method", METHODS)
def test_host_arrays_agree_with_scipy_on_every_device(device, mode, method):
    random = np.random.default_rng(1)
    a, b = random.normal(size=(90, 70)), random.normal(size=(6, 9))
    result = papilio.convolve(a, b, mode, method=method, device=device)
    assert type(result) is np.ndarray
    np.testing.assert_allclose(result, scipy.signal.convolve(a, b, mode, "direct"), rtol=0, atol=1e-11)


@pytest.mark.parametrize("method", METHODS)
def test_nan_stays_local(device, method):
    result = papilio.convolve([1, 2, np.nan, 4, 5, 6], [1, 1], method=method, device=device)
    np.testing.assert_allclose(result, [1, 3, np.nan, np.nan, 9, 11, 6], rtol=1e-13)


def test_integers_neither_wrap_nor_round(device):
    narrow = np.array([200, 200], np.int16)
    assert_same(papilio.convolve(narrow, narrow, device=device), [40000, 80000, 40000], "int64")
    assert_same(papilio.convolve([2], [2**62], dtype="uint64", device=device), [2**63], "uint64")
    with pytest.raises(OverflowError, match="int64"):
        papilio.convolve([2], [2**62], device=device)


def test_types_promote_as_in_numpy():
    for first, second in itertools.product(INTEGERS + FLOATS, repeat=2):
        expected = "int64" if {first, second} <= set(INTEGERS) else np.promote_types(first, second)
        assert_same(
            papilio.convolve(np.ones(2, first), np.ones(1, second), method="direct"), [1, 1], expected
        )


@pytest.mark.parametrize("dtype", [np.float32, "float32", "f4", ">f4", np.dtype("float32")])
def test_dtype_has_many_spellings(dtype):
    assert_same(papilio.convolve([1, 2], [3], dtype=dtype), [3, 6], "float32")


def test_same_keeps_the_length_of_the_first_input():
    assert_same(papilio.convolve([1, 2], [1, 2, 3, 4], "same"), [4, 7], "int64")


def test_thread_count_changes_no_bit():
    random = np.random.default_rng(2)
    a, b = random.normal(size=(300, 400)), random.normal(size=(21, 21))
    assert_same(papilio.convolve(a, b, threads=np.int64(3)), papilio.convolve(a, b, threads=1), "float64")


def test_the_oracle_rejects_a_wrong_cell():
    for wrong in (np.nan, 6.000001):
        with pytest.raises(AssertionError):
            assert_within_bound(np.array([3.0, wrong]), [1.0, 2.0], [3.0])
