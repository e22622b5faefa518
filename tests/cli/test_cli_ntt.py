"""papilio ntt, lde and encode, against their definitions in Python's integers."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

PRIME = 2**64 - 2**32 + 1
BN254 = 0x30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001
BLS12_381 = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001
# A prime, a root of order 2^s, s, and the default shift.
FIELDS = {
    "goldilocks": (PRIME, 1753635133440165772, 32, 7),
    "goldilocks-plonky2": (PRIME, 7277203076849721926, 32, 14293326489335486720),
    "babybear": (2**31 - 2**27 + 1, 440564289, 27, 31),
    "babybear-risc0": (2**31 - 2**27 + 1, 137, 27, 3),
    "koalabear": (2**31 - 2**24 + 1, 1791270792, 24, 3),
    "bn254": (BN254, pow(5, BN254 >> 28, BN254), 28, 5),
    "bls12-381": (BLS12_381, pow(7, BLS12_381 >> 32, BLS12_381), 32, 7),
    "17": (17, 3, 4, 3),
    "97": (97, pow(5, 3, 97), 5, 5),
    hex(BN254): (BN254, pow(5, BN254 >> 28, BN254), 28, 5),
}


def root_of_unity(field, order):
    prime, root, bits, _ = FIELDS[field]
    return pow(root, 2**bits // order, prime)


def evaluate(coefficients, prime, root, shift=1, count=None):
    """The polynomial's values at shift root^k."""
    points = [shift * pow(root, k, prime) for k in range(count or len(coefficients))]
    return [sum(int(c) * pow(x, j, prime) for j, c in enumerate(coefficients)) % prime for x in points]


def transform(values, field="goldilocks", shift=1, count=None):
    return evaluate(values, FIELDS[field][0], root_of_unity(field, count or len(values)), shift, count)


def reorder(values, order):
    bits = len(values).bit_length() - 1
    return [values[int(f"{k:0{bits}b}"[::-1], 2) if order == "bitrev" else k] for k in range(len(values))]


def run_on_rows(papilio, flags, rows, command="ntt"):
    done = papilio(f"{command} - -o - {flags}", stdin="\n".join(" ".join(map(str, row)) for row in rows))
    return [[int(word) for word in line.split()] for line in done.stdout.splitlines()]


def run_on_text(papilio, flags, values, command="ntt"):
    return [value for [value] in run_on_rows(papilio, flags, [values], command)]


def to_words(values):
    values = np.array(values, object)
    return np.stack([(values >> shift) % 2**64 for shift in range(0, 256, 64)], -1).astype(np.uint64)


@pytest.mark.parametrize("field", FIELDS)
def test_integers_of_any_size_in_every_field(papilio, field):
    prime = FIELDS[field][0]
    values = [prime - 1, prime, -prime - 1, 2**256 - 1, 2**256, -(2**63), 10**18, -(7**1000)]
    values += [sign * (2**bits - 1) for bits in (64, 128, 315, 320) for sign in (1, -1)]
    assert run_on_text(papilio, f"--field {field}", values) == transform(values, field)


@pytest.mark.parametrize("field", ["babybear", "bls12-381"])
def test_hexadecimal_numbers(papilio, field):
    values = [0, -255, 2**256 - 1, 3**400]
    words = ["0x0", "-0xff", f"0X{values[2]:X}", hex(values[3])]
    assert run_on_text(papilio, f"--field {field}", words) == transform(values, field)


@pytest.mark.parametrize("method", ["auto", "direct", "cooley-tukey", "six-step"])
def test_method_root_and_shift(papilio, method):
    x = [3**k for k in range(140, 156)]
    root, shift = pow(root_of_unity("bn254", 16), 3, BN254) - BN254, 10**90
    flags = f"--root {root} --shift {shift} --field bn254 --method {method}"
    y = evaluate(x, BN254, root, shift)
    assert run_on_text(papilio, flags, x) == y
    assert run_on_text(papilio, f"{flags} --inverse", y) == x


def test_negacyclic(papilio):
    x = range(8)
    expected = transform(x, "babybear", root_of_unity("babybear", 16))
    assert run_on_text(papilio, "--field babybear --negacyclic", x) == expected
    assert run_on_text(papilio, "--field 17 --negacyclic --root -3", x) == evaluate(x, 17, 9, -3)


def test_a_list_of_primes_has_one_for_each_row(papilio):
    rows = [[-1, 10**30, 3, 4], [-1, 10**30, 5, 6]]
    assert run_on_rows(papilio, "--field 17,97 --shift -2", rows) == [
        transform(rows[0], "17", -2),
        transform(rows[1], "97", -2),
    ]
    assert run_on_rows(papilio, "--field 17,97 --root -4,22, --shift 2,-3", rows) == [
        evaluate(rows[0], 17, -4, 2),
        evaluate(rows[1], 97, 22, -3),
    ]
    assert run_on_rows(papilio, "--field 17,", rows[:1]) == [transform(rows[0], "17")]
    assert run_on_rows(papilio, "--field 17,97", [[-1], [-1]]) == [[16], [96]]


def test_wide_elements_are_numbers_in_text_and_words_in_npy(papilio):
    x = np.array([[BN254 - 1 - 5 ** (10 * row + column) for column in range(4)] for row in range(8)], object)
    y = np.transpose([np.array(transform(column, "bn254"), object) for column in x.T])
    text = "".join(",".join(map(str, row)) + "\n" for row in x)
    Path("x.csv").write_text(f"a,b,c,d\n{text}")
    np.testing.assert_array_equal(
        papilio.array("ntt x.csv --field bn254 --axis -2"), to_words(y), strict=True
    )
    papilio("ntt result.npy -o back.csv --field bn254 --axis 0 --inverse")
    assert Path("back.csv").read_text() == text


def test_small_primes_give_uint32(papilio):
    np.save("x.npy", np.arange(-4, 4))
    expected = np.array(transform(range(-4, 4), "koalabear"), np.uint32)
    np.testing.assert_array_equal(papilio.array("ntt x.npy --field koalabear"), expected, strict=True)


@pytest.mark.parametrize("out_order", ["natural", "bitrev"])
@pytest.mark.parametrize("in_order", ["natural", "bitrev"])
def test_orders_are_those_of_the_commands_own_files(papilio, in_order, out_order):
    x = [PRIME - 1 - k * k for k in range(16)]
    y = transform(x)
    flags = f"--in-order {in_order} --out-order {out_order}"
    assert run_on_text(papilio, flags, reorder(x, in_order)) == reorder(y, out_order)
    assert run_on_text(papilio, f"{flags} --inverse", reorder(y, in_order)) == reorder(x, out_order)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("axis", [0, 1, -1, -3])
def test_axis(papilio, sample, axis, order):
    x = sample((8, 2, 4), np.int64)
    np.save("x.npy", np.asarray(x, order=order))
    expected = np.apply_along_axis(lambda line: np.array(transform(line), np.uint64), axis, x)
    np.testing.assert_array_equal(papilio.array(f"ntt x.npy --axis {axis}"), expected, strict=True)


def test_a_large_file_is_replaced_by_its_own_transform(papilio, sample):
    x = sample(2**18, np.uint64)
    np.save("x.npy", x)
    papilio("ntt x.npy -o x.npy")
    assert int(np.load("x.npy")[0]) == sum(x.tolist()) % PRIME
    np.testing.assert_array_equal(papilio.array("ntt x.npy --inverse"), x, strict=True)


def test_an_empty_batch(papilio):
    np.save("x.npy", np.zeros((0, 8), np.uint64))
    assert papilio.array("ntt x.npy").shape == (0, 8)


@pytest.mark.parametrize("field", ["goldilocks-plonky2", "babybear", "97", "bls12-381"])
def test_lde_gives_the_same_polynomial_on_the_fields_coset(papilio, field):
    coefficients = [-1, 2, 10**80, 4]
    extended = run_on_text(papilio, f"--field {field} --blowup 4", transform(coefficients, field), "lde")
    assert extended == transform(coefficients, field, FIELDS[field][3], 16)


@pytest.mark.parametrize("field", ["babybear", "bls12-381"])
@pytest.mark.parametrize("order", ["natural", "bitrev"])
def test_encode_takes_what_lde_finds(papilio, field, order):
    coefficients = [-1, 2, 10**80, 4]
    prime, _, _, shift = FIELDS[field]
    expected = transform(coefficients, field, shift, 16)

    def printed(command, numbers):
        text = " ".join(map(str, reorder(numbers, order)))
        done = papilio(f"{command} - -o - --field {field} --blowup 4 --in-order {order}", text)
        return list(map(int, done.stdout.split()))

    assert printed("encode", coefficients) == expected
    assert printed("lde --coefficients c.txt", transform(coefficients, field)) == expected
    assert list(map(int, Path("c.txt").read_text().split())) == [c % prime for c in coefficients]


def test_either_output_of_lde_may_replace_its_input(papilio):
    for values, coefficients in [("x.npy", "c.npy"), ("y.npy", "x.npy")]:
        np.save("x.npy", [1, 16])
        papilio(f"lde x.npy -o {values} --coefficients {coefficients} --field 17 --blowup 2 --shift 1")
        assert np.load(values).tolist() == [1, 13, 16, 4]
        np.testing.assert_array_equal(np.load(coefficients), np.array([0, 1], np.uint32), strict=True)


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ("-o old.npy --coefficients ./old.npy", "both outputs"),
        ("-o - --coefficients -", "both outputs"),
        ("-o old.npy --coefficients absent/c.npy", "absent/c.npy: cannot write"),
        # These two fail only once the values are known, which are too large for a PNG.
        ("-o old.npy --coefficients c.png", "c.png"),
        ("-o y.png --coefficients old.npy", "y.png"),
    ],
)
def test_lde_writes_both_files_or_neither(papilio, outputs, cause):
    np.save("x.npy", [[1, 2], [3, 5]])
    Path("old.npy").write_text("old")
    papilio.fails(f"lde x.npy --blowup 2 {outputs}", cause)


def test_a_signal_removes_both_temporary_files(papilio):
    # The outputs are opened first, and the command then waits for its input.
    command = papilio.command("lde - -o y.npy --coefficients c.npy --blowup 2")
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while len(os.listdir()) < 2 and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert os.listdir() == []


def test_lde_flags(papilio):
    polynomials = [[1, 2, 3, 4], [5, 6, 7, -8], [0, 0, 0, 1]]
    root = pow(root_of_unity("bn254", 8), 3, BN254)
    np.save(
        "x.npy",
        to_words([reorder(evaluate(p, BN254, root**2), "bitrev") for p in polynomials]).swapaxes(0, 1),
    )
    expected = to_words([reorder(evaluate(p, BN254, root, -2, 8), "bitrev") for p in polynomials])
    flags = f"--blowup 2 --field bn254 --axis 0 --root {root} --shift -2 --in-order bitrev --out-order bitrev"
    np.testing.assert_array_equal(papilio.array(f"lde x.npy {flags}"), expected.swapaxes(0, 1), strict=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ntt rounded.csv -o old.txt --field bn254", 'rounded.csv, line 2: "2.18882E+76" is not written as'),
        ("ntt ragged.txt -o old.txt --field bn254", "ragged.txt, line 2: ragged"),
        ("ntt x.txt -o old.txt --field 17,97", "x.txt: the file has 1 row, but the field lists 2 primes"),
        ("ntt x.txt -o old.txt --field 17 --root 2", "order"),
        ("ntt x.txt -o old.txt --field 17 --shift -17 --inverse", "shift"),
        ("ntt x.txt -o old.txt --field bn254 --axis 1", "x.txt (integers, shape (4,)): axis 1"),
        ("ntt x.txt -o y.png --field bn254 --clip", "y.png: an image cannot hold 256-bit numbers"),
        ("ntt plain.npy -o old.txt --field bn254", "uint64"),
        ("ntt objects.npy -o old.txt --field bn254", "write larger integers as text"),
        ("ntt cube.npy -o old.txt --field bn254", "text holds only rows and columns"),
        ("lde x.txt -o old.txt --field 17 --blowup 8", "blowup 8 makes 32"),
    ],
)
def test_what_a_field_cannot_take(papilio, arguments, cause):
    Path("old.txt").write_text("old")
    Path("x.txt").write_text("1 2 3 4")
    Path("rounded.csv").write_text("1\n2.18882E+76\n")
    Path("ragged.txt").write_text(f"{10**400} 0x1\n3\n")
    np.save("plain.npy", np.arange(4))
    np.save("objects.npy", np.array([BN254, 1], object))
    np.save("cube.npy", np.zeros((2, 2, 2, 4), np.uint64))
    papilio.fails(arguments, cause)


def test_bad_input(papilio):
    Path("three.txt").write_text("1 2 3")
    Path("ragged.txt").write_text("1 2\n3\n")
    Path("floats.txt").write_text("1\n2.5\n")
    np.save("floats.npy", np.ones(4))
    np.save("x.npy", np.arange(4))
    papilio.fails("ntt three.txt -o y.txt", "three.txt", "power of two")
    papilio.fails("ntt ragged.txt -o y.txt", "ragged.txt, line 2", "ragged")
    papilio.fails("ntt floats.txt -o y.txt", "floats.txt, line 2", "2.5")
    papilio.fails("ntt floats.npy -o y.txt", "floats.npy", "float64")
    papilio.fails("ntt x.npy -o y.txt --axis 1", "x.npy", "axis")
