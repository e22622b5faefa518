"""papilio convolve, against SciPy."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal


@pytest.mark.parametrize("method", ["auto", "direct", "transform"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(
    "shapes", [((100,), (8,)), ((20, 37), (4, 5)), ((3, 4), (9, 30)), ((4, 5, 6, 7), (2, 1, 3, 4))]
)
def test_modes_and_methods(papilio, sample, shapes, mode, method):
    a, b = map(sample, shapes)
    np.save("a.npy", a)
    np.save("b.npy", b)
    result = papilio.array(f"convolve a.npy b.npy --mode {mode} --method {method}")
    assert_allclose(result, signal.convolve(a, b, mode, "direct"), rtol=0, atol=1e-12, strict=True)


def test_min_weight(papilio):
    np.save("a.npy", [1, np.nan, np.nan, 5, 7])
    np.save("b.npy", [1, 2, 1])
    command = "convolve a.npy b.npy --mode valid --nan interpolate --min-weight"
    assert_allclose(papilio.array(f"{command} 0.3"), [np.nan, np.nan, 68 / 3])
    papilio.fails(f"{command} 3 -o c.npy", "min", "0 to 1")


@pytest.mark.parametrize(
    ("a_type", "b_type", "flags", "result_type"),
    [
        ("float32", "float32", "", "float32"),
        ("float32", "float64", "", "float64"),
        ("uint8", "float32", "", "float32"),
        ("float16", "float16", "--dtype float32", "float32"),
        ("complex64", "float32", "", "complex64"),
        ("complex64", "float64", "", "complex128"),
        ("float32", "float32", "--dtype complex128", "complex128"),
        ("float16", "float16", "--dtype int32 --clip", "int32"),
        ("int16", "int16", "", "int64"),
        ("int16", "int16", "--dtype int32", "int32"),
        ("int16", "int16", "--dtype float64", "float64"),
        ("float64", "float64", "--dtype float32 --threads 2", "float32"),
    ],
)
def test_result_type(papilio, a_type, b_type, flags, result_type):
    np.save("a.npy", np.array([200, 200], a_type))
    np.save("b.npy", np.array([200, 200], b_type))
    result = papilio.array(f"convolve a.npy b.npy {flags}")
    assert_allclose(result, np.array([40000, 80000, 40000], result_type), rtol=1e-6, strict=True)


def test_job_file(papilio, sample):
    a, b = sample((4, 20)), sample((3, 2))
    with open("job.txt", "w") as job:
        job.write("4 20 3 2\n")
        np.savetxt(job, a)
        np.savetxt(job, b)
    papilio("convolve job.txt -o c.txt")
    assert_allclose(np.loadtxt("c.txt"), signal.convolve2d(a, b), rtol=0, atol=1e-13)


def test_pipes(papilio):
    done = papilio("convolve - -o -", stdin="1 3 1 2  1 2 3  1 1")
    assert (done.stdout, done.stderr) == ("1 3 5 3\n", "")
    Path("b.txt").write_text("1 1")
    assert papilio("convolve /dev/stdin b.txt -o /dev/stdout", stdin="1 2").stdout == "1\n3\n2\n"


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("1 2 3", "1\n10", [1, 12, 23, 30]),
        ("2", "3", [6]),
        ("1 2\n3 4", "1 10", [[1, 12, 20], [3, 34, 40]]),
        ("1\n10", "1 2\n3 4", [[1, 2], [13, 24], [30, 40]]),
    ],
)
def test_a_row_or_column_is_1d_unless_the_other_input_is_2d(papilio, a, b, expected):
    Path("a.txt").write_text(a)
    Path("b.txt").write_text(b)
    assert papilio.array("convolve a.txt b.txt").tolist() == expected


def test_text_takes_the_rank_of_a_binary_input(papilio):
    Path("b.txt").write_text("1\n10")
    np.save("line.npy", [1, 2])
    np.save("row.npy", [[1, 2]])
    assert papilio.array("convolve line.npy b.txt").tolist() == [1, 12, 20]
    assert papilio.array("convolve b.txt line.npy").tolist() == [1, 12, 20]
    assert papilio.array("convolve row.npy b.txt").tolist() == [[1, 2], [10, 20]]


def test_integers_are_exact_or_refused(papilio):
    Path("a.txt").write_text(f"{2**62 + 1}")
    Path("b.txt").write_text("2")
    papilio.fails("convolve a.txt b.txt -o c.txt", "a.txt", "int64", "--dtype object")
    assert papilio("convolve a.txt b.txt -o - --dtype uint64").stdout == f"{2**63 + 2}\n"


def test_nan_stays_local(papilio):
    Path("b.txt").write_text("1 1")
    done = papilio("convolve - b.txt -o - --method direct", stdin="1 2 nan 4 5 6")
    assert done.stdout.split() == ["1.0", "3.0", "nan", "nan", "9.0", "11.0", "6.0"]


@pytest.mark.parametrize("a", ["-3 7 200", "-3.0 7.1 200.0"])
def test_clip_gives_an_integer_dtype_in_any_format(papilio, a):
    Path("a.txt").write_text(a)
    Path("b.txt").write_text("2")
    papilio.fails("convolve a.txt b.txt -o c.npy --dtype uint8", "--clip")
    result = papilio.array("convolve a.txt b.txt --dtype uint8 --clip")
    assert_array_equal(result, np.array([0, 14, 255], np.uint8), strict=True)


def test_skip_rows(papilio):
    Path("a.csv").write_text("0,1\n5,6\n")
    Path("b.csv").write_text("1\n10\n")
    assert papilio("convolve --skip-rows 1,0 a.csv b.csv -o -").stdout.split() == ["5", "56", "60"]
    done = papilio("convolve --skip-rows 1 a.csv b.csv -o -")
    assert done.stdout.split() == ["50", "60"]
    assert "applies to both inputs" in done.stderr


def test_a_header_gets_a_notice(papilio):
    done = papilio("convolve - -o -", stdin="My job\n1 1 1 1\n2 3\n")
    assert done.stdout == "6\n"
    assert 'standard input, line 1: skipped the header "My job"' in done.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("2 2 1 1\n1 2 3\n", "too short"),
        ("1 1 1 1\n1 x\n", "not a number"),
        ("-1 1 1 1\n1 1\n", "ah is"),
        ("3000000000 3000000000 1 1\n1 1\n", "too short"),
    ],
)
def test_bad_job_file(papilio, text, cause):
    Path("job.txt").write_text(text)
    papilio.fails("convolve job.txt -o c.txt", "job.txt", cause)


@pytest.mark.parametrize("command", ["convolve", "correlate"])
@pytest.mark.parametrize(
    ("a", "flags", "cause"),
    [
        (np.ones(3), "", "rank"),
        (np.ones((2, 2, 2)), "", "rank"),
        (np.ones((0, 3)), "", "empty"),
        (np.ones((1, 5)), "--mode valid", "valid"),
        (np.ones((3, 3)), "--axes 2", "axis 2"),
        (np.ones((3, 3)), "--axes 0", "broadcast"),
        (np.ones((3, 3)), "--window 1:3", "window"),
        (np.ones((3, 3)), "--nan interpolate", "sum of b"),
        (np.ones((3, 3)), "--boundary 1j", "complex"),
        (np.ones((3, 3), np.int8), "--boundary 0.5", "0.5"),
        (np.ones((3, 3), np.complex128), "--dtype float64", "float64"),
    ],
)
def test_arrays_that_cannot_be_convolved_are_described(papilio, command, a, flags, cause):
    np.save("a.npy", a)
    np.save("b.npy", [[1, -1], [2, -2]])
    subject = f"cannot {command} a.npy ({a.dtype}, shape {a.shape})"
    papilio.fails(f"{command} a.npy b.npy -o c.npy {flags}", subject, cause)


@pytest.mark.parametrize("output", ["c.png", "c.png --clip", "c.npy --dtype int8 --clip"])
def test_complex_numbers_are_not_clipped(papilio, output):
    papilio.fails(f"convolve - -o {output}", "complex128", "cannot hold", stdin="1 1 1 1  1j 2")
