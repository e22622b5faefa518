"""Every form that a host input or `out` can take."""

import array
import sys
import weakref

import numpy as np
import pytest
from field_oracles import transform
from python_oracles import assert_same, assert_within_bound, convolution

import papilio

VALUES = np.arange(1, 33).reshape(4, 8) ** 2
KERNEL = np.array([[1, -2, 3], [4, 5, 7]])


def filled(target, values):
    target[...] = values
    return target


def unaligned(x):
    return filled(np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape), x)


# Each gives a writable array with the values of x.
LAYOUTS = {
    "dense": np.copy,
    "column-major": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "sliced": lambda x: filled(np.zeros(np.multiply(x.shape, 3), x.dtype)[1::3, 2::3], x),
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": unaligned,
    "field of a record": lambda x: filled(np.zeros(x.shape, [("tag", "u1"), ("value", x.dtype)])["value"], x),
    "subclass": lambda x: x.copy().view(np.recarray),
    "nothing masked": lambda x: np.ma.masked_array(x.copy()),
}
layouts = pytest.mark.parametrize("arrange", LAYOUTS.values(), ids=LAYOUTS)


@layouts
@pytest.mark.parametrize("writable", [True, False])
def test_inputs_of_any_layout(arrange, writable):
    x, a, b = arrange(VALUES), arrange(VALUES.astype("float32")), arrange(KERNEL.astype("float64"))
    for value in (x, a, b):
        value.flags.writeable = writable
    assert_same(papilio.ntt(x, axis=0), transform(VALUES, axis=0), "uint64")
    assert_within_bound(papilio.convolve(a, b), VALUES, KERNEL)
    assert (x.tolist(), a.tolist(), b.tolist()) == (VALUES.tolist(), VALUES.tolist(), KERNEL.tolist())


@layouts
def test_out_of_any_layout_sets_the_type_and_is_returned(arrange):
    out = arrange(np.full((5, 10), -1, np.int32))
    assert papilio.convolve(VALUES, KERNEL, out=out) is out
    assert out.tolist() == convolution(VALUES, KERNEL).tolist()


@layouts
def test_in_place_in_any_layout(arrange):
    x = arrange(VALUES.astype("uint64"))
    assert papilio.ntt(x, out=x) is x
    assert x.tolist() == transform(VALUES).tolist()


@layouts
@pytest.mark.parametrize("dtype", ["float16", "complex64"])
def test_half_and_complex_floats_of_any_layout(arrange, dtype):
    a = (VALUES % 7 * (1j if dtype == "complex64" else 1)).astype(dtype)
    out = arrange(np.zeros((5, 10), dtype))
    papilio.Convolver(arrange(KERNEL.astype(dtype)), a.shape, dtype, method="direct")(arrange(a), out)
    assert out.tolist() == convolution(a, KERNEL).tolist()


def test_out_is_written_only_in_its_own_cells():
    memory = np.full(9, 99.0)
    papilio.convolve([1.0, 2.0], [1.0, 10.0], method="direct", out=memory[6:0:-2])
    assert memory.tolist() == [99, 99, 20, 99, 12, 99, 1, 99, 99]


def test_broadcast_inputs():
    x = np.broadcast_to(np.arange(8), (4, 8))
    assert_same(papilio.ntt(x), transform(x), "uint64")
    assert_same(papilio.convolve(x, KERNEL), convolution(x, KERNEL), "int64")


def test_memory_mapped_files(tmp_path):
    np.save(tmp_path / "x.npy", VALUES)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.uint64, VALUES.shape)
    papilio.ntt(np.load(tmp_path / "x.npy", mmap_mode="r"), out=out).flush()
    assert_same(np.load(tmp_path / "out.npy"), transform(VALUES), "uint64")


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ((1, 2), "int64"),
        (range(3), "int64"),
        ([True, False], "int64"),
        (array.array("h", [1, -2]), "int64"),
        (array.array("d", [1, -2]), "float64"),
        (bytearray(b"\x01\xff"), "int64"),
        ([2**53 + 1, -1], "int64"),
        ([np.uint64(2**53 + 1), -1, np.True_], "int64"),
        (np.array([2**53 + 1, -1], object), "int64"),
        ([1.0, 2], "float64"),
        ([2**70, 0.5], "float64"),
        (np.array([1, 0.5], object), "float64"),
        ([1, 2j], "complex128"),
        ([2**70, np.complex64(2j)], "complex128"),
    ],
)
def test_sequences_keep_their_values(values, dtype):
    result = papilio.convolve(values, [1], method="direct")
    assert (result.dtype, result.tolist()) == (dtype, list(values))


def test_a_list_that_needs_uint64_is_not_rounded():
    values = [[1, 2**63 + 1], [0, 2**64 - 1]]
    assert papilio.convolve(values, [[1]], dtype="uint64").tolist() == values


@pytest.mark.parametrize("values", [[-1, 2**63], [2**64]])
def test_a_list_that_fits_no_type_is_not_rounded(values):
    assert papilio.convolve([1], values, dtype=object).tolist() == values
    with pytest.raises(OverflowError, match="x holds integers that need 65 bits"):
        papilio.fft.fft(values)


def test_scalars_give_an_array_without_axes():
    assert_same(papilio.convolve(3, 4), 12, "int64")
    assert_same(papilio.convolve(np.float32(1.5), np.array(2, np.int8)), 3, "float32")


def test_an_empty_batch():
    assert_same(papilio.ntt(np.zeros((0, 4), np.uint64)), np.zeros((0, 4)), "uint64")


def test_thirty_two_axes():
    x = np.arange(4).reshape((1,) * 31 + (4,))
    assert_same(papilio.ntt(x).ravel(), transform(range(4)), "uint64")


@pytest.mark.parametrize("dtype", ["=u8", ">u8"])
@pytest.mark.parametrize("strides", [(0, 8), (8, 8)])
def test_out_that_overlaps_itself_is_refused(dtype, strides):
    out = np.ndarray((4, 8), dtype, bytearray(256), strides=strides)
    with pytest.raises(ValueError, match=r"out.*overlap"):
        papilio.ntt(VALUES, out=out)


@pytest.mark.parametrize("order", ["=", ">"])
@pytest.mark.parametrize(
    ("dtype", "call"),
    [
        ("f8", lambda **out: papilio.convolve(KERNEL * 1.0, KERNEL, "same", method="direct", **out)),
        ("f8", lambda **out: papilio.convolve(KERNEL * 1.0, KERNEL, "same", method="transform", **out)),
        ("i8", lambda **out: papilio.convolve(KERNEL, KERNEL, "same", **out)),
        ("c16", lambda **out: papilio.fft.fft2(KERNEL, **out)),
        ("u8", lambda **out: papilio.ntt(KERNEL, axis=0, **out)),
        ("u4", lambda **out: papilio.Field(17).mul(KERNEL, 3, **out)),
    ],
)
def test_out_whose_axes_interleave(device, order, dtype, call):
    memory = np.zeros(8, order + dtype)
    out = np.ndarray((2, 3), memory.dtype, memory, strides=(3 * memory.itemsize, 2 * memory.itemsize))
    call(out=out, device=device)
    np.testing.assert_allclose(out, call(), rtol=1e-13)
    assert memory[[1, 6]].tolist() == [0, 0]


def test_out_that_overlaps_an_input_is_refused_and_nothing_is_lost():
    memory = np.arange(12, dtype=np.uint64)
    for call in (
        lambda: papilio.ntt(memory[:8], out=memory[4:]),
        lambda: papilio.ntt(memory[:8], out=memory[7::-1]),
        lambda: papilio.convolve(memory, [1, 1], "same", out=memory),
        lambda: papilio.convolve([1] * 12, memory[:2], "same", out=memory),
    ):
        with pytest.raises(ValueError, match="overlap"):
            call()
    assert memory.tolist() == list(range(12))


def test_no_array_outlives_a_call():
    x = np.arange(8)
    references = sys.getrefcount(x)
    result = weakref.ref(papilio.ntt(x))
    with pytest.raises(ValueError, match="mode"):
        papilio.convolve(x, x, "wrong")
    assert result() is None
    assert sys.getrefcount(x) == references


@pytest.mark.parametrize("length", [1 << 16, 3 << 16])
def test_a_large_result_starts_on_a_line_of_the_cache(length):
    x = np.zeros(length, np.complex128)
    x[0] = 2
    result = papilio.fft.fft(x)
    assert result.ctypes.data % 64 == 0
    assert result.flags.c_contiguous
    assert result.flags.writeable
    assert (result == 2).all()
