"""Fixtures of the Python tests."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import papilio

VECTORS = Path(__file__).resolve().parents[2].parent / "shared" / "vectors"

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


@pytest.fixture(scope="session")
def sycl():
    return require("sycl")


@pytest.fixture
def run_python():
    """Runs a script in a new interpreter, which must end quietly, and gives what it printed."""

    def run(script, **options):
        command = [sys.executable, "-c", textwrap.dedent(script)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run


@pytest.fixture
def run_scipy_tests(tmp_path):
    """Runs SciPy's installed tests under a plug-in of ours, and gives the report of scipy_report_plugin."""

    def run(plugin, package, *options):
        report_file = tmp_path / "report.json"
        path = os.pathsep.join([str(Path(__file__).parent), *map(os.path.abspath, sys.path)])
        plugins = ["-p", "scipy_report_plugin", "-p", plugin, "-p", "no:cacheprovider"]
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "--tb=line", *plugins, *options, "--pyargs", package],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": path, "PAPILIO_TEST_REPORT": str(report_file)},
            capture_output=True,
            text=True,
        )
        assert report_file.exists(), done.stdout + done.stderr
        report = json.loads(report_file.read_text())
        print(report["passed"], "passed,", len(report["failed"]), "failed,", report["calls"], "calls")
        return report

    return run


@pytest.fixture(scope="session")
def published():
    """Gives the cases of a file of other projects' known answers, with their numbers as integers."""

    def to_integers(value):
        if isinstance(value, list):
            return list(map(int, value))
        return int(value) if isinstance(value, str) and value.isdigit() else value

    def read(name):
        if not VECTORS.is_dir():
            pytest.skip(f"the published known answers are not in {VECTORS}")
        cases = json.loads((VECTORS / f"{name}.json").read_text(encoding="utf-8"))["cases"]
        assert cases
        return [{key: to_integers(value) for key, value in case.items()} for case in cases]

    return read
