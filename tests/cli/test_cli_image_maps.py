"""GeoTIFF: nodata, masks, sparse files, and where a result lies."""

import numpy as np
import pytest
import tifffile
from image_files import BOX, nodata_tag, set_tags, tags_of
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

MEAN = "convolve a.tif k.txt --mode same --boundary nearest"
KEYS = (1, 1, 0, 2, 1024, 0, 1, 1, 1026, 34737, 7, 0)


@pytest.fixture(autouse=True)
def box(papilio):
    np.savetxt("k.txt", BOX)


def save_hole(dtype, nodata, text=None):
    """Writes a.tif, of 100 with one missing cell, and gives the cells that a 3 x 3 kernel spreads that to."""
    a = np.full((5, 6), 100, dtype)
    a[2, 2] = nodata
    tifffile.imwrite("a.tif", a, extratags=[nodata_tag(text or nodata)])
    return ndimage.maximum_filter(a != 100, 3)


@pytest.mark.parametrize(
    ("dtype", "nodata", "text"),
    [
        *[(dtype, -9999, None) for dtype in ["i2", "i4", "f2", "f4", "f8", "c8"]],
        ("u1", 0, None),
        ("u8", 2**64 - 1, None),
        ("f4", np.nan, None),
        ("f4", -np.inf, None),
        ("f4", 0.1, None),
        ("f4", np.finfo("f4").min, "-3.40282e+38"),
    ],
)
def test_nodata_is_nan(papilio, dtype, nodata, text):
    reached = save_hole(dtype, nodata, text)
    assert_allclose(papilio.array(f"{MEAN} --nan interpolate"), 100)
    papilio(f"{MEAN} -o c.tif")
    assert_allclose(tifffile.imread("c.tif"), np.where(reached, np.nan, 100))
    assert tags_of("c.tif")["GDAL_NODATA"] == "nan"


@pytest.mark.parametrize(("dtype", "nodata"), [("int16", -9999), ("uint16", 65535)])
def test_integers_say_their_own_nodata(papilio, dtype, nodata):
    reached = save_hole("i2", -9999)
    np.savetxt("k.txt", np.ones((3, 3)), "%d")
    done = papilio(f"{MEAN} -o c.tif --dtype {dtype} --method transform")
    assert ("its nodata value is 65535" in done.stderr) == (dtype == "uint16")
    assert_array_equal(tifffile.imread("c.tif"), np.where(reached, nodata, 900))
    assert tags_of("c.tif")["GDAL_NODATA"] == str(nodata)
    papilio.fails(f"{MEAN} -o c.npy --dtype {dtype}", "is nan")
    papilio.fails("ntt a.tif -o c.npy", "a.tif", "nodata")
    assert "nodata" in papilio("fft a.tif -o c.npy").stderr


def test_a_missing_boundary_becomes_nodata_in_an_image_that_had_no_gap(papilio):
    tifffile.imwrite("a.tif", np.int16([[1, 2, 4]]), extratags=[nodata_tag(-9999)])
    np.savetxt("k.txt", [[1, 1]], "%d")
    papilio("convolve a.tif k.txt -o c.tif --boundary nan --dtype int16 --clip")
    assert tifffile.imread("c.tif").tolist() == [[-9999, 3, 6, -9999]]


def test_no_value_is_taken_for_nodata(papilio):
    np.savetxt("k.txt", [[1, -1]], "%d")

    def difference(row, flags=""):
        tifffile.imwrite("a.tif", np.array([row], np.uint8), extratags=[nodata_tag(0)])
        said = papilio(f"convolve a.tif k.txt -o c.tif --mode valid --dtype uint8 {flags}").stderr
        return tifffile.imread("c.tif")[0].tolist(), tags_of("c.tif").get("GDAL_NODATA"), said

    assert difference([1, 2, 4]) == ([1, 2], "0", "")
    assert difference([1, 1, 4]) == ([0, 3], None, "papilio: c.tif: dropped the input's nodata value\n")
    assert difference([1, 1, 0])[:2] == ([0, 255], "255")
    np.savetxt("k.txt", [[255, -255]], "%d")
    values, nodata, said = difference([1, 1, 2, 0], "--clip")
    assert (values, nodata) == ([1, 255, 0], "0")
    assert "moved 1 cell" in said
    papilio.fails(
        "convolve a.tif k.txt -o d.tif --mode valid --dtype uint8", "1 cell would be taken for nodata"
    )


def test_integers_stay_integers_while_none_is_missing(papilio):
    a = np.array([[2**60 + 1, 5]])
    tifffile.imwrite("a.tif", a, extratags=[nodata_tag(-1)])
    assert_array_equal(papilio.read("a.tif"), a, strict=True)
    set_tags("a.tif", GDAL_NODATA="5")
    papilio.fails(f"{MEAN} -o c.npy", "a.tif", str(2**60 + 1))
    set_tags("a.tif", GDAL_NODATA="none")
    papilio.fails(f"{MEAN} -o c.npy", "a.tif", '"none"')


def test_nodata_is_an_index_in_a_palette_and_never_alpha(papilio):
    colours = np.full((3, 256), 257 * 7, np.uint16)
    tifffile.imwrite(
        "a.tif", np.uint8([[7, 1]]), photometric="palette", colormap=colours, extratags=[nodata_tag(7)]
    )
    assert_array_equal(papilio.read("a.tif"), [[[np.nan] * 3, [7] * 3]])
    a = np.uint8([[[0, 0, 0, 0], [9, 9, 9, 255]]])
    tifffile.imwrite("a.tif", a, photometric="rgb", extrasamples=["unassalpha"], extratags=[nodata_tag(0)])
    assert_allclose(papilio.array(MEAN), [[[9, 9, 9, 85], [9, 9, 9, 170]]])


def test_a_transparency_mask_marks_missing_pixels(papilio, sample):
    a, mask = sample((2, 5, 6), "u1"), sample((5, 6), "b1")
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(a[0], metadata=None)
        tiff.write(mask, subfiletype=4, photometric="mask", metadata=None)
        tiff.write(mask[::2, ::2], subfiletype=5, photometric="mask", metadata=None)
        tiff.write(a[1], metadata=None)
    assert_array_equal(papilio.read("a.tif"), [np.where(mask, a[0], np.nan), a[1]])
    set_tags("a.tif", page=1, ImageLength=4)
    papilio.fails(f"{MEAN} -o c.npy", "a.tif", "mask")


@pytest.mark.parametrize("nodata", [None, -9999])
@pytest.mark.parametrize(
    "options", [{"tile": (16, 16)}, {"rowsperstrip": 16}, {"tile": (16, 16), "compression": "zlib"}]
)
def test_a_sparse_file(papilio, sample, options, nodata):
    a = sample((40, 12), "i2")
    tifffile.imwrite("a.tif", a, extratags=[nodata_tag(nodata)] if nodata else [], **options)
    kind = "Tile" if "tile" in options else "Strip"
    tags = tags_of("a.tif")
    set_tags(
        "a.tif",
        **{name: (tags[name][0], 0, tags[name][2]) for name in [f"{kind}Offsets", f"{kind}ByteCounts"]},
    )
    expected = a.astype(float)
    expected[16:32] = np.nan if nodata else 0
    assert_array_equal(papilio.read("a.tif"), expected)


@pytest.mark.parametrize(
    ("flags", "column", "row"),
    [("--mode same", 0, 0), ("--mode full", -2, -1), ("--mode valid", 2, 1), ("--window 3:,-4:", 7, 2)],
)
def test_a_georeference_follows_the_result(papilio, flags, column, row):
    a = np.zeros((8, 9))
    a[4, 7] = 1
    kernel = np.zeros((3, 5))
    kernel[1, 2] = 1
    np.save("k.npy", kernel)
    matrix = np.array([[10.0, 1, 0, 500], [2, -20, 0, 900], [0, 0, 0, 0], [0, 0, 0, 1]])

    def moved(*tags):
        keys = [(34735, "H", len(KEYS), KEYS, True), (34737, "s", 0, "WGS 84|", True)]
        tifffile.imwrite("a.tif", a, extratags=keys + [(code, "d", len(v), v, True) for code, v in tags])
        assert papilio(f"convolve a.tif k.npy -o c.tif {flags}").stderr == ""
        found = tags_of("c.tif")
        assert (found["GeoKeyDirectoryTag"], found["GeoAsciiParamsTag"]) == (KEYS, "WGS 84|")
        return found

    found = moved((33550, (10, 20, 0)), (33922, (0, 0, 0, 500, 900, 0)))
    assert found["ModelPixelScaleTag"] == (10, 20, 0)
    assert found["ModelTiepointTag"] == (0, 0, 0, 500 + 10 * column, 900 - 20 * row, 0)
    found = moved((34264, tuple(matrix.flat)))
    result = np.reshape(found["ModelTransformationTag"], (4, 4))
    assert_array_equal(result @ [1, 1, 0, 1], matrix @ [1 + column, 1 + row, 0, 1])
    found = moved((33922, (7, 4, 0, 5, 6, 0) * 2), (50844, (0, 0, 4, 7, *[0] * 88)))
    assert tuple(np.ravel(found["ModelTiepointTag"])) == (7 - column, 4 - row, 0, 5, 6, 0) * 2
    assert tuple(found["RPCCoefficientTag"][2:4]) == (4 - row, 7 - column)
    if "valid" not in flags:
        assert tifffile.imread("c.tif")[4 - row, 7 - column] == pytest.approx(1)


def test_what_is_no_longer_true_is_named(papilio):
    items = [
        '<Item name="STATISTICS_MEAN" sample="0">3</Item>',
        '<Item name="OFFSET" sample="0" role="offset">5</Item>',
        '<Item name="DESCRIPTION" sample="0" role="description">a &amp; b</Item>',
    ]
    tags = [
        (33550, "d", 3, (1, 1, 0), True),
        (42112, "s", 0, f"<GDALMetadata>{''.join(items)}</GDALMetadata>", True),
    ]
    tifffile.imwrite("a.tif", np.ones((4, 4), np.uint8), extratags=tags)
    assert papilio(f"{MEAN} -o c.tif").stderr.endswith("dropped the input's band statistics\n")
    assert tags_of("c.tif")["GDAL_METADATA"] == f"<GDALMetadata>{items[1]}{items[2]}</GDALMetadata>"
    assert "offset of values" in papilio("convolve a.tif a.tif -o c.tif").stderr
    assert "georeference" in papilio(f"{MEAN} -o c.png --clip").stderr
    for arguments in ["fft a.tif", "correlate k.txt a.tif"]:
        assert "georeference" in papilio(f"{arguments} -o c.tif").stderr
        assert "ModelPixelScaleTag" not in tags_of("c.tif")
