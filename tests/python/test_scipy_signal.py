"""SciPy's own installed tests of convolution and correlation, pointed at papilio.signal."""

import re

import papilio

SELECTED = (
    "(TestConvolve or TestFFTConvolve or TestOAConvolve or TestAllFreqConvolves or TestCorrelate"
    " or test_convolve_longdtype_input or test_correlation_lags) and not test_correlation_lags_invalid_mode"
)

# Why a test may fail: its name, and the message that it must fail with.
EXCEPTIONS = {
    "SciPy wraps an integer, and we raise": (
        r"test_convolve_method_large_input|TestCorrelateReal::test_(method|rank3_\w+)\[.*int8",
        "OverflowError",
    ),
    "a NaN stays local, so there is no warning": (r"test_fft_nan", "DID NOT WARN"),
    "long double is refused": (
        r"test_convolve_longdtype_input",
        "TypeError: in1 holds (float128|complex256)",
    ),
}


def test_all_pass_but_for_the_documented_differences(run_scipy_tests):
    module = "scipy.signal.tests.test_signaltools"
    report = run_scipy_tests("scipy_signal_plugin", module, "-k", SELECTED, "-m", "not slow")
    unexplained = {
        name: message
        for name, message in report["failed"].items()
        if not any(re.search(test, name) and re.search(cause, message) for test, cause in EXCEPTIONS.values())
    }
    assert unexplained == {}
    assert report["passed"] > 1000
    assert sorted(name for name, count in report["calls"].items() if count >= 10) == papilio.signal.__all__
