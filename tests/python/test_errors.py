"""Each wrong argument raises the right exception, with a message that names the fault."""

from decimal import Decimal

import numpy as np
import pytest

import papilio

READ_ONLY = np.frombuffer(bytes(24))

CONVOLVE_CASES = [
    ({"mode": "ful"}, ValueError, "mode is 'ful', but must be 'full', 'same' or 'valid'"),
    ({"mode": None}, TypeError, "mode is None"),
    ({"method": "fft"}, ValueError, "method is 'fft', but must be 'auto', 'direct' or 'transform'"),
    ({"dtype": "flaot"}, TypeError, "dtype is 'flaot'"),
    ({"dtype": object}, TypeError, "dtype is 'object'"),
    ({"dtype": int}, TypeError, "int64"),
    ({"dtype": "float32", "out": np.empty(3)}, TypeError, "dtype is 'float32'.*float64, the type of out"),
    ({"threads": 0}, ValueError, "threads is 0, but must be at least 1"),
    ({"threads": 2.0}, TypeError, "threads is 2.0, but must be an integer"),
    ({"threads": True}, TypeError, "threads is True"),
    ({"threads": 2**80}, ValueError, f"threads is {2**80}"),
    ({"device": "gpu"}, ValueError, "gpu.*cuda"),
    ({"device": 0}, TypeError, "device is 0, but must be a string"),
    ({"device": "cuda:99"}, RuntimeError, "(?i)cuda"),
    ({"out": [0.0] * 3}, TypeError, "out is of type list"),
    ({"out": print}, TypeError, "out is of type builtin_function"),
    ({"out": np.empty(4)}, ValueError, "out.*4.*3"),
    ({"out": np.empty((1, 3))}, ValueError, "out"),
    ({"out": np.empty(3, int)}, TypeError, "int64"),
    ({"out": np.empty(3, object)}, TypeError, "out holds object"),
    ({"out": READ_ONLY}, ValueError, "out is read-only"),
    ({"a": []}, ValueError, "empty"),
    ({"a": [[1.0]]}, ValueError, "rank|axes"),
    ({"a": np.ones((2, 2, 2)), "b": np.ones((2, 2, 2))}, ValueError, "3"),
    ({"a": np.ones((2, 3)), "b": np.ones((3, 2)), "mode": "valid"}, ValueError, "valid"),
    ({"a": [[1], [2, 3]]}, ValueError, "a is not a rectangular array"),
    ({"a": None}, TypeError, "a holds None"),
    ({"a": {1, 2}}, TypeError, "a holds {1, 2}"),
    ({"b": ["1"]}, TypeError, "b holds <U1"),
    ({"b": [Decimal(1)]}, TypeError, "b holds Decimal"),
    ({"b": np.ones(2, np.longdouble)}, TypeError, "b holds float128"),
    ({"b": np.ones(2, "timedelta64[s]")}, TypeError, "b holds timedelta64"),
    ({"b": np.ones(2, np.float16)}, TypeError, "float16"),
    ({"b": [1j]}, TypeError, "complex128"),
    ({"b": np.ma.masked_array([1, 2], [0, 1])}, TypeError, "b has masked values"),
]

NTT_CASES = [
    ({"x": [1, 2, 3]}, ValueError, "3.*power of two"),
    ({"x": []}, ValueError, "0|empty"),
    ({"x": 5}, ValueError, "axis"),
    ({"x": [1.0, 2.0]}, TypeError, "float64"),
    ({"x": [2**70, 1.0]}, TypeError, "float64"),
    ({"field": "goldylocks"}, ValueError, "goldylocks.*goldilocks"),
    ({"x": [2**70], "field": "goldylocks"}, ValueError, "goldylocks.*goldilocks"),
    ({"field": 17}, TypeError, "field is 17"),
    ({"axis": 1}, ValueError, "axis.*1"),
    ({"axis": 2**32}, ValueError, "axis is 4294967296"),
    ({"axis": None}, TypeError, "axis is None"),
    ({"in_order": "reversed"}, ValueError, "in_order is 'reversed', but must be 'natural' or 'bitrev'"),
    ({"out_order": ""}, ValueError, "out_order is ''"),
    ({"out": np.empty(2, np.int64)}, TypeError, "out.*uint64"),
    ({"out": np.empty(4, np.uint64)}, ValueError, "out"),
]


@pytest.mark.parametrize(("arguments", "error", "message"), CONVOLVE_CASES)
def test_convolve(arguments, error, message):
    with pytest.raises(error, match=message):
        papilio.convolve(**{"a": [1.0, 2.0], "b": [3.0, 4.0], **arguments})


@pytest.mark.parametrize("function", [papilio.ntt, papilio.intt])
@pytest.mark.parametrize(("arguments", "error", "message"), NTT_CASES)
def test_ntt(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(**{"x": [1, 2], **arguments})


def test_a_result_too_large_for_any_memory():
    with pytest.raises(MemoryError):
        papilio.ntt(np.broadcast_to(1, (2**50, 8)))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.0.0", reason="NumPy 1 has at most 32 axes")
def test_too_many_axes():
    with pytest.raises(ValueError, match="x has 33 axes"):
        papilio.ntt(np.ones((1,) * 33, int))
