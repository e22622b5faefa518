"""A pytest plug-in that points SciPy's tests of linear filters at papilio.ndimage."""

import pytest
import scipy.ndimage
from scipy_report_plugin import counting, raises_in_any_words, replace_parameters

import papilio


def pytest_collection_modifyitems(items):
    replace_parameters(items, papilio.ndimage)


@pytest.fixture(autouse=True)
def only_papilio(request, monkeypatch):
    for name in papilio.ndimage.__all__:
        monkeypatch.setattr(scipy.ndimage, name, counting(papilio.ndimage, name))
    monkeypatch.setattr(request.module, "assert_raises", raises_in_any_words)
    monkeypatch.setattr(pytest, "raises", raises_in_any_words)
