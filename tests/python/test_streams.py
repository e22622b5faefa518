"""GPU calls take their place in the order of the caller's stream."""

from functools import partial

import numpy as np
import pytest
from field_oracles import transform
from python_oracles import assert_same, assert_within_bound, convolution

import papilio

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.usefixtures("cuda"),
    pytest.mark.filterwarnings("ignore:ExternalStream is deprecated"),
]

VALUES = np.arange(64 * 64).reshape(64, 64) % 251
KERNEL = np.array([[1, -2, 3], [4, 5, 7]])

# Waits for the host, so that work behind it is pending for as long as a test likes. It gives up after about
# 5 seconds: a call that wrongly waits for the stream then fails its test and does not hang.
GATE = """
extern "C" __global__ void gate(volatile int* open, long long limit) {
  for (long long start = clock64(); !*open && clock64() - start < limit;) {}
  *open = 1;
}
"""
SECOND = 2 * 10**9


class Gate:
    """Holds up one stream."""

    def __init__(self, cupy):
        self.cupy = cupy
        self.kernel = cupy.RawKernel(GATE, "gate")
        self.flag = np.frombuffer(cupy.cuda.alloc_pinned_memory(4), np.int32, 1)

    def close(self, stream, cycles=5 * SECOND):
        self.flag[0] = 0
        with self.cupy.cuda.ExternalStream(stream):
            self.kernel((1,), (1,), (np.uint64(self.flag.ctypes.data), np.int64(cycles)))

    def is_closed(self):
        return self.flag[0] == 0

    def open(self):
        self.flag[0] = 1


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def gate(cupy):
    gate = Gate(cupy)
    yield gate
    gate.open()
    cupy.cuda.Device().synchronize()


class CupyStream:
    """A stream that does not wait for the default one, and the array operations that the tests need."""

    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.stream = self.cupy.cuda.Stream(non_blocking=True)
        self.pointer = self.stream.ptr
        self.put, self.get = self.cupy.array, self.cupy.asnumpy

    def current(self):
        return self.stream


class TorchStream:
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        self.stream = self.torch.cuda.Stream()
        self.pointer = self.stream.cuda_stream
        self.put, self.get = lambda x: self.torch.tensor(x, device="cuda"), lambda x: x.cpu().numpy()

    def current(self):
        return self.torch.cuda.stream(self.stream)


@pytest.mark.parametrize("library", [CupyStream, TorchStream])
@pytest.mark.parametrize("operation", ["ntt", "direct", "transform", "prepared"])
def test_a_call_only_enqueues_between_the_work_before_and_after_it(gate, library, operation):
    side = library()
    with side.current():
        source = side.put(VALUES if operation == "ntt" else VALUES.astype("float64"))
        kernel, x = side.put(KERNEL.astype("float64")), source * 0
        if operation == "prepared":
            run = papilio.Convolver(kernel, x.shape, x.dtype, method="transform")
        else:
            run = papilio.ntt if operation == "ntt" else partial(papilio.convolve, b=kernel, method=operation)

        def enqueue():
            x[...] = source
            result = run(x)
            x[...] = 0
            return result

        # The first round compiles and allocates, which may wait. Its result leaves other values behind.
        enqueue()[...] = 0
        side.stream.synchronize()
        gate.close(side.pointer)
        result = enqueue()
        assert gate.is_closed()
        gate.open()
        if operation == "ntt":
            assert_same(side.get(result), transform(VALUES), "uint64")
        else:
            assert_within_bound(side.get(result), VALUES, KERNEL)


@pytest.mark.parametrize("library", [CupyStream, TorchStream])
@pytest.mark.parametrize("to_host", [False, True])
def test_a_call_that_waits_sees_pending_work(gate, library, to_host):
    side = library()
    out = np.zeros((65, 66), int) if to_host else None
    with side.current():
        source = side.put(VALUES)
        x = source * 0
        for cycles, values in ((0, source * 2), (SECOND // 5, source)):
            gate.close(side.pointer, cycles)
            x[...] = values
            result = papilio.convolve(x, KERNEL, out=out)
        assert_same(out if to_host else side.get(result), convolution(VALUES, KERNEL), "int64")


@pytest.mark.parametrize("library", [CupyStream, TorchStream])
def test_a_convolver_reads_b_after_pending_work_and_serves_other_streams(gate, library):
    side, other = library(), library()
    with other.current():
        a = other.put(VALUES.astype("float64"))
    with side.current():
        source = side.put(KERNEL.astype("float64"))
        b = source * 0
        for cycles in (0, SECOND // 5):
            gate.close(side.pointer, cycles)
            b[...] = source
            convolver = papilio.Convolver(b, a.shape, a.dtype, method="transform")
            b[...] = 0
    with other.current():
        result = convolver(a)
        del convolver
        assert_within_bound(other.get(result), VALUES, KERNEL)


@pytest.mark.parametrize(("first", "second"), [(CupyStream, TorchStream), (TorchStream, CupyStream)])
def test_two_libraries_on_two_streams(gate, first, second):
    leader, other = first(), second()
    with leader.current(), other.current():
        a, source = leader.put(VALUES.astype("float64")), other.put(KERNEL.astype("float64"))
        b = source * 0
        # After a round to warm up, the write before the call is late, and then the call itself.
        for late, cycles in ((other, 0), (other, SECOND // 5), (leader, SECOND // 5)):
            gate.close(late.pointer, cycles)
            b[...] = source
            result = papilio.convolve(a, b)
            b[...] = 0
            assert type(result) is type(a)
            assert_within_bound(leader.get(result), VALUES, KERNEL)


def test_jax_work_that_is_still_pending():
    jax = pytest.importorskip("jax")

    @jax.jit
    def slowly(x, steps):
        return jax.lax.fori_loop(0, 20000, lambda step, total: total + (step < steps), x)

    x, kernel = jax.numpy.asarray(VALUES, "float32"), jax.numpy.asarray(KERNEL, "float32")
    for steps in (1, 2):
        result = papilio.convolve(slowly(x, steps), kernel) * 2
        assert_within_bound(np.asarray(result), VALUES + steps, KERNEL * 2)


def test_managed_and_pinned_memory(cupy):
    torch = pytest.importorskip("torch")
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        assert_same(papilio.ntt(cupy.array(VALUES)).get(), transform(VALUES), "uint64")
    assert_same(papilio.ntt(torch.tensor(VALUES).pin_memory()).numpy(), transform(VALUES), "uint64")


@pytest.mark.parametrize("torch_leads", [False, True])
def test_a_torch_tensor_beside_the_per_thread_stream(cupy, gate, torch_leads):
    other = TorchStream()
    with cupy.cuda.Stream.ptds, other.current():
        ours, source = cupy.array(VALUES.astype("float64")), other.put(KERNEL.astype("float64"))
        theirs = source * 0
        for cycles in (0, SECOND // 5):
            gate.close(other.pointer, cycles)
            theirs[...] = source
            result = papilio.convolve(*((theirs, ours) if torch_leads else (ours, theirs)))
            theirs[...] = 0
            assert_within_bound((other.get if torch_leads else cupy.asnumpy)(result), VALUES, KERNEL)
