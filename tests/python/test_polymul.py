"""papilio.polymul against schoolbook multiplication."""

import numpy as np
import pytest
from field_oracles import KINDS, LISTS, fields, integers, product, residues, rows_of, to_array, type_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from python_oracles import assert_same

import papilio

WRAPS = [None, "cyclic", "negacyclic"]
EDGES = [2, 3329, 2**31 - 1, 2**31, 2**32, 2**62 + 106497, 2**64 - 59, 2**64 - 1, 2**64]


def result_type(modulus):
    if isinstance(modulus, int) and modulus <= 2**64:
        return "uint32" if modulus < 2**31 else "uint64"
    return type_of(modulus)


@given(fields | st.sampled_from(EDGES) | st.integers(2, 2**64), st.sampled_from(WRAPS), st.data())
def test_python_integers_broadcast(modulus, wrap, data):
    first, second = data.draw(
        arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=2, max_side=3)
    ).input_shapes
    if isinstance(modulus, list):
        first = (len(modulus), *[1] * (2 - len(first)), *first)
    m = data.draw(st.integers(1, 40))
    n = m if wrap else data.draw(st.integers(1, 40))
    a = data.draw(arrays.arrays(object, (*first, m), elements=integers, fill=integers))
    b = data.draw(arrays.arrays(object, (*second, n), elements=integers, fill=integers))
    if data.draw(st.booleans()):
        a, b = b, a
    result = papilio.polymul(a.tolist(), b, modulus, wrap=wrap)
    assert_same(result, product(a, b, modulus, wrap), result_type(modulus))


@pytest.mark.parametrize("modulus", EDGES)
def test_the_greatest_residues(device, modulus):
    a = np.full(300, modulus - 1, np.uint64)
    assert_same(papilio.polymul(a, a, modulus, device=device), product(a, a, modulus), result_type(modulus))


@pytest.mark.parametrize("field", KINDS, ids=str)
@pytest.mark.parametrize(("wrap", "length"), [(None, 100), ("cyclic", 100), ("negacyclic", 128)])
def test_arrays_in_a_field(device, field, wrap, length):
    a, b = (residues(field, (*rows_of(field), length), seed) for seed in (1, 2))
    result = papilio.polymul(
        to_array(a, field), to_array(b, field), papilio.Field(field), wrap=wrap, device=device
    )
    np.testing.assert_array_equal(result, to_array(product(a, b, field, wrap), field), strict=True)


def test_a_long_integer_is_reduced_by_each_prime_that_it_meets():
    a, b = [[1, 2]] * 3, [3**100, -(5**100)]
    assert_same(papilio.polymul(a, b, LISTS[1]), product(a, b, LISTS[1]), "uint64")


def test_a_prime_of_63_bits_is_one_word_as_a_number_and_wide_as_a_field():
    prime = 2**62 + 106497
    assert_same(papilio.polymul([-1], [2], prime), [prime - 2], "uint64")
    assert_same(papilio.polymul([-1], [2], papilio.Field(prime)), [prime - 2], object)


def test_out_sets_the_type_and_may_overlap_the_inputs(device):
    memory = np.arange(-50, 50)
    expected = product(memory[:40], memory[30:70], 2**63)
    out = memory[10:89]
    assert papilio.polymul(memory[:40], memory[30:70], np.uint64(2**63), out=out, device=device) is out
    assert_same(out, expected, "int64")


@pytest.mark.parametrize("modulus", [*KINDS, 2**64], ids=str)
def test_an_empty_batch(device, modulus):
    a = np.zeros((*rows_of(modulus), 0, 256), object)
    assert_same(papilio.polymul(a, a, modulus, wrap="cyclic", device=device), a, result_type(modulus))
