"""SciPy's own installed tests of scipy.fft, with Papilio as the only back end."""

import re

# What may fail, because papilio.fft does not offer it.
NOT_OFFERED = {
    "the Hankel transform": r"test_fftlog|test_backend_call\[func2[67]-",
    "long double": r"longdouble",
}


def test_all_pass_that_we_offer(run_scipy_tests):
    report = run_scipy_tests("scipy_fft_plugin", "scipy.fft.tests")
    assert [name for name in report["failed"] if not re.search("|".join(NOT_OFFERED.values()), name)] == []
    assert report["passed"] > 3000
    assert report["calls"]["fft"] > 9000
