"""A pytest plug-in that makes Papilio the only back end of scipy.fft, and writes a report on the run."""

import json
import multiprocessing
import os
from pathlib import Path

import pytest
import scipy.fft

import papilio

report = {"calls": 0, "passed": 0, "failed": []}


class Counting:
    __ua_domain__ = papilio.fft.__ua_domain__

    @staticmethod
    def __ua_function__(method, args, kwargs):
        result = papilio.fft.__ua_function__(method, args, kwargs)
        report["calls"] += result is not NotImplemented
        return result


@pytest.fixture(autouse=True)
def only_papilio():
    scipy.fft.set_global_backend(Counting, only=True)
    # Otherwise a test's worker processes would start with SciPy's own back end.
    multiprocessing.set_start_method("fork", force=True)


def pytest_runtest_logreport(report, totals=report):
    totals["passed"] += report.passed and report.when == "call"
    if report.failed:
        totals["failed"].append(report.nodeid)


def pytest_sessionfinish():
    Path(os.environ["PAPILIO_TEST_REPORT"]).write_text(json.dumps(report))
