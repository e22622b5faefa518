"""What each rank of test_mpi.py runs. It computes on the device that its argument names."""

import gc
import sys

import numpy as np
import pytest
from mpi4py import MPI

import papilio
from papilio import mpi

DEVICE = sys.argv[1]
RANK, RANKS = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
IS_LAST = RANK == RANKS - 1
random = np.random.default_rng(1)


def held(x, box=None):
    """The input, and this rank's cells of it."""
    return mpi.Input(x.shape, x.dtype, box), x[mpi.share_of(x.shape) if box is None else box]


def check_transforms():
    x = random.standard_normal((30, 41)) + 1j * random.standard_normal((30, 41))
    given, own = held(x)
    columns = np.s_[:, 41 * RANK // RANKS : None if IS_LAST else 41 * (RANK + 1) // RANKS]
    plan = mpi.FftPlan(given, norm="ortho", out_box=columns, device=DEVICE)
    spectrum = plan.forward(own)
    np.testing.assert_allclose(spectrum, np.fft.fft2(x, norm="ortho")[columns], atol=1e-13)
    np.testing.assert_allclose(plan.inverse(spectrum), own, atol=1e-13)
    assert (plan.result_shape, plan.result_dtype) == (x.shape, x.dtype)
    assert f"on {RANKS} ranks" in plan.describe()
    copy = own.copy()
    assert mpi.FftPlan(given, device=DEVICE).forward(copy, out=copy) is copy
    np.testing.assert_allclose(copy, held(np.fft.fft2(x))[1], atol=1e-11)

    given, own = held(x.real.astype(np.float32))
    half = mpi.FftPlan(given, kind="real_input", device=DEVICE)
    back = mpi.FftPlan(
        mpi.Input(half.result_shape, half.result_dtype), x.shape, kind="real_output", device=DEVICE
    )
    np.testing.assert_allclose(back.inverse(half.forward(own)), own, atol=1e-5)
    given, own = held(x[:, :2])
    narrow = mpi.FftPlan(given, kind="real_output", out_box=(), device=DEVICE)
    np.testing.assert_allclose(narrow.inverse(own), np.fft.irfftn(x[:, :2]), atol=1e-13)


def check_fields():
    x = random.integers(2**30, size=(256, 3), dtype=np.uint32)
    given, own = held(x)
    options = {"axis": 0, "shift": 5, "out_order": "bitrev"}
    plan = mpi.NttPlan(given, "babybear", negacyclic=True, **options, device=DEVICE)
    values = plan.forward(own)
    assert np.array_equal(values, papilio.ntt(x, "babybear", negacyclic=True, **options)[plan.result_box])
    assert np.array_equal(plan.inverse(values), own)
    for alone in (papilio.lde, papilio.encode):
        plan = mpi.LdePlan(
            given, 4, "babybear", from_coefficients=alone is papilio.encode, **options, device=DEVICE
        )
        assert np.array_equal(plan.run(own), alone(x, 4, "babybear", **options)[plan.result_box])


def check_convolutions():
    a, b = random.standard_normal((40, 50, 3)), random.standard_normal((7, 5))
    options = {"mode": "same", "axes": iter((0, 1)), "boundary": 2.5, "exact": True}
    (signal, own), (kernel, _) = held(a), held(b, ())
    plan = mpi.ConvolutionPlan(
        signal, kernel, correlate=True, **options, out_box=() if IS_LAST else np.s_[:0], device=DEVICE
    )
    expected = papilio.correlate(a, b, **options | {"axes": (0, 1)})
    assert np.array_equal(plan.run(own, b.tolist()), expected if IS_LAST else expected[:0])


def check_own_communicator():
    pair = MPI.COMM_WORLD.Split(RANK // 2)
    x = np.arange(16) + RANK // 2
    plan = mpi.NttPlan(mpi.Input(16, x.dtype), comm=pair, threads=2)
    assert np.array_equal(plan.forward(x[mpi.share_of(16, pair)]), papilio.ntt(x)[plan.result_box])
    if IS_LAST:
        del plan
        gc.collect()
    pair.Free()


def check_errors_of_one_rank():
    given, own = held(np.ones((6, 6), complex))
    who = "" if IS_LAST else f"rank {RANKS - 1}: "
    with pytest.raises(ValueError, match=f"{who}norm is 'orto'"):
        mpi.FftPlan(given, norm="orto" if IS_LAST else "ortho")
    with pytest.raises(ValueError, match=f"{who}out_box is"):
        mpi.FftPlan(given, out_box=np.s_[::2] if IS_LAST else None)
    with pytest.raises(ValueError, match="must cover all 36"):
        mpi.FftPlan(given._replace(box=np.s_[:3]))
    plan = mpi.FftPlan(given)
    with pytest.raises(TypeError, match=f"{who}x "):
        plan.forward(np.full(own.shape, "1") if IS_LAST else own)
    with pytest.raises(ValueError, match=f"rank {RANKS - 1}: in has shape"):
        plan.forward(own[:, 1:] if IS_LAST else own)
    assert plan.forward(own).sum() == (36 if RANK == 0 else 0)


def check_arrays_on_the_gpu():
    import torch

    a = random.standard_normal((300, 200))
    given, own = held(a)
    plan = mpi.ConvolutionPlan(given, given, device=DEVICE)
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.from_numpy(own).cuda()
        result = plan.run(tensor, 2 * tensor)
        assert result.is_cuda
        np.testing.assert_allclose(result.cpu(), papilio.convolve(a, 2 * a)[plan.result_box], atol=1e-9)


check_transforms()
check_fields()
check_convolutions()
check_own_communicator()
check_errors_of_one_rank()
if DEVICE == "cuda":
    check_arrays_on_the_gpu()
print("passed")
