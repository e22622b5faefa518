"""CuPy, PyTorch and JAX arrays, on the host and on a GPU."""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from exact_oracle import assert_same_bits, exact_convolution
from field_oracles import extension, moduli_of, product, to_words, transform
from python_oracles import assert_same, assert_within_bound, convolution

import papilio

VALUES = np.arange(1, 33).reshape(4, 8) ** 2
KERNEL = np.array([[1, -2, 3], [4, 5, 7]])


def on_gpu(library):
    return pytest.param((library, "cuda"), marks=pytest.mark.cuda, id=f"{library}-cuda")


MUTABLE = [pytest.param(("torch", "cpu"), id="torch-cpu"), on_gpu("torch"), on_gpu("cupy")]
JAX = [pytest.param(("jax", "cpu"), id="jax-cpu"), on_gpu("jax")]
every_kind = pytest.mark.parametrize("kind", MUTABLE + JAX, indirect=True)
mutable_kinds = pytest.mark.parametrize("kind", MUTABLE, indirect=True)
jax_kinds = pytest.mark.parametrize("kind", JAX, indirect=True)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def kind(request):
    """A library and a place: `put` makes such an array of a NumPy array, and `get` does the reverse."""
    name, place = request.param
    if place == "cuda":
        request.getfixturevalue("cuda")
    library = pytest.importorskip(name)
    if name == "torch":
        yield SimpleNamespace(put=lambda x: library.tensor(x, device=place), get=lambda x: x.cpu().numpy())
    elif name == "cupy":
        yield SimpleNamespace(put=library.array, get=library.asnumpy)
    else:
        with library.enable_x64(True):
            target = library.devices(place)[0]
            yield SimpleNamespace(put=lambda x: library.device_put(x, target), get=np.asarray, jax=library)


def fetch(kind, result):
    """Checks that the result is of this kind and in this place."""
    example = kind.put(VALUES)
    assert (type(result), result.device) == (type(example), example.device)
    return kind.get(result)


@every_kind
def test_the_result_is_of_the_callers_kind(kind):
    x = kind.put(VALUES)
    assert_same(fetch(kind, papilio.ntt(x, axis=0)), transform(VALUES, axis=0), "uint64")
    assert_same(fetch(kind, papilio.intt(papilio.ntt(x))), VALUES, "uint64")
    assert_same(fetch(kind, papilio.convolve(x, kind.put(KERNEL))), convolution(VALUES, KERNEL), "int64")
    assert_same(kind.get(x), VALUES, "int64")


@every_kind
def test_filters_give_the_callers_kind(kind):
    image = VALUES.astype(np.float32)
    for _ in range(3):
        blurred = papilio.convolve_separable(
            kind.put(image), [KERNEL[0], kind.put(KERNEL[1])], dtype="float32"
        )
        assert_same(fetch(kind, blurred), convolution(VALUES, np.outer(*KERNEL)), np.float32)
        scores = papilio.match_template(kind.put(image), kind.put(image[1:3, 2:6]))
        assert fetch(kind, scores)[1, 2] == pytest.approx(1)


@every_kind
@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
def test_ndimage_gives_the_callers_kind(kind, dtype):
    image = (VALUES % 251).astype(dtype)
    if dtype == "float32":
        image[1, 1], image[3, 6] = np.nan, np.inf
    calls = {
        "sobel": (),
        "laplace": (),
        "gaussian_filter": (1,),
        "uniform_filter": (),
        "correlate": (np.eye(2),),
    }
    for name, arguments in calls.items():
        expected = getattr(papilio.ndimage, name)(image, *arguments)
        found = fetch(kind, getattr(papilio.ndimage, name)(kind.put(image), *arguments))
        assert found.dtype == dtype
        np.testing.assert_allclose(found, expected, rtol=1e-5)


@every_kind
def test_modular_results_are_of_the_callers_kind(kind):
    x, field, prime = kind.put(VALUES), papilio.Field("babybear"), moduli_of("babybear")
    assert_same(fetch(kind, papilio.lde(x, 2, field)), extension(VALUES, 2, "babybear"), "uint32")
    assert_same(
        fetch(kind, papilio.polymul([1, -(2**70)], x, 99)), product([1, -(2**70)], VALUES, 99), "uint32"
    )
    assert_same(fetch(kind, papilio.bit_reverse(x, 0)), VALUES[[0, 2, 1, 3]], "int64")
    assert_same(fetch(kind, field.mul(x, -3)), VALUES * -3 % prime, "uint32")
    assert_same(fetch(kind, field.pow(3, x)), 3 ** VALUES.astype(object) % prime, "uint32")
    assert_same(fetch(kind, field.inv(field.pow(x, -1 - 2**70 * (prime - 1)))), VALUES, "uint32")


@every_kind
def test_sums_powers_and_prepared_products_are_of_the_callers_kind(kind):
    x, field = kind.put(VALUES), papilio.Field(97)
    assert_same(fetch(kind, field.mul_add(3, VALUES, x)), 4 * VALUES % 97, "uint32")
    assert_same(fetch(kind, field.dot(x, x)), (VALUES**2).sum(-1) % 97, "uint32")
    assert_same(fetch(kind, field.powers(x, 3)), VALUES[..., None] ** np.arange(3) % 97, "uint32")
    assert_same(fetch(kind, papilio.encode(x, 1, shift=1)), transform(VALUES), "uint64")
    multiplier = papilio.Multiplier(kind.put(KERNEL[0]), x.shape, x.dtype, 99)
    for each in (multiplier, pickle.loads(pickle.dumps(multiplier))):
        assert_same(fetch(kind, each(x)), product(VALUES, KERNEL[0], 99), "uint32")


@mutable_kinds
def test_lde_writes_coefficients_of_the_callers_kind(kind):
    coefficients = kind.put(np.zeros(VALUES.shape, "uint32"))
    result = papilio.lde(kind.put(VALUES), 2, "babybear", coefficients=coefficients)
    assert_same(fetch(kind, result), extension(VALUES, 2, "babybear"), "uint32")
    assert_same(kind.get(coefficients), transform(VALUES, "babybear", inverse=True), "uint32")


@jax_kinds
def test_lde_refuses_to_write_coefficients_to_jax(kind):
    with pytest.raises(TypeError, match="coefficients is a JAX array"):
        papilio.lde(VALUES, 2, coefficients=kind.put(VALUES.astype("uint64")))


@every_kind
def test_wide_elements_stay_words(kind):
    x, field = kind.put(to_words(VALUES)), papilio.Field("bn254")
    assert_same(fetch(kind, papilio.ntt(x, field)), to_words(transform(VALUES, "bn254")), "uint64")
    assert_same(fetch(kind, field.add(x, -1)), to_words(VALUES - 1), "uint64")
    assert_same(fetch(kind, field.pow(2, kind.put(np.array([3, 200])))), to_words([8, 2**200]), "uint64")


@every_kind
@pytest.mark.parametrize("method", ["direct", "transform"])
def test_floats_mix_with_lists_and_numpy_arrays(kind, method):
    a = kind.put(VALUES.astype("float32"))
    result = fetch(kind, papilio.convolve(a, KERNEL.tolist(), "same", dtype=a.dtype, method=method))
    assert result.dtype == "float32"
    assert_within_bound(result, VALUES, KERNEL, "same")
    assert_within_bound(fetch(kind, papilio.convolve(KERNEL, a, method=method)), KERNEL, VALUES)


@every_kind
@pytest.mark.parametrize("dtype", ["float16", "complex64"])
def test_half_and_complex_floats_with_options(kind, dtype):
    values = (VALUES % 7 * (1 + 2j if dtype == "complex64" else 1)).astype(dtype)
    a, b = kind.put(values), kind.put(values[:1, 2:5])
    options = {"axes": 1, "window": [slice(1, -2)]}
    result = fetch(kind, papilio.correlate(a, b, boundary=a[0, 1], **options))
    assert result.dtype == dtype
    assert_within_bound(result, values, values[:1, 4:1:-1].conj(), boundary=values[0, 1], **options)


@every_kind
@pytest.mark.parametrize("method", ["direct", "transform"])
def test_a_convolver_runs_where_b_is_and_gives_the_kind_of_a(kind, method):
    a = kind.put(VALUES.astype("float32"))
    convolver = papilio.Convolver(kind.put(KERNEL.astype("float32")), a.shape, a.dtype, method=method)
    assert_within_bound(fetch(kind, convolver(a)), VALUES, KERNEL)
    on_host = convolver(VALUES.astype("float32"))
    assert type(on_host) is np.ndarray
    assert_within_bound(on_host, VALUES, KERNEL)


@pytest.mark.parametrize("kind", [on_gpu("cupy"), on_gpu("torch"), on_gpu("jax")], indirect=True)
def test_a_convolver_of_a_host_array_takes_gpu_arrays_if_it_is_told_to(kind):
    a = kind.put(VALUES)
    result = papilio.Convolver(KERNEL, a.shape, a.dtype, device="cuda")(a)
    assert_same(fetch(kind, result), convolution(VALUES, KERNEL), "int64")
    with pytest.raises(ValueError, match="a is on device cuda:0"):
        papilio.Convolver(KERNEL, a.shape, a.dtype)(a)


@every_kind
@pytest.mark.parametrize("method", ["direct", "transform"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_exact_floats_are_of_the_callers_kind(kind, method, dtype):
    values = (1 / VALUES + (1j / 3 if dtype == "complex128" else 0)).astype(dtype)
    a, b, options = (
        kind.put(values),
        kind.put(values[:2, :3]),
        {"exact": True, "rounding": "up", "method": method},
    )
    expected = exact_convolution(values, values[:2, :3], dtype, "up")
    assert_same_bits(fetch(kind, papilio.convolve(a, b, **options)), expected)
    assert_same_bits(fetch(kind, papilio.Convolver(b, a.shape, a.dtype, **options)(a)), expected)


@every_kind
@pytest.mark.parametrize("method", ["direct", "transform"])
def test_python_integers_come_in_a_numpy_array(kind, method):
    a, b = kind.put(VALUES << 50), kind.put(KERNEL << 60)
    expected = convolution(VALUES, KERNEL) << 110
    assert_same(papilio.convolve(a, b, dtype=object, method=method), expected, object)
    assert_same(papilio.Convolver(b, a.shape, a.dtype, dtype=object, method=method)(a), expected, object)
    with pytest.raises(TypeError, match=r"a is of type .* must be a NumPy array"):
        papilio.convolve(a, [[2**70]], dtype=object)


@every_kind
@pytest.mark.parametrize("name", papilio.signal.__all__)
def test_signal_gives_the_callers_kind(kind, name):
    function = getattr(papilio.signal, name)
    cases = [(VALUES, KERNEL, "same"), (KERNEL * 1j, VALUES, "valid"), (VALUES[:1] > 9, KERNEL > 1, "same")]
    for a, b, mode in cases:
        result = fetch(kind, function(kind.put(a), kind.put(b), mode))
        expected = function(a, b, mode)
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(result, expected, rtol=0, atol=1e-9)


@every_kind
def test_half_floats_are_transformed_in_single_precision(kind):
    assert_same(fetch(kind, papilio.fft.fft(kind.put(np.array([1, 2], "float16")))), [3, -1], "complex64")


@every_kind
def test_views_scalars_and_empty_batches(kind):
    assert_same(fetch(kind, papilio.ntt(kind.put(VALUES).T[1::2])), transform(VALUES.T[1::2]), "uint64")
    assert_same(fetch(kind, papilio.convolve(kind.put(np.array(3)), 4)), 12, "int64")
    assert_same(fetch(kind, papilio.ntt(kind.put(VALUES[:0]))), VALUES[:0], "uint64")
    assert_same(fetch(kind, papilio.convolve(kind.put(np.array([True, True])), [1, 1])), [1, 2, 1], "int64")


@pytest.mark.parametrize("kind", [on_gpu("cupy")], indirect=True)
@pytest.mark.parametrize("dtype", ["int8", "int32", "uint64"])
def test_negative_strides(kind, dtype):
    values = (VALUES % 100).astype(dtype)
    out = kind.put(np.zeros((4, 4), "uint64"))
    papilio.ntt(kind.put(values)[::-1, ::-2], out=out[::-1])
    assert_same(kind.get(out)[::-1], transform(values[::-1, ::-2]), "uint64")


@pytest.mark.parametrize("kind", [on_gpu("cupy")], indirect=True)
@pytest.mark.parametrize(
    "view",
    [
        pytest.param(lambda x: x[:, :16].view("complex64"), id="strides"),
        pytest.param(lambda x: x[:, :16].view("complex64")[::-1, ::-2], id="negative strides"),
        pytest.param(lambda x: x.ravel()[1:65].view("complex64").reshape(4, 8), id="address"),
    ],
)
def test_strides_and_addresses_that_are_no_whole_elements(kind, view):
    host = np.arange(4 * 17, dtype="float32").reshape(4, 17)
    memory = kind.put(host)
    x, copy = view(memory), kind.put(view(host).copy())
    for call in (
        papilio.fft.fft,
        papilio.bit_reverse,
        lambda x: papilio.convolve(x, x),
        lambda x: papilio.signal.correlate2d(x[:2, :2], x, "valid"),
        lambda x: papilio.Convolver(x, x.shape, x.dtype)(x),
    ):
        assert_same(fetch(kind, call(x)), kind.get(call(copy)), "complex64")
    assert papilio.fft.fft(x, out=x) is x
    view(host)[...] = kind.get(papilio.fft.fft(copy))
    assert_same(kind.get(memory), host, "float32")


@pytest.mark.parametrize("kind", [on_gpu("cupy")], indirect=True)
def test_integers_at_an_odd_address(kind):
    memory = kind.put(np.frombuffer(bytes(1) + VALUES.tobytes(), "uint8"))
    x = memory[1:].view("uint64").reshape(VALUES.shape)
    papilio.ntt(x, out=x)
    assert kind.get(memory)[1:].tobytes() == transform(VALUES).astype("uint64").tobytes()


@every_kind
def test_a_convolver_is_pickled_with_its_device_and_without_its_library(kind):
    a = kind.put(VALUES)
    stored = pickle.dumps(papilio.Convolver(kind.put(KERNEL), a.shape, a.dtype))
    assert not any(name in stored for name in (b"torch", b"cupy", b"jax"))
    assert_same(fetch(kind, pickle.loads(stored)(a)), convolution(VALUES, KERNEL), "int64")


@every_kind
def test_the_result_of_pieces_is_of_the_callers_kind(kind):
    a = np.arange(2.0**18).reshape(512, 512)
    options = {"boundary": "wrap", "method": "direct"}
    result = papilio.convolve(a.astype(">f8"), kind.put(KERNEL), max_memory=1 << 21, **options)
    assert_same(fetch(kind, result), papilio.convolve(a, KERNEL, **options), "float64")


@every_kind
def test_a_numpy_out_receives_the_result(kind):
    out = np.zeros(VALUES.shape, ">u8")
    assert papilio.ntt(kind.put(VALUES), out=out) is out
    assert out.tolist() == transform(VALUES).tolist()


@every_kind
def test_errors_are_the_same(kind):
    with pytest.raises(OverflowError):
        papilio.convolve(kind.put(np.array([2**62])), kind.put(np.array([2])))
    with pytest.raises(TypeError, match="float32"):
        papilio.convolve(kind.put(np.ones(2, "complex64")), [1], dtype="float32")


@mutable_kinds
def test_out_is_written_where_it_lies(kind):
    x = kind.put(VALUES.astype("uint64"))
    assert papilio.ntt(x, out=x) is x
    assert_same(kind.get(x), transform(VALUES), "uint64")
    memory = kind.put(np.zeros((10, 5), "int32"))
    papilio.convolve(VALUES, KERNEL, out=memory.T)
    assert_same(kind.get(memory).T, convolution(VALUES, KERNEL), "int32")


@mutable_kinds
def test_arrays_are_not_copied(kind):
    # Only in the caller's own memory can the library see this overlap.
    x = kind.put(np.arange(12, dtype="uint64"))
    with pytest.raises(ValueError, match="overlap"):
        papilio.ntt(x[:8], out=x[4:])


@every_kind
def test_the_result_lies_where_the_input_does(kind, cuda):
    assert_same(fetch(kind, papilio.ntt(kind.put(VALUES), device=cuda)), transform(VALUES), "uint64")


@pytest.mark.parametrize("kind", [on_gpu("cupy"), on_gpu("torch"), on_gpu("jax")], indirect=True)
def test_gpu_arrays_are_not_moved_to_another_device(kind):
    with pytest.raises(ValueError, match="a is on device cuda:0"):
        papilio.convolve(kind.put(VALUES), KERNEL, device="cpu")


@jax_kinds
def test_jax_never_narrows_a_result(kind):
    with kind.jax.enable_x64(False):
        x = kind.put(np.array([2**30, 1], "int32"))
        with pytest.raises(TypeError, match=r"uint64.*jax_enable_x64"):
            papilio.ntt(x)
        assert_same(kind.get(papilio.convolve(x, x, dtype="float32")), [2**60, 2**31, 1], "float32")


@jax_kinds
def test_without_x64_the_default_types_are_jaxs_own(kind):
    with kind.jax.enable_x64(False):
        floats, integers = kind.put(np.array([1, 2], "float32")), kind.put(np.array([1, 2], "int32"))
        b = [1, 2, 1]
        for result, dtype in (
            (papilio.convolve(floats, b), "float32"),
            (papilio.correlate(np.array([1.0, 2.0, 1.0]), floats[::-1]), "float32"),
            (papilio.convolve(floats, [1 + 0j, 2, 1]), "complex64"),
            (papilio.convolve(integers, b), "int32"),
            (papilio.signal.convolve(floats, b), "float32"),
            (papilio.signal.convolve(integers, b), "int32"),
            (papilio.signal.fftconvolve(integers, b), "float32"),
            (papilio.Convolver(kind.put(np.array(b, "int32")), 2, "float32")(floats), "float32"),
        ):
            assert_same(fetch(kind, result), [1, 4, 5, 2], dtype)
        assert_same(fetch(kind, papilio.fft.fft(integers)), [3, -1], "complex64")
        with pytest.raises(OverflowError, match="int32"):
            papilio.convolve(integers, [2**30])
        with pytest.raises(TypeError, match="jax_enable_x64"):
            papilio.convolve(floats, b, dtype="float64")
    assert_same(fetch(kind, papilio.convolve(floats, b)), [1, 4, 5, 2], "float64")


@jax_kinds
def test_jax_arrays_are_never_written(kind):
    x = kind.put(VALUES.astype("uint64"))
    with pytest.raises(TypeError, match="out is a JAX array"):
        papilio.ntt(x, out=x)


@jax_kinds
def test_a_callback_of_jax_may_call(kind):
    jax, x = kind.jax, kind.put(VALUES.astype("float32"))
    result = jax.jit(lambda a: jax.pure_callback(lambda v: papilio.convolve(v, v, "same"), a, a))(x)
    assert_within_bound(kind.get(result), VALUES, VALUES, "same")


@pytest.mark.parametrize("knows_versions", [True, False])
def test_a_capsule_is_asked_for_as_the_specification_says(monkeypatch, knows_versions):
    """A versioned capsule with no copy comes first, and the old kind only from a library that lacks those."""
    asked = []

    class Producer:
        def __init__(self, array):
            self.array, self.strides, self.itemsize = array, array.strides, array.itemsize
            self.data = SimpleNamespace(ptr=array.ctypes.data)
            self.__dlpack_device__ = array.__dlpack_device__

        def __dlpack__(self, *, stream, **newer):
            asked.append(newer)
            if newer and not knows_versions:
                raise TypeError("unexpected keyword argument")
            return self.array.__dlpack__(stream=stream)

    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=Producer))
    monkeypatch.setattr("papilio._libraries.learn_cupy", lambda: None)
    out = np.zeros(VALUES.shape, "uint64")
    papilio.ntt(VALUES, out=Producer(out))
    assert_same(out, transform(VALUES), "uint64")
    assert asked == [{"max_version": (1, 0), "copy": False}, {}][: 1 if knows_versions else 2]


def test_torch_gradients_are_not_dropped_in_silence(torch):
    weights = torch.nn.Parameter(torch.tensor([1.0, 2.0]))
    assert papilio.convolve([2.0], weights).requires_grad
    with torch.no_grad():
        assert papilio.convolve([2.0], weights, method="direct").tolist() == [2, 4]


def test_torch_notices_that_a_saved_tensor_was_overwritten(torch):
    saved = torch.ones(2)
    loss = (torch.ones(2, requires_grad=True) * saved).sum()
    papilio.convolve([1.0, 2.0], [3.0], out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_torch_negated_views_keep_their_sign(torch):
    view = torch.tensor([1 + 2j, 3 + 4j]).conj().imag
    assert papilio.convolve(view, [1.0], method="direct").tolist() == [-2, -4]
    with pytest.raises(ValueError, match="negated"):
        papilio.convolve([1.0, 2.0], [1.0], out=view)


def test_torch_tensors_that_cannot_be_read(torch):
    with pytest.raises(TypeError, match="a holds a special 8-bit type"):
        papilio.convolve(torch.ones(2).to(torch.float8_e5m2), [1])
    with pytest.raises(TypeError, match="a cannot be passed"):
        papilio.convolve(torch.ones(2).to_sparse(), [1])
    with pytest.raises(ValueError, match="meta"):
        papilio.convolve(torch.ones(2, device="meta"), [1])


def test_torch_tensors_that_are_not_aligned(torch):
    memory = bytearray(1) + VALUES.tobytes()
    x = torch.frombuffer(memory, dtype=torch.int64, offset=1).reshape(VALUES.shape).T[::2]
    expected = transform(VALUES.T[::2], "babybear")
    assert_same(papilio.ntt(x, "babybear").numpy(), expected, "uint32")
    assert papilio.ntt(x, "babybear", out=x) is x
    written = np.frombuffer(memory, "int64", offset=1).reshape(VALUES.shape)
    assert (written.T[::2].tolist(), written.T[1::2].tolist()) == (expected.tolist(), VALUES.T[1::2].tolist())
    with pytest.raises(ValueError, match="overlap itself"):
        papilio.ntt(x, "babybear", out=x[:1].expand(4, 4))
