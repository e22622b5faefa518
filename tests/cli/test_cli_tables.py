"""--columns, and the tables that could be meant in two ways."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

LOG = "time,volts,note\n12:00,1,\n12:01,2,ok\n12:02,3,\n12:03,5,last one\n"
VOLTS = [1, 2, 3, 5]


@pytest.mark.parametrize("columns", ["volts", "VOLTS", "2", "2-2", '"volts"'])
@pytest.mark.parametrize("command", ["fft", "ntt", "lde --blowup 2", "convolve", "correlate"])
def test_every_command_picks_a_column(papilio, command, columns):
    Path("log.csv").write_text(LOG)
    np.save("volts.npy", VOLTS)
    Path("kernel.txt").write_text("1 10")
    other = "kernel.txt" if command.startswith("co") else ""
    expected = papilio.array(f"{command} volts.npy {other}")
    assert papilio.array(f"{command} log.csv {other} --columns {columns}").tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [('"a,b"', [1]), ('"4"', [2]), ("4", [4]), ("3-", [3, 4]), ('d,"a,b",1-2', [4, 1, 1, 2])],
)
def test_numbers_are_places_and_quotes_make_names(papilio, columns, expected):
    Path("a.csv").write_text('"a,b",4,c,d\nV,V,V,V\n1,2,3,4\n')
    assert papilio.read(f"a.csv --columns {columns}").tolist() == [expected]


def test_names_are_found_among_skipped_lines(papilio):
    Path("a.csv").write_text("time,volts\n0,warming\n1,2\n2,3\n")
    assert papilio.read("a.csv --columns volts --skip-rows 2", rank=1).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("command", "flag"), [("fft", "--axes"), ("ntt", "--axis"), ("lde --blowup 2", "--axis")]
)
@pytest.mark.parametrize("text", ["time,volts\n0,1\n1,2\n", "a b c d\n1 2 3 4\n", "0 1\n1 2\n2 3\n3 5\n"])
def test_a_transform_does_not_guess_what_columns_stand_for(papilio, command, flag, text):
    Path("log.txt").write_text(text)
    papilio.fails(f"{command} log.txt -o out.npy", "log.txt", "ambiguous", "--columns", f"{flag} 0")
    np.save(
        "log.npy", np.atleast_2d(np.loadtxt(text.replace(",", " ").splitlines()[text[0].isalpha() :], int))
    )
    expected = papilio.array(f"{command} log.npy {flag} -1")
    assert papilio.array(f"{command} log.txt {flag} -1").ravel().tolist() == expected.ravel().tolist()


@pytest.mark.parametrize("text", ["1 2\n3 4\n", "1 2 3\n4 5 6\n7 8 0\n", "# a remark\n1 2 3\n4 5 6\n"])
def test_a_matrix_needs_no_flag(papilio, text):
    Path("a.txt").write_text(text)
    assert_allclose(papilio.array("fft a.txt"), np.fft.fft2(np.loadtxt("a.txt")), atol=1e-13)


@pytest.mark.parametrize("separator", " ,")
def test_the_names_that_numpy_writes_in_a_comment_count(papilio, separator):
    header = separator.join(["time", "left", "right"])
    np.savetxt("a.txt", [[0, 1, 2], [1, 3, 5]], delimiter=separator, header=header)
    papilio.fails("fft a.txt -o out.npy", "ambiguous", '"left"')
    assert papilio.array("fft a.txt --columns left").tolist() == [4, -2]


def test_several_picked_columns_are_a_matrix_unless_axes_are_given(papilio):
    Path("a.csv").write_text("time,left,right\n0,1,2\n1,3,5\n")
    assert papilio.array("fft a.csv --columns 2- --axes 0").tolist() == [[4, 7], [-2, -3]]
    assert "--axes 0 takes each column" in papilio("fft a.csv --columns 2- -o b.npy").stderr
    assert np.load("b.npy").tolist() == [[11, -3], [-5, 1]]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("log.csv column.txt --columns 2", [1, 12, 23, 35, 50]),
        ("column.txt log.csv --columns volts", [1, 12, 23, 35, 50]),
        ("log.csv other.csv --columns volts", [1, 12, 23, 35, 50]),
        ("log.csv other.csv --columns volts --columns 1", [1, 12, 23, 35, 50]),
        ("column.npy log.csv --columns volts", [1, 12, 23, 35, 50]),
        ("matrix.txt matrix.txt --columns 2", [4, 16, 16]),
        ("other.csv matrix.txt --columns volts", [[1, 2], [13, 24], [30, 40]]),
        ("other.csv matrix.txt --columns 1 --columns 1-", [[1, 2], [13, 24], [30, 40]]),
    ],
)
def test_columns_of_two_inputs(papilio, arguments, expected):
    Path("log.csv").write_text(LOG)
    Path("other.csv").write_text("volts,time\n1,0\n10,1\n")
    Path("column.txt").write_text("weight\n1\n10\n")
    np.save("column.npy", [1, 10])
    Path("matrix.txt").write_text("1 2\n3 4\n")
    assert papilio.array(f"convolve {arguments}").tolist() == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("log.csv row.txt --columns amps", 'no column is named "amps"; the header has "time", "volts"'),
        ("log.csv other.csv --columns volts", 'other.csv, line 1: no column is named "volts"'),
        ("row.txt matrix.txt --columns volts", "neither has the columns"),
        ("matrix.txt matrix.txt --columns 2,3", "give it twice"),
        ("matrix.txt row.txt --columns 4", "matrix.txt, line 1: --columns asks for column 4"),
        ("log.csv row.txt", 'log.csv, line 2: "12:00" is not a number'),
    ],
)
def test_columns_that_cannot_be_picked(papilio, arguments, cause):
    Path("log.csv").write_text("time,volts\n12:00,1\n12:01,2\n")
    Path("other.csv").write_text("time,amps\n0,1\n1,2\n")
    Path("row.txt").write_text("1 10")
    Path("matrix.txt").write_text("1 2 3\n4 5 6\n")
    papilio.fails(f"convolve {arguments} -o c.npy", cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fft a.csv --columns 0", "count from 1"),
        ("fft a.csv --columns 1,-1", "count from 1"),
        ("fft a.csv --columns 3-2", "from 3"),
        ("fft a.csv --columns a,,b", "is empty"),
        ("fft a.csv --columns 1 --columns 2", "given 2 times for 1 input"),
        ("fft a.npy --columns 1", "a.npy is not text"),
        ("convolve a.csv b.png --columns 1 --columns 2", "b.png is not text"),
        ("convolve job.txt --columns 1", "a job file has no columns"),
    ],
)
def test_wrong_usage_of_columns(papilio, arguments, cause):
    papilio.fails(f"{arguments} -o c.npy", "--columns", cause, status=2)


def test_a_column_of_decimal_commas_is_not_taken_for_two(papilio):
    Path("a.csv").write_text("1,5\n2,5\n3,25\n")
    Path("b.txt").write_text("2")
    papilio.fails("convolve a.csv b.txt -o c.npy", "a.csv", "sep=;", "--columns 1-")
    papilio.fails("convolve b.txt a.csv -o c.npy", "a.csv", "sep=;")
    papilio.fails("fft a.csv -o c.npy", "a.csv", "sep=;")
    Path("d.csv").write_text("sep=;\n1,5\n2,5\n3,25\n")
    assert papilio.array("convolve d.csv b.txt").tolist() == [3, 5, 6.5]

    # What the program writes in that shape needs no flag.
    papilio("convolve a.csv b.txt -o c.csv --columns 1-")
    assert papilio.read("c.csv").tolist() == [[2, 10], [4, 10], [6, 50]]


@pytest.mark.parametrize("extension", ["dat", "prn", "DAT"])
def test_other_names_for_text(papilio, extension):
    Path(f"a.{extension}").write_text("  1.5   2\n  3     4\n")
    Path("b.txt").write_text("2")
    papilio(f"convolve a.{extension} b.txt -o c.{extension}")
    assert Path(f"c.{extension}").read_text() == "3.0 4.0\n6.0 8.0\n"
