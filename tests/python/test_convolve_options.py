"""The keywords of convolution: the forms that they take, and that each one reaches its plan."""

import inspect
import pickle
import re

import numpy as np
import pytest
import scipy.ndimage
from python_oracles import assert_same, assert_within_bound, convolution

import papilio

VALUES = np.arange(1, 33).reshape(4, 8) ** 2
KERNEL = np.array([[1, -2, 3], [4, 5, 7]])
methods = pytest.mark.parametrize("method", ["direct", "transform"])


def test_the_three_fronts_have_the_same_keywords():
    convolve, correlate, convolver = (
        list(inspect.signature(front).parameters.values())
        for front in (papilio.convolve, papilio.correlate, papilio.Convolver)
    )
    assert correlate == convolve
    assert convolver[3:] == [parameter for parameter in convolve[2:] if parameter.name != "out"]


@pytest.mark.parametrize("axes", [1, -1, [1], (-1,), np.int8(1), np.array(1), np.array([1]), range(1, 2)])
def test_axes_have_many_spellings(axes):
    assert_same(papilio.convolve([[1, 2]], [[1, 10], [2, 0]], axes=axes), [[1, 12, 20], [2, 4, 0]], "int64")


@pytest.mark.parametrize(
    "window",
    [
        np.s_[1:3],
        np.s_[-2:],
        np.s_[:-1:1],
        np.s_[3:1],
        np.s_[-(2**80) : 2**80],
        np.s_[np.int8(1) : np.uint64(9)],
    ],
)
def test_a_window_is_a_slice_of_the_full_result(window):
    expected = np.array([1, 12, 23, 30])[window]
    for spelling in (window, [window], (window,)):
        assert_same(papilio.convolve([1, 2, 3], [1, 10], window=spelling), expected, "int64")


def test_a_window_follows_the_order_of_axes():
    result = papilio.convolve(VALUES, KERNEL, axes=(1, 0), window=np.s_[2:9, :1])
    assert_same(result, convolution(VALUES, KERNEL)[:1, 2:9], "int64")


def test_a_window_costs_no_more_memory_than_its_cells():
    result = papilio.convolve(np.broadcast_to(2.0, 2**45), [1.0, 2.0], window=slice(-3, None))
    np.testing.assert_allclose(result, [6, 6, 4], rtol=1e-12)


@methods
@pytest.mark.parametrize("boundary", ["wrap", "reflect", "mirror", "nearest", 2.5])
def test_boundaries_agree_with_ndimage(device, method, boundary):
    random = np.random.default_rng(3)
    a, b = random.normal(size=(40, 30)), random.normal(size=(5, 7))
    outside = {"mode": boundary} if isinstance(boundary, str) else {"mode": "constant", "cval": boundary}
    result = papilio.convolve(a, b, "same", boundary=boundary, method=method, device=device)
    np.testing.assert_allclose(result, scipy.ndimage.convolve(a, b, **outside), rtol=0, atol=1e-11)


@pytest.mark.parametrize(
    ("boundary", "dtype"),
    [
        (True, "int64"),
        (2.0, "int64"),
        (2**53 + 1, "int64"),
        (-(2**63), "int64"),
        (2**64 - 1, "uint64"),
        (np.True_, "int64"),
        (np.int8(-3), "int64"),
        (np.uint64(2**63 + 1), "uint64"),
        (np.array(2**53 + 1), "int64"),
        (0.1, "float64"),
        (np.float16(0.1), "float64"),
        (np.float32(0.1), "float64"),
        (0.1 - 2j, "complex128"),
        (np.complex64(0.1j), "complex128"),
    ],
)
def test_a_number_as_the_boundary_keeps_every_digit(boundary, dtype):
    result = papilio.convolve(np.zeros(1, dtype), [0, 1], boundary=boundary, method="direct", dtype=dtype)
    assert result.tolist() == [np.asarray(boundary).item(), 0]


def test_a_boundary_of_zeros_has_terms():
    assert_same(papilio.convolve([1.0], [np.inf, 1.0]), [np.inf, 1], "float64")
    assert_same(papilio.convolve([1.0], [np.inf, 1.0], boundary=0), [np.inf, np.nan], "float64")


@methods
@pytest.mark.parametrize("boundary", ["zero", "reflect", np.nan])
def test_interpolation_weighs_the_values_that_are_present(device, method, boundary):
    random = np.random.default_rng(4)
    a, b = random.normal(size=(30, 40)), random.uniform(1, 2, (3, 4))
    a[random.random(a.shape) < 0.1] = a[10:20, 10:20] = np.nan
    zeros, ones = (boundary, boundary) if isinstance(boundary, str) else (0, 1)
    sums = convolution(np.nan_to_num(a), b, "same", boundary=zeros)
    present = b.sum() - convolution(np.isnan(a), b, "same", boundary=ones)
    expected = sums * b.sum() / np.where(present > 0.5, present, np.nan)
    result = papilio.convolve(
        a, b, "same", boundary=boundary, nan="interpolate", method=method, device=device
    )
    np.testing.assert_allclose(result, expected.astype(float), rtol=0, atol=1e-10)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_subnormals_are_kept_or_flushed(device, dtype):
    least = np.finfo(dtype).smallest_normal
    a, options = np.array([least / 4, least, 1], dtype), {"method": "direct", "device": device}
    for factor, flushed in ((8, [0, 8 * least, 8]), (0.5, [0, 0, 0.5])):
        b = np.array([factor], dtype)
        assert_same(papilio.convolve(a, b, **options), a * b, dtype)
        assert_same(papilio.convolve(a, b, subnormals="flush", **options), flushed, dtype)


def test_too_little_memory_is_refused_with_a_limit_that_works(device):
    random = np.random.default_rng(5)
    a, b = random.normal(size=(200, 300)), random.normal(size=(7, 7))
    with pytest.raises(ValueError, match="max_memory is 100 bytes") as refusal:
        papilio.convolve(a, b, method="transform", max_memory=100, device=device)
    least = np.int64(re.search(r"at least (\d+)", str(refusal.value))[1])
    assert_within_bound(papilio.convolve(a, b, method="transform", max_memory=least, device=device), a, b)


def test_each_option_has_its_own_plan(run_python):
    script = """
        import numpy as np, papilio

        variants = {
            "mode": ["same"],
            "axes": [0, 1],
            "boundary": ["wrap", 0, 0.0, -0.0, 1, 2**63, -(2**63), np.nan, 1j, 2j],
            "window": [np.s_[1:, :], np.s_[:1, :], np.s_[:, :1]],
            "nan": ["interpolate"],
            "exact": [True],
            "subnormals": ["flush"],
            "dtype": ["complex64"],
            "method": ["direct"],
            "max_memory": [2**30, 2**31],
            "threads": [1],
        }
        cases = [{}] + [{name: value} for name, values in variants.items() for value in values]
        x = np.ones((2, 2), complex)
        for function in (papilio.convolve, papilio.correlate) * 2:
            for options in cases:
                function(x, x, **options)
            print(papilio._core.cached_plans()[0] / len(cases), end=" ")
    """
    assert run_python(script) == "1.0 2.0 2.0 2.0"


def test_python_and_the_extension_list_the_options_in_one_order():
    assert papilio._options.Options._fields == papilio._core.convolution_options


def test_min_weight_limits_how_far_values_are_guessed(device):
    a, b = [1, np.nan, np.nan, 5, 7], [1, 2, 1]
    options = {"nan": "interpolate", "device": device}
    np.testing.assert_allclose(papilio.convolve(a, b, "valid", **options), [4, 20, 68 / 3])
    convolver = papilio.Convolver(b, 5, float, "valid", min_weight=0.3, **options)
    for result in (
        papilio.convolve(a, b, "valid", min_weight=0.3, **options),
        papilio.correlate(a, b, "valid", min_weight=np.float32(0.3), **options),
        pickle.loads(pickle.dumps(convolver))(a),
    ):
        np.testing.assert_allclose(result, [np.nan, np.nan, 68 / 3])
    with pytest.raises(TypeError, match="min_weight"):
        papilio.convolve(a, b, min_weight="0.3", **options)
    with pytest.raises(ValueError, match="min_weight is 2"):
        papilio.convolve(a, b, min_weight=2, **options)
