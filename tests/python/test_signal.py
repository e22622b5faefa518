"""papilio.signal beside scipy.signal, and where the two differ."""

import inspect
import itertools
from decimal import Decimal

import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st
from python_oracles import assert_same, convolution

import papilio

TYPES = [
    "bool",
    "int8",
    "uint8",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]
# SciPy's direct sums in more than one dimension lack the others.
SUMMED_TYPES = ["int16", "uint8", "int64", "uint64", "float32", "float64", "complex64", "complex128"]
every_function = pytest.mark.parametrize("name", papilio.signal.__all__)
modes = st.sampled_from(["full", "same", "valid"])


def inputs(draw, rank, types):
    """Their sums are small whole numbers, which every type holds."""
    random = np.random.default_rng(draw(st.integers(0, 99)))
    for _ in range(2):
        shape, dtype = draw(st.tuples(*[st.integers(1, 4)] * rank)), np.dtype(draw(st.sampled_from(types)))
        real, imaginary = random.integers(0, 3 if rank < 3 else 2, (2, *shape))
        yield np.asarray(real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def assert_as_scipy(name, *args, **kwargs):
    try:
        expected = getattr(scipy.signal, name)(*args, **kwargs)
    except ValueError:
        with pytest.raises(ValueError):
            getattr(papilio.signal, name)(*args, **kwargs)
        return
    result = getattr(papilio.signal, name)(*args, **kwargs)
    assert (type(result), result.dtype, result.shape) == (type(expected), expected.dtype, expected.shape)
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-3)


@every_function
def test_signatures(name):
    ours, theirs = (inspect.signature(getattr(module, name)) for module in (papilio.signal, scipy.signal))
    assert [each.replace(annotation=each.empty) for each in ours.parameters.values()] == list(
        theirs.parameters.values()
    )


@pytest.mark.parametrize("name", ["convolve", "correlate"])
@given(st.integers(0, 3), modes, st.sampled_from(["auto", "direct", "fft"]), st.data())
def test_any_rank(name, rank, mode, method, data):
    assert_as_scipy(name, *inputs(data.draw, rank, SUMMED_TYPES), mode, method)


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve"])
@settings(max_examples=200)
@given(st.integers(0, 3), modes, st.data())
def test_axes_and_broadcasting(name, rank, mode, data):
    axis = st.integers(-rank, max(rank - 1, 0))
    axes = data.draw(st.none() | axis | st.lists(axis, max_size=rank))
    assert_as_scipy(name, *inputs(data.draw, rank, TYPES), mode, axes)


@pytest.mark.filterwarnings("ignore:Casting complex values:RuntimeWarning:scipy")
@pytest.mark.parametrize("name", ["convolve2d", "correlate2d"])
@settings(max_examples=200)
@given(
    modes,
    st.sampled_from(["fill", "pad", "wrap", "circular", "symm", "symmetric"]),
    st.sampled_from([0, 2, 1.5, [1], 1j]),
    st.data(),
)
def test_planes_with_boundaries(name, mode, boundary, fillvalue, data):
    assert_as_scipy(name, *inputs(data.draw, 2, SUMMED_TYPES), mode, boundary, fillvalue)


@pytest.mark.parametrize("name", ["convolve", "fftconvolve"])
def test_every_pair_of_types(name):
    for first, second, length in itertools.product(TYPES, TYPES, (1, 2)):
        assert_as_scipy(name, np.array([1, 0, 0, 1], first), np.ones(length, second))


def test_correlate2d_conjugates_the_smaller_input_in_valid_mode():
    assert_as_scipy("correlate2d", [[1j]], [[1, 2 + 1j]], "valid")


def test_a_fill_of_zero_meets_an_infinity():
    assert_as_scipy("convolve2d", [[1.0, 5.0]], [[1.0, np.inf]])


@pytest.mark.parametrize("name", ["convolve", "correlate", "convolve2d", "correlate2d"])
def test_integers_neither_wrap_nor_round(name):
    function, narrow = getattr(papilio.signal, name), np.full((1, 2), 200, np.int16)
    with pytest.raises(OverflowError, match="int16"):
        function(narrow, narrow)
    method = {} if name.endswith("2d") else {"method": "fft"}
    assert_same(function([[2**31 + 1]], [[2**31 + 1]], **method), [[(2**31 + 1) ** 2]], "int64")


@pytest.mark.parametrize("name", ["convolve", "correlate", "convolve2d", "correlate2d"])
def test_python_integers_of_any_size(name):
    for a, b in (([[2**70, -1], [3, 5]], [[3, 2**65]]), (np.array([[1, 2]], object), [[3, 4]])):
        kernel = np.flip(np.array(b, object)) if name.startswith("correlate") else b
        assert_same(getattr(papilio.signal, name)(a, b), convolution(a, kernel), object)


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve"])
def test_integers_that_give_floats_are_rounded_once(name):
    a, b = np.random.default_rng(8).integers(-(2**62), 2**62, (2, 300))
    assert_same(getattr(papilio.signal, name)(a, b), convolution(a, b), "float64")
    assert_same(getattr(papilio.signal, name)([2**70, 1 - 2**70], [1, 1]), [2**70, 1, -(2**70)], "float64")


@every_function
@pytest.mark.parametrize("dtype", ["bool", "int32"])
def test_integers_may_take_the_transform(name, dtype, monkeypatch):
    methods = []
    for front in ("convolve", "correlate"):
        function = getattr(papilio, front)

        def record(*args, function=function, **options):
            methods.append(options["method"])
            return function(*args, **options)

        monkeypatch.setattr(papilio._convolve, front, record)
    getattr(papilio.signal, name)(np.ones((3, 3), dtype), np.ones((2, 2), dtype))
    assert methods == ["auto"]


@every_function
@pytest.mark.filterwarnings("error")
def test_a_nan_stays_local(name):
    a = np.ones((60, 70))
    a[20, 30] = np.nan
    missing = np.isnan(getattr(papilio.signal, name)(a, np.ones((15, 15))))
    assert missing[20:35, 30:45].all()
    assert missing.sum() == 15 * 15


@every_function
@pytest.mark.parametrize("value", [Decimal(1), np.longdouble(1)])
def test_decimal_and_long_double_are_refused(name, value):
    with pytest.raises(TypeError, match=r"in2 holds (Decimal|float128)"):
        getattr(papilio.signal, name)([[1.0]], [[value]])


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("convolve", {"in2": [1]}, "in1 has rank 2 and in2 has rank 1"),
        ("convolve", {"method": "transform"}, "method is 'transform', but must be 'auto', 'direct' or 'fft'"),
        ("correlate", {"in2": [[]]}, "empty"),
        ("fftconvolve", {"axes": (0, -2)}, r"axes is \(0, -2\), but must be .* different axes from -2 to 1"),
        ("oaconvolve", {"mode": "ful"}, "mode is 'ful'"),
        ("convolve2d", {"in1": [1], "in2": [1]}, "in1 and in2 have rank 1, but must have rank 2"),
        (
            "convolve2d",
            {"boundary": "reflect"},
            "boundary is 'reflect', but must be 'fill', 'wrap' or 'symm'",
        ),
        (
            "correlate2d",
            {"fillvalue": np.nan},
            "fillvalue is nan, but must be one number that int64 can hold",
        ),
    ],
)
def test_errors(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(papilio.signal, name)(**{"in1": [[1, 2]], "in2": [[3]], **arguments})


@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_whole_numbers_stay_whole_where_scipy_sums_directly(name):
    random = np.random.default_rng(1)
    summed = 0
    for m, n in [
        (1000, 100),
        (2000, 2000),
        (300_000, 250),
        *(2 ** random.uniform(2, 16, (20, 2))).astype(int),
    ]:
        a, b = random.integers(0, 2, m).astype(float), np.ones(n)
        for mode in ("full", "same", "valid"):
            if scipy.signal.choose_conv_method(a, b, mode) == "direct":
                summed += 1
                assert_same(
                    getattr(papilio.signal, name)(a, b, mode), getattr(scipy.signal, name)(a, b, mode), float
                )
    assert summed > 20


def test_fftconvolve_is_the_plain_transform_and_convolve_has_no_noise():
    a = 0.99 ** np.arange(20_000)
    assert_same(papilio.signal.fftconvolve(a, a), papilio.convolve(a, a, method="transform"), float)
    np.testing.assert_allclose(papilio.signal.convolve(a, a)[:20_000], a * np.arange(1, 20_001), rtol=1e-9)
