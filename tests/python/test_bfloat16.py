"""bfloat16, which only PyTorch's and JAX's arrays hold."""

import pickle

import numpy as np
import pytest

import papilio


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def pair(torch):
    generator = torch.Generator().manual_seed(1)
    return [torch.randn(length, generator=generator).bfloat16() for length in (700, 90)]


@pytest.mark.parametrize("method", ["direct", "transform"])
def test_the_result_is_the_rounded_sum(torch, pair, method):
    expected = papilio.convolve(*(array.double() for array in pair))
    result = papilio.convolve(*pair, method=method)
    assert result.dtype == torch.bfloat16
    torch.testing.assert_close(result.double(), expected, rtol=2**-8, atol=1e-4)


def test_an_exact_sum_is_rounded_once(torch):
    # Through float32 it would become a tie, and go down to 1.
    terms = torch.tensor([1, 2**-8, 2**-40], dtype=torch.bfloat16)
    assert papilio.convolve(terms, torch.ones_like(terms), "valid", exact=True).item() == 1 + 2**-7


def test_promotion(torch, pair):
    a, b = pair
    for other, result in {
        torch.int8: a.dtype,
        torch.float16: torch.float32,
        torch.complex64: torch.complex64,
    }.items():
        assert papilio.convolve(a, b.to(other)).dtype == result
    assert papilio.convolve(a.float(), b, dtype="bfloat16").dtype == torch.bfloat16
    assert papilio.fft.rfft(a).dtype == torch.complex64


def test_the_other_functions_keep_it(torch, pair):
    a, b = pair
    convolver = pickle.loads(pickle.dumps(papilio.Convolver(b, a.shape, a.dtype)))
    for result in (convolver(a), papilio.convolve_separable(a, [b]), papilio.signal.convolve(a, b)):
        torch.testing.assert_close(result, papilio.convolve(a, b))


def test_jax():
    jnp = pytest.importorskip("jax.numpy")
    result = papilio.convolve(jnp.array([1, 2, 3], jnp.bfloat16), jnp.array([1, 10], jnp.bfloat16))
    assert result.dtype == jnp.bfloat16
    assert result.tolist() == [1, 12, 23, 30]


def test_numpy_lacks_it():
    with pytest.raises(TypeError, match="bfloat16, which NumPy lacks"):
        papilio.convolve(np.ones(3), np.ones(2), dtype="bfloat16")
