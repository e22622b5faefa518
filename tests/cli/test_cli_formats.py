"""The file formats, against what NumPy, Pillow and tifffile write and read."""

import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import signal

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
FLOATS = ["f2", "f4", "f8", "c8", "c16"]
KERNEL = np.array([[1, 2, 0], [0, -1, 3]])


def write_png(name, width, height, depth, colour_type, rows, interlaced=False):
    """For what Pillow does not write."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    Path(name).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def overwrite_tags(name, **values):
    with tifffile.TiffFile(name, mode="r+") as tiff:
        for tag, value in values.items():
            tiff.pages[0].tags[tag].overwrite(value)


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("dtype", ["b1", *INTEGERS, *FLOATS])
def test_npy_types(papilio, sample, dtype, byte_order):
    a = sample((5, 7), byte_order + dtype)
    np.save("a.npy", a)
    assert_array_equal(papilio.read("a.npy"), a)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
def test_npy_versions_and_orders(papilio, sample, version, order):
    a = np.asarray(sample((5, 7), ">f8"), order=order)
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, a, version)
    assert_array_equal(papilio.read("a.npy"), a)


@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (2, 1, 3, 4), (1,) * 30 + (2, 3)])
def test_npy_output_is_what_numpy_writes(papilio, sample, shape):
    np.save("a.npy", sample(shape))
    papilio.read("a.npy", rank=len(shape))
    assert Path("result.npy").read_bytes() == Path("a.npy").read_bytes()


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([2**70]), "Python objects"),
        (np.array(["one"]), "<U3"),
        (np.zeros(2, "i4,f4"), "records"),
        (np.zeros(2, "M8[s]"), "M8[s]"),
    ],
)
def test_npy_of_other_things(papilio, array, cause):
    np.save("a.npy", array)
    papilio.fails("ntt a.npy -o b.npy", "a.npy", cause)


@pytest.mark.parametrize("descr", [*"?bhiqBHIQefdFD", ">d", "=u2", "|f4", "float32", "bool", "complex128"])
def test_npy_types_as_other_programs_spell_them(papilio, descr):
    a = np.array([1, 0, 3]).astype(descr)
    with open("a.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": (3,)})
        a.tofile(file)
    assert_array_equal(papilio.read("a.npy", rank=1), np.load("a.npy"))


def test_an_npy_header_may_be_padded_with_zero_bytes(papilio):
    np.save("a.npy", [1, 2])
    saved = Path("a.npy").read_bytes()
    end = saved.index(b"}") + 1
    Path("a.npy").write_bytes(saved[:end].ljust(128, b"\0") + saved[128:])
    assert papilio.read("a.npy", rank=1).tolist() == [1, 2]


def test_a_second_array_in_an_npy_file_gets_a_notice(papilio):
    with open("a.npy", "wb") as file:
        np.save(file, [1, 0])
        np.save(file, [2, 0])
    done = papilio("ntt a.npy -o -")
    assert done.stdout == "1\n1\n"
    assert "after the first array" in done.stderr


@pytest.mark.parametrize(("name", "delimiter"), [("a.txt", " "), ("a.csv", ","), ("a.tsv", "\t")])
def test_text_keeps_every_bit(papilio, sample, name, delimiter):
    a = sample((6, 4)) * 10.0 ** np.arange(-120, 120, 10).reshape(6, 4)
    np.savetxt(name, a, delimiter=delimiter, header="made by NumPy")
    Path("one.txt").write_text("1")
    papilio(f"convolve {name} one.txt -o {name} --method direct")
    assert Path(name).read_text() == "".join(delimiter.join(map(repr, row)) + "\n" for row in a.tolist())


def test_text_gives_every_float16_its_fewest_digits(papilio):
    a = np.arange(2**16, dtype=np.uint16).view(np.float16)
    a = a[~np.isnan(a)]
    np.save("a.npy", a)
    np.save("one.npy", [True])
    words = papilio("convolve a.npy one.npy -o - --method direct").stdout.split()
    assert list(map(float, words)) == [float(np.format_float_scientific(value)) for value in a]


@pytest.mark.parametrize("extension", ["png", "tif"])
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((9, 13), "b1"), ((9, 13), "u1"), ((9, 13), "u2"), *[((9, 13, n), "u1") for n in (2, 3, 4)]],
)
def test_pillow_images_pass_through(papilio, sample, extension, shape, dtype):
    a = sample(shape, dtype)
    Image.fromarray(a).save(f"a.{extension}")
    Path("one.txt").write_text("1")
    flags = "" if extension == "png" else f"--dtype {'uint16' if dtype == 'u2' else 'uint8'}"
    papilio(f"convolve a.{extension} one.txt -o b.{extension} {flags}")
    assert_array_equal(np.asarray(Image.open(f"b.{extension}")), a)


@pytest.mark.parametrize(
    ("name", "options", "mode"),
    [
        ("a.png", {}, "RGB"),
        ("a.png", {"bits": 4}, "RGB"),
        ("a.png", {"transparency": 2}, "RGBA"),
        ("a.tif", {}, "RGB"),
    ],
)
def test_a_palette_gives_its_colours(papilio, sample, name, options, mode):
    Image.fromarray(sample((9, 13, 3), "u1")).quantize(16).save(name, **options)
    assert_array_equal(papilio.read(name), np.asarray(Image.open(name).convert(mode)))


def test_png_of_four_bits_is_scaled_to_eight(papilio):
    write_png("a.png", 3, 1, 4, 0, [b"\x01\xf0"])
    assert_array_equal(papilio.read("a.png"), np.asarray(Image.open("a.png")))


def test_interlaced_png_with_16_bit_colour(papilio, sample):
    a = sample((9, 13, 3), ">u2")
    passes = [a[::8, ::8], a[::8, 4::8], a[4::8, ::4], a[::4, 2::4], a[2::4, ::2], a[::2, 1::2], a[1::2]]
    write_png("a.png", 13, 9, 16, 2, [row.tobytes() for part in passes for row in part], interlaced=True)
    assert_array_equal(papilio.read("a.png"), a)


@pytest.mark.parametrize(
    ("dtype", "flags", "largest"),
    [("u1", "", 255), ("u2", "", 65535), ("u2", "--dtype uint8", 255), ("u1", "--dtype uint16", 65535)],
)
def test_png_needs_clip_for_what_it_cannot_hold(papilio, sample, dtype, flags, largest):
    a = sample((9, 13), dtype)
    Image.fromarray(a).save("a.png")
    np.savetxt("k.txt", KERNEL / 3)
    papilio.fails(f"convolve a.png k.txt -o b.png {flags}", "--clip")
    papilio(f"convolve a.png k.txt -o b.png --clip {flags}")
    expected = np.clip(np.rint(signal.convolve2d(a, KERNEL / 3)), 0, largest)
    assert_array_equal(np.asarray(Image.open("b.png")), expected)


@pytest.mark.parametrize("dtype", [*INTEGERS, *FLOATS])
def test_tiff_types(papilio, sample, dtype):
    a = sample((9, 13), dtype)
    tifffile.imwrite("a.tif", a, byteorder=">")
    Path("one.txt").write_text("1")
    papilio(f"convolve a.tif one.txt -o b.tif --method direct --dtype {a.dtype}")
    assert_array_equal(tifffile.imread("b.tif"), a, strict=True)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 8},
        {"bigtiff": True},
        {"tile": (16, 32)},
        {"compression": "zlib", "predictor": True, "rowsperstrip": 5},
        {"compression": "zlib", "tile": (32, 16), "bigtiff": True, "byteorder": ">"},
    ],
    ids=str,
)
def test_tiff_layouts(papilio, sample, options, planar):
    a = sample((37, 45, 3), "u2")
    stored = np.moveaxis(a, 2, 0) if planar else a
    tifffile.imwrite("a.tif", stored, photometric="rgb", planarconfig=2 if planar else 1, **options)
    assert_array_equal(papilio.read("a.tif"), a)


@pytest.mark.parametrize(
    ("dtype", "compression"),
    [("u2", "tiff_lzw"), ("u1", "packbits"), ("f4", "tiff_adobe_deflate"), ("b1", "group4")],
)
def test_tiff_compressed_by_pillow(papilio, sample, dtype, compression):
    for a in (sample((37, 45), dtype), np.zeros((600, 800), dtype)):
        Image.fromarray(a).save("a.tif", compression=compression)
        assert_array_equal(papilio.read("a.tif"), a)


def test_tiff_with_jpeg_gives_rgb(papilio):
    image = Image.new("RGB", (45, 37), (200, 100, 30))
    image.convert("YCbCr").save("a.tif", compression="jpeg")
    np.testing.assert_allclose(papilio.read("a.tif"), np.asarray(image), rtol=0, atol=4)


def test_tiff_with_12_bits(papilio):
    tifffile.imwrite("a.tif", np.array([[0xAB, 0xC1, 0x23], [0x00, 0x1F, 0xFF]], np.uint8))
    overwrite_tags("a.tif", ImageWidth=2, BitsPerSample=12)
    assert papilio.read("a.tif").tolist() == [[0xABC, 0x123], [0x001, 0xFFF]]


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"bigtiff": True, "compression": "zlib"}], ids=str)
def test_tiff_pages_are_a_third_axis(papilio, sample, options):
    a = sample((8, 5, 6), "u2")
    tifffile.imwrite("a.tif", a, **options)
    papilio("ntt a.tif -o b.tif --axis 0")
    assert_array_equal(tifffile.imread("b.tif")[0], a.sum(axis=0))
    assert_array_equal(papilio.array("ntt b.tif --axis 0 --inverse"), a)


def test_tiff_thumbnails_are_not_pages(papilio, sample):
    a = sample((8, 6), "u2")
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(a)
        tiff.write(a[::2, ::2], subfiletype=1)
    assert_array_equal(papilio.read("a.tif"), a)


def test_tiff_stacks_that_are_not_one_array(papilio, sample):
    a = sample((8, 8, 8), "u2")
    with tifffile.TiffWriter("mixed.tif") as tiff:
        tiff.write(a[0])
        tiff.write(a[1, :4])
    papilio.fails("ntt mixed.tif -o b.npy", "mixed.tif", "page 2")


@pytest.mark.parametrize("name", ["a.npy", "a.png", "plain.tif", "zlib.tif", "tiled.tif"])
def test_a_header_that_promises_too_much(papilio, name):
    side = 2_000_000
    small = np.ones((16, 16), np.uint16)
    if name == "a.npy":
        with open(name, "wb") as file:
            header = {"descr": "<u2", "fortran_order": False, "shape": (side, side)}
            np.lib.format.write_array_header_1_0(file, header)
    elif name == "a.png":
        write_png(name, side, side, 16, 0, [small.tobytes()])
    elif name == "tiled.tif":
        tifffile.imwrite(name, small, tile=(16, 16), compression="zlib")
        overwrite_tags(name, TileWidth=side, TileLength=side)
    else:
        tifffile.imwrite(name, small, compression="zlib" if name == "zlib.tif" else None)
        overwrite_tags(name, ImageWidth=side, ImageLength=side, RowsPerStrip=side)
    papilio.fails(f"ntt {name} -o b.npy", name, "promises")


@pytest.mark.parametrize("tile", [None, (16, 16)])
def test_an_image_that_decompresses_past_the_memory(papilio, tile):
    side = 2**22
    tifffile.imwrite("a.tif", np.ones((16, 16), bool), tile=tile)
    sizes = ["TileWidth", "TileLength"] if tile else ["ImageWidth", "ImageLength", "RowsPerStrip"]
    # A blank row of a fax takes one bit, however wide it is.
    overwrite_tags("a.tif", Compression=4, **dict.fromkeys(sizes, side))
    os.truncate("a.tif", side)
    papilio.fails("fft a.tif -o b.npy", "a.tif: it decompresses to", "this machine has")


@pytest.mark.parametrize("name", ["a.npy", "a.png", "a.tif"])
def test_a_file_of_another_format(papilio, name):
    Path(name).write_text("1 2 3 4\n")
    papilio.fails(f"ntt {name} -o b.npy", f"{name}: not a")
