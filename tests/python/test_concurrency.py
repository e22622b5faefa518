"""The plan cache, threads, fork, Ctrl-C and exit."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from field_oracles import transform
from python_oracles import assert_same

import papilio
from papilio import _core


def check_box_filter(length):
    assert papilio.convolve(np.ones(length, int), [1, 1]).tolist() == [1] + [2] * (length - 1) + [1]


def test_a_repeated_call_makes_no_new_plan(run_python):
    script = """
        import papilio
        for shape in (4, 4, 8, 4, 8):
            papilio.ntt(range(shape))
            print(papilio._core.cached_plans()[0], end=" ")
    """
    assert run_python(script) == "1 1 2 2 2"


def test_the_cache_counts_the_tables_that_a_run_adds(run_python):
    script = """
        import numpy as np, papilio
        narrow = np.random.default_rng(1).normal(size=20000)
        sizes = []
        for x in (narrow, narrow * 2.0 ** (np.arange(20000) % 900 - 450)):
            papilio.convolve(x, x, exact=True, method="transform", rounding="up")
            sizes.append(papilio._core.cached_plans())
        print(sizes[0][0], sizes[1][0], sizes[1][1] > sizes[0][1] > 128 << 10)
    """
    assert run_python(script).split() == ["1", "1", "True"]


def test_a_field_is_made_once():
    for field in ("bn254", 2**61 - 1, [17, 97]):
        assert papilio.Field(field)._bound is papilio.Field(field)._bound


def test_the_cache_stays_bounded_while_threads_fill_it():
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(check_box_filter, [length for length in range(1, 3001) for _ in range(2)]))
    plans, size = _core.cached_plans()
    assert 1000 < plans <= 2048
    assert size <= 256 * 2**20
    check_box_filter(1)


def test_the_process_keeps_no_more_than_the_cache_counts(run_python):
    script = """
        import pathlib, resource
        import numpy as np, papilio

        def resident():
            return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

        x = np.ones(30000)
        before = resident()
        for step in range(0, 5000, 3):
            papilio.convolve(x[: 20000 + step], x[: 3000 + step], threads=1)
        print(resident() - before)
    """
    assert int(run_python(script)) < 256 * 2**20


def test_threads_share_one_plan():
    inputs = np.random.default_rng(4).integers(0, 2**63, (32, 32, 32))
    with ThreadPoolExecutor(16) as pool:
        assert_same(np.array(list(pool.map(papilio.ntt, inputs))), transform(inputs), "uint64")


def test_a_forked_child_works_while_the_parents_threads_do(run_python):
    script = """
        import itertools, os, signal, threading, warnings
        import numpy as np, papilio

        warnings.simplefilter("ignore", DeprecationWarning)
        x = np.arange(2**18)
        expected = papilio.ntt(x, threads=2)
        stop = threading.Event()

        def make_plans():
            for length in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(1000)):
                papilio.convolve(np.ones(length), np.ones(100), method="transform")

        thread = threading.Thread(target=make_plans)
        thread.start()
        for length in range(20):
            if os.fork() == 0:
                signal.alarm(60)
                box = papilio.convolve(np.ones(500 + length), np.ones(100), "valid", method="transform")
                right = np.allclose(box, 100) and np.array_equal(papilio.ntt(x, threads=2), expected)
                os._exit(0 if right else 1)
            print(os.wait()[1], end="")
        stop.set()
    """
    assert run_python(script) == "0" * 20


# On a CPU, direct sums of each pair would take far longer than `run_python` allows. A GPU streams the last.
ENDLESS = [
    "np.ones(2**24), np.ones(2**23)",
    "np.ones((4000, 4000), int), np.ones((2000, 2000), int)",
    "np.ones((8000, 8000), int), np.ones((1000, 1000), int)",
]


@pytest.mark.parametrize("inputs", ENDLESS)
@pytest.mark.parametrize(
    ("place", "threads"), [("cpu", 1), ("cpu", 2), pytest.param("cuda", None, marks=pytest.mark.cuda)]
)
def test_ctrl_c_ends_long_work(request, run_python, inputs, place, threads):
    if place == "cuda":
        request.getfixturevalue("cuda")
    # The timer's thread can send the signal only if the call has released the GIL.
    script = f"""
        import os, signal, threading
        import numpy as np, papilio

        a, b = {inputs}
        papilio.convolve(a[:2], b[:1], method="direct", device={place!r})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            papilio.convolve(a, b, method="direct", device={place!r}, threads={threads})
        except KeyboardInterrupt:
            print(papilio.convolve([1, 2], [3]))
    """
    assert run_python(script) == "[3 6]"


@pytest.mark.parametrize("place", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_ctrl_c_ends_a_long_repair(request, run_python, place):
    """The rim of the disc has weights of every size, so that each call spends seconds on it."""
    if place == "cuda":
        request.getfixturevalue("cuda")
    script = f"""
        import os, signal, threading
        import numpy as np, papilio

        y, x = np.ogrid[-2048:2048, -2048:2048]
        disc = np.where(x**2 + y**2 < 1000**2, 1.0, np.nan)
        bell = np.exp(-(np.linspace(-12, 12, 1501) ** 2) / 2)
        options = dict(nan="interpolate", method="transform", device={place!r})
        blur = papilio.Convolver(np.outer(bell, bell), disc.shape, float, "same", **options)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            while True:
                blur(disc)
        except KeyboardInterrupt:
            print(papilio.convolve([1, 2], [3], device={place!r}))
    """
    assert run_python(script) == "[3 6]"


def test_ctrl_c_ends_the_planning_of_a_chirp(run_python):
    """Signals are heard every 0.1 s. A machine that plans sooner goes on to a prime twice as large."""
    script = """
        import os, signal, threading
        import numpy as np, papilio

        def is_left_unplanned(length):
            try:
                threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
                while True:
                    papilio.fft.rfft(np.float32([1]), length)
            except KeyboardInterrupt:
                before = papilio._core.cached_plans()
                papilio.fft.rfft(np.float32([1]), length)
                return papilio._core.cached_plans() != before

        papilio.fft.rfft(np.float32([1]), 2 * 1009)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print(any(is_left_unplanned(2 * prime) for prime in (3_000_017, 6_000_011, 12_000_017)))
    """
    assert run_python(script) == "True"


def test_a_signal_handler_that_returns_lets_the_work_go_on(run_python):
    script = """
        import signal
        import numpy as np, papilio

        random = np.random.default_rng(5)
        a, b = random.normal(size=2**19), random.normal(size=2**14)
        expected = papilio.convolve(a, b, method="direct")
        signal.signal(signal.SIGALRM, lambda *_: papilio.convolve(b[::-1], b[:999], method="direct"))
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        result = papilio.convolve(a, b, method="direct")
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(np.array_equal(result, expected))
    """
    assert run_python(script) == "True"


def test_python_exits_quietly_while_a_daemon_thread_works(run_python):
    script = """
        import threading
        import numpy as np, papilio

        started = threading.Event()

        def work(x=np.arange(2**12)):
            while True:
                papilio.ntt(x)
                started.set()

        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        print(started.wait())
    """
    assert run_python(script) == "True"
