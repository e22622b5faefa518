"""The library's threads, beside other libraries' OpenMP and under the limits of a process."""

import os
import textwrap

import pytest

# OpenMP's own threads run `region`, as those of PyTorch do. `helpers` gives the library's.
PRELUDE = """
import ctypes, os, pathlib, signal, warnings
import numpy as np

warnings.simplefilter("ignore", DeprecationWarning)
openmp = ctypes.CDLL("libgomp.so.1")
x = np.arange(2**18)

def in_parallel(region):
    openmp.GOMP_parallel(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: region()), None, 2, 0)

def helpers():
    tasks = pathlib.Path("/proc/self/task").iterdir()
    return [int(task.name) for task in tasks if (task / "comm").read_text() == "papilio\\n"]
"""


@pytest.fixture
def run(run_python):
    def with_settings(script, **settings):
        kept = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
        return run_python(PRELUDE + textwrap.dedent(script), env={**kept, **settings})

    return with_settings


@pytest.mark.parametrize("order", ["import region", "region import", "region", "import call region"])
def test_a_child_works_whatever_came_before_the_fork(run, order):
    steps = {
        "import": "import papilio",
        "region": "in_parallel(lambda: None)",
        "call": "papilio.ntt(x, threads=2)",
    }
    child = """
        if os.fork() == 0:
            signal.alarm(60)
            import papilio
            right = np.array_equal(papilio.intt(papilio.ntt(x, threads=2), threads=2), x)
            os._exit(0 if right and len(helpers()) == 1 else 1)
        print(os.wait()[1])
    """
    assert run("\n".join(steps[step] for step in order.split()) + textwrap.dedent(child)) == "0"


@pytest.mark.parametrize("first_limit", ["1", "3"])
def test_a_plan_follows_the_present_limit(run, first_limit):
    script = """
        import papilio
        prepared = papilio.Convolver(np.ones(50), x.shape, x.dtype)
        for limit in (1, 2, 3):
            openmp.omp_set_num_threads(limit)
            papilio.ntt(x)
            prepared(x)
            print(len(helpers()), end="")
    """
    assert run(script, OMP_NUM_THREADS=first_limit) == "012"


def test_a_convolver_that_was_made_under_a_limit_outlives_it(run):
    script = """
        import papilio
        openmp.omp_set_num_threads(1)
        prepared = papilio.Convolver(np.ones(50), x.shape, x.dtype)
        openmp.omp_set_num_threads(3)
        prepared(x)
        print(len(helpers()))
    """
    assert run(script, OMP_NUM_THREADS="3") == "2"


def test_a_count_of_threads_outweighs_the_limit(run):
    assert run("import papilio; papilio.ntt(x, threads=3); print(len(helpers()))", OMP_NUM_THREADS="1") == "2"


def test_the_threads_of_a_parallel_region_each_work_alone(run):
    script = "import papilio; in_parallel(lambda: papilio.ntt(x)); print(len(helpers()))"
    assert run(script, OMP_NUM_THREADS="3") == "0"


def test_threads_do_not_share_the_core_that_openmp_binds_the_main_one_to(run):
    script = "import papilio; papilio.ntt(x, threads=2); print(sorted(os.sched_getaffinity(*helpers())))"
    assert run(script, OMP_PROC_BIND="true") == str(sorted(os.sched_getaffinity(0)))


def test_a_thread_that_cannot_start_is_an_error(run):
    script = """
        import resource, papilio
        x = np.arange(2**22, dtype=np.uint64)
        field = papilio.Field("goldilocks")
        out = np.empty_like(x)
        pages = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**24, hard))
        try:
            field.pow(x, 2**20 + 1, out=out, threads=64)
        except MemoryError as error:
            print("cannot start a thread" in str(error), end=" ")
        resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
        print(np.array_equal(field.mul(x, x, threads=64), x * x))
    """
    assert run(script) == "True True"


def test_threads_do_not_share_the_core_of_a_pinned_main_thread_that_is_not_their_caller(run):
    script = """
        import threading, papilio
        is_pinned = threading.Event()
        caller = threading.Thread(target=lambda: is_pinned.wait() and papilio.ntt(x, threads=2))
        caller.start()
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        is_pinned.set()
        caller.join()
        print(sorted(os.sched_getaffinity(*helpers())))
    """
    assert run(script) == str(sorted(os.sched_getaffinity(0)))
