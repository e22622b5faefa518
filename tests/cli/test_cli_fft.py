"""papilio fft, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", np.fft.fftn),
        ("--inverse --norm ortho", lambda x: np.fft.ifftn(x, norm="ortho")),
        ("--real --axes -1,0", lambda x: np.fft.rfftn(x, axes=(-1, 0))),
        ("--shape 7,4", lambda x: np.fft.fftn(x, (7, 4), (1, 2))),
        ("--real --inverse --axes 1 --shape 9", lambda x: np.fft.irfft(x, 9, 1)),
    ],
)
def test_flags(papilio, sample, flags, expected):
    x = sample((3, 5, 6))
    np.save("x.npy", x)
    np.testing.assert_allclose(papilio.array(f"fft x.npy {flags}"), expected(x), atol=1e-13, strict=True)


def test_a_spectrum_goes_through_text_and_back(papilio):
    spectrum = papilio("fft - -o -", stdin="1 2 3 4").stdout
    assert [complex(word) for word in spectrum.split()] == [10, -2 + 2j, -2, -2 - 2j]
    back = papilio("fft - -o - --inverse", stdin=spectrum).stdout
    assert [complex(word) for word in back.split()] == [1, 2, 3, 4]


def test_an_image_comes_back_from_its_half_spectrum(papilio, sample):
    image = sample((9, 7), np.uint8)
    Image.fromarray(image).save("in.png")
    papilio("fft in.png --real -o spectrum.npy")
    papilio("fft spectrum.npy --real --inverse --shape 9,7 --clip -o out.png")
    assert np.array_equal(Image.open("out.png"), image)


def test_a_tiff_holds_a_spectrum(papilio, sample):
    x = sample((4, 5), np.float32)
    np.save("x.npy", x)
    papilio("fft x.npy -o y.tif")
    np.testing.assert_array_equal(tifffile.imread("y.tif"), papilio.array("fft x.npy"), strict=True)
    np.testing.assert_allclose(papilio.array("fft y.tif --inverse"), x, atol=1e-6)


def test_failures(papilio):
    Path("x.txt").write_text("1 2\n3 4j\n")
    papilio.fails("fft x.txt -o y.npy --real", "x.txt", "complex128")
    papilio.fails("fft x.txt -o y.npy --axes 2", "axis 2 is out of range")
    papilio.fails("fft x.txt -o y.npy --axes 0,-2", "twice")
    papilio.fails("fft x.txt -o y.npy --shape 0", "(0)")
    papilio.fails("fft x.txt -o y.png", "complex128", ".npy")
    papilio.fails("fft x.txt -o y.npy --axes 0,x", "--axes", status=2)
    papilio.fails("fft x.txt -o y.npy --norm none", "backward, ortho, forward", status=2)
