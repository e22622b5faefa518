"""papilio correlate, and the flags that it shares with convolve."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal


@pytest.fixture
def sums(papilio):
    """Runs a command on two arrays."""

    def run(a, b, flags="", command="convolve"):
        np.save("a.npy", a)
        np.save("b.npy", b)
        return papilio.array(f"{command} a.npy b.npy {flags}")

    return run


def assert_close(result, expected):
    assert_allclose(result, expected, rtol=0, atol=1e-12, strict=True)


@pytest.mark.parametrize("method", ["direct", "transform"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_correlate(sums, sample, mode, method):
    a, b = sample((5, 6, 7), complex), sample((2, 3, 4), complex)
    result = sums(a, b, f"--mode {mode} --method {method}", "correlate")
    assert_close(result, signal.correlate(a, b, mode, "direct"))


def test_correlate_a_job_and_complex_text(papilio):
    assert papilio("correlate - -o - --mode same", "1 5 1 2  1 2 3 4 5  1 10").stdout == "10 21 32 43 54\n"
    assert papilio("correlate - -o -", "1 2 1 2  1+2j 3+4j  1 1j").stdout == "2-1j 5-1j 3+4j\n"


def test_the_other_axes_broadcast(sums, sample):
    a, b = sample((3, 6, 1, 7)), sample((1, 2, 4, 3))
    assert_close(sums(a, b, "--axes -1,1"), signal.fftconvolve(a, b, axes=(1, 3)))


def test_summed_axes_are_dropped(papilio, sums, sample):
    a, b = sample((3, 1, 5, 40)), sample((1, 4, 5, 6))
    assert_close(sums(a, b, "--axes 3 --sum-axes 2"), signal.fftconvolve(a, b, axes=3).sum(2))
    papilio.fails("convolve a.npy b.npy --axes 2,3 --sum-axes 2 -o c.npy", "axis 2", "both")
    np.save("a.npy", sample((4, 5), np.uint8))
    papilio("convolve a.npy a.npy --dtype uint8 --clip -o a.png")
    papilio.fails("convolve a.png a.png --sum-axes 0 -o c.npy", "--sum-axes", ".npy")


def test_an_empty_batch(sums):
    assert sums(np.ones((0, 5)), np.ones((1, 2)), "--axes 1").shape == (0, 6)


@pytest.mark.parametrize(
    ("boundary", "padding"),
    [
        ("zero", {}),
        ("wrap", {"mode": "wrap"}),
        ("reflect", {"mode": "symmetric"}),
        ("mirror", {"mode": "reflect"}),
        ("nearest", {"mode": "edge"}),
        ("-3", {"constant_values": -3}),
        ("-2.5e-1", {"constant_values": -0.25}),
        ("1-2j", {"constant_values": 1 - 2j}),
    ],
)
def test_boundaries(sums, sample, boundary, padding):
    a, b = sample((6, 7), complex), sample((3, 3))
    expected = signal.convolve2d(np.pad(a, 2, **padding), b, "valid")
    assert_close(sums(a, b, f"--boundary {boundary}"), expected)


@pytest.mark.parametrize(
    ("a", "flags"),
    [
        ("0", "9007199254740993"),
        ("0", "-9223372036854775808"),
        ("0", "18446744073709551615 --dtype uint64"),
        ("0.0", "nan"),
        ("0.0", "-inf"),
    ],
)
def test_a_boundary_keeps_its_value(papilio, a, flags):
    done = papilio(f"convolve - -o - --boundary {flags}", f"1 1 1 2  {a}  1 1")
    assert done.stdout.split() == [flags.split()[0]] * 2


@pytest.mark.parametrize(
    ("flags", "window"),
    [
        ("1:3,0:5", np.s_[1:3, 0:5]),
        ("-3:,:-2", np.s_[-3:, :-2]),
        (":,2:99999999999", np.s_[:, 2:]),
        ("1:3:1,::", np.s_[1:3]),
        ("4:2,:", np.s_[4:2]),
        ("1:3,0:5 --axes 1,0", np.s_[0:5, 1:3]),
    ],
)
def test_windows(sums, sample, flags, window):
    a, b = sample((6, 7)), sample((3, 2))
    assert_close(sums(a, b, f"--window {flags}"), signal.convolve2d(a, b)[window])


@pytest.mark.parametrize("method", ["direct", "transform"])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--nan propagate", [1, 3, np.nan, np.nan, 9, 5]),
        ("--nan interpolate", [1.0, 3, 4, 8, 9, 5]),
        ("--nan interpolate --boundary nan", [2.0, 3, 4, 8, 9, 10]),
    ],
)
def test_nans(sums, flags, expected, method):
    assert_close(sums([1, 2, np.nan, 4, 5], [1, 1], f"{flags} --method {method}"), np.array(expected))


@pytest.mark.parametrize(("policy", "expected"), [("keep", 2**-15), ("flush", 0)])
def test_subnormals(sums, policy, expected):
    result = sums(np.float16([2**-16, 1]), np.float16([2]), f"--subnormals {policy} --method direct")
    assert_array_equal(result, np.float16([expected, 2]), strict=True)


def test_float16_from_text_and_back(papilio):
    Path("b.txt").write_text("1")
    done = papilio("convolve - b.txt -o - --dtype float16 --method direct", "0.1 2049 1e5 nan")
    assert done.stdout.split() == ["0.1", "2048.0", "inf", "nan"]


@pytest.mark.parametrize("method", ["direct", "transform"])
def test_stats_name_the_method_that_ran(papilio, method):
    done = papilio(f"correlate - -o - --stats --method {method}", "1 2 1 2  0.5 1  1 2")
    assert f"\nmethod: {method}\n" in done.stderr
