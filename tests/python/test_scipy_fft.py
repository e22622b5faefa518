"""SciPy's own installed tests of scipy.fft, with Papilio as the only back end."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

# What may fail, because papilio.fft does not offer it.
NOT_OFFERED = {
    "cosine and sine transforms": r"\[(.*-)?i?d[cs]tn?\b",
    "the Hankel transform": r"test_fftlog|test_backend_call\[func2[67]-",
    "long double": r"longdouble",
}


def test_all_pass_that_we_offer(tmp_path):
    report_file = tmp_path / "report.json"
    path = os.pathsep.join([str(Path(__file__).parent), *map(os.path.abspath, sys.path)])
    options = [
        "-q",
        "--tb=no",
        "-p",
        "scipy_fft_plugin",
        "-p",
        "no:cacheprovider",
        "-k",
        "not test_real_transforms",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "--pyargs", "scipy.fft.tests"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": path, "PAPILIO_TEST_REPORT": str(report_file)},
        capture_output=True,
        text=True,
    )
    assert report_file.exists(), done.stdout + done.stderr
    report = json.loads(report_file.read_text())
    print(report["passed"], "passed,", len(report["failed"]), "failed,", report["calls"], "calls")
    assert [name for name in report["failed"] if not re.search("|".join(NOT_OFFERED.values()), name)] == []
    assert report["passed"] > 200
    assert report["calls"] > 2000
