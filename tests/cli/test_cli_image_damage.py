"""Damage to pixels is an error, and faults elsewhere in a file are not."""

import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from image_files import make_png, make_tiff, png_chunk, set_tags, tags_of
from numpy.testing import assert_array_equal
from PIL import Image

ROWS = [b"\0\1", b"\1\2"]
STREAM = zlib.compress(b"\0\0\1\0\1\2")
PALETTE = png_chunk(b"PLTE", bytes(9))


def with_bad_checksum(chunk):
    return chunk[:-1] + bytes([chunk[-1] ^ 1])


@pytest.mark.parametrize(
    ("dtype", "compression"),
    [("u1", "jpeg"), ("b1", "group3"), ("b1", "group4"), ("u1", "packbits"), ("u1", "tiff_adobe_deflate")],
)
def test_a_strip_whose_second_half_is_zeroed(papilio, sample, dtype, compression):
    Image.fromarray(sample((64, 64), dtype)).save("a.tif", compression=compression)
    assert papilio.read("a.tif").shape == (64, 64)
    tags = tags_of("a.tif")
    (start,), (size,) = tags["StripOffsets"], tags["StripByteCounts"]
    with open("a.tif", "r+b") as file:
        file.seek(start + size // 2)
        file.write(bytes(size - size // 2))
    papilio.fails("fft a.tif -o b.npy", "a.tif", "TIFF")


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"RowsPerStrip": 1}, "Strip"),
        ({"StripByteCounts": 3}, "StripByteCounts"),
        ({"StripOffsets": 0}, "not all there"),
        ({"PhotometricInterpretation": 3, "ColorMap": (1, 2, 3)}, "ColorMap"),
    ],
)
def test_tags_that_do_not_fit_the_pixels(papilio, tags, cause):
    make_tiff("a.tif", (2, 2), b"\1\2\3\4", BitsPerSample=8, **tags)
    papilio.fails("fft a.tif -o b.npy", "a.tif", cause)


def test_other_tags_do_not_matter(papilio, sample):
    a = sample((4, 5), "u2")
    tags = [(65000, "d", 2, (1, 2), True), (297, "H", 3, (1, 2, 3), True), (320, "H", 768, (0,) * 768, True)]
    tifffile.imwrite("a.tif", a, extratags=tags[:2])
    assert_array_equal(papilio.read("a.tif"), a)
    make_tiff("a.tif", (5, 4), a.tobytes(), BitsPerSample=16, ColorMap=tags[2][3])
    assert_array_equal(papilio.read("a.tif"), a)


def test_a_sparse_file_has_a_bound_too(papilio):
    tifffile.imwrite("a.tif", np.zeros((16, 16), np.uint8), tile=(16, 16))
    sides = dict.fromkeys(["ImageWidth", "ImageLength", "TileWidth", "TileLength"], 2**15)
    set_tags("a.tif", TileOffsets=0, TileByteCounts=0, **sides)
    papilio.fails("fft a.tif -o b.npy", "a.tif", "promises")


@pytest.mark.parametrize(
    ("colour_type", "before", "data", "cause"),
    [
        (0, b"", zlib.compress(b"\0\0\1" * 3), "Too much image data"),
        (0, b"", STREAM[:-1] + bytes([STREAM[-1] ^ 1]), "incorrect data check"),
        (0, with_bad_checksum(png_chunk(b"tRNS", b"\0\1")), None, "tRNS"),
        (3, PALETTE + png_chunk(b"tRNS", bytes(4)), None, "tRNS"),
        (3, png_chunk(b"PLTE", bytes(6)), None, "colour 3 of a palette of 2"),
    ],
    ids=["rows", "checksum", "key", "alphas", "index"],
)
def test_a_damaged_png(papilio, colour_type, before, data, cause):
    make_png("a.png", (2, 2), 8, colour_type, ROWS, before, data)
    papilio.fails("fft a.png -o b.npy", "a.png", cause)


def test_other_chunks_do_not_matter(papilio):
    chunks = [png_chunk(b"tEXt", b"a\0b"), png_chunk(b"gAMA", bytes([0, 1, 0, 0]))]
    broken = b"".join(map(with_bad_checksum, chunks)) + png_chunk(
        b"iCCP", b"p\0\0" + zlib.compress(bytes(200))
    )
    make_png("a.png", (2, 2), 8, 0, ROWS, broken + png_chunk(b"abCd", b"?"))
    assert papilio.read("a.png").tolist() == [[0, 1], [1, 2]]
    assert "colour profile; gamma (it is damaged)" in papilio("convolve a.png one.npy -o c.png").stderr
    assert b"gAMA" not in Path("c.png").read_bytes()
