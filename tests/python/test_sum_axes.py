"""sum_axes, on each of the routes by which Python reaches the library."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import papilio


@pytest.fixture
def layer():
    random = np.random.default_rng(1)
    return random.standard_normal((3, 1, 5, 900)), random.standard_normal((1, 4, 5, 120))


@pytest.mark.parametrize("function", [papilio.convolve, papilio.correlate])
@pytest.mark.parametrize("summed", [2, (0, -2), [2, 1, 0]])
def test_it_is_the_sum_of_the_result(device, layer, function, summed):
    options = {"mode": "same", "axes": 3, "boundary": "reflect", "device": device}
    expected = function(*layer, **options).sum(tuple(np.atleast_1d(summed)))
    assert_allclose(function(*layer, sum_axes=summed, **options), expected, atol=1e-11, strict=True)


def test_the_other_axes_are_convolved_by_default():
    assert_array_equal(
        papilio.convolve([[1, 2, 3], [4, 5, 6]], [[1, 0], [0, 10]], sum_axes=0), [1, 42, 53, 60]
    )
    assert papilio.convolve([1, 2], [3, 4], sum_axes=0) == 11
    assert_array_equal(papilio.convolve([[1, 2], [3, 4]], [1, 10], axes=1, sum_axes=0), [4, 46, 60])


def test_a_convolver_keeps_it_through_a_pickle(layer):
    a, b = layer
    convolver = pickle.loads(pickle.dumps(papilio.Convolver(b, a.shape, a.dtype, axes=3, sum_axes=2)))
    assert_allclose(convolver(a), papilio.convolve(a, b, axes=3).sum(2), atol=1e-11, strict=True)


@pytest.mark.parametrize("function", [papilio.convolve, papilio.correlate])
@pytest.mark.parametrize(
    "options", [{}, {"mode": "same", "boundary": 7}, {"mode": "valid", "boundary": "wrap"}]
)
def test_integers_of_any_size(function, options):
    a, b = [[2**70, 1, -5], [1, 2, 3]], [[1, -1], [3, 2**65]]
    expected = function(a, b, axes=1, dtype=object, **options).sum(0)
    assert_array_equal(function(a, b, sum_axes=0, dtype=object, **options), expected)


def test_arrays_that_are_converted_in_parts(layer):
    a, b = layer
    result = papilio.convolve(a.astype(">f8"), b, axes=3, sum_axes=2, max_memory=150_000)
    assert_allclose(result, papilio.convolve(a, b, axes=3).sum(2), atol=1e-11, strict=True)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"sum_axes": 4}, ValueError, "sum_axes .* axis 4"),
        ({"sum_axes": "channels"}, TypeError, "sum_axes"),
        ({"sum_axes": 3, "axes": 3}, ValueError, "both"),
        ({"sum_axes": 2, "nan": "interpolate"}, ValueError, "interpolate"),
    ],
)
def test_errors(layer, options, error, words):
    with pytest.raises(error, match=words):
        papilio.convolve(*layer, **options)
