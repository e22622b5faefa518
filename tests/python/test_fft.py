"""papilio.fft, against SciPy."""

import inspect
import pickle

import numpy as np
import pytest
import scipy.fft

import papilio

FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
NAMES = [family + form for family in FAMILIES for form in ("", "2", "n")]


def sample(name, shape, dtype=np.float64):
    real, imaginary = np.random.default_rng(1).standard_normal((2, *shape)).astype(dtype)
    return real if name.startswith(("rfft", "ihfft")) else real + 1j * imaginary


def assert_near(actual, expected):
    tolerance = 50 * np.finfo(expected.dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_results_are_scipys(device, name):
    ours, theirs = getattr(papilio.fft, name), getattr(scipy.fft, name)
    x = sample(name, (4, 6, 5), np.float32)
    assert_near(ours(x, device=device), theirs(x))
    arguments = (7, 0, "ortho") if name in FAMILIES else ((3, 9), (2, 0), "forward")
    x = sample(name, (4, 6, 5))
    assert_near(ours(x, *arguments, device=device), theirs(x, *arguments))


@pytest.mark.parametrize("name", NAMES)
def test_signatures_are_scipys(name):
    function = getattr(papilio.fft, name)
    ours, theirs = (
        [(p.name, p.kind, p.default) for p in inspect.signature(f).parameters.values()]
        for f in (function, getattr(scipy.fft, name))
    )
    assert ours[:-2] == theirs
    assert [parameter[0] for parameter in ours[-2:]] == ["out", "device"]
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("number", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["dct", "idct", "dst", "idst"])
def test_cosine_and_sine_transforms_are_scipys(device, name, number):
    x = sample("rfft", (4, 6, 5))
    ours, theirs = getattr(papilio.fft, name), getattr(scipy.fft, name)
    arguments = (number, 7, 1, "ortho", False, None, number % 2 == 0)
    assert_near(ours(x, *arguments, device=device), theirs(x, *arguments))
    x = sample("fft", (4, 6, 5), np.float32)
    ours, theirs = getattr(papilio.fft, name + "n"), getattr(scipy.fft, name + "n")
    assert_near(ours(x, number, axes=(2, 0), device=device), theirs(x, number, axes=(2, 0)))
    assert list(inspect.signature(ours).parameters)[:-2] == list(inspect.signature(theirs).parameters)


def test_cosine_transforms_refuse_an_unknown_type_and_work_in_place():
    x = sample("rfft", (8, 8))
    with pytest.raises(ValueError, match=r"invalid DCT type \(5\)"):
        papilio.fft.idct(x, 5)
    expected = scipy.fft.dctn(x)
    assert papilio.fft.dctn(x, out=x) is x
    assert_near(x, expected)


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "e", ">f4", ">c16"])
def test_types(dtype):
    x = np.arange(6).astype(dtype)
    assert_near(papilio.fft.fft(x), scipy.fft.fft(x))


def test_complex_fields_of_a_record_have_strides_that_are_no_whole_elements():
    records = np.zeros(8, [("weight", "f8"), ("value", "c16")])
    records["value"] = sample("fft", (8,))
    expected = scipy.fft.fft(records["value"].copy())
    papilio.fft.fft(records["value"], out=records["value"])
    assert_near(records["value"], expected)


def test_out_may_be_the_input_or_a_view(device):
    x = sample("fft", (6, 10))
    expected = scipy.fft.fft2(x)
    out = np.zeros((10, 12), complex)[:, ::-2].T
    assert papilio.fft.fft2(x, out=out, device=device) is out
    assert papilio.fft.fft2(x, out=x, device=device) is x
    assert_near(out, expected)
    assert_near(x, expected)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: papilio.fft.fft([]), ValueError, r"data points \(0\)"),
        (lambda: papilio.fft.fft([1], -1), ValueError, r"data points \(-1\)"),
        (lambda: papilio.fft.fft([1], axis=1), ValueError, "axis 1 is out of range"),
        (lambda: papilio.fft.fft(3.0), ValueError, "needs an axis"),
        (lambda: papilio.fft.fft2([[1]], axes=(0, -2)), ValueError, "twice"),
        (lambda: papilio.fft.fftn([1], s=[1.5]), ValueError, "integers"),
        (lambda: papilio.fft.fft([1], norm="unit"), ValueError, "'ortho'"),
        (lambda: papilio.fft.fft([1], workers=0), ValueError, "workers"),
        (lambda: papilio.fft.fft([1, 2], out=np.empty(3, complex)), ValueError, r"\(2,\)"),
        (lambda: papilio.fft.fft([1, 2], out=np.empty(2)), TypeError, "complex128"),
        (lambda: papilio.fft.rfft([1j]), TypeError, "real"),
        (lambda: papilio.fft.fft(np.ones(2, np.longdouble)), TypeError, "float128"),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_no_axis_leaves_the_values_as_they_are():
    x = sample("fft", (2, 3))
    assert papilio.fft.fftn(x, axes=()) is x
    assert np.array_equal(papilio.fft.fftn(x, s=[], out=np.empty_like(x)), x)
    with pytest.raises(ValueError, match="no axis"):
        papilio.fft.rfftn(x.real, axes=())


def test_as_a_back_end_it_declines_what_it_lacks():
    x = sample("rfft", (9,))
    with scipy.fft.set_backend(papilio.fft, only=True):
        assert np.array_equal(scipy.fft.rfft(x=x, n=11), papilio.fft.rfft(x, 11))
        for call in (lambda: scipy.fft.fht(x, 0.5, 0.0), lambda: scipy.fft.fft(x.astype(np.longdouble))):
            with pytest.raises(NotImplementedError):
                call()


def test_as_the_global_back_end_it_leaves_to_scipy_what_it_lacks(run_python):
    script = """
        import numpy as np, papilio, scipy.fft as fft
        x = np.arange(1.0, 5.0)
        calls = [
            lambda: fft.fft(np.ma.masked_equal(x, 2)),
            lambda: fft.fht(x, 0.5, 0.0),
            lambda: fft.dct(x.astype(np.longdouble)),
            lambda: fft.irfftn(x.reshape(4, 1)),
            lambda: fft.fft(x.astype(np.longdouble)),
            lambda: fft.fft([np.longdouble(1), 2]),
            lambda: fft.fft([2**70, 1]),
        ]
        expected = [call() for call in calls]
        fft.set_global_backend(papilio.fft)
        for call, result in zip(calls, expected):
            assert call().dtype == result.dtype and call().shape == result.shape
            np.testing.assert_allclose(call(), result, rtol=1e-12)
        plans = papilio._core.cached_plans()[0]
        fft.fft(x, 5)
        try:
            fft.fft(x, axis=1)
        except IndexError:
            print(papilio._core.cached_plans()[0] - plans)
    """
    assert run_python(script) == "1"


@pytest.mark.parametrize("real", [False, True])
def test_next_fast_len(real):
    for target in (0, 1, 13, 1009, 93059, 2**40 + 1):
        assert papilio.fft.next_fast_len(target, real) == scipy.fft.next_fast_len(target, real)


@pytest.mark.parametrize("library", ["cupy", "torch", "jax.numpy"])
def test_gpu_arrays_keep_their_kind(cuda, library):
    module = pytest.importorskip(library)
    x = sample("fft", (12, 10), np.float32)
    given = module.asarray(x, device="cuda").conj() if library == "torch" else module.asarray(x).conj()
    result = papilio.fft.fftshift(papilio.fft.fft2(given), 0)
    assert type(result) is type(given)
    assert_near(np.array(result.tolist(), np.complex64), np.fft.fftshift(scipy.fft.fft2(x.conj()), 0))
