"""What samples mean, and how they are to be shown, from an input to its result."""

import numpy as np
import pytest
import tifffile
from image_files import BOX, make_tiff, tags_of
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, PngImagePlugin

BLUR = "k.txt --mode same --boundary nearest --clip"


@pytest.fixture(autouse=True)
def box(papilio):
    np.savetxt("k.txt", BOX)


def test_min_is_white(papilio):
    tifffile.imwrite("a.tif", np.full((4, 5), 10, np.uint8), photometric="miniswhite")
    assert papilio(f"convolve a.tif {BLUR} -o c.tif --dtype uint8").stderr == ""
    assert tags_of("c.tif")["PhotometricInterpretation"] == 0
    assert "inverted" in papilio(f"convolve a.tif {BLUR} -o c.png").stderr
    for name in ["c.tif", "c.png"]:
        assert_array_equal(Image.open(name), Image.open("a.tif"))
    assert "0 is white" in papilio(f"convolve a.tif {BLUR} -o c.npy").stderr
    assert_allclose(np.load("c.npy"), 10)


def test_cmyk(papilio):
    Image.new("CMYK", (5, 4), (10, 20, 30, 0)).save("a.tif")
    papilio(f"convolve a.tif {BLUR} -o c.tif --dtype uint8")
    assert (Image.open("c.tif").mode, Image.open("c.tif").getpixel((1, 1))) == ("CMYK", (10, 20, 30, 0))
    papilio.fails(f"convolve a.tif {BLUR} -o c.png", "c.png", "CMYK", ".tif")


def test_bands_are_not_taken_for_colours(papilio, sample):
    tifffile.imwrite("a.tif", sample((4, 5, 3), "u1"), photometric="minisblack", planarconfig="contig")
    papilio(f"convolve a.tif {BLUR} -o c.tif")
    assert (tags_of("c.tif")["PhotometricInterpretation"], tags_of("c.tif")["ExtraSamples"]) == (1, (0, 0))
    assert "now RGB" in papilio(f"convolve a.tif {BLUR} -o c.png").stderr


def test_a_mosaic_is_named(papilio):
    make_tiff("a.tif", (2, 1), b"\1\2", BitsPerSample=8, PhotometricInterpretation=32803)
    assert "photometric interpretation" in papilio(f"convolve a.tif {BLUR} -o c.tif").stderr


@pytest.mark.parametrize(("photometric", "offset"), [("cielab", 0), ("icclab", 128)])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_lab_has_signs(papilio, photometric, offset, dtype):
    lab = np.array([[[200, -6, 30], [100, 3, -60]]])
    stored = lab + np.array([0, 1, 1]) * offset * (256 if dtype == "u2" else 1)
    tifffile.imwrite("a.tif", stored.astype(dtype), photometric=photometric)
    assert_array_equal(papilio.read("a.tif"), lab)
    papilio(f"convolve a.tif one.npy -o c.tif --dtype {np.dtype(dtype)}")
    assert_array_equal(tifffile.imread("c.tif"), lab.astype(dtype))
    papilio(f"convolve a.tif {BLUR} -o c.tif --dtype {np.dtype(dtype)}")
    assert tags_of("c.tif")["PhotometricInterpretation"] == 8
    assert papilio.read("c.tif").tolist() == [[[167, -3, 0], [133, 0, -30]]]


@pytest.mark.parametrize("scale", [1, 256, 257])
def test_a_palette_of_8_or_16_bit_entries(papilio, sample, scale):
    indices, colours = sample((4, 5), "u1"), sample((3, 256), "u1")
    tifffile.imwrite("a.tif", indices, photometric="palette", colormap=colours.astype("u2") * scale)
    assert_array_equal(papilio.read("a.tif"), colours.T[indices])


def test_ycbcr_gives_rgb(papilio, sample):
    image = Image.fromarray(sample((9, 13, 3), "u1")).convert("YCbCr")
    image.save("a.tif", tiffinfo={274: 3})
    assert_allclose(papilio.read("a.tif"), np.asarray(image.convert("RGB")), rtol=0, atol=2)


def test_subsampled_ycbcr(papilio):
    # Each unit has the luma of 2 x 2 pixels, and then their Cb and Cr. The image ends within the second.
    units = bytes([50, 60, 70, 80, 128, 128, 100, 0, 110, 0, 90, 160])
    tags = {"BitsPerSample": (8, 8, 8), "SamplesPerPixel": 3, "PhotometricInterpretation": 6}
    make_tiff("a.tif", (3, 2), units, YCbCrSubSampling=(2, 2), **tags)
    ycbcr = [50, 128, 128, 60, 128, 128, 100, 90, 160, 70, 128, 128, 80, 128, 128, 110, 90, 160]
    expected = np.asarray(Image.frombytes("YCbCr", (3, 2), bytes(ycbcr)).convert("RGB"))
    assert_allclose(papilio.read("a.tif"), expected, rtol=0, atol=1)


def test_an_undefined_sample_format_is_unsigned(papilio):
    make_tiff("a.tif", (2, 1), b"\1\0\xff\xff", BitsPerSample=16, SampleFormat=4)
    assert papilio.read("a.tif").tolist() == [[1, 65535]]


@pytest.mark.parametrize(("bits", "photometric"), [(1, 0), (1, 1), (2, 1), (4, 1)])
def test_a_png_keeps_a_depth_under_a_byte_while_that_holds_it(papilio, bits, photometric):
    make_tiff("a.tif", (8 // bits, 2), b"\x1f\xc6", BitsPerSample=bits, PhotometricInterpretation=photometric)
    np.savetxt("k.txt", [[1]], "%d")
    papilio("convolve a.tif k.txt -o c.png")
    assert_array_equal(Image.open("c.png").convert("L"), Image.open("a.tif").convert("L"))
    np.savetxt("k.txt", [[2]], "%d")
    for output in ["c.png", "c.tif --dtype uint8"]:
        assert f"depth of {bits} bit" in papilio(f"convolve a.tif k.txt -o {output}").stderr
    assert tifffile.imread("c.tif").max() == 2 * (2**bits - 1)


@pytest.mark.parametrize("output", ["c.png", "c.tif"])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_profile_orientation_and_resolution_are_kept(papilio, sample, name, output):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(sample((9, 13, 3), "u1")).save(name, icc_profile=profile, dpi=(254, 127), exif=exif)
    assert papilio(f"convolve {name} {BLUR} -o {output} --dtype uint8").stderr == ""
    with Image.open(output) as image:
        assert image.info["icc_profile"] == profile
        assert image.getexif()[274] == 6
        assert_allclose(np.array(image.info["dpi"], float), (254, 127), rtol=1e-6)
    assert "colour profile; resolution" in papilio(f"fft {name} -o f.tif").stderr


def test_gamma_is_kept_in_a_png_and_named_otherwise(papilio):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100000).to_bytes(4, "big"))
    Image.new("L", (4, 4)).save("a.png", pnginfo=chunks)
    assert papilio(f"convolve a.png {BLUR} -o c.png").stderr == ""
    assert Image.open("c.png").info["gamma"] == 1
    assert "c.tif: dropped the input's gamma" in papilio(f"convolve a.png {BLUR} -o c.tif").stderr


def test_a_kernel_that_is_an_image_gives_the_result_nothing(papilio, sample):
    tifffile.imwrite("psf.tif", sample((3, 3)), resolution=(5, 5), photometric="miniswhite")
    tifffile.imwrite("a.tif", sample((8, 8)), resolution=(2, 2))
    np.save("a.npy", sample((8, 8)))
    papilio("convolve psf.tif a.tif -o c.tif")
    assert tags_of("c.tif")["XResolution"] == (2, 1)
    np.save("large.npy", sample((9, 9)))
    papilio("convolve a.tif large.npy -o c.tif")
    assert tags_of("c.tif")["XResolution"] == (2, 1)
    papilio("convolve a.npy psf.tif -o c.tif")
    assert "XResolution" not in tags_of("c.tif")
