"""papilio.convolve and papilio.correlate against direct sums and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.signal
from convolution_strategies import FLOATS, INTEGERS, METHODS, MODES, geometries
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from python_oracles import assert_same, assert_within_bound, convolution

import papilio


def random_array(random, shape, dtype):
    real, imaginary = random.uniform(-2, 2, (2, *shape))
    kind = np.dtype(dtype).kind
    return np.asarray(
        real + 1j * imaginary if kind == "c" else real if kind == "f" else abs(real) * 2
    ).astype(dtype)


@settings(max_examples=300)
@given(
    geometries(),
    st.tuples(st.sampled_from(FLOATS + INTEGERS[:3]), st.sampled_from(FLOATS)).flatmap(st.permutations),
    st.sampled_from(METHODS),
    st.sampled_from(["convolve", "correlate", "Convolver"]),
)
def test_floats_are_within_the_bound(geometry, types, method, front):
    *shapes, options = geometry
    random = np.random.default_rng(0)
    a, b = (random_array(random, shape, dtype) for shape, dtype in zip(shapes, types, strict=True))
    if front == "Convolver":
        result = papilio.Convolver(b, a.shape, a.dtype, method=method, **options)(a)
    else:
        result = getattr(papilio, front)(a, b, method=method, **options)
    assert result.dtype == np.promote_types(*types)
    kernel = np.flip(b, options["axes"]).conj() if front == "correlate" else b
    assert_within_bound(result, a, kernel, **options)


@given(geometries(), st.sampled_from([None, *INTEGERS[1:]]), st.sampled_from(METHODS), st.data())
def test_integers_are_exact_or_overflow(geometry, dtype, method, data):
    *shapes, options = geometry
    a, b = (data.draw(arrays.arrays(st.sampled_from(INTEGERS), tuple(shape))) for shape in shapes)
    expected = convolution(a, b, **options)
    assert_same(papilio.convolve(a, b, dtype=object, method=method, **options), expected, object)
    limits = np.iinfo(dtype or "int64")
    if all(limits.min <= cell <= limits.max for cell in expected.flat):
        assert_same(papilio.convolve(a, b, dtype=dtype, method=method, **options), expected, limits.dtype)
    else:
        with pytest.raises(OverflowError, match=limits.dtype.name):
            papilio.convolve(a, b, dtype=dtype, method=method, **options)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("method", METHODS)
def test_host_arrays_agree_with_scipy_on_every_device(device, mode, method):
    random = np.random.default_rng(1)
    a, b = random.normal(size=(90, 70)), random.normal(size=(6, 9))
    result = papilio.convolve(a, b, mode, method=method, device=device)
    assert type(result) is np.ndarray
    np.testing.assert_allclose(result, scipy.signal.convolve(a, b, mode, "direct"), rtol=0, atol=1e-11)
    result = papilio.correlate(a, b * 1j, mode, method=method, device=device)
    np.testing.assert_allclose(result, scipy.signal.correlate(a, b * 1j, mode, "direct"), rtol=0, atol=1e-11)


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


def test_an_even_kernel_has_one_centre_at_every_rank():
    for rank in (1, 2, 3):
        result = papilio.correlate(
            np.array([1, 2, 3, 4, 5], ndmin=rank), np.array([1, 10], ndmin=rank), "same"
        )
        assert result.ravel().tolist() == [10, 21, 32, 43, 54]


def test_thread_count_changes_no_bit():
    random = np.random.default_rng(2)
    a, b = random.normal(size=(300, 400)), random.normal(size=(21, 21))
    assert_same(papilio.convolve(a, b, threads=np.int64(3)), papilio.convolve(a, b, threads=1), "float64")


def test_the_oracle_rejects_a_wrong_cell():
    for wrong in (np.nan, 6.000001):
        with pytest.raises(AssertionError):
            assert_within_bound(np.array([3.0, wrong]), [1.0, 2.0], [3.0])
