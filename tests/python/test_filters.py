"""convolve_separable, match_template and kernels of lower rank, from Python."""

import pickle

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from python_oracles import assert_same, convolution

import papilio

RGB = np.random.default_rng(1).integers(0, 256, (9, 40, 3), np.uint8)
SMOOTH, SLOPE = [1, 2, 1], [1, 0, -1]


def test_a_kernel_of_lower_rank_lies_along_the_axes(device):
    kernel = np.array([[1, 2, 3], [4, 5, 6]])
    expected = convolution(RGB, kernel[..., None], "same", axes=(0, 1))
    assert_same(papilio.convolve(RGB, kernel, "same", axes=(0, 1), device=device), expected, np.int64)
    assert_same(papilio.convolve(RGB, kernel.T, "same", axes=(1, 0), device=device), expected, np.int64)
    prepared = papilio.Convolver(kernel, RGB.shape, RGB.dtype, "same", axes=(0, 1), device=device)
    assert_same(pickle.loads(pickle.dumps(prepared))(RGB), expected, np.int64)
    with pytest.raises(ValueError, match="axes"):
        papilio.convolve(RGB, kernel)


def test_a_kernel_of_lower_rank_takes_masks_limits_and_wide_integers():
    masked = np.ma.masked_equal([[1.0, -1.0, 3.0], [2.0, 2.0, -1.0]], -1)
    filled = papilio.convolve(masked, [0.5, 0.5], "valid", axes=1, nan="interpolate", max_memory=1 << 20)
    assert filled.tolist() == [[1, 3], [2, 2]]
    swapped = np.arange(6, dtype=">f8").reshape(3, 2)
    assert papilio.convolve(swapped, [1, 1], "valid", axes=0, max_memory=1 << 20).tolist() == [[2, 4], [6, 8]]
    assert papilio.convolve([[2**70], [1]], [1, 1], "valid", axes=0, dtype=object).tolist() == [[2**70 + 1]]


@pytest.mark.parametrize("boundary", ["zero", "mirror", 7])
def test_factors_give_the_sums_of_their_outer_product(device, boundary):
    kernel = np.outer(SMOOTH, SLOPE)[..., None]
    expected = convolution(RGB, kernel, "same", axes=(0, 1), boundary=boundary)
    options = {"axes": (0, 1), "boundary": boundary, "device": device}
    assert_same(papilio.convolve_separable(RGB, [SMOOTH, SLOPE], "same", **options), expected, np.int64)
    out = np.empty(RGB.shape, np.uint8)
    assert papilio.convolve_separable(RGB, (SMOOTH, SLOPE), "same", out=out, clip=True, **options) is out
    assert_same(out, np.clip(expected, 0, 255), np.uint8)


@pytest.mark.parametrize(
    ("a", "factor", "result"),
    [("float32", "float32", "float32"), ("uint8", "float32", "float32"), ("float32", "float64", "float64")],
)
def test_factors_are_promoted_as_a_kernel_is(a, factor, result):
    assert papilio.convolve_separable(np.ones((2, 2), a), np.ones((2, 3), factor)).dtype == result


@pytest.mark.parametrize("length", [3, 2000])
def test_a_repeated_call_sees_a_factor_change(length):
    a, factor = np.ones(length), np.ones(length)
    for last in (1, 1, 1, 1, 5, 5, 5, 5, -2):
        factor[-1] = last
        assert papilio.convolve_separable(a, [factor], "valid").item() == pytest.approx(length - 1 + last)


def test_factors_interpolate_masked_values():
    masked = np.ma.masked_equal([[2, 2, 2], [2, 0, 2], [2, 2, 2]], 0)
    assert papilio.convolve_separable(masked, [SMOOTH, SMOOTH], "valid", nan="interpolate").item() == 32
    with pytest.raises(TypeError, match="interpolate"):
        papilio.convolve_separable(masked, [SMOOTH, SMOOTH])


@pytest.mark.parametrize(
    ("factors", "error", "words"),
    [
        (3, TypeError, "sequence"),
        ([], ValueError, "0 factors"),
        (SMOOTH, ValueError, "one axis"),
        ([SMOOTH, SLOPE], ValueError, "axes"),
        ([SMOOTH, [], SLOPE], ValueError, "factor 1"),
        ([SMOOTH, ["x"], SLOPE], TypeError, "factor"),
    ],
)
def test_wrong_factors_are_named(factors, error, words):
    with pytest.raises(error, match=words):
        papilio.convolve_separable(RGB, factors)


def test_scores_are_the_correlation_coefficients_of_the_windows(device):
    template = RGB[2:6, 11:20]
    scores = papilio.match_template(RGB, template, device=device)
    windows = sliding_window_view(RGB, template.shape).reshape(-1, template.size)
    assert (scores.shape, scores.dtype, scores.argmax()) == ((6, 32, 1), np.float32, 2 * 32 + 11)
    assert_allclose(scores.ravel(), np.corrcoef(template.ravel(), windows)[0, 1:], atol=1e-6)


def test_a_repeated_match_sees_its_template_change():
    template, out = np.array([0.0, 1.0]), np.empty(2, np.float32)
    for first in (0, 0, 0, 0, 2, 1):
        template[0] = first
        assert papilio.match_template(np.array([1.0, 5.0, 2.0]), template, out=out) is out
        assert out.tolist() == [1 - first, first - 1]
