"""Makes the PNG and TIFF files that Pillow and tifffile do not write."""

import struct
import zlib
from pathlib import Path

import tifffile

BOX = [[1 / 9] * 3] * 3
LAPLACIAN = [[0, 1, 0], [1, -4, 1], [0, 1, 0]]


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def make_png(name, size, depth, colour_type, rows, before=b"", data=None):
    """`before` holds chunks that precede the pixels, and `data` stands in for the compressed rows."""
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, colour_type, 0, 0, 0))
    pixels = png_chunk(b"IDAT", data or zlib.compress(b"".join(b"\0" + row for row in rows)))
    Path(name).write_bytes(b"\x89PNG\r\n\x1a\n" + header + before + pixels + png_chunk(b"IEND", b""))


def make_tiff(name, size, strip, **tags):
    """One page of one strip. Each tag is given by its name, with one SHORT or a tuple of them."""
    tags = {"ImageWidth": size[0], "ImageLength": size[1], "PhotometricInterpretation": 1, **tags}
    tags = {"StripOffsets": 8, "StripByteCounts": len(strip), **tags}
    body = strip + b"\0" * (len(strip) % 2)
    entries = b""
    for code, value in sorted((tifffile.TIFF.TAGS[tag], value) for tag, value in tags.items()):
        values = value if isinstance(value, tuple) else (value,)
        field = struct.pack(f"<{len(values)}H", *values)
        if len(field) > 4:
            field, body = struct.pack("<I", 8 + len(body)), body + field
        entries += struct.pack("<HHI4s", code, 3, len(values), field)
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    Path(name).write_bytes(b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory)


def set_tags(name, page=0, **values):
    with tifffile.TiffFile(name, mode="r+") as tiff:
        tags = tiff.pages[page].tags
        for tag in values:
            tags[tag].overwrite(values[tag])


def tags_of(name):
    """The values of the first page's tags, by name."""
    with tifffile.TiffFile(name) as tiff:
        return {tag.name: tag.value for tag in tiff.pages.first.tags}


def series_of(name):
    """The axes and the array, as tifffile finds them."""
    with tifffile.TiffFile(name) as tiff:
        (series,) = tiff.series
        return series.axes, series.asarray()


def nodata_tag(value):
    return (42113, "s", 0, str(value), True)
