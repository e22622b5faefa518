"""A masked value is missing under nan="interpolate", and is otherwise refused."""

from collections import deque

import numpy as np
import pytest
from pytest import importorskip
from python_oracles import assert_same

import papilio

VALUES = np.array([[1, 2, -999, 4, 5]])
MEAN = np.full((1, 3), 1 / 3)
SMOOTHED = [[1, 1.5, 3, 4.5, 3]]
ADVICE = "has masked values.*nan='interpolate'"
masked = np.ma.masked_array


def astropy_masked(values, mask):
    return importorskip("astropy.utils.masked").Masked(values, mask)


def nullable(values, mask):
    arrays = importorskip("pandas").arrays
    return (arrays.FloatingArray if values.dtype.kind == "f" else arrays.IntegerArray)(values[0], mask[0])


def masked_tensor(values, mask):
    torch = importorskip("torch")
    return torch.masked.masked_tensor(torch.tensor(values), torch.tensor(~mask))


class Variable:
    """It gives a masked array when it is read, as a netCDF variable does."""

    def __init__(self, values, mask):
        self.read = masked(values, mask)

    def __array__(self, dtype=None, copy=None):
        return self.read


FORMS = {
    "numpy": masked,
    "swapped": lambda values, mask: masked(values.astype(values.dtype.newbyteorder()), mask),
    "objects": lambda values, mask: masked(np.where(mask, None, values), mask),
    "list of rows": lambda values, mask: list(masked(values, mask)),
    "deque of rows": lambda values, mask: deque(masked(values, mask)),
    "list of cells": lambda values, mask: [tuple(row) for row in masked(values, mask)],
    "object array of cells": lambda values, mask: np.fromiter(masked(values, mask)[0], object)[None],
    "read as masked": Variable,
    "astropy": astropy_masked,
    "list of astropy rows": lambda values, mask: list(astropy_masked(values, mask)),
    "list of astropy cells": lambda values, mask: [list(row) for row in astropy_masked(values, mask)],
    "CCDData": lambda values, mask: importorskip("astropy.nddata").CCDData(values, mask=mask, unit="adu"),
    "NDData with flags": lambda values, mask: importorskip("astropy.nddata").NDData(values, mask=4 * mask),
    "dask": lambda values, mask: importorskip("dask.array").from_array(masked(values, mask), chunks=2),
    "list of dask rows": lambda values, mask: list(FORMS["dask"](values, mask)),
    "xarray of astropy": lambda values, mask: importorskip("xarray").DataArray(astropy_masked(values, mask)),
    "pandas array": lambda values, mask: [nullable(values, mask)],
    "pandas series": lambda values, mask: [importorskip("pandas").Series(nullable(values, mask))],
    "pandas cells": lambda values, mask: [list(nullable(values, mask))],
    "torch": masked_tensor,
    "list of torch rows": lambda values, mask: [masked_tensor(values[0], mask[0])],
}
forms = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
pytestmark = pytest.mark.filterwarnings("ignore:.*MaskedTensor")

CALLS = [
    lambda x: papilio.convolve(x, MEAN),
    lambda x: papilio.convolve(x, [[1]], dtype=object),
    lambda x: papilio.correlate(MEAN, x),
    lambda x: papilio.convolve(MEAN, x, nan="interpolate"),
    lambda x: papilio.Convolver(x, (1, 3), float, nan="interpolate"),
    lambda x: papilio.Convolver(MEAN, VALUES.shape, int)(x),
    lambda x: papilio.signal.fftconvolve(x, MEAN),
    lambda x: papilio.signal.correlate2d(MEAN, x),
    lambda x: papilio.fft.fft(x),
    lambda x: papilio.fft.fftn(x, axes=(), out=np.empty(VALUES.shape)),
    lambda x: papilio.ntt(x, axis=0),
    lambda x: papilio.lde(x, 2, axis=0),
    lambda x: papilio.polymul([1], x, 17),
    lambda x: papilio.Field(17).add(1, x),
    lambda x: papilio.Field(17).pow(2, x),
    lambda x: papilio.bit_reverse(x, 0),
]


@forms
@pytest.mark.parametrize("dtype", ["int16", "int64", "float64"])
def test_a_masked_value_is_missing(form, dtype, device):
    a = form(VALUES.astype(dtype), VALUES < 0)
    result = papilio.convolve(a, MEAN, "same", nan="interpolate", device=device)
    np.testing.assert_allclose(result, SMOOTHED, rtol=1e-14)


@forms
def test_it_is_otherwise_refused(form):
    x = form(VALUES, VALUES < 0)
    # A plain object array is taken to hold numbers, or anything at all by bit_reverse.
    for call in CALLS[: -1 if type(x) is np.ndarray else None]:
        with pytest.raises(TypeError, match=ADVICE):
            call(x)


@forms
def test_an_array_with_nothing_masked_is_its_values(form):
    x = form(VALUES, VALUES > 9)
    assert_same(np.asarray(papilio.convolve(x, [[2]])), 2 * VALUES, "int64")


@pytest.mark.parametrize(
    ("a_type", "b_type", "result_type"),
    [
        ("uint8", "float32", "float32"),
        ("int16", "float16", "float32"),
        ("int8", "int8", "float64"),
        ("complex64", "int8", "complex64"),
    ],
)
def test_the_result_is_of_the_usual_type_or_else_float64(a_type, b_type, result_type):
    a, b = masked([1, 99, 3], [0, 1, 0], a_type), np.ones(2, b_type)
    assert_same(papilio.convolve(a, b, "valid", nan="interpolate", method="direct"), [2, 6], result_type)


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_a_convolver_takes_missing_values(dtype):
    convolver = papilio.Convolver(MEAN, VALUES.shape, dtype, "same", nan="interpolate")
    np.testing.assert_allclose(convolver(masked(VALUES, VALUES < 0, dtype)), SMOOTHED, rtol=1e-14)
    with pytest.raises(TypeError, match="int32"):
        convolver(masked(VALUES, VALUES < 0, "int32"))


def test_a_convolver_that_gives_integers_names_the_mask():
    convolver = papilio.Convolver([1, 1], 3, int, nan="interpolate")
    with pytest.raises(TypeError, match=r"masked values.*float dtype"):
        convolver(np.ma.masked_equal([0, 1, 2], 1))


def test_a_masked_boundary_is_missing():
    options = {"mode": "same", "boundary": np.ma.masked, "method": "direct"}
    assert papilio.convolve([1.0, 2.0], [1, 1], nan="interpolate", **options).tolist() == [2, 3]
    assert papilio.Convolver([1, 1], 2, float, nan="interpolate", **options)([1.0, 2.0]).tolist() == [2, 3]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: papilio.convolve([1.0], [1.0], boundary=x),
        lambda x: papilio.Convolver([1.0], 1, float, boundary=x),
        lambda x: papilio.signal.convolve2d([[1]], [[1]], fillvalue=x),
        lambda x: papilio.ntt([1, 2], shift=x),
        lambda x: papilio.fft.fftshift([1, x]),
        lambda x: papilio.fft.fftn([1, x], axes=()),
    ],
)
def test_a_masked_number_is_refused(call):
    with pytest.raises(TypeError, match=ADVICE):
        call(masked(3, True))


@pytest.mark.parametrize("form", [masked, astropy_masked, masked_tensor])
def test_a_mask_must_not_hide_the_result(form):
    with pytest.raises(TypeError, match="out has masked values"):
        papilio.convolve(VALUES, [[1]], out=form(VALUES.copy(), VALUES < 0))


def test_a_field_or_a_coordinate_named_mask_is_none():
    records = np.rec.fromarrays([[True, False], [1, 2]], names="mask,value")
    assert papilio.bit_reverse(records).tolist() == records.tolist()
    labelled = importorskip("xarray").DataArray([1, 2], {"mask": ("x", [True, False])}, "x")
    assert papilio.convolve(labelled, [1]).tolist() == [1, 2]


def test_a_list_that_holds_itself():
    loop = []
    loop += [loop, loop]
    with pytest.raises(ValueError, match="not a rectangular array"):
        papilio.convolve(loop, [1])
