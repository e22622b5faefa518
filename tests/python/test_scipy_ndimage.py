"""SciPy's own installed tests of linear filters, pointed at papilio.ndimage."""

import re

import papilio

OTHERS = "not (rank or median or minimum or maximum or minmax or percentile or Vectorized or gh_2)"

# Why a test may fail: its name, and the message that it must fail with.
EXCEPTIONS = {
    "float32 is summed in float32": ("test_gauss03", r"relative difference among violations: \S+e-08"),
    "a negative sum does not fit uint64": (r"test_(prewitt|sobel)0\d\[numpy-uint64", "OverflowError"),
    "float16 is taken": ("test_gaussian_filter_float16", "DID NOT RAISE"),
}


def test_all_pass_but_for_the_documented_differences(run_scipy_tests):
    report = run_scipy_tests("scipy_ndimage_plugin", "scipy.ndimage.tests.test_filters", "-k", OTHERS)
    unexplained = {
        name: message
        for name, message in report["failed"].items()
        if not any(re.search(test, name) and re.search(cause, message) for test, cause in EXCEPTIONS.values())
    }
    assert unexplained == {}
    assert report["passed"] > 1800
    assert sorted(name for name, count in report["calls"].items() if count >= 10) == papilio.ndimage.__all__
