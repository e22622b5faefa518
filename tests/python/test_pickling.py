"""Pickles and copies. The stored bytes are those of earlier releases, so they are never made again."""

import base64
import copy
import pickle

import numpy as np
import pytest
from python_oracles import assert_same, convolution

import papilio

# Convolver([[1, 10]], (2, 4), "int16", axes=1, boundary=7, window=np.s_[1:], dtype="int32", threads=1)
STORED_CONVOLVER = base64.b64decode(
    "gASVwwEAAAAAAACMB3BhcGlsaW+UjAlDb252b2x2ZXKUk5QpgZR9lCiMAWKUjBZudW1weS5fY29yZS5tdWx0aWFycmF5lIwMX3Jl"
    "Y29uc3RydWN0lJOUjAVudW1weZSMB25kYXJyYXmUk5RLAIWUQwFilIeUUpQoSwFLAUsChpRoCYwFZHR5cGWUk5SMAmk4lImIh5RS"
    "lChLA4wBPJROTk5K/////0r/////SwB0lGKJQxABAAAAAAAAAAoAAAAAAAAAlHSUYowHYV9zaGFwZZRLAksEhpSMB2FfZHR5cGWU"
    "jAVpbnQxNpSMBmRldmljZZROjAd0aHJlYWRzlEsBjARtb2RllIwEZnVsbJSMBGF4ZXOUSwGFlIwIYm91bmRhcnmUSweMBndpbmRv"
    "d5SMCGJ1aWx0aW5zlIwFc2xpY2WUk5RLAU5Oh5RSlIWUjANuYW6UjAlwcm9wYWdhdGWUjAVleGFjdJSJjAhyb3VuZGluZ5SMB25l"
    "YXJlc3SUjApzdWJub3JtYWxzlIwEa2VlcJSMBWR0eXBllIwFaW50MzKUjAZtZXRob2SUjARhdXRvlIwKbWF4X21lbW9yeZROjARj"
    "bGlwlIl1fZSGlGIu"
)
STORED_FIELDS = [
    (
        "babybear",
        b"\x80\x04\x95$\0\0\0\0\0\0\0\x8c\x07papilio\x94\x8c\x05Field\x94\x93\x94\x8c\x08babybear\x94\x85\x94R\x94.",
    ),
    (17, b"\x80\x04\x95\x1b\0\0\0\0\0\0\0\x8c\x07papilio\x94\x8c\x05Field\x94\x93\x94K\x11\x85\x94R\x94."),
    (
        [17, 97],
        b"\x80\x04\x95!\0\0\0\0\0\0\0\x8c\x07papilio\x94\x8c\x05Field\x94\x93\x94]\x94(K\x11Kae\x85\x94R\x94.",
    ),
]


def through_pickle(value):
    return pickle.loads(pickle.dumps(value))


copiers = pytest.mark.parametrize("duplicate", [through_pickle, copy.copy, copy.deepcopy])


class Named(papilio.Convolver):
    def __init__(self, name):
        super().__init__([1, 10], 2, int)
        self.name = name


def test_a_stored_convolver_loads():
    result = pickle.loads(STORED_CONVOLVER)(np.arange(8, dtype="int16").reshape(2, 4))
    assert_same(result, [[1, 12, 23, 37], [45, 56, 67, 77]], "int32")


@pytest.mark.parametrize(("field", "stored"), STORED_FIELDS, ids=["name", "prime", "list"])
def test_a_stored_field_loads(field, stored):
    assert pickle.loads(stored) == papilio.Field(field)


@copiers
def test_a_convolver_keeps_its_arguments_as_they_were_given(duplicate, device):
    a, kernel = np.arange(24).reshape(4, 6), np.array([[1, -2, 3]])
    b, boundary = kernel.astype(">i2"), np.array(5)
    window, shape = iter([slice(1, -2)]), iter(a.shape)
    convolver = papilio.Convolver(
        b, shape, int, axes=iter([1]), boundary=boundary, window=window, dtype="float32", device=device
    )
    b[...] = boundary[...] = 0
    expected = convolution(a, kernel, axes=1, boundary=5, window=[slice(1, -2)])
    assert_same(duplicate(convolver)(a), expected, "float32")


@copiers
def test_a_convolver_of_python_integers(duplicate):
    convolver = duplicate(papilio.Convolver([2**70, 1], 2, object, dtype=object))
    assert convolver([1, 2**70]).tolist() == [2**70, 2**140 + 1, 2**70]


@copiers
def test_a_subclass_keeps_its_attributes(duplicate):
    convolver = duplicate(Named("decimal"))
    assert (type(convolver), convolver.name, convolver([1, 2]).tolist()) == (Named, "decimal", [1, 12, 20])


def test_a_pickle_names_nothing_private():
    assert b"papilio._" not in pickle.dumps(papilio.Convolver([1.0], 1, float))


def test_functions_and_methods_are_pickled_by_name():
    assert through_pickle(papilio.convolve) is papilio.convolve
    assert through_pickle(papilio.Field(17).mul)(5, 7) == 1
