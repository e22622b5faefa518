"""papilio.ntt and intt against their definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from python_oracles import PRIME, ROOTS, assert_same, transform

import papilio

orders = st.sampled_from(["natural", "bitrev"])
fields = st.sampled_from(list(ROOTS))


@st.composite
def batches(draw):
    shape = draw(st.lists(st.integers(0, 3), max_size=2))
    axis = draw(st.integers(0, len(shape)))
    shape.insert(axis, 2 ** draw(st.integers(0, 6)))
    dtypes = arrays.integer_dtypes() | arrays.unsigned_integer_dtypes()
    return draw(arrays.arrays(dtypes, tuple(shape))), draw(st.sampled_from([axis, axis - len(shape)]))


@given(batches(), fields, st.booleans(), orders, orders)
def test_any_integer_array(batch, field, inverse, in_order, out_order):
    x, axis = batch
    options = {"axis": axis, "in_order": in_order, "out_order": out_order}
    result = (papilio.intt if inverse else papilio.ntt)(x, field, **options)
    assert_same(result, transform(x, field, inverse=inverse, **options), "uint64")


edges = st.sampled_from([-1, 2**63 - 1, 2**63, -(2**63), -(2**63) - 1, PRIME, 2**64 - 1, 2**64, -(10**400)])


@given(st.lists(edges | st.integers(), min_size=4, max_size=4), fields)
def test_python_integers_stand_for_their_residues(x, field):
    assert_same(papilio.ntt(x, field), transform(x, field), "uint64")
    assert_same(papilio.intt(np.array(x, object), field), transform(x, field, inverse=True), "uint64")


@pytest.mark.parametrize(
    ("field", "cell"), [("goldilocks", 18445622567621360637), ("goldilocks-plonky2", 18445613771394122749)]
)
def test_root_conventions(device, field, cell):
    assert int(papilio.ntt(range(8), field, device=device)[1]) == cell


def test_a_long_transform_in_place_obeys_horners_rule(device):
    length = 2**15
    x = np.random.default_rng(3).integers(0, PRIME, length, np.uint64)
    coefficients = x.tolist()
    assert papilio.ntt(x, out=x, device=device) is x
    for index in (0, 1, 12345, length - 1):
        point = pow(ROOTS["goldilocks"], index * 2**32 // length, PRIME)
        value = 0
        for coefficient in reversed(coefficients):
            value = (value * point + coefficient) % PRIME
        assert int(x[index]) == value
    assert papilio.intt(x, device=device).tolist() == coefficients
