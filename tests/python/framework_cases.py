"""Calls that PyTorch and JAX must differentiate, batch and compile, and how their tests are skipped."""

import importlib
import os
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

import papilio
from papilio import convolve, convolve_separable, correlate, fft, signal

BOUNDARIES = ["zero", "wrap", "reflect", "mirror", "nearest", 0.75]


def import_framework(name):
    """Skips the module's tests if the framework is missing, unless it is required."""
    is_required = name in os.environ.get("PAPILIO_TEST_REQUIRE", "").split(",")
    return importlib.import_module(name) if is_required else pytest.importorskip(name)


class Case(NamedTuple):
    function: object
    shapes: list
    # For each input, "r" if it is real and "c" if it is complex.
    kinds: str

    def inputs(self, seed=0):
        random = np.random.default_rng(seed)
        return [
            random.normal(size=shape) + 1j * random.normal(size=shape)
            if kind == "c"
            else random.normal(size=shape)
            for shape, kind in zip(self.shapes, self.kinds, strict=True)
        ]


def causal(x, k):
    return convolve(x, k, axes=2, window=slice(0, x.shape[2]))


SMOOTH = papilio.Convolver([1.0, 2.0, -1.0], 5, "float64", "same", boundary="reflect")

CASES = {
    "causal": Case(causal, [(2, 3, 5), (1, 3, 4)], "rr"),
    "layer": Case(partial(correlate, mode="valid", axes=3, sum_axes=2), [(2, 1, 2, 4), (1, 3, 2, 2)], "cc"),
    "image": Case(partial(convolve, mode="same", axes=(1, 0), boundary="mirror"), [(3, 4, 2), (3, 2)], "rc"),
    "long kernel": Case(partial(correlate, boundary="wrap", window=slice(7, -1)), [(2,), (9,)], "cr"),
    "fill": Case(partial(convolve, boundary=2.5), [(3,), (2,)], "rr"),
    "list": Case(lambda x: correlate([1.0, 2j], x, "same"), [(3,)], "c"),
    "twice": Case(lambda x: correlate(x, x), [(3,)], "c"),
    "scalars": Case(convolve, [(), ()], "rc"),
    "factors": Case(
        lambda x, f, g: convolve_separable(x, [f, g], "same", boundary="nearest"), [(3, 4), (2,), (3,)], "rcr"
    ),
    "factors and fill": Case(
        lambda x, f: convolve_separable(x, [f, [1.0, 3.0]], axes=(2, 0), boundary=1.5),
        [(2, 2, 3), (3,)],
        "rr",
    ),
    "fixed factors": Case(
        lambda x: convolve_separable(x, [[1, 2j, 3], [0.5, 2]], "same", boundary="reflect"), [(4, 3)], "c"
    ),
    "fftconvolve": Case(partial(signal.fftconvolve, mode="same", axes=1), [(2, 4), (1, 3)], "rr"),
    "correlate2d": Case(partial(signal.correlate2d, mode="valid"), [(2, 2), (3, 3)], "cc"),
    "fft": Case(partial(fft.fft, n=6, axis=0, norm="ortho"), [(4, 2)], "r"),
    "ifftn": Case(lambda x: fft.fftshift(fft.ifftn(x, (2, 4))), [(2, 3, 3)], "c"),
    "rfft2": Case(fft.rfft2, [(3, 4)], "r"),
    "irfft": Case(partial(fft.irfft, n=5), [(2, 4)], "c"),
    "dctn": Case(partial(fft.dctn, type=1), [(3, 4)], "r"),
    "idst": Case(partial(fft.idst, n=5), [(4,)], "c"),
    "bit_reverse": Case(papilio.bit_reverse, [(8,)], "r"),
}
# torch.compile calls a Convolver between its graphs.
EAGER_CASES = CASES | {"convolver": Case(SMOOTH, [(5,)], "r")}


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


def random_convolution(random):
    """Any mode, boundary, window and broadcast, with either input the longer."""
    rank = int(random.integers(1, 4))
    axes = random.permutation(rank)[: random.integers(1, min(rank, 2) + 1)].tolist()
    a_shape, b_shape, sum_axes = [], [], []
    mode = random.choice(["full", "full", "same", "valid"]).item()
    for axis in range(rank):
        if axis in axes:
            lengths = random.choice([1, 2, 3, 4, 11], 2).tolist()
        else:
            lengths = random.choice([1, 3], 2).tolist()
            sum_axes += [axis] * int(random.random() < 0.3)
        a_shape.append(lengths[0])
        b_shape.append(lengths[1])
    if mode == "valid":
        longer, shorter = (a_shape, b_shape) if random.random() < 0.5 else (b_shape, a_shape)
        for axis in axes:
            shorter[axis], longer[axis] = sorted((a_shape[axis], b_shape[axis]))
    window = None
    if mode == "full" and random.random() < 0.7:
        full = [a_shape[axis] + b_shape[axis] - 1 for axis in axes]
        window = [slice(*sorted(random.integers(0, n + 2, 2).tolist())) for n in full]
    if len(axes) < rank and random.random() < 0.3:
        b_shape = [b_shape[axis] for axis in axes]
    function = partial(
        convolve if random.random() < 0.5 else correlate,
        mode=mode,
        axes=axes,
        sum_axes=sum_axes,
        boundary=BOUNDARIES[random.integers(len(BOUNDARIES))],
        window=window,
    )
    return Case(function, [a_shape, b_shape], random.choice(["rr", "rc", "cr", "cc"]).item())


def random_transform(random):
    name = random.choice(
        ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft", *["dct", "idct", "dst", "idst"] * 2]
    )
    shape = random.integers(2, 6, random.integers(1, 4)).tolist()
    axes = random.permutation(len(shape))[: random.integers(1, len(shape) + 1)].tolist()
    options = {"axes": axes, "norm": random.choice(["backward", "ortho", "forward"]).item()}
    if not name.endswith("fft"):
        options |= {
            "type": int(random.integers(1, 5)),
            "orthogonalize": [None, True, False][random.integers(3)],
        }
    if random.random() < 0.6:
        options["s"] = random.choice([-1, 2, 3, 4, 7, *[1] * (options.get("type") != 1)], len(axes)).tolist()
    kind = "r" if name in ("rfft", "ihfft") else random.choice(["r", "c"]).item()
    return Case(partial(getattr(fft, f"{name}n"), **options), [shape], kind)


def assert_adjoint(case, inputs, g, gradients):
    """For a change d of an input, Re<gradient, d> is Re<g, the result's change>, which plain calls give."""
    result = case.function(*inputs)
    for index, change in enumerate(case.inputs(seed=1)):
        moved = case.function(*inputs[:index], inputs[index] + change, *inputs[index + 1 :])
        assert (gradients[index].shape, gradients[index].dtype) == (change.shape, change.dtype), case
        expected = np.vdot(g, moved - result).real
        assert np.vdot(gradients[index], change).real == pytest.approx(expected, rel=1e-9, abs=1e-9), case


FIELD, PRIMES = papilio.Field("babybear"), papilio.Field([17, 97])

# Each takes integers of shape (2, 8), and gives uint32 or its input's type.
EXACT_CALLS = {
    "ntt": lambda x: papilio.intt(papilio.ntt(x, FIELD, shift=5, out_order="bitrev"), "babybear", axis=0),
    "primes": lambda x: PRIMES.add(papilio.ntt(x[:, :4], PRIMES, negacyclic=True), [[3], [-4]]),
    "lde": lambda x: papilio.encode(papilio.lde(x, 2, 97), 2, 97, axis=0),
    "polymul": lambda x: papilio.polymul(papilio.polymul(x, [1, 2], 1000), x[:1], FIELD),
    "arithmetic": lambda x: FIELD.mul_add(FIELD.sub(x, 7), FIELD.mul(x, x[0]), FIELD.inv(x)),
    "powers": lambda x: FIELD.dot(FIELD.powers(FIELD.pow(x, 5), 3), FIELD.pow(2, x)[..., None], axis=1),
    "bit_reverse": papilio.bit_reverse,
    "convolve": lambda x: convolve(x, [[1, -2]], dtype="int32"),
}
