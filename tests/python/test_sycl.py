"""What a user of SYCL gets without asking."""

import os

import pytest

pytestmark = [pytest.mark.sycl, pytest.mark.usefixtures("sycl")]

SCRIPT = """
    import papilio
    print(papilio.ntt([1, 2], "babybear", device="sycl").tolist())
"""


@pytest.mark.parametrize(("setting", "value"), [({}, "1"), ({"SYCL_CACHE_PERSISTENT": "0"}, "0")])
def test_the_runtimes_cache_is_on_unless_the_user_says_no(run_python, setting, value):
    script = """
        import ctypes, papilio
        papilio.ntt([1, 2], "babybear", device="sycl")
        getenv = ctypes.CDLL(None).getenv
        getenv.restype = ctypes.c_char_p
        print(getenv(b"SYCL_CACHE_PERSISTENT").decode())
    """
    others = {name: value for name, value in os.environ.items() if name != "SYCL_CACHE_PERSISTENT"}
    assert run_python(script, env=others | setting) == value


def test_a_cache_that_cannot_be_written_does_no_harm(run_python):
    assert run_python(SCRIPT, env=os.environ | {"XDG_CACHE_HOME": "/dev/null"}) == "[3, 2013265920]"


def test_many_streamed_calls_keep_no_memory(run_python):
    script = """
        import resource, numpy as np, papilio
        image, kernel = np.ones((200, 200)), np.ones((3, 3))
        def resident_after(calls):
            for _ in range(calls):
                papilio.convolve(image, kernel, method="direct", max_memory=200_000, device="sycl")
            with open("/proc/self/statm") as sizes:
                return int(sizes.read().split()[1]) * resource.getpagesize()
        before = resident_after(20)
        print(resident_after(150) - before)
    """
    assert int(run_python(script)) < 6 << 20
