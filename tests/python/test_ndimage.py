"""papilio.ndimage beside scipy.ndimage, on drawn arguments and where the two are meant to differ."""

import inspect

import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal

import papilio

MODES = ["reflect", "mirror", "nearest", "wrap", "constant", "grid-constant", "grid-wrap", "grid-mirror"]


def both(name, *arguments, **keywords):
    return [getattr(module, name)(*arguments, **keywords) for module in (papilio.ndimage, scipy.ndimage)]


def draw_call(random, name, shape):
    """Arguments and keywords. Weights are whole, or multiples of an eighth."""
    parameters = inspect.signature(getattr(scipy.ndimage, name)).parameters
    keywords = {"mode": str(random.choice(MODES)), "cval": int(random.integers(3))}
    count = len(shape)
    if "axis" in parameters:
        keywords["axis"], count = int(random.integers(-count, count)), 1
    elif random.random() < 0.4 and name != "gaussian_gradient_magnitude":
        count = int(random.integers(1, count + 1))
        keywords["axes"] = sorted(random.permutation(len(shape))[:count].tolist())
    lengths = random.integers(1, 6, count)
    arguments = []
    if "weights" in parameters:
        arguments = [random.integers(-3, 9, lengths) / random.choice([1, 8])]
    elif "size" in parameters or "sigma" in parameters:
        values = (lengths if "size" in parameters else lengths / 3).tolist()
        arguments = [values[0] if "axis" in parameters else values]
    if "origin" in parameters:
        origins = random.integers(-((lengths - 1) // 2), (lengths + 1) // 2).tolist()
        keywords["origin"] = origins[0] if "axis" in parameters else origins
    if "order" in parameters:
        keywords["order"] = int(random.choice([0, 0, 1, 2, 3]))
    return arguments, keywords


@pytest.mark.parametrize("name", papilio.ndimage.__all__)
def test_the_signature_is_scipys(name):
    ours, theirs = (
        [
            (one.name, one.kind, one.default)
            for one in inspect.signature(getattr(module, name)).parameters.values()
        ]
        for module in (papilio.ndimage, scipy.ndimage)
    )
    assert ours == theirs


@pytest.mark.parametrize("name", papilio.ndimage.__all__)
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128", "uint8", "int16", "uint16", "int64"])
def test_drawn_calls_give_scipys_results(name, dtype):
    random = np.random.default_rng([len(name), *dtype.encode()])
    for _ in range(12):
        shape = random.integers(6, 20, random.integers(1, 4))
        image = random.integers(0, 100, shape).astype(dtype)
        arguments, keywords = draw_call(random, name, shape)
        if dtype == "complex128":
            image += 1j * random.random(shape)
            arguments = [argument * (2 + 1j) if name.startswith("co") else argument for argument in arguments]
        is_integer = image.dtype.kind in "iu"
        # An error of one unit would be squared, or could wrap.
        if is_integer and (
            random.random() < 0.3 or "_gradient" in name or "n_laplace" in name or keywords.get("order")
        ):
            keywords["output"], is_integer = np.float64, False
        expected = getattr(scipy.ndimage, name)(image, *arguments, **keywords)
        # The third such call skips the Python code.
        for _ in range(3):
            found = getattr(papilio.ndimage, name)(image, *arguments, **keywords)
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            if is_integer and name.startswith(("gaussian", "uniform")):
                assert set(np.unique(found.astype(int) - expected)) <= set(range(len(shape) + 1)), keywords
            else:
                tolerance = 0 if is_integer else 5000 * np.finfo(expected.dtype).eps
                assert_allclose(found, expected, rtol=tolerance / 100, atol=tolerance, err_msg=str(keywords))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32"])
def test_a_blur_leaves_a_flat_image_of_integers_as_it_is(dtype):
    for value in range(0, 256, 5):
        flat = np.full((5, 6), value, dtype)
        assert_array_equal(papilio.ndimage.gaussian_filter(flat, 1.7), flat, strict=True)
        assert_array_equal(papilio.ndimage.uniform_filter(flat, 7), flat, strict=True)
        assert_array_equal(papilio.ndimage.convolve(flat, np.ones((3, 3)) / 9), flat, strict=True)


def test_a_gradient_smooths_only_along_its_axes():
    rgb = np.random.default_rng(1).random((9, 10, 3))
    green = papilio.ndimage.gaussian_gradient_magnitude(rgb, 1, axes=(0, 1))[..., 1]
    assert_allclose(green, scipy.ndimage.gaussian_gradient_magnitude(rgb[..., 1], 1))


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:scipy")
def test_a_zero_weight_lets_no_nan_through():
    image = np.arange(56.0).reshape(7, 8)
    image[1, 1], image[4, 4], image[5, 5] = np.nan, np.inf, -np.inf
    for cval in (0, np.nan, np.inf):
        weights = [[1, 0, -2], [0, 0, 0], [0, 3, 1]]
        assert_array_equal(*both("correlate", image, weights, mode="constant", cval=cval))
    assert_array_equal(*both("laplace", image))


def test_a_nan_reaches_only_the_boxes_that_hold_it():
    line = np.ones(20)
    line[3] = np.nan
    assert np.isnan(papilio.ndimage.uniform_filter1d(line, 3)).nonzero()[0].tolist() == [2, 3, 4]


def test_the_output_may_be_the_input():
    image = np.random.default_rng(1).random((30, 40))
    for _ in range(4):
        expected = scipy.ndimage.gaussian_filter(image, 2)
        assert papilio.ndimage.gaussian_filter(image, 2, output=image) is image
        assert_allclose(image, expected)
