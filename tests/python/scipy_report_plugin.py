"""A pytest plug-in that writes a report on a run of SciPy's tests. Other plug-ins count the calls."""

import json
import os
from collections import Counter
from pathlib import Path

calls = Counter()
# "failed" holds the message of each test that did.
totals = {"calls": calls, "passed": 0, "failed": {}}


def pytest_runtest_logreport(report):
    totals["passed"] += report.passed and report.when == "call"
    if report.failed:
        totals["failed"][report.nodeid] = report.longreprtext


def pytest_sessionfinish():
    Path(os.environ["PAPILIO_TEST_REPORT"]).write_text(json.dumps(totals))
