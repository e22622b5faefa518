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
    ({"dtype": object}, TypeError, "dtype is 'object', which is for two integer inputs, but a holds float64"),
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
    ({"out": np.empty(3, object)}, TypeError, "'object', which is for two integer inputs"),
    ({"out": np.empty(3, object), "dtype": float}, TypeError, "out holds object"),
    ({"out": READ_ONLY}, ValueError, "out is read-only"),
    ({"a": []}, ValueError, "empty"),
    ({"a": [[1.0]]}, ValueError, "rank|axes"),
    ({"a": np.ones((2, 3)), "b": np.ones((3, 2)), "mode": "valid"}, ValueError, "valid"),
    ({"a": [[1], [2, 3]]}, ValueError, "a is not a rectangular array"),
    ({"a": None}, TypeError, "a holds None"),
    ({"a": {1, 2}}, TypeError, "a holds {1, 2}"),
    ({"b": ["1"]}, TypeError, "b holds <U1"),
    ({"b": [Decimal(1)]}, TypeError, "b holds Decimal"),
    ({"b": np.ones(2, np.longdouble)}, TypeError, "b holds float128"),
    ({"b": np.ones(2, "timedelta64[s]")}, TypeError, "b holds timedelta64"),
    ({"b": np.ones(2, np.clongdouble)}, TypeError, "b holds complex256"),
    ({"b": [1j], "dtype": float}, TypeError, "float64"),
    ({"b": np.ma.masked_array([1, 2], [0, 1])}, TypeError, "b has masked values"),
    ({"axes": []}, ValueError, r"axes is \[\], but must be one or more"),
    ({"axes": range(33)}, ValueError, r"axes is range\(0, 33\)"),
    ({"axes": 1}, ValueError, "ax[ei]s.*1"),
    ({"axes": (0, -1)}, ValueError, "ax[ei]s"),
    ({"axes": 0.0}, TypeError, "an axis in axes is 0.0, but must be an integer"),
    ({"axes": "0,1"}, TypeError, "an axis in axes is '0,1'"),
    ({"a": np.ones((2, 2)), "b": np.ones((3, 2)), "axes": 1}, ValueError, "2.*3"),
    ({"boundary": "edge"}, ValueError, "boundary is 'edge'.*'mirror' or 'nearest', or a number"),
    ({"boundary": None}, TypeError, "boundary is None"),
    ({"boundary": [1.0]}, TypeError, r"boundary is \[1.0\]"),
    ({"boundary": np.ones(2)}, TypeError, "boundary is array"),
    ({"boundary": Decimal(1)}, TypeError, "boundary is Decimal"),
    ({"boundary": 2**64}, OverflowError, f"boundary is {2**64}, but must be within int64 or uint64"),
    ({"boundary": 1j}, TypeError, "boundary|fill"),
    ({"a": [1], "b": [2, 3], "boundary": 0.5}, TypeError, "0.5"),
    ({"window": slice(0, 3, 2)}, ValueError, "the step of a slice in window is 2, but must be 1"),
    ({"window": [slice(None, None, -1)]}, ValueError, "step.*is -1"),
    ({"window": slice(0, 3, 0)}, ValueError, "step.*is 0"),
    ({"window": slice(0.5, 3)}, TypeError, r"window is slice\(0.5, 3, None\).*of integers"),
    ({"window": (0, 2)}, TypeError, r"window is \(0, 2\), but must be one slice"),
    ({"window": "0:2"}, TypeError, "window is '0:2'"),
    ({"window": ()}, ValueError, r"window is \(\)"),
    ({"window": np.s_[:1, :1]}, ValueError, "window"),
    ({"window": slice(2), "mode": "same"}, ValueError, "window.*full"),
    ({"nan": "omit"}, ValueError, "nan is 'omit', but must be 'propagate' or 'interpolate'"),
    ({"nan": "interpolate", "b": [1.0, -1.0]}, ValueError, "sum"),
    ({"subnormals": True}, TypeError, "subnormals is True, but must be 'keep' or 'flush'"),
    ({"max_memory": 0}, ValueError, "max_memory is 0, but must be at least 1 byte, or None"),
    ({"max_memory": -1}, ValueError, "max_memory is -1"),
    ({"max_memory": "256M"}, TypeError, "max_memory is '256M', but must be an integer"),
    ({"clip": "no"}, TypeError, "clip is 'no', but must be True or False"),
    ({"exact": "no"}, TypeError, "exact is 'no', but must be True or False"),
    ({"exact": True, "nan": "interpolate"}, ValueError, "interpolate"),
    ({"exact": True, "rounding": "floor"}, ValueError, "rounding is 'floor'.*'up', 'down' or 'zero'"),
    ({"exact": True, "rounding": "up", "subnormals": "flush"}, ValueError, "flush"),
    ({"exact": True, "boundary": 2**53 + 1}, ValueError, str(2**53 + 1)),
    ({"rounding": "down"}, ValueError, "rounding.*exact"),
    ({"a": [1], "b": [2], "dtype": object, "out": np.empty(1, int)}, TypeError, "out holds int64.*object"),
    ({"a": [1], "b": [2], "dtype": object, "out": [0]}, TypeError, "out is of type list"),
    ({"a": [1], "b": [2], "out": np.empty(2, object)}, ValueError, r"out has shape \(2,\).*\(1,\)"),
    ({"a": [1], "b": [2], "out": np.broadcast_to(np.array(0, object), 1)}, ValueError, "out is read-only"),
    ({"a": [2**70], "b": [1]}, OverflowError, "71 bits.*int64; dtype=object"),
    ({"a": [2**70], "b": [-1], "dtype": "uint64"}, OverflowError, "negative cell.*uint64"),
    ({"a": [2**70], "dtype": object}, TypeError, "b holds float64"),
    ({"a": [2**70], "dtype": int}, TypeError, "int64"),
    ({"a": [2**70], "rounding": "up"}, ValueError, "rounding.*exact"),
    ({"a": [2**70], "nan": "interpolate"}, ValueError, "nan is 'interpolate'.*convert them to floats"),
    ({"a": [2**70], "out": np.empty(3)}, ValueError, r"out has shape \(3,\).*\(2,\)"),
    ({"a": [2**70], "axes": 1}, ValueError, "axis 1, but the inputs have 1 axes"),
    ({"a": [[2**70]]}, ValueError, r"a has shape \(1, 1\) and b has shape \(2,?\)"),
    ({"a": [2**70], "b": []}, ValueError, "empty"),
    ({"a": [2**70], "device": "cuda:99"}, RuntimeError, "(?i)cuda"),
    ({"a": [2**70, 0.5, None], "exact": True}, TypeError, "a holds None"),
    ({"a": np.full((1,) * 31, 2**70), "b": np.ones((1,) * 31)}, ValueError, "31 axes.*the most is 30"),
]

NTT_CASES = [
    ({"x": [1, 2, 3]}, ValueError, "3.*power of two"),
    ({"x": []}, ValueError, "0|empty"),
    ({"x": 5}, ValueError, "axis"),
    ({"x": [1.0, 2.0]}, TypeError, "x holds 1.0, but must hold integers"),
    ({"x": [10**400, 1.0]}, TypeError, "x holds 1.0"),
    ({"x": ["1", "2"]}, TypeError, "x holds '1'"),
    ({"x": np.ones(2)}, TypeError, "float64"),
    ({"x": np.ones(2, ">f4")}, TypeError, "x holds >f4"),
    ({"x": [[1], [2**70, 3]]}, ValueError, "x is not a rectangular array"),
    ({"x": [0.5, 2], "field": "bn254"}, TypeError, "x holds 0.5"),
    ({"x": np.ones((2, 4)), "field": "bn254"}, TypeError, "float64"),
    ({"x": np.ones((2, 4), np.int32), "field": "bn254"}, TypeError, "uint64"),
    ({"x": np.ones((2, 8), np.uint64), "field": "bn254"}, ValueError, "four uint64"),
    ({"x": 5, "field": "bn254"}, ValueError, "axis"),
    ({"x": [[1, 2]] * 3, "field": [17, 97]}, ValueError, "first axis"),
    ({"x": [[1, 2**70]] * 3, "field": [17, 97]}, ValueError, r"2 primes.*first axis.*\(3, 2\)"),
    ({"x": [[1, 2**70]], "field": [17, 97]}, ValueError, r"2 primes.*first axis.*\(1, 2\)"),
    ({"field": [17, 97]}, ValueError, "axis"),
    ({"x": range(32), "field": 17}, ValueError, "32"),
    ({"x": range(16), "field": 17, "negacyclic": True}, ValueError, "16.*order 32"),
    ({"field": "goldylocks"}, ValueError, "goldylocks.*goldilocks"),
    ({"x": [2**70], "field": "goldylocks"}, ValueError, "goldylocks.*goldilocks"),
    ({"root": 5}, ValueError, "root.*5"),
    ({"root": -1, "negacyclic": True}, ValueError, "root"),
    ({"root": -1.0}, TypeError, "root is -1.0, but must be an integer"),
    ({"shift": 0}, ValueError, "shift is 0.*must not be zero"),
    ({"shift": "7"}, TypeError, "shift is '7'"),
    ({"shift": True}, TypeError, "shift is True"),
    ({"shift": [7]}, TypeError, "shift is a list, but must be one integer"),
    ({"x": [[1], [2]], "field": [17, 97], "shift": [3]}, ValueError, "shift is a list of 1.*list of 2"),
    ({"method": "fft"}, ValueError, "method is 'fft'.*'cooley-tukey' or 'six-step'"),
    ({"x": np.ones(2**15, int), "method": "direct"}, ValueError, "direct"),
    ({"axis": 1}, ValueError, "axis.*1"),
    ({"axis": 2**32}, ValueError, "axis is 4294967296"),
    ({"axis": None}, TypeError, "axis is None"),
    ({"in_order": "reversed"}, ValueError, "in_order is 'reversed', but must be 'natural' or 'bitrev'"),
    ({"out_order": ""}, ValueError, "out_order is ''"),
    ({"out": np.empty(2, np.int64)}, TypeError, "int64.*must be uint64"),
    ({"out": np.empty(4, np.uint64)}, ValueError, "out"),
    ({"out": np.empty(2, np.int16), "field": 17}, TypeError, "int16"),
    ({"out": np.empty(2), "field": 17}, TypeError, "float64"),
    ({"out": np.empty(4, object)}, ValueError, "out"),
    ({"out": np.broadcast_to(np.array(0, object), 2)}, ValueError, "out is read-only"),
]

FIELD_CASES = [
    ("", ValueError, "goldilocks"),
    (15, ValueError, "15.*prime"),
    (1, ValueError, "field is 1, but must be a prime"),
    (-17, ValueError, "field is -17"),
    (2**200 + 1, ValueError, f"{2**200 + 1}.*prime"),
    (2**256 - 189, ValueError, r"under 2\^255"),
    pytest.param(10**5000, ValueError, "field is a number of 16610 bits", id="too long to print"),
    (17.0, TypeError, "field is 17.0, but must be a name, a prime"),
    (True, TypeError, "field is True"),
    (None, TypeError, "field is None"),
    ([], ValueError, "list of primes is empty"),
    ([17, 15], ValueError, "15.*prime"),
    ([17, 2**64 - 2**32 + 1], ValueError, r"field holds 18446744069414584321.*under 2\^62"),
    ([17.0], TypeError, r"field is \[17.0\]"),
    ([[17]], TypeError, r"field is \[\[17\]\]"),
]

LDE_CASES = [
    ({"blowup": 3}, ValueError, "blowup.*3.*power of two"),
    ({"blowup": 0}, ValueError, "blowup.*0"),
    ({"blowup": -2}, ValueError, "blowup.*-2"),
    ({"blowup": 2.0}, TypeError, "blowup is 2.0"),
    ({"blowup": 2**62}, ValueError, f"blowup {2**62}"),
    ({"blowup": 16, "field": 17}, ValueError, "blowup 16 makes 32"),
    ({"root": -1}, ValueError, "root"),
    ({"x": [1, 2, 3]}, ValueError, "3.*power of two"),
    ({"out": np.empty(2, np.uint64)}, ValueError, "out"),
]

POLYMUL_CASES = [
    ({"modulus": 1}, ValueError, r"modulus is 1, but must be from 2 to 2\^64"),
    ({"modulus": -7}, ValueError, "modulus is -7"),
    ({"modulus": 2**64 + 1}, ValueError, f"modulus is {2**64 + 1}.*prime"),
    ({"modulus": 2.0**32}, TypeError, "modulus is 4294967296.0"),
    ({"modulus": [17, 2**62]}, ValueError, "modulus holds"),
    ({"wrap": "zero"}, ValueError, "wrap is 'zero'.*'cyclic' or 'negacyclic'"),
    ({"wrap": True}, TypeError, "wrap is True"),
    ({"wrap": "cyclic"}, ValueError, "2.*3"),
    ({"a": []}, ValueError, "a has.*at least one coefficient"),
    ({"a": 3}, ValueError, "a has.*last axis"),
    ({"b": [0.5]}, TypeError, "b holds 0.5"),
    ({"a": [[1]] * 2, "b": [[1]] * 3}, ValueError, "broadcast"),
    ({"modulus": 2**33, "out": np.empty(4, np.uint32)}, TypeError, "uint32"),
]


@pytest.mark.parametrize("function", [papilio.convolve, papilio.correlate])
@pytest.mark.parametrize(("arguments", "error", "message"), CONVOLVE_CASES)
def test_convolve(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(**{"a": [1.0, 2.0], "b": [3.0, 4.0], **arguments})


@pytest.mark.parametrize("function", [papilio.ntt, papilio.intt])
@pytest.mark.parametrize(("arguments", "error", "message"), NTT_CASES)
def test_ntt(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(**{"x": [1, 2], **arguments})


@pytest.mark.parametrize(("field", "error", "message"), FIELD_CASES)
def test_fields(field, error, message):
    with pytest.raises(error, match=message):
        papilio.Field(field)
    with pytest.raises(error, match=message):
        papilio.ntt([1, 2], field)


@pytest.mark.parametrize(("arguments", "error", "message"), LDE_CASES)
def test_lde(arguments, error, message):
    with pytest.raises(error, match=message):
        papilio.lde(**{"x": [1, 2], "blowup": 2, **arguments})


@pytest.mark.parametrize(("arguments", "error", "message"), POLYMUL_CASES)
def test_polymul(arguments, error, message):
    with pytest.raises(error, match=message):
        papilio.polymul(**{"a": [1, 2], "b": [3, 4, 5], "modulus": 100, **arguments})


def test_a_result_too_large_for_any_memory():
    with pytest.raises(MemoryError):
        papilio.ntt(np.broadcast_to(1, (2**50, 8)))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.0.0", reason="NumPy 1 has at most 32 axes")
def test_too_many_axes():
    with pytest.raises(ValueError, match="x has 33 axes"):
        papilio.ntt(np.ones((1,) * 33, int))
