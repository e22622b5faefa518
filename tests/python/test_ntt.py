"""papilio.ntt, intt and lde against their definitions."""

import numpy as np
import pytest
from field_oracles import (
    FIELDS,
    GOLDILOCKS,
    KINDS,
    LISTS,
    extension,
    fields,
    integers,
    is_wide,
    moduli_of,
    orders,
    residues,
    root_of,
    rows_of,
    to_array,
    to_words,
    transform,
    type_of,
)
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from python_oracles import assert_same

import papilio

METHODS = ["auto", "direct", "cooley-tukey", "six-step"]


@st.composite
def batches(draw, most_bits=5):
    """A field, an integer array and an axis; and the array's elements as Python integers."""
    field = draw(fields)
    batch = draw(st.lists(st.integers(0, 3), max_size=2))
    position = draw(st.integers(0, len(batch)))
    shape = (*rows_of(field), *batch[:position], 2 ** draw(st.integers(0, most_bits)), *batch[position:])
    axis = len(rows_of(field)) + position - draw(st.sampled_from([0, len(shape)]))
    if is_wide(field):
        values = residues(2**256, shape, draw(st.integers(0, 99)))
        return field, to_words(values), axis, values
    x = draw(arrays.arrays(arrays.integer_dtypes() | arrays.unsigned_integer_dtypes(), shape))
    return field, x, axis, x.astype(object)


def draw_points(data, field, order):
    """A root of this order and a shift, as any integers of their residues, or left to the defaults."""
    primes = field if isinstance(field, list) else [field]
    odd, multiple = 2 * data.draw(st.integers(0, 99)) + 1, data.draw(integers)
    roots = [pow(root_of(p, order), odd, moduli_of(p)) + multiple * moduli_of(p) for p in primes]
    shifts = [data.draw(integers.filter(lambda s: all(s % moduli_of(p) for p in primes))) for _ in primes]
    given = {"root": roots, "shift": data.draw(st.sampled_from([shifts, shifts[0]]))}
    if not isinstance(field, list):
        given = {"root": roots[0], "shift": shifts[0]}
    return {name: value for name, value in given.items() if data.draw(st.booleans())}


def assert_words(result, expected, field):
    np.testing.assert_array_equal(result, to_array(expected, field), strict=True)


@given(batches(), st.booleans(), st.booleans(), orders, orders, st.sampled_from(METHODS), st.data())
def test_any_transform_of_an_array(batch, inverse, negacyclic, in_order, out_order, method, data):
    field, x, axis, values = batch
    options = {"axis": axis, "negacyclic": negacyclic, "in_order": in_order, "out_order": out_order}
    options |= draw_points(data, field, values.shape[axis] * (2 if negacyclic else 1))
    result = (papilio.intt if inverse else papilio.ntt)(x, field, method=method, **options)
    assert_words(result, transform(values, field, inverse=inverse, **options), field)


@given(batches(most_bits=3), st.sampled_from([1, 2, 4, 8]), orders, orders, st.data())
def test_any_extension_of_an_array(batch, blowup, in_order, out_order, data):
    field, x, axis, values = batch
    options = {"axis": axis, "in_order": in_order, "out_order": out_order}
    options |= draw_points(data, field, values.shape[axis] * blowup)
    assert_words(papilio.lde(x, blowup, field, **options), extension(values, blowup, field, **options), field)


@given(st.lists(integers, min_size=4, max_size=4), fields)
def test_python_integers_stand_for_their_residues(row, field):
    x = [row] * len(field) if isinstance(field, list) else row
    dtype = type_of(field)
    assert_same(papilio.ntt(x, field), transform(x, field), dtype)
    assert_same(papilio.intt(np.array(x, object), field), transform(x, field, inverse=True), dtype)
    assert_same(papilio.lde(x, 2, papilio.Field(field)), extension(x, 2, field), dtype)


@pytest.mark.parametrize("field", FIELDS, ids=str)
def test_the_default_roots_on_the_greatest_residues(device, field):
    x = np.full((*rows_of(field), 2, 16), -1, object) % moduli_of(field, 3)
    x[..., 1, :] = residues(field, (*rows_of(field), 16))
    for negacyclic in (False, True):
        result = papilio.ntt(to_array(x, field), field, negacyclic=negacyclic, device=device)
        assert_words(result, transform(x, field, negacyclic=negacyclic), field)


@pytest.mark.parametrize(
    ("field", "cell"),
    [
        ("goldilocks", 18445622567621360637),
        (GOLDILOCKS, 18445622567621360637),
        ("goldilocks-plonky2", 18445613771394122749),
        ("babybear", 1976151680),
        ("babybear-risc0", 37114233),
        ("koalabear", 32976276),
    ],
)
def test_root_conventions(device, field, cell):
    assert int(papilio.ntt(range(8), field, device=device)[1]) == cell


@pytest.mark.parametrize("field", KINDS, ids=str)
def test_an_extension_of_columns(device, field):
    x = residues(field, (*rows_of(field), 16, 3))
    result = papilio.lde(to_array(x, field), 4, field, axis=-2, out_order="bitrev", device=device)
    assert_words(result, extension(x, 4, field, axis=-2, out_order="bitrev"), field)


@pytest.mark.parametrize("field", ["goldilocks", "koalabear", "bn254"])
def test_a_long_coset_transform_in_place_obeys_horners_rule(device, field):
    length, prime = 2**15, moduli_of(field)
    coefficients = residues(field, (length,))
    x = to_array(coefficients, field)
    assert papilio.ntt(x, field, shift=-3, out=x, device=device) is x
    for index in (0, 1, 12345, length - 1):
        point, value = -3 * pow(root_of(field, length), index, prime), 0
        for coefficient in coefficients[::-1]:
            value = (value * point + coefficient) % prime
        assert_words(x[index], value, field)
    assert_words(papilio.intt(x, field, shift=-3, device=device), coefficients, field)


def test_numpy_integers_serve_as_arguments():
    primes, x = LISTS[0], [[1, 2, 3, 4]] * 2
    roots = [root_of(prime, 4) ** 3 % prime for prime in primes]
    result = papilio.ntt(x, np.array(primes), root=np.array(roots, np.uint32), shift=np.int8(-2))
    assert_same(result, transform(x, primes, root=roots, shift=-2), "uint32")
    result = papilio.lde(x, np.uint8(2), np.int64(primes[0]), axis=np.int64(0), shift=np.array(2**70))
    assert_same(result, extension(x, 2, primes[0], axis=0, shift=2**70), "uint32")


def test_calls_that_differ_in_one_option_do_not_share_a_plan():
    x, prime = np.arange(8), 2**30 + 8193
    for options in ({}, {"shift": 2}, {"shift": 2 + 2**64}, {"root": root_of(prime, 8) ** 3}):
        assert_same(papilio.ntt(x, prime, **options), transform(x, prime, **options), "uint32")
        assert_same(papilio.lde(x, 1, prime, **options), extension(x, 1, prime, **options), "uint32")


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64", ">u4", object])
def test_out_sets_the_result_type(device, dtype):
    x, out = np.arange(8) - 4, np.zeros(16, dtype)
    assert papilio.lde(x, 2, "babybear", out=out, device=device) is out
    assert_same(out, extension(x, 2, "babybear"), dtype)
    papilio.intt(out, "babybear", shift=31, out=out, device=device)
    assert out.tolist() == [*transform(x, "babybear", inverse=True), *[0] * 8]


def test_wide_elements_in_each_form():
    values = residues("bn254", (2, 4))
    words, expected = to_words(values), transform(values, "bn254")
    assert_same(papilio.ntt(list(words), "bn254"), to_words(expected), "uint64")
    assert_same(papilio.ntt(list(values), "bn254"), expected, object)
    assert_same(papilio.ntt(values, "bn254", out=np.empty_like(words)), to_words(expected), "uint64")
    assert_same(papilio.ntt(words, "bn254", out=np.empty_like(values)), expected, object)
    assert_same(papilio.ntt(np.asfortranarray(words), "bn254"), to_words(expected), "uint64")
    assert_same(papilio.ntt(values[:0], "bn254"), expected[:0], object)
    assert papilio.ntt(values, "bn254", out=values) is values
    assert {type(value) for value in values.ravel()} == {int}
    assert_same(values, expected, object)


@pytest.mark.parametrize("field", KINDS, ids=str)
def test_an_empty_batch(device, field):
    x = np.zeros((*rows_of(field), 0, 8), object)
    assert_same(papilio.ntt(x, field, device=device), x, type_of(field))
    assert_same(papilio.lde(x, 2, field, device=device), x.repeat(2, -1), type_of(field))
