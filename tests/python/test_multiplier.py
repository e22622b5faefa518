"""papilio.Multiplier: what it keeps, and what it refuses."""

import pickle

import numpy as np
import pytest
from field_oracles import KINDS, moduli_of, product, residues, rows_of, to_array, type_of
from python_oracles import assert_same

import papilio

each_kind = pytest.mark.parametrize("field", KINDS, ids=str)


def and_its_pickle(multiplier):
    return multiplier, pickle.loads(pickle.dumps(multiplier))


@each_kind
@pytest.mark.parametrize("wrap", [None, "cyclic", "negacyclic"])
def test_it_keeps_a_copy_of_b(field, wrap, device):
    b = residues(field, (*rows_of(field), 1, 16))
    words, like = to_array(b, field), to_array(np.zeros((*rows_of(field), 3, 16), int), field)
    made = papilio.Multiplier(words, like.shape, like.dtype, papilio.Field(field), wrap=wrap, device=device)
    words[...] = 0
    for seed, multiplier in enumerate(and_its_pickle(made), 1):
        a = residues(field, (*rows_of(field), 3, 16), seed)
        assert_same(multiplier(to_array(a, field)), to_array(product(a, b, field, wrap), field), like.dtype)


@each_kind
def test_python_integers_of_any_size(field):
    # With a list of primes, only b has their axis.
    b = residues(field, (*rows_of(field), 3)) - 2**300 * moduli_of(field, 2)
    for multiplier in and_its_pickle(papilio.Multiplier(b.tolist(), 2, object, papilio.Field(field))):
        for a in ([1, -2], [-(7**200), 2**64]):
            assert_same(multiplier(a), product(a, b, field), type_of(field))


def test_small_integers_stay_integers_in_a_wide_field():
    for multiplier in and_its_pickle(papilio.Multiplier([1, 2, 3, 4], 2, object, "bn254")):
        assert_same(multiplier([1, 10]), [1, 12, 23, 34, 40], object)


def test_dtype_and_out():
    assert_same(papilio.Multiplier([-1], 1, int, 2**64)([1]), [2**64 - 1], "uint64")
    for multiplier in and_its_pickle(papilio.Multiplier([0, 1, 0], 3, int, 10, wrap="cyclic", dtype="int64")):
        a, objects = np.array([1, 2, 13]), np.zeros(3, object)
        assert multiplier(a, objects) is objects
        assert multiplier(a, a) is a
        assert a.tolist() == objects.tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    ("a_dtype", "a", "out", "error", "message"),
    [
        (int, [1, 2**70], None, TypeError, "a_dtype=object takes any"),
        (int, [0.5, 1], None, TypeError, "must hold integers"),
        (int, np.ones(2, "int8"), None, TypeError, "int8"),
        (int, [1, 2, 3], None, ValueError, "shape"),
        (object, [1, 2, 3], None, ValueError, r"this Multiplier is for shape \(2,\)"),
        (
            int,
            [1, 2],
            np.zeros(3, "int64"),
            TypeError,
            "this Multiplier gives uint32; make one with dtype=int64",
        ),
    ],
)
def test_wrong_calls(a_dtype, a, out, error, message):
    multiplier = papilio.Multiplier([1, 1], 2, a_dtype, 17)
    with pytest.raises(error, match=message):
        multiplier(a, out)


def test_words_and_integers_are_not_mistaken_for_each_other():
    with pytest.raises(TypeError, match="is for Python integers"):
        papilio.Multiplier([1], (1, 4), object, "bn254")(np.ones((1, 4), "uint64"))
    with pytest.raises(TypeError, match="a holds Python integers"):
        papilio.Multiplier([1], (1, 4), "uint64", "bn254")([[2**63, 0, 0, 0]])
