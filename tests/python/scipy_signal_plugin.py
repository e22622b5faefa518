"""A pytest plug-in that points SciPy's tests of convolution and correlation at papilio.signal."""

import pytest
import scipy.signal
from scipy_report_plugin import calls, counting, raises_in_any_words, replace_parameters

import papilio


def pytest_collection_modifyitems(items):
    replace_parameters(items, papilio.signal)


@pytest.fixture(autouse=True)
def only_papilio(request, monkeypatch):
    for name in papilio.signal.__all__:
        # These tests take fftconvolve for their oracle, so it stays SciPy's.
        if name != "fftconvolve" or "TestOAConvolve" not in request.node.nodeid:
            monkeypatch.setattr(request.module, name, counting(papilio.signal, name))
            monkeypatch.setattr(scipy.signal, name, counting(papilio.signal, name))
    monkeypatch.setattr(request.module, "assert_raises", raises_in_any_words)
    before = calls.total()
    yield
    assert calls.total() > before, "the test never called papilio.signal"
