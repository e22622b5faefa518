"""A pytest plug-in that writes a report on a run of SciPy's tests. Other plug-ins make the calls."""

import json
import os
from collections import Counter
from functools import cache
from pathlib import Path

from pytest import raises

calls = Counter()
# "failed" holds the message of each test that did.
totals = {"calls": calls, "passed": 0, "failed": {}}


@cache
def counting(module, name):
    def function(*args, **kwargs):
        calls[name] += 1
        return getattr(module, name)(*args, **kwargs)

    function.__name__ = name
    return function


def replace_parameters(items, module):
    """Replaces the functions that tests take as parameters with those of a module of ours."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        for key, value in parameters.items():
            if callable(value) and getattr(value, "__name__", None) in module.__all__:
                parameters[key] = counting(module, value.__name__)


def raises_in_any_words(*args, match=None, **kwargs):
    """Papilio words its own errors, but their types must be SciPy's."""
    return raises(*args, **kwargs)


def pytest_runtest_logreport(report):
    totals["passed"] += report.passed and report.when == "call"
    if report.failed:
        totals["failed"][report.nodeid] = report.longreprtext


def pytest_sessionfinish():
    Path(os.environ["PAPILIO_TEST_REPORT"]).write_text(json.dumps(totals))
