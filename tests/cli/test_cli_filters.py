"""papilio convolve-separable and match-template."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import signal

SMOOTH, SLOPE = [1, 2, 1], [1, -1]


@pytest.fixture
def factors(papilio):
    """A column, a row, and their outer product."""
    np.savetxt("smooth.txt", SMOOTH, "%d")
    np.savetxt("slope.csv", [SLOPE], "%d", ",")
    np.savetxt("outer.txt", np.outer(SMOOTH, SLOPE), "%d")


@pytest.mark.usefixtures("factors")
def test_factors_take_all_axes_or_the_named_ones(papilio, sample):
    a = sample((6, 7), "i2")
    np.save("a.npy", a)
    expected = signal.convolve(a.astype(int), np.outer(SMOOTH, SLOPE))
    assert_array_equal(papilio.array("convolve-separable a.npy smooth.txt slope.csv"), expected, strict=True)
    assert_array_equal(papilio.array("convolve-separable a.npy slope.csv smooth.txt --axes -1,0"), expected)
    rows = papilio.array("convolve-separable a.npy slope.csv --axes 0 --mode valid")
    assert_array_equal(rows, np.diff(a.astype(int), axis=0))


@pytest.mark.usefixtures("factors")
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("flags", ["", "--mode same --boundary mirror", "--window 1:4,-3: --dtype float32"])
def test_an_image_is_filtered_as_by_the_outer_product(papilio, sample, channels, flags):
    Image.fromarray(sample((9, 13, channels), "u1")).save("a.png")
    np.savetxt("blur.txt", np.outer(SMOOTH, SMOOTH), "%d")
    expected = papilio.array(f"convolve a.png blur.txt {flags}")
    assert_array_equal(
        papilio.array(f"convolve-separable a.png smooth.txt smooth.txt {flags}"), expected, strict=True
    )


def test_a_blurred_picture_is_rounded_once(papilio, sample):
    Image.fromarray(sample((9, 13, 3), "u1")).save("a.png")
    np.savetxt("bell.txt", np.divide(SMOOTH, 4))
    np.savetxt("blur.txt", np.outer(SMOOTH, SMOOTH) / 16)
    papilio("convolve a.png blur.txt -o whole.png --mode same --clip")
    done = papilio("convolve-separable a.png bell.txt bell.txt -o apart.png --mode same --clip --stats")
    assert "separable" in done.stderr
    assert Path("apart.png").read_bytes() == Path("whole.png").read_bytes()
    papilio.fails("convolve-separable a.png bell.txt bell.txt -o other.png", "--clip")


@pytest.mark.usefixtures("factors")
def test_wrong_factors_are_refused(papilio):
    np.save("a.npy", np.ones((4, 5)))
    papilio.fails("convolve-separable a.npy smooth.txt -o c.npy", "--axes", "1 factor")
    papilio.fails(
        "convolve-separable a.npy smooth.txt outer.txt -o c.npy", "outer.txt", "one row or one column"
    )
    papilio.fails("convolve-separable a.npy smooth.txt smooth.txt -o c.npy --axes 1,1", "axes")
    papilio.fails("convolve-separable a.npy -o c.npy", "FACTORS", status=2)
    papilio.fails("convolve-separable a.npy smooth.txt smooth.txt -o c.npy --exact", "--exact", status=2)


@pytest.mark.usefixtures("factors")
def test_ranks_give_the_same_sums(papilio, ranks, sample):
    np.save("a.npy", sample((20, 30), "i2"))
    done = ranks((2, "convolve-separable a.npy smooth.txt slope.csv -o c.npy"))
    assert done.returncode == 0, done.stderr
    assert_array_equal(np.load("c.npy"), papilio.array("convolve a.npy outer.txt"))


def test_a_template_is_found_in_a_colour_picture(papilio, sample):
    picture = sample((20, 30, 3), "u1")
    Image.fromarray(picture).save("a.png")
    Image.fromarray(picture[5:9, 11:17]).save("b.png")
    scores = papilio.array("match-template a.png b.png")
    assert (scores.shape, scores.argmax()) == ((17, 25), 5 * 25 + 11)
    assert_allclose(scores.max(), 1, atol=1e-6)
    papilio("match-template a.png b.png -o scores.tif")
    assert_array_equal(Image.open("scores.tif"), scores)
    papilio.fails("match-template b.png a.png -o c.npy", "b.png", "a.png", "fit")
    Image.fromarray(picture).convert("RGBA").save("clear.png")
    papilio.fails("match-template clear.png b.png -o c.npy", "same channels")


def test_a_pulse_is_found_in_a_series(papilio):
    np.savetxt("rise.txt", [1, 2])
    scores = papilio("match-template - rise.txt -o -", "5\n5\n7\n2\n").stdout.split()
    assert_allclose(np.float64(scores), [0, 1, -1])
