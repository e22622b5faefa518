"""Convolution to an integer type, rounded and saturated, against sums of fractions."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from python_oracles import assert_same

import papilio

ROUNDINGS = {"nearest": round, "up": math.ceil, "down": math.floor, "zero": math.trunc}


def clipped(a, b, rounding, dtype):
    limits = np.iinfo(dtype)
    sums = np.convolve(*(np.array([Fraction(cell) for cell in x], object) for x in (a, b)))
    return [min(max(ROUNDINGS[rounding](cell), limits.min), limits.max) for cell in sums]


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64", "uint64"])
def test_an_exact_sum_is_rounded_once(device, rounding, dtype):
    random = np.random.default_rng(1)
    scale = 2.0 ** (np.iinfo(dtype).bits - 2)
    a = [*(random.normal(size=30) * scale), 0.5, 1e-300, -0.5, 2.5, 0.0, 5.0, 0.0]
    b = [1.0, 1.0, 0.1]
    result = papilio.convolve(a, b, exact=True, rounding=rounding, dtype=dtype, clip=True, device=device)
    assert (result.dtype, result.tolist()) == (dtype, clipped(a, b, rounding, dtype))


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("b", [[1, -1], [2.0**-40, 0.5]])
def test_integers_beyond_64_bits(rounding, b):
    a = [2**70 + 3, 2**70, -(2**90), 7, -1]
    result = papilio.convolve(a, b, rounding=rounding, dtype="int64", clip=True)
    assert result.tolist() == clipped(a, b, rounding, "int64")


def test_out_gives_the_type():
    out = np.empty((2, 4), np.uint8)[0]
    assert papilio.correlate([10, 200, 250], [0.75, 0.75], out=out, clip=True) is out
    assert out.tolist() == [8, 158, 255, 188]


def test_masked_values_are_interpolated_and_then_clipped():
    a = np.ma.masked_equal([10, 0, 300, 40], 0)
    result = papilio.convolve(a, [1, 1], "valid", nan="interpolate", dtype="uint8", clip=True)
    assert_same(result, [20, 255, 255], "uint8")


def test_a_pickled_convolver_still_clips():
    halve = papilio.Convolver([0.5], 3, "int16", dtype="uint8", clip=True, rounding="up")
    assert_same(pickle.loads(pickle.dumps(halve))(np.int16([-3, 3, 999])), [0, 2, 255], "uint8")


def test_nan_and_float_results_are_refused():
    with pytest.raises(ValueError, match="nan"):
        papilio.convolve([1, np.nan], [1], dtype="int32", clip=True)
    with pytest.raises(TypeError, match="integer dtype"):
        papilio.convolve([1.5], [1], clip=True)


def test_integers_take_a_fractional_boundary_with_a_float_dtype():
    assert_same(papilio.convolve([1, 2], [1, 1], boundary=0.5, dtype="float32"), [1.5, 3, 2.5], "float32")


def test_the_limit_that_an_error_names_is_enough():
    generator = np.random.default_rng(1)
    a = generator.standard_normal((300, 300)) * 2.0 ** generator.integers(-60, 20, (300, 300))
    b = generator.standard_normal((40, 40))
    options = {"dtype": "int32", "clip": True, "exact": True, "method": "transform"}
    limit = 1000
    # The plan names a limit, and then the run does, which knows the values.
    for _ in range(2):
        with pytest.raises(ValueError, match="needs at least") as refusal:
            papilio.convolve(a, b, max_memory=limit, **options)
        limit = int(str(refusal.value).split("needs at least ")[1].split()[0])
    assert np.array_equal(
        papilio.convolve(a, b, max_memory=limit, **options), papilio.convolve(a, b, **options)
    )
