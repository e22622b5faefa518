"""papilio.encode, and the coefficients that papilio.lde writes."""

import numpy as np
import pytest
from field_oracles import KINDS, bit_reversal, extension, residues, rows_of, to_array, transform, type_of
from python_oracles import assert_same

import papilio

each_kind = pytest.mark.parametrize("field", KINDS, ids=str)
each_order = pytest.mark.parametrize("order", ["natural", "bitrev"])


@each_kind
@each_order
def test_encode_is_the_second_half_of_lde(field, order, device):
    polynomials = residues(field, (*rows_of(field), 8, 3))
    expected = extension(transform(polynomials, field, axis=-2), 4, field, axis=-2, shift=5, out_order=order)
    given = polynomials[..., bit_reversal(8), :] if order == "bitrev" else polynomials
    result = papilio.encode(given, 4, field, axis=-2, shift=5, in_order=order, out_order=order, device=device)
    assert_same(result, expected, type_of(field))


@each_kind
@each_order
def test_lde_writes_words_or_objects_in_natural_order(field, order, device):
    x = residues(field, (*rows_of(field), 3, 8))
    polynomials = transform(x, field, inverse=True, in_order=order)
    expected = extension(x, 2, field, in_order=order)
    words, objects = np.zeros_like(to_array(x, field)), np.zeros_like(x)
    for coefficients in (words, objects):
        result = papilio.lde(x, 2, field, in_order=order, coefficients=coefficients, device=device)
        assert_same(result, expected, type_of(field))
    assert_same(words, to_array(polynomials, field), words.dtype)
    assert_same(objects, polynomials, object)


@pytest.mark.parametrize(
    ("out_type", "dtype"), [("int64", "int64"), ("uint32", ">u4"), (">i8", object), (object, object)]
)
def test_the_coefficients_go_with_out(out_type, dtype):
    out, memory = np.zeros(4, out_type), np.full(4, 9, dtype)
    assert papilio.lde([1, 16], 2, 17, shift=1, coefficients=memory[::-2], out=out) is out
    assert (out.tolist(), memory.tolist()) == ([1, 13, 16, 4], [9, 1, 9, 0])


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda x, out: [0, 0], TypeError),
        (lambda x, out: np.zeros(2, "uint64"), TypeError),
        (lambda x, out: np.zeros(2, float), TypeError),
        (lambda x, out: np.ma.masked_equal(x, 1), TypeError),
        (lambda x, out: np.zeros(4, "uint32"), ValueError),
        (lambda x, out: np.zeros(4, object), ValueError),
        (lambda x, out: np.frombuffer(bytes(8), "uint32"), ValueError),
        (lambda x, out: np.broadcast_to(np.zeros(2, object), 2), ValueError),
        (lambda x, out: np.lib.stride_tricks.as_strided(x.copy(), strides=[0]), ValueError),
        (lambda x, out: x, ValueError),
        (lambda x, out: out[2:].view(">u4"), ValueError),
    ],
)
def test_coefficients_that_cannot_be_written_leave_all_as_it_was(make, error):
    x, out = np.array([1, 16], "uint32"), np.full(4, 7, "uint32")
    coefficients = make(x, out)
    before = np.array(coefficients)
    with pytest.raises(error, match="coefficients"):
        papilio.lde(x, 2, 17, coefficients=coefficients, out=out)
    assert (x.tolist(), out.tolist()) == ([1, 16], [7] * 4)
    np.testing.assert_array_equal(np.array(coefficients), before)
