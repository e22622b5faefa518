"""papilio.bit_reverse on every type."""

import numpy as np
import pytest
from field_oracles import bit_reversal
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import papilio


@given(arrays.scalar_dtypes() | arrays.byte_string_dtypes() | arrays.array_dtypes(), st.data())
def test_any_array_keeps_its_type_and_bits(dtype, data):
    shape = data.draw(st.lists(st.integers(0, 3), max_size=2))
    axis = data.draw(st.integers(0, len(shape)))
    shape.insert(axis, 2 ** data.draw(st.integers(0, 5)))
    size = int(np.prod(shape))
    x = np.frombuffer(np.random.default_rng(0).bytes(size * dtype.itemsize), dtype, size).reshape(shape)
    if dtype.kind == "b":
        x = x.view(np.uint8) > 127
    x = np.flip(x, axis)
    result = papilio.bit_reverse(x, axis - data.draw(st.sampled_from([0, len(shape)])))
    assert (result.dtype, result.shape) == (x.dtype, x.shape)
    assert result.tobytes() == x.take(bit_reversal(shape[axis]), axis).tobytes()


@pytest.mark.parametrize(
    "values",
    [
        [-1, 2**63 + 1, 3, 4],
        [1, 2**64 - 1, 3, 4],
        [10**400, 2, 3, 4],
        [0.5, 1, 2, 3],
        [*"abcd"],
        [None, 1, {}, "d"],
    ],
)
def test_lists_and_object_arrays_keep_their_values(values):
    expected = [values[index] for index in (0, 2, 1, 3)]
    assert papilio.bit_reverse(values).tolist() == expected
    result = papilio.bit_reverse(np.array(values, object))
    assert result.dtype == object
    assert all(item is value for item, value in zip(result, expected, strict=True))


@pytest.mark.parametrize("dtype", [int, object])
@pytest.mark.parametrize(
    ("shape", "axis", "error", "message"),
    [
        ((6,), -1, ValueError, "6.*power of two"),
        ((0,), -1, ValueError, "0|empty"),
        ((), -1, ValueError, "axis"),
        ((4,), 1, ValueError, "axis.*1"),
        ((4,), None, TypeError, "axis is None"),
    ],
)
def test_errors(dtype, shape, axis, error, message):
    with pytest.raises(error, match=message):
        papilio.bit_reverse(np.zeros(shape, dtype), axis)
