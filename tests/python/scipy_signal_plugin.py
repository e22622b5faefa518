"""A pytest plug-in that points SciPy's tests of convolution and correlation at papilio.signal."""

import pytest
import scipy.signal
from scipy_report_plugin import calls

import papilio


def counting(name):
    def function(*args, **kwargs):
        calls[name] += 1
        return getattr(papilio.signal, name)(*args, **kwargs)

    return function


def raises_in_any_words(*args, match=None, **kwargs):
    return pytest.raises(*args, **kwargs)


def pytest_collection_modifyitems(items):
    """Replaces the functions that tests take as parameters."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        for key, value in parameters.items():
            if callable(value) and getattr(value, "__name__", None) in papilio.signal.__all__:
                parameters[key] = counting(value.__name__)


@pytest.fixture(autouse=True)
def only_papilio(request, monkeypatch):
    for name in papilio.signal.__all__:
        # These tests take fftconvolve for their oracle, so it stays SciPy's.
        if name != "fftconvolve" or "TestOAConvolve" not in request.node.nodeid:
            monkeypatch.setattr(request.module, name, counting(name))
            monkeypatch.setattr(scipy.signal, name, counting(name))
    # papilio.signal words its own errors, but their types must be SciPy's.
    monkeypatch.setattr(request.module, "assert_raises", raises_in_any_words)
    before = calls.total()
    yield
    assert calls.total() > before, "the test never called papilio.signal"
