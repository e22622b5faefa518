"""Exact convolution on the command line, against fractions and Python's integers."""

import math
import re
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
methods = pytest.mark.parametrize("method", ["auto", "direct", "transform"])


def true_sums(a, b):
    return np.convolve(*(np.array([Fraction(x) for x in np.asarray(values, object)]) for values in (a, b)))


@methods
def test_floats_are_rounded_once_in_each_direction(papilio, sample, method):
    a, b = sample(40) * 10.0 ** np.arange(-20, 20), sample(9, np.float32)
    np.savetxt("a.txt", a)
    np.save("b.npy", b)
    nearest, up, down, zero = (
        papilio.array(f"convolve a.txt b.npy --exact --method {method} {flag}")
        for flag in ("", "--rounding up", "--rounding down", "--rounding zero")
    )
    true = true_sums(a, b)
    assert_array_equal(nearest, true.astype(float), strict=True)
    assert all(Fraction(low) < cell < Fraction(high) for low, cell, high in zip(down, true, up, strict=True))
    assert_array_equal(np.nextafter(down, np.inf), up)
    assert_array_equal(zero, np.where(nearest > 0, down, up))


@methods
@pytest.mark.parametrize("command", ["convolve", "correlate"])
def test_dtype_object_writes_every_digit(papilio, method, command):
    a, b = [-(2**63), -(2**63), -(2**63), 2**63 - 1, 0, 0, 0, 1], [2**64 - 1, 2**64 - 1, 2**64 - 2]
    job = " ".join(map(str, [1, len(a), 1, len(b), *a, *b]))
    done = papilio(f"{command} - -o - --dtype object --method {method}", job)
    assert done.stdout == " ".join(map(str, true_sums(a, b if command == "convolve" else b[::-1]))) + "\n"


@pytest.mark.parametrize(
    ("shape", "text"), [((), "{0}\n"), ((2,), "{0}\n{0}\n"), ((2, 2), "{0},{0}\n{0},{0}\n")]
)
def test_dtype_object_keeps_the_shape(papilio, shape, text):
    np.save("a.npy", np.full(shape, 2**62))
    np.save("b.npy", np.full((1,) * len(shape), -8))
    papilio("convolve a.npy b.npy -o c.csv --dtype object")
    assert Path("c.csv").read_text() == text.format(-(2**65))


def test_integers_round_to_floats_without_exact(papilio):
    done = papilio("convolve - -o - --dtype float32 --rounding up", "1 2 1 1  16777217 -16777217  1")
    assert done.stdout == "16777218.0 -16777216.0\n"


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [("nearest", [2**24, -(2**24), 4]), ("up", [2**24 + 1, -(2**24), 4]), ("down", [2**24, -(2**24) - 1, 3])],
)
def test_clip_rounds_in_the_same_direction(papilio, rounding, expected):
    np.save("a.npy", np.float32([[2**24, 2**-60], [-(2**24), -(2**-60)], [3, 0.5]]))
    np.save("b.npy", np.float32([[1, 1]]))
    result = papilio.array(
        f"convolve a.npy b.npy --mode valid --exact --rounding {rounding} --dtype int32 --clip"
    )
    assert result.ravel().tolist() == expected


def test_clip_without_a_dtype(papilio):
    np.save("whole.npy", [2**62, -(2**62), 1])
    np.save("floats.npy", [0.5])
    np.save("b.npy", [4])
    assert papilio.array("convolve whole.npy b.npy --clip").tolist() == [2**63 - 1, -(2**63), 4]
    papilio.fails("convolve floats.npy b.npy -o c.npy --clip --rounding down", "integer --dtype")


def test_stats_tell_the_method_and_the_primes(papilio):
    def stats(flags, job):
        done = papilio(f"convolve - -o - --stats {flags}", job)
        return dict(re.findall(r"^(method|primes): (.*)$", done.stderr, re.M))

    small, wide = "1 2 1 2  1 2  3 4", "1 2 1 2  1 1e-100  1 1e-100"
    assert stats("--method transform", small) == {"method": "transform", "primes": "1"}
    assert stats("--method direct --exact", wide) == {"method": "direct", "primes": "0"}
    assert stats("--method transform", wide) == {"method": "transform"}
    # The sums span 770 bits, and a prime has at most 50.
    assert int(stats("--method transform --exact", wide)["primes"]) >= 15


@pytest.mark.parametrize(
    ("flags", "job", "cause"),
    [
        ("--rounding up", "1 1 1 1  0.5 2", "exact"),
        ("--exact --nan interpolate", "1 1 1 1  0.5 2", "interpolate"),
        ("--exact --rounding down --subnormals flush", "1 1 1 1  0.5 2", "flush"),
        ("--exact --dtype object", "1 1 1 1  0.5 2", "--dtype object is for two integer inputs"),
        ("--exact", f"1 2 1 1\n0.5 {2**53 + 1}\n2", f'line 2: "{2**53 + 1}" stands among floats'),
    ],
)
def test_what_cannot_be_exact_is_refused(papilio, flags, job, cause):
    papilio.fails(f"convolve - -o c.txt {flags}", cause, stdin=job)


def test_text_holds_no_volume_of_integers(papilio):
    np.save("a.npy", np.ones((2, 2, 2), int))
    papilio.fails("convolve a.npy a.npy -o c.txt --dtype object", "rows and columns", "shape (3, 3, 3);")


def test_the_demo_shows_what_the_readme_does(papilio):
    done = subprocess.run([ROOT / "scripts/demo", papilio.program, "."], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    tail = sum(math.comb(2000, k) for k in range(1300, 2001)) / 2**2000
    for kind in ("default", "exact"):
        assert re.search(rf"^{kind} +0 +{tail:.4e}$", done.stdout, re.M)
    assert re.search(r"^plain +[1-9]\d* ", done.stdout, re.M)
    # The noise of the left half depends on the processor, and the last digit of exp on the C library.
    made, shown = (np.asarray(Image.open(path), int) for path in ("stars.png", ROOT / "docs/stars.png"))
    right = np.s_[:, made.shape[1] // 2 :]
    assert made.shape == shown.shape
    assert np.mean(made[right] != shown[right]) < 0.001
