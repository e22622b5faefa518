"""A pytest plug-in that makes Papilio the only back end of scipy.fft."""

import multiprocessing

import pytest
import scipy.fft
from scipy_report_plugin import calls

import papilio


class Counting:
    __ua_domain__ = papilio.fft.__ua_domain__

    @staticmethod
    def __ua_function__(method, args, kwargs):
        result = papilio.fft.__ua_function__(method, args, kwargs)
        calls["fft"] += result is not NotImplemented
        return result


@pytest.fixture(autouse=True)
def only_papilio():
    scipy.fft.set_global_backend(Counting, only=True)
    # Otherwise a test's worker processes would start with SciPy's own back end.
    multiprocessing.set_start_method("fork", force=True)
