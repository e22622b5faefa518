"""papilio.Field: its constants, and its arithmetic against Python's."""

import operator
import pickle

import numpy as np
import pytest
from field_oracles import (
    FIELDS,
    GOLDILOCKS,
    KINDS,
    LISTS,
    fields,
    integers,
    moduli_of,
    residues,
    root_of,
    rows_of,
    shift_of,
    to_array,
    to_words,
    type_of,
)
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from python_oracles import assert_same

import papilio

python_pow = np.frompyfunc(pow, 3, 1)
each_kind = pytest.mark.parametrize("field", KINDS, ids=str)


@st.composite
def operands(draw):
    """A field, and two object arrays that broadcast to a shape that it takes."""
    field = draw(fields)
    first, second = draw(
        arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=2, max_side=3)
    ).input_shapes
    if isinstance(field, list):
        first = (len(field), *[1] * (2 - len(first)), *first)
    pair = [draw(arrays.arrays(object, shape, elements=integers, fill=integers)) for shape in (first, second)]
    return field, *draw(st.permutations(pair))


@pytest.mark.parametrize("field", FIELDS, ids=str)
def test_constants(field):
    f = papilio.Field(field)

    def expect(function):
        return list(map(function, field)) if isinstance(field, list) else function(field)

    assert (f.modulus, f.shift) == (expect(moduli_of), expect(shift_of))
    for n in (1, 2, 8, 2**13):
        assert f.root_of_unity(n) == expect(lambda prime, n=n: root_of(prime, n))
    for n in (1, 2, 64):
        assert f.negacyclic_root(n) == expect(lambda prime, n=n: root_of(prime, n, negacyclic=True))


@pytest.mark.parametrize("field", ["babybear-risc0", 17, 2**128 - 344063, [17], [17, 97]], ids=str)
def test_a_field_is_a_value(field):
    f = papilio.Field(field)
    assert repr(f) == f"papilio.Field({field!r})"
    assert len({f, papilio.Field(f), pickle.loads(pickle.dumps(f))}) == 1
    with pytest.raises(AttributeError):
        f.modulus = 3


def test_a_pickle_names_no_private_module():
    assert b"papilio._" not in pickle.dumps(papilio.Field(17))


def test_fields_are_equal_when_their_conventions_are():
    assert papilio.Field(GOLDILOCKS) == papilio.Field("goldilocks") != papilio.Field("goldilocks-plonky2")
    assert papilio.Field((17,)) == papilio.Field([17]) != papilio.Field(17) != 17


@given(operands(), st.sampled_from(["add", "sub", "mul"]))
def test_python_integers_broadcast(case, name):
    field, a, b = case
    expected = getattr(operator, name)(a, b) % moduli_of(field, max(a.ndim, b.ndim))
    result = getattr(papilio.Field(field), name)(a.tolist(), b)
    assert_same(result, np.asarray(expected, object), type_of(field))


@given(operands())
def test_powers_of_python_integers(case):
    field, a, exponents = case
    f, moduli = papilio.Field(field), np.asarray(moduli_of(field, max(a.ndim, exponents.ndim)), object)
    try:
        expected = np.asarray(python_pow(a, exponents, moduli), object)
    except ValueError:
        with pytest.raises(ValueError, match="zero, which has no inverse"):
            f.pow(a, exponents.tolist())
    else:
        assert_same(f.pow(a, exponents.tolist()), expected, type_of(field))


@each_kind
def test_arrays_with_arrays_and_scalars(device, field):
    f, moduli = papilio.Field(field), moduli_of(field, 2)
    a, b = (residues(field, (*rows_of(field), 70), seed) for seed in (1, 2))
    x, y = to_array(a, field), to_array(b, field)
    exponents = np.arange(-35, 35)
    long_exponents = exponents.astype(object) * 3**200
    for result, expected in [
        (f.add(x, y, device=device), a + b),
        (f.sub(np.int8(-5), y, device=device), -5 - b),
        (f.mul(x, y, device=device), a * b),
        (f.mul(x, 3**200, device=device), a * 3**200),
        (f.inv(x, device=device), python_pow(a, -1, moduli)),
        (f.pow(x, exponents, device=device), python_pow(a, exponents.astype(object), moduli)),
        (f.pow(x, long_exponents, device=device), python_pow(a, long_exponents, moduli)),
        *((f.pow(x, e, device=device), python_pow(a, e, moduli)) for e in (5, -5, 2**255, -(3**200))),
    ]:
        np.testing.assert_array_equal(result, to_array(expected % moduli, field), strict=True)


@pytest.mark.parametrize("field", ["babybear", "bn254"])
def test_powers_of_a_root_are_the_transform_of_x(device, field):
    f = papilio.Field(field)
    powers = f.pow(f.root_of_unity(16), np.arange(16), device=device)
    assert_same(powers, papilio.ntt([0, 1, *[0] * 14], f), type_of(field))


@each_kind
def test_powers_of_zero(device, field):
    f, zeros = papilio.Field(field), np.zeros((*rows_of(field), 1), object)
    multiple = int(np.prod(moduli_of(field) - 1)) * 2**256
    assert not f.pow(zeros, multiple, device=device).any()
    assert (f.pow(zeros, [0, multiple], device=device) == [1, 0]).all()
    for exponent in (-1, -multiple, [1, -multiple]):
        with pytest.raises(ValueError, match="zero, which has no inverse"):
            f.pow(zeros, exponent, device=device)
    with pytest.raises(ValueError, match="zero, which has no inverse"):
        f.inv(zeros + moduli_of(field, 2), device=device)


@pytest.mark.parametrize("field", ["goldilocks", "bn254"])
def test_a_scalar_result_serves_as_an_argument(field):
    f = papilio.Field(field)
    half = f.inv(2)
    assert (half.shape, int(half)) == ((), (f.modulus + 1) // 2)
    assert f.mul([half, -1], 2).tolist() == [1, f.modulus - 2]
    assert papilio.ntt([0, 2], f, shift=half).tolist() == [1, f.modulus - 1]


def test_out_sets_the_type_and_may_be_an_input(device):
    f, x = papilio.Field(LISTS[0]), np.array([[1, -2, 3], [4, 5, -6]])
    expected = x**2 % moduli_of(LISTS[0], 2)
    assert f.mul(x, x, out=x, device=device) is x
    assert_same(x, expected, "int64")

    f, words = papilio.Field("bn254"), to_words([2, 3])
    assert f.pow(words, [2**200, -7], out=words, device=device) is words
    assert_same(words, to_words([pow(2, 2**200, f.modulus), pow(3, -7, f.modulus)]), "uint64")


def test_an_empty_batch():
    empty = np.zeros((0, 3), object)
    assert_same(papilio.Field("bn254").add(empty, [1, 2, 2**70]), empty, object)
    assert_same(papilio.Field(17).pow(empty, -(2**70)), empty, "uint32")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda f: f.root_of_unity(0), ValueError, "is 0.*power of two"),
        (lambda f: f.root_of_unity(32), ValueError, "32"),
        (lambda f: f.root_of_unity(2**70), ValueError, f"n is {2**70}"),
        (lambda f: f.root_of_unity(4.0), TypeError, "n is 4.0"),
        (lambda f: f.add([1, 2], [1, 2, 3]), ValueError, "broadcast"),
        (lambda f: f.mul([1, 2], 2.0), TypeError, "b holds 2.0"),
        (lambda f: f.mul(np.ones(2), np.ones(2, int)), TypeError, "float64"),
        (lambda f: f.pow(2, 0.5), TypeError, "exponent holds 0.5"),
        (lambda f: f.pow(2, np.ones(2)), TypeError, "exponent holds float64"),
        (lambda f: f.inv([1, 2], out=np.empty(3, int)), ValueError, "out"),
        (lambda f: f.inv([1, 2], out=np.empty(2)), TypeError, "float64"),
        (lambda f: f.inv([1, 2], device="gpu"), ValueError, "gpu.*cuda"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(papilio.Field(17))


@given(operands(), integers)
def test_mul_add_of_python_integers(case, number):
    field, a, b = case
    f, moduli = papilio.Field(field), moduli_of(field, max(a.ndim, b.ndim))
    assert_same(f.mul_add(a, b, number), np.asarray((a * b + number) % moduli, object), type_of(field))
    assert_same(f.mul_add(number, a, b), np.asarray((number * a + b) % moduli, object), type_of(field))


@each_kind
def test_mul_add_accumulates_in_place(field, device):
    a, b, c = (residues(field, (*rows_of(field), 37), seed) for seed in range(3))
    total = to_array(c, field)
    papilio.Field(field).mul_add(to_array(a, field), to_array(b, field), total, out=total, device=device)
    assert_same(total, to_array((a * b + c) % moduli_of(field, a.ndim), field), total.dtype)


@each_kind
@pytest.mark.parametrize("axis", [-1, -2])
def test_dot(field, axis, device):
    f = papilio.Field(field)
    a, b = residues(field, (*rows_of(field), 3, 37)), residues(field, (*rows_of(field), 1, 37), 1)
    expected = (a * b).sum(axis) % moduli_of(field, a.ndim - 1)
    assert_same(
        f.dot(a - 2**300 * moduli_of(field, a.ndim), b, axis, device=device), expected, type_of(field)
    )
    words = f.dot(to_array(a, field), to_array(b, field), axis, device=device)
    assert_same(words, to_array(expected, field), words.dtype)


def test_dots_of_vectors_and_of_nothing():
    assert_same(papilio.Field(17).dot([1, 2], [3, -4]), 12, "uint32")
    assert_same(papilio.Field("bn254").dot([1, 2], [3, 4]), 11, object)
    assert_same(papilio.Field(17).dot(np.empty((2, 0), int), 1), [0, 0], "uint32")
    with pytest.raises(ValueError, match="axis"):
        papilio.Field([17, 97]).dot([[1, 2], [3, 4]], 1, axis=0)


@each_kind
@pytest.mark.parametrize("n", [0, 1, 37])
def test_powers(field, n, device):
    f, exponents = papilio.Field(field), np.arange(n).astype(object)
    x = residues(field, (*rows_of(field), 3))
    expected = python_pow(x[..., None], exponents, moduli_of(field, x.ndim + 1))
    assert_same(f.powers(x, n, device=device), expected, type_of(field))
    for scalar in (0, -3, 2**300 + 1):
        expected = python_pow(scalar, exponents, moduli_of(field, 2))
        assert_same(f.powers(scalar, n, device=device), expected, type_of(field))
