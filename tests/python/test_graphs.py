"""A captured CUDA graph replays a call on fresh values, and a call that it cannot hold is an error."""

import gc
from contextlib import contextmanager

import numpy as np
import pytest
from python_oracles import assert_within_bound

import papilio

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.usefixtures("cuda"),
    pytest.mark.filterwarnings("ignore:The CUDA Graph is empty"),
]

VALUES = np.arange(32 * 32).reshape(32, 32) % 251
KERNEL = np.array([[1, -2, 3], [4, 5, 7]])


class CupyGraph:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.stream = self.cupy.cuda.Stream(non_blocking=True)
        self.put, self.get = self.cupy.array, self.cupy.asnumpy

    @contextmanager
    def capture(self):
        self.cupy.cuda.Device().synchronize()
        with self.stream:
            self.stream.begin_capture()
            try:
                yield
            finally:
                self.graph = self.stream.end_capture()

    def replay(self):
        """Gives whether the replay left alone what was allocated after the capture."""
        self.cupy.cuda.Device().synchronize()
        with self.stream:
            later = [self.cupy.full(2**bits, 7, "uint8") for bits in range(9, 17) for _ in range(4)]
            self.graph.launch(self.stream)
            return all((array == 7).all() for array in later)


class TorchGraph:
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        self.graph = self.torch.cuda.CUDAGraph()
        self.put, self.get = lambda x: self.torch.tensor(x, device="cuda"), lambda x: x.cpu().numpy()

    def capture(self):
        return self.torch.cuda.graph(self.graph)

    def replay(self):
        later = [self.put(np.full(2**bits, 7, "uint8")) for bits in range(9, 17) for _ in range(4)]
        self.graph.replay()
        return all((array == 7).all() for array in later)


libraries = pytest.mark.parametrize("library", [CupyGraph, TorchGraph])


def assert_replays(side, x, call, values):
    """Captures `call`, which reads `x`, and compares a replay on `values` with a plain call."""
    call()
    with side.capture():
        result = call()
    gc.collect()
    x[...] = side.put(values)
    assert side.replay()
    replayed = side.get(result).copy()
    assert replayed.any()
    np.testing.assert_array_equal(replayed, side.get(call()))


@libraries
@pytest.mark.parametrize("operation", ["ntt", "fft", "direct", "transform", "prepared", "signal"])
def test_a_call_that_only_enqueues_is_replayed(library, operation):
    side = library()
    values = VALUES if operation == "ntt" else VALUES * (1 + 2j)
    x, kernel = side.put(values * 0), side.put(KERNEL * 1j)
    convolver = papilio.Convolver(kernel, x.shape, "complex128", method="transform")
    calls = {
        "ntt": lambda: papilio.ntt(x),
        "fft": lambda: papilio.fft.fft2(x),
        "direct": lambda: papilio.convolve(x, kernel, method="direct"),
        "transform": lambda: papilio.convolve(x, kernel, method="transform"),
        "prepared": lambda: convolver(x),
        # It conjugates both inputs into temporary arrays.
        "signal": lambda: papilio.signal.correlate2d(kernel, x, "valid"),
    }
    assert_replays(side, x, calls[operation], values)


@pytest.mark.parametrize("with_out", [False, True])
def test_the_graph_owns_the_copy_of_an_array_with_odd_strides(with_out):
    side = CupyGraph()
    values = np.arange(64 * 17, dtype="float32").reshape(64, 17)
    x, written = side.put(values * 0), side.put(values * 0)

    def call():
        if not with_out:
            return papilio.fft.fft(x[:, :16].view("complex64"))
        papilio.fft.fft(x[:, :16].view("complex64"), out=written[:, :16].view("complex64"))
        # CuPy itself cannot read the complex view.
        return written

    assert_replays(side, x, call, values)


@libraries
def test_a_call_that_reads_the_host_is_refused_and_the_capture_goes_on(library):
    side = library()
    x, kernel = side.put(VALUES * 0.0), side.put(KERNEL * 1.0)
    papilio.convolve(x, kernel)
    with side.capture():
        for call in (
            lambda: papilio.convolve(x, KERNEL.tolist()),
            lambda: papilio.convolve(x, kernel, out=np.empty((33, 34))),
            lambda: papilio.Convolver(kernel, x.shape, x.dtype),
        ):
            with pytest.raises(RuntimeError, match="a CUDA graph cannot capture it"):
                call()
        result = papilio.convolve(x, kernel)
    x[...] = side.put(VALUES * 1.0)
    assert side.replay()
    assert_within_bound(side.get(result), VALUES, KERNEL)


@pytest.mark.parametrize(
    "call", ["convolve(x, x)", "convolve(y, y, nan='interpolate')", "Field(17).inv(x + 1)"]
)
def test_a_call_that_waits_is_an_error(run_python, call):
    """It may spoil the capture, so it has a process of its own."""
    pytest.importorskip("cupy")
    script = f"""
        import cupy, os, papilio
        x, y = cupy.arange(8), cupy.ones(8)
        papilio.{call}
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            try:
                papilio.{call}
            except RuntimeError:
                print("refused", flush=True)
            os._exit(0)
    """
    assert run_python(script) == "refused"
