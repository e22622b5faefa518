"""What convolve and correlate make of an image's channels and pages."""

import resource
from pathlib import Path

import numpy as np
import pytest
import tifffile
from image_files import BOX, nodata_tag
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage, signal

KERNEL = np.array([[1, 2, 0], [0, -1, 3]])


@pytest.fixture
def photo(papilio, sample):
    """The values of a.png, which lies beside k.txt."""
    a = sample((9, 13, 3), "u1")
    Image.fromarray(a).save("a.png")
    np.savetxt("k.txt", KERNEL, "%d")
    return a.astype(np.int64)


def each_channel(function, *images):
    return np.stack([function(*(image[..., channel] for image in images)) for channel in range(3)], axis=-1)


@pytest.mark.parametrize("command", ["convolve", "correlate"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_colour_is_taken_channel_by_channel(papilio, photo, mode, command):
    oracle = getattr(signal, command)
    np.savetxt("half.txt", KERNEL / 2)
    expected = each_channel(lambda channel: oracle(channel, KERNEL, mode), photo)
    assert_array_equal(papilio.array(f"{command} a.png k.txt --mode {mode}"), expected, strict=True)
    halved = papilio.array(f"{command} a.png half.txt --mode {mode} --method transform")
    assert_allclose(halved, expected / 2, rtol=0, atol=1e-10)
    swapped = each_channel(lambda channel: oracle(KERNEL, channel, mode), photo)
    assert_array_equal(papilio.array(f"{command} k.txt a.png --mode {mode}"), swapped)


def test_axes_and_windows_do_not_count_the_channels(papilio, photo):
    full = each_channel(lambda channel: signal.convolve(channel, KERNEL), photo)
    assert_array_equal(papilio.array("convolve a.png k.txt --window 1:3,-5:"), full[1:3, -5:])
    assert_array_equal(papilio.array("convolve a.png k.txt --window 1:3,-5: --axes -1,0"), full[-5:, 1:3])
    np.savetxt("row.txt", [[1, 2, 3]], "%d")
    rows = papilio.array("convolve a.png row.txt --axes -1 --mode same --boundary wrap")
    assert_array_equal(rows, ndimage.convolve1d(photo, [1, 2, 3], axis=1, mode="wrap"))
    papilio.fails("convolve a.png k.txt -o c.npy --axes 2", "axis 2 is out of range", "channels")


def test_two_colour_images_pair_their_channels(papilio, photo):
    patch = photo[2:5, 3:7]
    Image.fromarray(patch.astype(np.uint8)).save("b.png")
    assert_array_equal(papilio.array("correlate a.png b.png"), each_channel(signal.correlate, photo, patch))
    papilio("correlate a.png b.png -o c.tif --mode valid --axes 0,1,2")
    assert_array_equal(tifffile.imread("c.tif"), signal.correlate(photo, patch, "valid")[..., 0])
    Image.new("RGBA", (2, 2)).save("alpha.png")
    papilio.fails("convolve a.png alpha.png -o c.npy", "alpha.png", "broadcast")


def test_a_kernel_with_three_axes_meets_the_channels(papilio, photo, sample):
    kernel = sample((2, 4, 3), "i1")
    np.save("k.npy", kernel)
    assert_array_equal(papilio.array("convolve a.png k.npy"), signal.convolve(photo, kernel))
    assert_array_equal(
        papilio.array("convolve a.png k.npy --axes 0,1"), each_channel(signal.convolve, photo, kernel)
    )


def test_a_stack_is_a_volume(papilio, sample):
    a, kernel = sample((5, 6, 7), "f4"), sample((2, 3, 2), "f4")
    tifffile.imwrite("a.tif", a, photometric="minisblack")
    np.save("k.npy", kernel)
    papilio("convolve a.tif k.npy -o c.tif")
    assert_allclose(tifffile.imread("c.tif"), signal.convolve(a, kernel), rtol=0, atol=1e-4, strict=True)

    np.savetxt("k.txt", KERNEL, "%d")
    np.save("k.npy", KERNEL[None])
    expected = [signal.convolve2d(page, KERNEL) for page in a]
    for kernel_and_flags in ["k.txt", "k.npy --axes 1,2"]:
        assert_allclose(papilio.array(f"convolve a.tif {kernel_and_flags}"), expected, rtol=0, atol=1e-12)


def test_a_colour_stack_keeps_its_channels(papilio, sample):
    a, kernel = sample((5, 6, 7, 3), "u1"), sample((2, 3, 2), "i1").astype(np.int64)
    tifffile.imwrite("a.tif", a, photometric="rgb")
    np.save("k.npy", kernel)
    papilio("convolve a.tif k.npy -o c.tif")
    assert_array_equal(
        tifffile.imread("c.tif"), each_channel(lambda volume: signal.convolve(volume, kernel), a)
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "convolve rgba.png k.txt --boundary 9 --clip --rounding up -o {}.png",
        "convolve opaque.png k.txt -o {}.npy",
        "convolve stack.tif k.npy --dtype int16 -o {}.tif",
        "ntt opaque.png -o {}.npy",
        "fft opaque.png --shape 1,1 -o {}.tif",
    ],
)
def test_ranks_write_the_bytes_of_one_process(papilio, ranks, sample, arguments):
    Image.fromarray(sample((9, 8, 4), "u1")).save("rgba.png")
    Image.fromarray(sample((9, 8, 3), "u1")).convert("RGBA").save("opaque.png")
    stack = sample((3, 2, 9, 8), "u1")
    tifffile.imwrite("stack.tif", stack, imagej=True, extratags=[nodata_tag(stack.flat[0])])
    np.savetxt("k.txt", KERNEL, "%d")
    np.save("k.npy", np.asfortranarray([KERNEL, -KERNEL]))
    papilio(arguments.format("single"))
    done = ranks((3, arguments.format("many")))
    assert done.returncode == 0, done.stderr
    (single,) = Path().glob("single.*")
    assert single.with_stem("many").read_bytes() == single.read_bytes()


def test_alpha_and_nodata_keep_within_max_memory(papilio):
    a = np.full((1024, 2048, 4), 100, np.uint8)
    a[5, 5, 0], a[9, 9, 3] = 1, 0
    tifffile.imwrite("a.tif", a, photometric="rgb", extrasamples=["unassalpha"], extratags=[nodata_tag(1)])
    np.savetxt("k.txt", BOX)

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (24 << 20,) * 2)

    flags = "--mode valid --dtype uint8 --clip --max-memory 4M --device cpu --threads 1"
    done = papilio.run(f"convolve a.tif k.txt -o c.tif {flags}", preexec_fn=limit)
    assert done.returncode == 0, done.stderr
    c = tifffile.imread("c.tif")
    assert [c[4, 4].tolist(), c[8, 8].tolist()] == [[1, 100, 100, 100], [100, 100, 100, 89]]
