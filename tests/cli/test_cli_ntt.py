"""papilio ntt, against its definition in Python's integers."""

from pathlib import Path

import numpy as np
import pytest

PRIME = 2**64 - 2**32 + 1
ROOTS = {"goldilocks": 1753635133440165772, "goldilocks-plonky2": 7277203076849721926}


def transform(values, field="goldilocks"):
    root = pow(ROOTS[field], 2**32 // len(values), PRIME)
    return [
        sum(int(value) * pow(root, j * k, PRIME) for j, value in enumerate(values)) % PRIME
        for k in range(len(values))
    ]


def reorder(values, order):
    bits = len(values).bit_length() - 1
    return [values[int(f"{k:0{bits}b}"[::-1], 2) if order == "bitrev" else k] for k in range(len(values))]


def run_on_text(papilio, flags, values):
    done = papilio(f"ntt - -o - {flags}", stdin=" ".join(map(str, values)))
    return [int(word) for word in done.stdout.split()]


@pytest.mark.parametrize("field", ROOTS)
def test_fields(papilio, field):
    assert run_on_text(papilio, f"--field {field}", range(8)) == transform(range(8), field)


@pytest.mark.parametrize("out_order", ["natural", "bitrev"])
@pytest.mark.parametrize("in_order", ["natural", "bitrev"])
def test_orders_are_those_of_the_commands_own_files(papilio, in_order, out_order):
    x = [PRIME - 1 - k * k for k in range(16)]
    y = transform(x)
    flags = f"--in-order {in_order} --out-order {out_order}"
    assert run_on_text(papilio, flags, reorder(x, in_order)) == reorder(y, out_order)
    assert run_on_text(papilio, f"{flags} --inverse", reorder(y, in_order)) == reorder(x, out_order)


@pytest.mark.parametrize("values", [[2**64 - 1], [2**64 - 1, PRIME], [-1, -(2**63), 5, 0]])
def test_any_word_stands_for_its_residue(papilio, values):
    assert run_on_text(papilio, "", values) == transform(values)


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
