"""Fixtures of the Python tests."""

import os
import subprocess
import sys
import textwrap

import pytest
from hypothesis import HealthCheck, settings

import papilio

settings.register_profile(
    "papilio", deadline=None, derandomize=True, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("papilio")


def require(device):
    """Skips the test, with the library's reason, if there is no such device and none is required."""
    if not any(name.startswith(device) for name in papilio.devices()):
        with pytest.raises(RuntimeError) as missing:
            papilio.ntt([1], device=device)
        assert device not in os.environ.get("PAPILIO_TEST_REQUIRE", "").split(","), missing.value
        pytest.skip(str(missing.value))
    return device


@pytest.fixture(
    scope="session",
    params=[
        "cpu",
        pytest.param("cuda", marks=pytest.mark.cuda),
        pytest.param("sycl", marks=pytest.mark.sycl),
    ],
)
def device(request):
    return require(request.param)


@pytest.fixture(scope="session")
def cuda():
    return require("cuda")


@pytest.fixture
def run_python():
    """Runs a script in a new interpreter, which must end quietly, and gives what it printed."""

    def run(script, **options):
        command = [sys.executable, "-c", textwrap.dedent(script)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run
