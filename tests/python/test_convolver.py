"""papilio.Convolver: what it keeps, and what it refuses."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from python_oracles import assert_same, assert_within_bound

import papilio


@pytest.mark.parametrize("method", ["direct", "transform"])
def test_it_keeps_its_own_copy_of_b(device, method):
    random = np.random.default_rng(6)
    kernel = random.normal(size=(5, 4))
    b = kernel.copy()
    convolver = papilio.Convolver(b, (30, 40), float, "same", boundary="mirror", method=method, device=device)
    b[...] = np.nan
    reference = weakref.ref(b)
    del b
    assert reference() is None
    for a in (random.normal(size=(30, 40)), random.normal(size=(40, 60)).T[::-2]):
        assert_within_bound(convolver(a), a, kernel, "same", boundary="mirror")


def test_it_interpolates_each_a_afresh(device):
    convolver = papilio.Convolver([1.0, 1.0], 3, float, "valid", nan="interpolate", device=device)
    for a, expected in (
        ([1, np.nan, 3], [2, 6]),
        ([1.0, 2.0, 3.0], [3, 5]),
        ([np.nan, np.nan, 1], [np.nan, 2]),
    ):
        np.testing.assert_allclose(convolver(a), expected, rtol=1e-13)


def test_out_is_filled_and_returned():
    convolver, out = papilio.Convolver([1, 10], [3], int, dtype="int16"), np.zeros(4, "int16")
    assert convolver([1, 2, 3], out) is out
    assert out.tolist() == [1, 12, 23, 30]
    with pytest.raises(OverflowError, match="int16"):
        convolver([10**4] * 3)
    assert_same(convolver([3, 2, 1]), [3, 32, 21, 10], "int16")


def test_threads_share_one():
    random = np.random.default_rng(7)
    inputs, b = random.normal(size=(32, 50, 60)), random.normal(size=(9, 9))
    convolver = papilio.Convolver(b, inputs.shape[1:], inputs.dtype, method="transform")
    with ThreadPoolExecutor(16) as pool:
        assert_same(np.array(list(pool.map(convolver, inputs))), list(map(convolver, inputs)), "float64")


def test_one_that_is_alive_at_exit_goes_quietly(run_python, device):
    script = f"""
        import papilio
        convolver = papilio.Convolver([1, 10], 2, int, device={device!r})
        print(convolver([1, 2]))
    """
    assert run_python(script) == "[ 1 12 20]"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"a_shape": None}, TypeError, "a length in a_shape is None, but must be an integer"),
        ({"a_shape": [2.0]}, TypeError, "a length in a_shape is 2.0"),
        ({"a_shape": -1}, ValueError, "a_shape is -1"),
        ({"a_shape": [1] * 33}, ValueError, "a_shape is .* at most 32 lengths"),
        ({"a_shape": 0}, ValueError, "empty"),
        ({"a_shape": (2, 2)}, ValueError, "rank|axes"),
        ({"a_dtype": "flaot"}, TypeError, "a_dtype is 'flaot'"),
        ({"a_dtype": np.longdouble}, TypeError, "a_dtype is 'float128'"),
        ({"b": ["1"]}, TypeError, "b holds <U1"),
        ({"b": [1.0, -1.0], "nan": "interpolate"}, ValueError, "sum"),
        ({"mode": "ful"}, ValueError, "mode is 'ful'"),
        ({"threads": 0}, ValueError, "threads is 0"),
        ({"device": "cuda:99"}, RuntimeError, "(?i)cuda"),
        ({"method": "transform", "max_memory": 1}, ValueError, "max_memory is 1 .* at least"),
    ],
)
def test_wrong_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        papilio.Convolver(**{"b": [1.0, 2.0], "a_shape": 3, "a_dtype": float, **arguments})


@pytest.mark.parametrize(
    ("a", "out", "error", "message"),
    [
        (np.ones(4), None, ValueError, "a .*4.*3"),
        (np.ones(3, "float32"), None, TypeError, "a .*float32.*float64"),
        (np.ones(3), np.ones(3), ValueError, "out .*3.*4"),
        (np.ones(3), np.ones(4, "float32"), TypeError, "out holds float32.*gives float64.*dtype=float32"),
    ],
)
def test_wrong_calls(a, out, error, message):
    with pytest.raises(error, match=message):
        papilio.Convolver([1.0, 2.0], 3, float)(a, out)
