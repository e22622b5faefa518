"""CUDA graphs that capture calls, and new plans beside other work on the GPU."""

import gc

import numpy as np
import pytest

import papilio

pytestmark = pytest.mark.cuda


@pytest.fixture
def torch(cuda):
    return pytest.importorskip("torch")


def capture(torch, graph):
    """Threads that JAX has left in this process may call CUDA, which would end a global capture."""
    return torch.cuda.graph(graph, capture_error_mode="thread_local")


def evict_every_plan():
    for length in range(1, 2300):
        papilio.fft.fft(np.ones(2), length)


def test_a_graph_outlives_the_cache_and_a_convolver(torch):
    words = torch.arange(2**16, device="cuda")
    signal = torch.rand(2**16, device="cuda")
    smooth = [papilio.Convolver(torch.rand(3000, device="cuda"), signal.shape, signal.dtype)]

    def calls():
        return papilio.ntt(words), papilio.lde(words, 2), papilio.fft.rfft(signal), smooth[0](signal)

    expected = [result.cpu().numpy() for result in calls()]
    graph = torch.cuda.CUDAGraph()
    with capture(torch, graph):
        results = calls()
    smooth.clear()
    gc.collect()
    evict_every_plan()
    papilio.ntt(words, shift=7)
    papilio.fft.rfft(signal[1:])
    graph.replay()
    for result, right in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result.cpu().numpy(), right)


def test_a_graph_lets_go_of_a_plan_when_it_ends(torch):
    signal = torch.rand(2**24, device="cuda")
    out = torch.empty(2**25 - 1, device="cuda")

    def free_bytes_after_a_graph():
        prepared = papilio.Convolver(signal, signal.shape, signal.dtype)
        graph = torch.cuda.CUDAGraph()
        with capture(torch, graph):
            prepared(signal, out=out)
        del prepared, graph
        torch.cuda.synchronize()
        return torch.cuda.mem_get_info()[0]

    # Each Convolver keeps 192 MiB or more, and the last few may not have been freed yet.
    free = [free_bytes_after_a_graph() for _ in range(30)]
    assert free[0] - free[-1] < 2**31


def test_a_first_call_can_be_captured(torch):
    signal = torch.rand(3 * 7 * 11, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with capture(torch, graph):
        spectrum = papilio.fft.fft(signal)
    graph.replay()
    np.testing.assert_allclose(spectrum.cpu().numpy(), np.fft.fft(signal.cpu().numpy()), atol=1e-4)


def test_a_new_plan_does_not_wait_for_a_busy_stream(torch):
    words = torch.arange(2**14, device="cuda")
    kernel = np.ones(300, np.float32)
    expected = papilio.ntt(words.cpu().numpy(), shift=11)
    own = torch.cuda.Stream()
    kept = []
    for shift in (5, 11):
        torch.cuda.synchronize()
        if shift == 11:
            torch.cuda._sleep(10**10)
        with torch.cuda.stream(own):
            result = papilio.ntt(words, shift=shift).cpu().numpy()
            kept.append(papilio.Convolver(kernel, 5000, "float32", method="transform", device="cuda"))
    assert not torch.cuda.default_stream().query()
    np.testing.assert_array_equal(result, expected)
    torch.cuda.synchronize()


def test_a_new_plan_leaves_another_threads_capture_alone(torch, run_python):
    script = """
        import threading
        import torch, papilio

        words = torch.arange(2**13, device="cuda")
        out = torch.empty(2**13, dtype=torch.uint64, device="cuda")
        counter = torch.zeros(1, device="cuda")
        own = torch.cuda.Stream()

        def plan_and_run():
            with torch.cuda.stream(own):
                papilio.ntt(words, shift=13, out=out)

        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, capture_error_mode="global"):
            counter += 1
            thread = threading.Thread(target=plan_and_run)
            thread.start()
            thread.join()
            counter += 1
        graph.replay()
        torch.cuda.synchronize()
        print(counter.item(), (out.cpu().numpy() == papilio.ntt(words.cpu().numpy(), shift=13)).all())
    """
    assert run_python(script) == "2.0 True"
