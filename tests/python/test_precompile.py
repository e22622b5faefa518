"""Kernels are compiled for a GPU that is not there."""

import numpy as np
import pytest

import papilio


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PAPILIO_CACHE_DIR", str(tmp_path / "kernels"))
    try:
        papilio.precompile("sm_90", papilio.fft.fft, np.empty((0, 8), "complex64"))
    except RuntimeError as error:
        if "NVRTC" not in str(error):
            raise
        pytest.skip(str(error))
    return tmp_path / "kernels"


def test_each_kernel_is_compiled_once_and_nothing_is_computed(cache):
    x = np.full((4, 64), 7, "complex64")
    before = len(list(cache.glob("*")))
    for _ in range(2):
        papilio.precompile("sm_90", papilio.fft.fft, x, out=x)
        assert len(list(cache.iterdir())) == before + 1
    assert (x == 7).all()
    with pytest.raises(RuntimeError, match="only compiles"):
        papilio.fft.fft(x, device="sm_90")


def test_a_cache_that_cannot_be_written_is_an_error(cache, monkeypatch):
    (cache.parent / "file").touch()
    monkeypatch.setenv("PAPILIO_CACHE_DIR", str(cache.parent / "file"))
    with pytest.raises(RuntimeError, match="PAPILIO_CACHE_DIR"):
        papilio.precompile("sm_90", papilio.fft.fft, np.empty(8, "complex64"))


@pytest.mark.parametrize("name", ["cpu", "sm_91"])
def test_an_unknown_architecture_is_refused(name):
    with pytest.raises(ValueError, match=f"'{name}'"):
        papilio.precompile(name, papilio.fft.fft, np.empty(8))


@pytest.mark.cuda
def test_the_gpu_finds_what_was_compiled_for_it(cuda, cache, run_python):
    cupy = pytest.importorskip("cupy")
    a, b = np.ones((2000, 3000), "float32"), np.ones((31, 31), "float32")
    papilio.precompile(f"sm_{cupy.cuda.Device().compute_capability}", papilio.convolve, a, b)
    compiled = set(cache.iterdir())
    script = """
        import cupy, papilio
        print(papilio.convolve(cupy.ones((2000, 3000), "f4"), cupy.ones((31, 31), "f4")).max().round())
    """
    assert run_python(script) == "961.0"
    assert set(cache.iterdir()) == compiled
