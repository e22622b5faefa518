"""A call like an earlier one skips its Python code, and must give what the first did."""

import gc
import sys
import weakref

import numpy as np
import pytest

import papilio

FIELD = papilio.Field("babybear")


def frames_in(call):
    """How many of the package's Python functions run."""
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_globals["__name__"]))
    try:
        call()
    finally:
        sys.setprofile(None)
    return sum(name.startswith("papilio") for name in names)


def thrice(call):
    return [call() for _ in range(3)][-1]


@pytest.mark.parametrize(
    ("function", "dtype"),
    [
        (papilio.convolve, float),
        (lambda a, b: papilio.correlate(a, b, window=slice(2, 9), dtype=np.float32, axes=[0]), int),
        (papilio.signal.convolve, complex),
        (lambda a, _: papilio.fft.rfft(a, 20, norm="ortho"), float),
        (lambda a, _: papilio.ntt(a, FIELD, shift=2**63 + 5), np.uint32),
        (lambda a, b: papilio.polymul(a, b, 2**64 - 59), np.uint64),
        (FIELD.mul, np.uint32),
        (lambda a, b: FIELD.dot(a.reshape(4, 4), b.reshape(4, 4), 0), np.uint32),
        (lambda a, _: FIELD.powers(a, 3), np.uint32),
        (lambda a, _: papilio.encode(a, 2, FIELD), np.uint32),
    ],
)
def test_a_repeated_call_reads_its_own_arrays(function, dtype):
    a, b, c, d = np.random.default_rng(1).integers(0, 99, (4, 16)).astype(dtype)
    first = function(a, b)
    thrice(lambda: function(c, d))
    assert frames_in(lambda: function(a, b)) == 0
    again = function(a, b)
    assert again.dtype == first.dtype
    assert again.flags.owndata
    np.testing.assert_array_equal(again, first)


def test_a_repeated_multiplier_reads_its_own_array():
    multiplier = papilio.Multiplier([1, 10], 2, int, FIELD)
    for a in np.arange(10).reshape(5, 2):
        assert multiplier(a).tolist() == [a[0], 10 * a[0] + a[1], 10 * a[1]]


def test_a_third_array_is_never_stale():
    x = np.array([3, 1], np.uint32)
    for addend in range(5):
        assert FIELD.mul_add(x, x, np.full(2, addend, np.uint32)).tolist() == [9 + addend, 1 + addend]
    for coefficients in np.zeros((5, 2), np.uint32):
        papilio.lde(x, 2, FIELD, coefficients=coefficients)
        assert coefficients.tolist() == [2, 1]


def test_arrays_that_were_one_are_told_apart():
    a, b = np.arange(4.0), np.ones(4)
    thrice(lambda: papilio.convolve(a, a))
    assert papilio.convolve(a, b).tolist() == [0, 1, 3, 6, 6, 5, 3]
    x, out = a + 0j, np.empty(4, complex)
    thrice(lambda: papilio.fft.fft(out, out=out))
    assert papilio.fft.fft(x, out=out) is out
    assert (out[0], x[0]) == (6, 0)


def test_each_layout_and_type_is_its_own_call():
    numbers = np.arange(32.0)
    unaligned = np.zeros(65, np.uint8)[1:].view(float)
    unaligned[:] = numbers[:8]
    views = [
        numbers[:8],
        numbers[::4],
        numbers[7::-1],
        numbers[:8].astype(">f8"),
        numbers[:8].astype(int),
        unaligned,
    ]
    for view in views * 3:
        np.testing.assert_array_equal(papilio.convolve(view, view[:2]), np.convolve(view, view[:2]))


def test_equal_arguments_of_other_types_are_still_checked():
    a = np.ones(4)
    thrice(lambda: papilio.convolve(a, a, exact=True, threads=1))
    with pytest.raises(TypeError, match="exact"):
        papilio.convolve(a, a, exact=1, threads=1)
    with pytest.raises(TypeError, match="threads"):
        papilio.convolve(a, a, exact=True, threads=True)


def test_a_list_that_has_changed_is_read_again():
    a, axes = np.ones((2, 3)), [0]
    thrice(lambda: papilio.convolve(a, a, axes=axes))
    axes[0] = 1
    assert papilio.convolve(a, a, axes=axes).shape == (2, 5)


def test_a_repeated_call_still_refuses_what_is_wrong():
    memory, b = np.ones(40, int), np.ones(2, int)
    thrice(lambda: papilio.convolve(memory[:8], b, out=memory[20:29]))
    with pytest.raises(ValueError, match="overlaps"):
        papilio.convolve(memory[:8], b, out=memory[4:13])
    with pytest.raises(OverflowError):
        papilio.convolve(memory[:8] << 62, b, out=memory[20:29])
    memory.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        papilio.convolve(memory[:8], b, out=memory[20:29])


def test_a_result_that_python_goes_on_with_is_not_repeated():
    a = np.array([True, False, True])
    assert thrice(lambda: papilio.signal.convolve(a, a)).tolist() == [True, False, True, False, True]


def test_repeats_keep_no_array_and_no_convolver_alive():
    a = np.ones(8)
    convolver = papilio.Convolver([1.0, 2.0], 8, float)
    results = [convolver(a) for _ in range(3)]
    assert results[-1][-1] == 2
    references = [weakref.ref(kept) for kept in (a, convolver, *results)]
    del a, convolver, results
    gc.collect()
    assert not any(reference() is not None for reference in references)


def test_a_repeated_call_on_tensors_keeps_its_checks():
    torch = pytest.importorskip("torch")
    x, out = torch.ones(8, dtype=torch.complex64) * 1j, torch.empty(8, dtype=torch.complex64)
    thrice(lambda: papilio.fft.fft(x, out=out))
    version = out._version
    assert papilio.fft.fft(x, out=out)._version > version
    assert thrice(lambda: papilio.fft.fft(x))[0] == 8j
    assert papilio.fft.fft(x.conj())[0] == -8j
    assert papilio.fft.fft(x.clone().requires_grad_()).requires_grad
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        assert forward_ad.unpack_dual(papilio.fft.fft(forward_ad.make_dual(x, x))).tangent[0] == 8j


@pytest.mark.cuda
def test_a_repeated_call_runs_on_the_stream_that_is_current_then(cuda):
    cupy = pytest.importorskip("cupy")
    x = cupy.arange(8, dtype=np.uint32)
    thrice(lambda: FIELD.mul(x, x))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        squares = FIELD.mul(x, x)
        graph = stream.end_capture()
        x += 1
        graph.launch()
        assert squares.get().tolist() == [k * k for k in range(1, 9)]
