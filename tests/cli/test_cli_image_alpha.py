"""Colour is weighted by alpha, and an opaque image stays opaque."""

import numpy as np
import pytest
import tifffile
from image_files import BOX, LAPLACIAN, make_png, png_chunk, tags_of
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage, signal

KERNEL = np.array([[0, 2, 0], [1, -1, 3], [0, 1, 1]])


def load(name):
    return np.asarray(Image.open(name))


@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize(
    "flags", ["--mode same --boundary reflect", "--mode full", "--mode valid", "--window 0:3,1: --boundary 7"]
)
def test_an_opaque_image_stays_opaque(papilio, sample, colours, flags):
    a = sample((9, 13, colours), "u1")
    Image.fromarray(a.squeeze()).save("plain.png")
    Image.fromarray(np.dstack([a, np.full((9, 13), 255, np.uint8)])).save("a.png")
    np.savetxt("k.txt", LAPLACIAN, "%d")
    papilio(f"convolve plain.png k.txt -o expected.png --clip {flags}")
    papilio(f"convolve a.png k.txt -o c.png --clip {flags}")
    assert_array_equal(load("c.png")[..., :-1].squeeze(), load("expected.png"))
    assert (load("c.png")[..., -1] == 255).all()


@pytest.mark.parametrize(
    ("output", "opaque"),
    [
        ("c.tif --dtype uint16", 65535),
        ("c.tif --dtype int16 --clip", 32767),
        ("c.tif", 2**63 - 1),
        ("c.tif --dtype float32", 1),
        ("c.tif --dtype complex64", 1),
        ("c.npy", 255),
    ],
)
def test_opaque_is_what_the_type_of_the_file_makes_it(papilio, output, opaque):
    Image.new("RGBA", (4, 3), (1, 2, 3, 255)).save("a.png")
    np.savetxt("k.txt", [[2]], "%d")
    papilio(f"convolve a.png k.txt -o {output}")
    c = np.load("c.npy") if "npy" in output else tifffile.imread("c.tif")
    assert c[0, 0].tolist() == [2, 4, 6, opaque]


@pytest.mark.parametrize("method", ["direct", "transform"])
@pytest.mark.parametrize("scale", [1, 0.3])
@pytest.mark.parametrize("boundary", ["zero", "reflect", "40"])
def test_colour_is_weighted_by_alpha(papilio, sample, boundary, scale, method):
    a = sample((9, 13, 4), "u1")
    a[2:7, 3:9, 3] = 0
    Image.fromarray(a).save("a.png")
    kernel = KERNEL * scale
    np.save("k.npy", kernel)

    def convolve(plane, weights, outside):
        mode = "reflect" if boundary == "reflect" else "constant"
        return ndimage.convolve(plane.astype(float), weights, mode=mode, cval=outside * (boundary == "40"))

    alpha = a[..., 3] / 255
    spread = convolve(alpha, abs(kernel), 1) / convolve(np.ones_like(alpha), abs(kernel), 1)
    c = papilio.array(f"convolve a.png k.npy --mode same --boundary {boundary} --method {method}")
    assert_allclose(c[..., 3], 255 * spread, rtol=0, atol=1e-9)
    assert (c[spread == 0, 3] == 0).all()
    for channel in range(3):
        hidden = convolve(a[..., channel], kernel, 40)
        expected = np.divide(convolve(a[..., channel] * alpha, kernel, 40), spread, hidden, where=spread > 0)
        assert_allclose(c[..., channel], expected, rtol=0, atol=1e-7)


def test_a_hidden_colour_does_not_bleed(papilio):
    a = np.zeros((6, 6, 4), np.uint8)
    a[:, :3], a[:, 3:] = (200, 0, 0, 255), (0, 255, 0, 0)
    Image.fromarray(a).save("a.png")
    np.savetxt("k.txt", BOX)
    papilio("convolve a.png k.txt -o c.png --mode same --boundary nearest --clip --rounding up")
    assert_allclose(load("c.png")[2, 1:4], [[200, 0, 0, 255], [200, 0, 0, 170], [200, 0, 0, 85]], atol=1)
    assert load("c.png")[2, 1, 3] == 255
    assert_allclose(papilio.array("convolve k.txt a.png"), papilio.array("convolve a.png k.txt"), atol=1e-9)
    papilio.fails("convolve a.png k.txt -o c.npy --dtype complex64", "weighted by alpha", "real")
    papilio.fails("convolve a.png k.txt -o c.npy --exact --rounding up", "weighted by alpha", "--rounding")


def test_associated_alpha(papilio):
    a = np.zeros((4, 6, 4), np.uint8)
    a[:, :3] = (90, 0, 0, 153)
    tifffile.imwrite("a.tif", a, photometric="rgb", extrasamples=["assocalpha"])
    np.savetxt("k.txt", BOX)
    flags = "--mode same --boundary nearest --dtype uint8 --clip"
    assert papilio(f"convolve a.tif k.txt -o c.tif {flags}").stderr == ""
    assert tags_of("c.tif")["ExtraSamples"] == (1,)
    assert tifffile.imread("c.tif")[1, 3].tolist() == [30, 0, 0, 51]
    assert "associated alpha" in papilio(f"convolve a.tif k.txt -o c.png {flags}").stderr
    assert load("c.png")[1, 3].tolist() == [150, 0, 0, 51]


def test_a_band_that_is_not_alpha_is_convolved_like_any_other(papilio, sample):
    a = sample((5, 6, 5), "u1")
    a[..., 3] = 255
    np.savetxt("k.txt", KERNEL, "%d")
    expected = signal.convolve(a.astype(int), KERNEL[..., None])
    tifffile.imwrite("a.tif", a[..., [0, 1, 2, 4]], photometric="rgb", extrasamples=["unspecified"])
    papilio("convolve a.tif k.txt -o c.tif")
    assert tags_of("c.tif")["ExtraSamples"] == (0,)
    assert_array_equal(tifffile.imread("c.tif"), expected[..., [0, 1, 2, 4]])
    papilio.fails("convolve a.tif k.txt -o c.png --clip", "c.png", "alpha", ".tif")

    tifffile.imwrite("a.tif", a, photometric="rgb", extrasamples=["unassalpha", "unspecified"])
    expected[..., 3] = 255
    assert_array_equal(papilio.array("convolve a.tif k.txt"), expected)


def test_each_colour_with_a_kernel_of_its_own(papilio, sample):
    a, patch = sample((5, 6, 4), "u1"), sample((2, 2, 4), "u1")
    a[..., 3] = patch[..., 3] = 255
    patch[0, 0, 3] = 0
    Image.fromarray(a).save("a.png")
    Image.fromarray(patch).save("b.png")
    c = papilio.array("correlate a.png b.png")
    assert (c[..., 3] == 255).all()
    assert_array_equal(
        c[..., 1], signal.correlate(a[..., 1].astype(int), patch[..., 1] * (patch[..., 3] > 0))
    )
    assert "alpha" in papilio("correlate a.png b.png -o c.tif --axes 0,1,2").stderr


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "key", "expected"),
    [
        (8, 0, b"\1\2", b"\0\2", [[1, 255], [2, 0]]),
        (1, 0, b"\x40", b"\0\0", [[0, 0], [255, 255]]),
        (4, 0, b"\x12", b"\0\2", [[17, 255], [34, 0]]),
        (16, 0, b"\1\2\3\4", b"\3\4", [[258, 65535], [772, 0]]),
        (8, 2, b"\1\2\3\1\2\4", b"\0\1\0\2\0\3", [[1, 2, 3, 0], [1, 2, 4, 255]]),
    ],
)
def test_a_transparent_colour_becomes_alpha(papilio, depth, colour_type, row, key, expected):
    make_png("a.png", (2, 1), depth, colour_type, [row], png_chunk(b"tRNS", key))
    assert papilio.read("a.png").tolist() == [expected]


@pytest.mark.parametrize(
    ("source", "output", "opaque"), [("a.png", "c.tif", 1), ("float.tif", "c.png --clip", 255)]
)
def test_alpha_keeps_its_meaning_through_a_spectrum(papilio, sample, source, output, opaque):
    a = sample((6, 8, 4), "u1") // 2
    Image.fromarray(a).save("a.png")
    np.savetxt("one.txt", [[1]], "%d")
    papilio("convolve a.png one.txt -o float.tif")
    papilio(f"fft {source} -o spectrum.tif --real")
    papilio(f"fft spectrum.tif -o {output} --real --inverse")
    c = load("c.png") if "png" in output else tifffile.imread("c.tif")
    assert_allclose(c, a * [1, 1, 1, opaque / 255], atol=1e-3)


def test_a_window_that_spans_the_samples_changes_nothing_about_alpha(papilio, sample):
    Image.fromarray(sample((9, 13, 4), "u1")).save("a.png")
    np.save("flat.npy", KERNEL)
    np.save("deep.npy", KERNEL[..., None])
    expected = papilio.array("convolve a.png flat.npy --window 1:5,2:9")
    assert_array_equal(papilio.array("convolve a.png deep.npy --window 1:5,2:9,:"), expected)
