"""The axes of hyperstacks, and the planes that are not plain pages."""

import itertools
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from image_files import BOX, series_of, set_tags, tags_of
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import signal

EXTENTS = {"T": 2, "Z": 3, "C": 4, "Y": 5, "X": 6, "S": 3}
STACKS = [
    *[("imagej", axes) for axes in ["ZCYX", "TZCYX", "TZYXS"]],
    *[("ome", "".join(order) + "YX") for order in itertools.permutations("TZC")],
    ("ome", "TZYXS"),
    *[("shaped", axes) for axes in ["CZYX", "ZTYXS", "ZYXC"]],
]


def save_stack(name, a, axes, kind, **options):
    photometric = "rgb" if "S" in axes else "minisblack"
    metadata = {"axes": axes, **options.pop("metadata", {})}
    flags = {} if kind == "shaped" else {kind: True}
    tifffile.imwrite(name, a, photometric=photometric, metadata=metadata, **flags, **options)


def along(axes, letters, kernel):
    """The kernel, with one cell along the other axes."""
    return kernel.reshape([kernel.shape[letters.index(axis)] if axis in letters else 1 for axis in axes])


@pytest.mark.parametrize(("kind", "axes"), STACKS)
def test_a_kernel_takes_the_spatial_axes_from_the_last(papilio, sample, kind, axes):
    a = sample([EXTENTS[axis] for axis in axes], "u1")
    save_stack("a.tif", a, axes, kind)
    for letters in ["ZYX", "YX", "X"]:
        kernel = sample((2, 3, 2)[-len(letters) :], "i1")
        np.save("k.npy", kernel)
        papilio("convolve a.tif k.npy -o c.tif --dtype int32")
        found, c = series_of("c.tif")
        assert found == axes
        assert_array_equal(c, signal.convolve(a.astype(int), along(axes, letters, kernel), method="direct"))
        assert_array_equal(papilio.read("c.tif"), c)


def test_a_dark_channel_stays_dark(papilio):
    a = np.zeros((3, 2, 4, 5), np.uint8)
    a[:, 1] = 100
    save_stack("a.tif", a, "ZCYX", "imagej")
    np.save("k.npy", np.ones((3, 1, 1), int))
    assert papilio.array("convolve a.tif k.npy --mode same")[..., 0, 0].tolist() == [
        [0, 200],
        [0, 300],
        [0, 200],
    ]
    assert papilio.array("convolve a.tif k.npy --axes 0 --window 1:2")[..., 0, 0].tolist() == [[0, 200]]
    assert papilio.array("convolve k.npy a.tif").shape == (5, 2, 4, 5)


def test_a_kernel_across_times_needs_axes(papilio, sample):
    a, kernel = sample((3, 5, 6), "u1"), sample((3, 2, 2), "i1").astype(int)
    save_stack("a.tif", a, "TYX", "imagej")
    np.save("k.npy", kernel)
    papilio.fails("convolve a.tif k.npy -o c.npy", "TYX", "--axes 1,2 keeps", "--axes 0,1,2 sums")
    assert_array_equal(papilio.array("convolve a.tif k.npy --axes 0,1,2"), signal.convolve(a, kernel))
    assert_array_equal(
        papilio.array("convolve a.tif k.npy --axes 1,2"), list(map(signal.convolve, a, kernel))
    )


def test_two_hyperstacks_pair_their_channels_by_name(papilio, sample):
    a, psf = sample((2, 3, 4, 5, 6), "u1"), sample((4, 2, 2, 2), "u1")
    save_stack("a.tif", a, "TZCYX", "imagej")
    save_stack("psf.tif", psf, "CZYX", "ome")
    c = papilio.array("convolve a.tif psf.tif")
    for time, channel in np.ndindex(2, 4):
        assert_array_equal(
            c[time, :, channel], signal.convolve(a[time, :, channel].astype(int), psf[channel])
        )


def test_axes_with_no_name_go_together(papilio, sample):
    a = sample((2, 3, 5, 6), "u1")
    tifffile.imwrite("a.tif", a, photometric="minisblack")
    assert_array_equal(papilio.read("a.tif"), a)
    assert_array_equal(papilio.read("a.tif", rank=4), a)
    np.save("k.npy", np.ones((3, 1, 1)))
    papilio.fails("convolve a.tif k.npy -o c.npy", "the ranks differ", "QQYX")


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize(
    ("kind", "axes", "dtype"),
    [("imagej", "ZYX", "u2"), ("imagej", "TZCYX", "f4"), ("imagej", "ZYXS", "u1"), ("shaped", "CZYX", "c8")],
)
def test_a_stack_with_one_directory(papilio, sample, kind, axes, dtype, byteorder):
    a = sample([EXTENTS[axis] for axis in axes], dtype)
    save_stack("a.tif", a, axes, kind, truncate=True, byteorder=byteorder)
    assert_array_equal(papilio.read("a.tif"), a)
    os.truncate("a.tif", tags_of("a.tif")["StripOffsets"][0] + a.nbytes - 1)
    papilio.fails("fft a.tif -o b.npy", "a.tif", "promises")


def test_an_imagej_stack_past_four_gigabytes(papilio):
    planes, side = 1100, 2048
    description = f"ImageJ=1.54f\nimages={planes}\nslices={planes}\n"
    first = np.zeros((side, side), np.uint8)
    tifffile.imwrite("a.tif", first, byteorder=">", description=description, metadata=None)
    start = tags_of("a.tif")["StripOffsets"][0]
    with open("a.tif", "r+b") as file:
        file.seek(start + planes * side**2 - 2)
        file.write(b"\7\11")
    np.save("k.npy", np.ones((1, 1, 1)))
    assert papilio.array("convolve a.tif k.npy --window -1:,-1:,-3: --device cpu").tolist() == [[[0, 7, 9]]]
    os.remove("a.tif")


def test_a_metamorph_stack_follows_on_from_its_page(papilio, sample):
    a = sample((3, 5, 6), "u2")
    tifffile.imwrite("a.tif", a[0], metadata=None, extratags=[(33629, "2I", 3, (1,) * 6, True)])
    papilio.fails("fft a.tif -o b.npy", "a.tif", "3 planes")
    with open("a.tif", "ab") as file:
        file.write(a[1:].tobytes())
    assert_array_equal(papilio.read("a.tif"), a)


def test_imagej_finds_the_planes_that_it_expects(papilio, sample):
    a = sample((3, 2, 5, 6), "u2")
    metadata = {"unit": "um", "spacing": 0.5, "min": 3, "max": 900, "xorigin": 2, "Labels": list("abcdef")}
    save_stack("a.tif", a, "ZCYX", "imagej", metadata=metadata, resolution=(2.5, 4))
    np.savetxt("k.txt", BOX)
    done = papilio("convolve a.tif k.txt -o c.tif --dtype uint16 --clip")
    assert "dropped the input's ImageJ labels, tables and overlays\n" in done.stderr
    with tifffile.TiffFile("c.tif") as tiff:
        kept = {
            "images": 6,
            "channels": 2,
            "slices": 3,
            "unit": "um",
            "spacing": 0.5,
            "max": 900,
            "xorigin": 3,
        }
        assert tiff.imagej_metadata.items() >= kept.items()
        assert tiff.pages.first.resolution == (2.5, 4)
        planes = [page.asarray() for page in tiff.pages]
        start = tiff.pages.first.dataoffsets[0]
    assert_array_equal(np.fromfile("c.tif", np.uint16, offset=start).reshape(6, 7, 8), planes)

    assert "display range" in papilio("convolve a.tif k.txt -o c.tif --dtype float32").stderr
    assert "max=" not in tags_of("c.tif")["ImageDescription"]


def test_a_calibration_with_an_offset_needs_a_kernel_whose_sum_is_one(papilio, sample):
    tifffile.imwrite("a.tif", sample((5, 6), "u2"), imagej=True, metadata={"cf": 0, "c0": -32768, "c1": 1})
    for scale, is_kept in [(1, True), (2, False)]:
        np.savetxt("k.txt", np.multiply(BOX, scale))
        assert ("calibration" in papilio("convolve a.tif k.txt -o c.tif").stderr) != is_kept
        assert ("c0=-32768" in tags_of("c.tif")["ImageDescription"]) == is_kept


@pytest.mark.parametrize(
    ("counts", "shape"),
    [
        ("images=6\nchannels=3\nslices=2", (2, 5, 6, 3)),
        ("images=1", (2, 5, 6, 3)),
        ("images=8\nchannels=4", None),
    ],
)
def test_imagej_counts_that_differ_from_the_pages(papilio, sample, counts, shape):
    a = sample((2, 5, 6, 3), "u1")
    tifffile.imwrite("a.tif", a, photometric="rgb", description=f"ImageJ=1.54f\n{counts}\n", metadata=None)
    if shape:
        assert_array_equal(papilio.read("a.tif"), a)
    else:
        papilio.fails("fft a.tif -o b.npy", "a.tif", "ImageJ description promises 4 images", "holds 2")


def test_an_ome_description_stays_true(papilio, sample):
    metadata = {
        "PhysicalSizeX": 0.25,
        "Channel": {"Name": ["a&amp;b", "&lt;c&gt;"]},
        "Plane": {"PositionX": [1.5] * 6},
    }
    save_stack("a.tif", sample((2, 3, 5, 6), "u2"), "CZYX", "ome", metadata=metadata)
    np.save("k.npy", np.ones((2, 3, 3), np.float32))

    def pixels_of(name):
        return ElementTree.fromstring(tags_of(name)["ImageDescription"]).find(".//{*}Pixels")

    assert "positions" in papilio("convolve a.tif k.npy -o c.tif").stderr
    pixels = pixels_of("c.tif")
    sizes = {"SizeX": "8", "SizeY": "7", "SizeZ": "4", "SizeC": "2", "Type": "float", "PhysicalSizeX": "0.25"}
    assert pixels.attrib.items() >= sizes.items()
    names = [
        [channel.get("Name") for channel in pixels_of(name).findall("{*}Channel")]
        for name in ["a.tif", "c.tif"]
    ]
    assert names[0] == names[1]
    assert not pixels.findall("{*}Plane")
    assert papilio("convolve a.tif k.npy -o c.tif --mode same").stderr == ""
    assert len(pixels_of("c.tif").findall("{*}Plane")) == 6

    np.save("k.npy", np.ones((3, 3), int))
    assert "OME has no int64" in papilio("convolve a.tif k.npy -o c.tif").stderr
    assert series_of("c.tif")[0] == "CZYX"


def save_ome(planes, content, root="", sizes='SizeZ="2" SizeC="2"'):
    xml = (
        f'<?xml version="1.0"?><!-- <Pixels> --><o:OME xmlns:o="urn:ome" {root}><o:Image Name="a>b">'
        f"<o:Pixels DimensionOrder = 'XYZCT' {sizes}>{content}</o:Pixels></o:Image></o:OME>"
    )
    tifffile.imwrite("a.tif", planes, photometric="minisblack", description=xml, metadata=None)


def test_ome_planes_in_any_order(papilio, sample):
    a = sample((2, 2, 5, 6), "u1")
    order = [(1, 1), (0, 0), (1, 0), (0, 1)]
    runs = [f'<o:TiffData IFD="{page}" FirstC="{c}" FirstZ="{z}"/>' for page, (c, z) in enumerate(order)]
    save_ome(np.array([a[place] for place in order]), "".join(runs))
    assert_array_equal(papilio.read("a.tif"), a)
    papilio("convolve a.tif one.npy -o c.tif --dtype uint8")
    assert_array_equal(papilio.read("c.tif"), a)
    assert (
        len(ElementTree.fromstring(tags_of("c.tif")["ImageDescription"]).findall(".//{urn:ome}TiffData")) == 1
    )


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (
            ['<o:TiffData><o:UUID FileName="b.tif">urn:b</o:UUID></o:TiffData>', 'UUID="urn:a"'],
            "several files",
        ),
        (['<o:TiffData IFD="0"/><o:TiffData IFD="1" PlaneCount="3"/>'], "each plane one page"),
        (['<o:TiffData PlaneCount="999999999999"/>'], "each plane one page"),
        (["", "", 'SizeZ="4000000000" SizeT="4000000000"'], "but the file holds 4"),
        (["", "", 'SizeZ="four"'], 'SizeZ is "four"'),
    ],
)
def test_an_ome_description_that_does_not_fit(papilio, sample, parts, cause):
    save_ome(sample((4, 5, 6), "u1"), *parts)
    papilio.fails("fft a.tif -o b.npy", "a.tif", cause)


def test_several_series(papilio, sample):
    a = sample((2, 2, 5, 6), "u1")

    def save(ome, axes):
        with tifffile.TiffWriter("a.tif", ome=ome) as tiff:
            for series, letters in zip(a, axes, strict=True):
                tiff.write(series, photometric="minisblack", metadata={"axes": letters})

    save(True, ["CYX", "CYX"])
    papilio.fails("fft a.tif -o b.npy", "a.tif", "2 series")
    save(False, ["CYX", "TYX"])
    papilio.fails("fft a.tif -o b.npy", "a.tif", "(2, 5, 6) with axes CYX", "4 pages")
    save(False, ["CYX", "CYX"])
    assert_array_equal(papilio.read("a.tif"), a)


def test_the_image_of_a_thumbnail_and_the_levels_of_a_pyramid(papilio, sample):
    a = sample((16, 12), "u2")
    for first, second, kinds in [
        (a[::4, ::4], a, (1, 0)),
        (a, a[::2, ::2], (0, 1)),
        (a, a[::2, ::2], (0, 0)),
    ]:
        with tifffile.TiffWriter("a.tif") as tiff:
            tiff.write(first, subfiletype=kinds[0], subifds=1)
            tiff.write(second, subfiletype=kinds[1])
        assert_array_equal(papilio.read("a.tif"), a)
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(a[::4, ::4], subfiletype=1)
        tiff.write(a)
    assert_array_equal(papilio.read("a.tif"), a)
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(a, subifds=1)
        tiff.write(a + 1)
    papilio.fails("fft a.tif -o b.npy", "a.tif", "SubIFD")


def test_a_sub_directory_that_is_its_own_parent(papilio, sample):
    a = sample((16, 12), "u2")
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(a, subifds=1)
        tiff.write(a[::2, ::2], subfiletype=1)
    set_tags("a.tif", SubIFDs=8)
    assert_array_equal(papilio.read("a.tif"), a)


@pytest.mark.parametrize(("frames", "has_default"), [(2, False), (1, True)])
def test_an_animated_png_is_refused(papilio, frames, has_default):
    first, *rest = (Image.new("L", (4, 4), 50 * index) for index in range(frames + has_default))
    first.save("a.png", save_all=True, append_images=rest, default_image=has_default)
    assert b"fdAT" in Path("a.png").read_bytes()
    papilio.fails("fft a.png -o b.npy", "a.png", "animated")


def test_transforms_leave_times_and_channels_apart(papilio, sample):
    a = sample((2, 4, 3, 8, 4), "u1")
    save_stack("a.tif", a, "TZCYX", "imagej", resolution=(2, 2))
    assert "ImageJ description; resolution" in papilio("fft a.tif -o f.tif").stderr
    axes, spectrum = series_of("f.tif")
    assert axes == "TZCYX"
    assert_allclose(spectrum, np.fft.fftn(a, axes=(1, 3, 4)), atol=1e-9)
    assert_allclose(papilio.array("fft f.tif --inverse"), a, atol=1e-9)
    assert_allclose(papilio.array("fft a.tif --shape 9,5"), np.fft.fft2(a, (9, 5)), atol=1e-9)
    assert_allclose(papilio.array("fft a.tif --axes 0"), np.fft.fft(a, axis=0), atol=1e-9)

    colour = sample((5, 8, 4), "u1")
    Image.fromarray(colour).save("a.png")
    assert re.search("inverse of f.npy needs --axes 0,1$", papilio("fft a.png -o f.npy --real").stderr)
    assert_allclose(np.load("f.npy"), np.fft.rfft2(colour, axes=(0, 1)), atol=1e-9)
    assert_array_equal(papilio.array("ntt a.png")[:, 0], colour.sum(axis=1))
    assert_array_equal(papilio.array("ntt a.png --axis 2")[..., 0], colour.sum(axis=2))
    assert papilio.array("lde a.png --blowup 2").shape == (5, 16, 4)
