"""Under max_memory, arrays that must be converted are converted in parts."""

import tracemalloc

import numpy as np
import pytest
from python_oracles import assert_same, convolution
from test_arrays import LAYOUTS

import papilio

LIMIT = 1 << 20
BOUNDARIES = ["zero", "wrap", "reflect", "mirror", "nearest", 7]
KERNEL = np.array([[1.0, -2.0, 3.0], [4.0, 5.0, 7.0]])
swapped, unaligned = LAYOUTS["swapped"], LAYOUTS["unaligned"]


def with_peak(call):
    """Gives the result, and the most bytes that Python and NumPy held during the call."""
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def image():
    """It takes eight times the limit."""
    return np.random.default_rng(1).integers(0, 100, (1024, 1024)).astype(float)


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize(("dtype", "offset"), [(">f8", 0), ("<f8", 1)])
def test_memory_maps_stay_within_the_limit(tmp_path, image, dtype, offset, prepared):
    a, out = (np.memmap(tmp_path / name, dtype, "w+", offset, image.shape) for name in ("a", "out"))
    a[...] = image
    options = {"mode": "same", "boundary": "reflect", "method": "direct"}
    if prepared:
        convolver = papilio.Convolver(KERNEL, a.shape, float, max_memory=LIMIT, **options)
        result, peak = with_peak(lambda: convolver(a, out))
    else:
        result, peak = with_peak(lambda: papilio.convolve(a, KERNEL, max_memory=LIMIT, out=out, **options))
    assert result is out
    assert peak < 0.6 * LIMIT
    assert np.array_equal(out, papilio.convolve(image, KERNEL, **options))


@pytest.mark.parametrize("boundary", ["zero", "wrap"])
def test_a_mask_stays_within_the_limit(image, boundary, device):
    a, out = np.ma.masked_less(image.astype("int16"), 5), np.empty(image.shape)
    options = {"mode": "same", "boundary": boundary, "nan": "interpolate", "method": "direct"}
    _, peak = with_peak(
        lambda: papilio.convolve(a, KERNEL, max_memory=LIMIT, out=out, device=device, **options)
    )
    assert peak < 0.6 * LIMIT
    expected = papilio.convolve(a.astype(float).filled(np.nan), KERNEL, **options)
    np.testing.assert_allclose(out, expected, rtol=0, atol=1e-9)


def test_a_buffer_is_not_copied(image):
    out = np.empty(image.shape)
    _, peak = with_peak(
        lambda: papilio.convolve(memoryview(image), KERNEL, "same", max_memory=LIMIT, out=out)
    )
    assert peak < 0.1 * LIMIT


def test_the_larger_input_may_be_the_second(image):
    b, out = swapped(image), np.empty((1023, 1022))
    _, peak = with_peak(
        lambda: papilio.correlate(KERNEL, b, "valid", method="direct", max_memory=LIMIT, out=out)
    )
    assert peak < 0.6 * LIMIT
    assert np.array_equal(out, papilio.correlate(KERNEL, image, "valid", method="direct"))


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("mode", ["full", "same", "valid", "window"])
@pytest.mark.parametrize(
    ("a_shape", "b_shape", "axes"),
    [
        ((40_000,), (6,), (0,)),
        ((150, 200), (4, 3), (1, 0)),
        ((9000, 2), (1, 7), (1,)),
        ((1, 1), (20_000, 3), (1,)),
        ((), (), ()),
    ],
)
def test_the_pieces_make_the_whole(a_shape, b_shape, axes, mode, boundary):
    random = np.random.default_rng(2)
    a, b = random.integers(-9, 9, a_shape).astype(float), random.integers(-9, 9, b_shape).astype(float)
    options = {"mode": mode, "axes": axes or None, "boundary": boundary}
    if mode == "window":
        options |= {"mode": "full", "window": [slice(1, -1 - axis) for axis in axes] or None}
    expected = convolution(a, b, **options)
    limited = {"method": "direct", "max_memory": 1 << 17, **options}
    assert_same(papilio.convolve(swapped(a), swapped(b), **limited), expected, float)
    out = swapped(np.zeros(expected.shape))
    papilio.correlate(a, np.asarray(np.flip(b, axes)), out=out, **limited)
    assert out.tolist() == expected.tolist()


def test_terms_beyond_a_zero_boundary_are_left_out():
    a, b = np.ones(40_000), np.array([np.inf, 1, 1])
    result = papilio.convolve(swapped(a), b, method="direct", max_memory=1 << 17)
    assert_same(result, papilio.convolve(a, b), float)


@pytest.mark.parametrize("dtype", ["int64", object])
def test_integers_stay_exact(dtype):
    a, b = np.arange(200_000) << 40, [3, -1]
    result = papilio.convolve(swapped(a), b, dtype=dtype, max_memory=LIMIT)
    assert_same(result, papilio.convolve(a, b), dtype)


def test_an_empty_batch():
    assert papilio.convolve(swapped(np.ones((0, 3))), [[1, 1]], axes=1, max_memory=LIMIT).shape == (0, 4)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"max_memory": 100}, ValueError, r"max_memory is 100 bytes, but must be at least \d+"),
        ({"max_memory": 400, "method": "transform"}, ValueError, "at least.*what is left of 400 bytes"),
        ({"max_memory": "1M"}, TypeError, "max_memory is '1M'"),
        ({"mode": "ful"}, ValueError, "mode is 'ful'"),
        ({"method": "fft"}, ValueError, "method is 'fft'"),
        ({"out": np.empty(5)}, ValueError, r"out has shape \(5,\)"),
        ({"out": [0.0]}, TypeError, "out is of type list"),
    ],
)
def test_errors(arguments, error, message):
    with pytest.raises(error, match=message):
        papilio.convolve(swapped(np.ones(1000)), np.ones(9), **{"max_memory": LIMIT, **arguments})


def test_out_must_not_overlap_an_input_that_is_read_in_parts(image):
    a = unaligned(image)
    with pytest.raises(ValueError, match="out overlaps a"):
        papilio.convolve(a, KERNEL, "same", max_memory=LIMIT, out=a)
    assert np.array_equal(a, image)
