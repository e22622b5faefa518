"""JAX compiles, differentiates and batches calls, as its own tools check."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from framework_cases import (
    CASES,
    EAGER_CASES,
    EXACT_CALLS,
    FIELD,
    assert_adjoint,
    cases,
    causal,
    import_framework,
    random_convolution,
    random_transform,
)
from numpy.testing import assert_allclose, assert_array_equal

import papilio

jax = import_framework("jax")
jnp = jax.numpy


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)], autouse=True)
def place(request):
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    try:
        device = jax.devices(request.param)[0]
    except RuntimeError as missing:
        pytest.skip(str(missing))
    with jax.default_device(device), jax.enable_x64(True):
        yield request.param


def arrays(case, seed=0):
    return list(map(jnp.asarray, case.inputs(seed)))


@cases(EAGER_CASES)
def test_first_and_second_derivatives(case, place):
    from jax.test_util import check_grads

    if case.function is EAGER_CASES["convolver"].function and place == "cuda":
        case = case._replace(function=papilio.Convolver([1.0, 2.0], 5, "float64", device="cuda"))
    compiled = jax.jit(case.function)
    assert_allclose(compiled(*arrays(case)), case.function(*case.inputs()), atol=1e-12)
    is_deep = case in (CASES["causal"], CASES["long kernel"], CASES["irfft"])
    check_grads(compiled, arrays(case), order=2 if is_deep else 1)


@pytest.mark.parametrize("make", [random_convolution, random_transform])
def test_every_option_has_its_transpose(make, place):
    random = np.random.default_rng(6)
    for _ in range(20 if place == "cpu" else 8):
        case = make(random)
        g = np.sin(case.function(*case.inputs(seed=2)) / 16 + 0.25)
        transposed = jax.jit(lambda g, *inputs, case=case: jax.vjp(case.function, *inputs)[1](g))
        gradients = transposed(g.conj(), *arrays(case))
        assert_adjoint(case, case.inputs(), g, [np.conj(gradient) for gradient in gradients])


@cases(
    {
        name: CASES[name]
        for name in ("causal", "layer", "image", "scalars", "factors", "fixed factors", "ifftn")
    }
)
def test_vmap_is_a_loop(case):
    items = [case.inputs(seed) for seed in range(3)]
    for mapped in {0, len(case.shapes) - 1}:
        rows = [[x if i == mapped else items[0][i] for i, x in enumerate(item)] for item in items]
        inputs = [jnp.stack(xs, -1) if i == mapped else xs[0] for i, xs in enumerate(zip(*rows, strict=True))]
        axes = [-1 if i == mapped else None for i in range(len(inputs))]
        expected = [case.function(*row) for row in rows]
        assert_allclose(jax.jit(jax.vmap(case.function, axes))(*inputs), expected, atol=1e-12)


def test_transformations_nest_without_jit():
    def loss(convolve, v):
        return jnp.sin(convolve(v[:4], v[4:])).sum()

    v = jnp.linspace(-1, 2, 7)
    expected = jax.jit(jax.hessian(partial(loss, jnp.convolve)))(v)
    with jax.disable_jit():
        assert_allclose(jax.hessian(partial(loss, papilio.convolve))(v), expected, atol=1e-12)


def test_a_causal_layer_takes_three_custom_calls_and_no_callback():
    x, k = arrays(CASES["causal"])
    step = jax.jit(lambda x, k, g: (lambda y, pull: (y, pull(g)))(*jax.vjp(causal, x, k)))
    text = step.lower(x, k, x).as_text()
    assert text.count("custom_call @papilio") == text.count("custom_call") == 3
    assert not any(f"stablehlo.{name}" in text for name in ("pad", "reverse", "reduce", "slice"))


@pytest.mark.parametrize("call", EXACT_CALLS.values(), ids=EXACT_CALLS)
def test_field_operations_are_compiled_and_batched(call):
    x = np.arange(1, 17, dtype="int32").reshape(2, 8)
    with jax.enable_x64(False):
        assert_array_equal(jax.jit(call)(x), call(x), strict=True)
        assert_array_equal(jax.jit(jax.vmap(call))(np.stack([x, 3 * x]))[1], call(3 * x))


def test_wide_fields_are_compiled():
    x = np.arange(32, dtype="uint64").reshape(8, 4)

    def call(x):
        return papilio.Field("bn254").mul(papilio.ntt(x, "bn254"), 2**200)

    assert_array_equal(jax.jit(call)(x), call(x))


def test_without_x64_types_narrow_but_values_do_not():
    with jax.enable_x64(False):
        x = jnp.arange(1, 4)
        for call, dtype in [
            (lambda x: papilio.convolve(x, [1, 2]), "int32"),
            (lambda x: papilio.convolve(x, [0.5]), "float32"),
            (lambda x: papilio.convolve_separable(x, [x / 2]), "float32"),
            (lambda x: papilio.convolve(x.astype("bfloat16"), x.astype("bfloat16")), "bfloat16"),
            (papilio.fft.fft, "complex64"),
            (lambda x: FIELD.mul(x, 2**32 - 1), "uint32"),
        ]:
            result = jax.jit(call)(x)
            assert result.dtype == dtype
            assert_array_equal(result, call(x))
        for call in (
            lambda x: papilio.ntt(x[:2]),
            lambda x: FIELD.mul(x, 2**40),
            lambda x: papilio.convolve(x, [0.1], exact=True),
        ):
            with pytest.raises(TypeError, match="jax_enable_x64"):
                jax.jit(call)(x)


def test_errors_in_values_are_xlas():
    with pytest.raises(jax.errors.JaxRuntimeError, match="zero"):
        jax.jit(FIELD.inv)(jnp.arange(3)).block_until_ready()
    with pytest.raises(jax.errors.JaxRuntimeError, match="int8"):
        jax.jit(partial(papilio.convolve, dtype="int8"))(jnp.array([100]), jnp.array([2])).block_until_ready()
    assert jax.jit(FIELD.inv)(jnp.ones(3, int)).tolist() == [1, 1, 1]


def test_errors_in_arguments_are_the_usual_ones():
    x = jnp.ones(4)
    for call in (
        lambda x: papilio.convolve(x, x, "middle"),
        lambda x: papilio.convolve(x, x, window=slice(0, 4, 2)),
        lambda x: papilio.convolve_separable(x, [x, x]),
        lambda x: papilio.fft.fft(x, axis=1),
        lambda x: papilio.fft.fftn(x, axes=(0, -1)),
        lambda x: papilio.fft.fft(x, norm="both"),
    ):
        with pytest.raises(ValueError) as plain:
            call(x)
        with pytest.raises(ValueError) as traced:
            jax.jit(call)(x)
        assert str(traced.value) == str(plain.value)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: papilio.convolve(x, [1.0, 1.0], nan="interpolate"),
        lambda x: papilio.convolve(x, [1.0], dtype="uint8", clip=True).astype(float),
        lambda x: papilio.match_template(x, [1.0, 2.0]),
    ],
)
def test_a_call_without_a_derivative_is_compiled_but_not_differentiated(call):
    x = np.array([1.0, 4.0, 2.0])
    assert_allclose(jax.jit(call)(x), call(x))
    with pytest.raises(TypeError, match="derivative would be lost"):
        jax.grad(lambda x: call(x).sum())(x)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: papilio.convolve([x[0], 1.0], [1.0]),
        lambda x: papilio.convolve([1.0], [1.0, 1.0], boundary=x[0]),
        lambda x: papilio.convolve(x, [1.0], out=np.empty(2)),
        lambda x: papilio.convolve(x.astype(int), [1], dtype=object),
        lambda x: papilio.ndimage.gaussian_filter(x, 1),
        lambda x: papilio.Convolver(x, 2, "float32"),
        lambda x: papilio.Multiplier([1], 2, int, 17)(x.astype(int)),
    ],
)
def test_a_tracer_that_is_no_input_of_an_operator_is_refused(call):
    with pytest.raises(TypeError, match="would be lost"):
        jax.jit(call)(jnp.ones(2))


def test_empty_arrays():
    def total(k):
        return papilio.convolve(jnp.ones((0, 3)), k, axes=1).sum()

    assert jax.jit(jax.grad(total))(jnp.ones((1, 2))).tolist() == [[0, 0]]
    assert jax.jit(FIELD.dot)(jnp.ones((2, 0), int), jnp.ones((2, 0), int)).tolist() == [0, 0]


def test_our_structs_match_xlas(place):
    """The CPU's handler never asks for a stream or a device, so no other test without a GPU reaches those."""
    if place != "cpu" or not shutil.which("c++"):
        pytest.skip("one check with a C++ compiler is enough")
    source = """
        #include "xla/ffi/api/c_api.h"
        #include "xla_api.hpp"
        using namespace papilio::python::xla;
        static_assert(XLA_FFI_API_MAJOR == major_version && XLA_FFI_API_MINOR >= minor_version);
        static_assert(offsetof(Api, stream) == offsetof(XLA_FFI_Api, XLA_FFI_Stream_Get));
        static_assert(offsetof(Api, device_ordinal) == offsetof(XLA_FFI_Api, XLA_FFI_DeviceOrdinal_Get));
        static_assert(offsetof(Query<void*>, answer) == offsetof(XLA_FFI_Stream_Get_Args, stream));
        static_assert(offsetof(Query<int>, answer) ==
                      offsetof(XLA_FFI_DeviceOrdinal_Get_Args, device_ordinal));
        static_assert(offsetof(CallFrame, context) == offsetof(XLA_FFI_CallFrame, ctx));
    """
    folders = ["-isystem", jax.ffi.include_dir(), "-I", Path(__file__).parents[2] / "python" / "src"]
    command = ["c++", "-std=c++20", "-fsyntax-only", *folders, "-x", "c++", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_sharded_arrays_and_the_persistent_cache(place, run_python, tmp_path):
    if place != "cpu":
        pytest.skip("the host's devices stand in for several GPUs")
    script = """
        import jax, numpy as np, papilio
        from jax.sharding import AxisType, NamedSharding, PartitionSpec as P
        jax.config.update("jax_num_cpu_devices", 2)
        jax.config.update("jax_compilation_cache_dir", "cache")
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

        def layer(x, k):
            return papilio.convolve(x, k, "same", axes=1)

        x, k = np.arange(8, dtype="float32").reshape(2, 4), np.ones((1, 2), "float32")
        mesh = jax.make_mesh((2,), ("items",), (AxisType.Auto,))
        mapped = jax.shard_map(layer, mesh=mesh, in_specs=(P("items"), P()), out_specs=P("items"))
        for function, spec in ((layer, P("items")), (layer, P(None, "items")), (mapped, P("items"))):
            step = jax.jit(jax.grad(lambda k, x: function(x, k).sum()))
            print(step(k, jax.device_put(x, NamedSharding(mesh, spec))).round().tolist())
        with jax.set_mesh(jax.make_mesh((2,), ("items",), (AxisType.Explicit,))):
            step = jax.jit(jax.grad(lambda k, x: layer(x, k).sum(), (0, 1)))
            print(step(k, jax.device_put(x, P("items")))[0].round().tolist())
    """
    for _ in range(2):
        printed = run_python(script, cwd=tmp_path, env=os.environ | {"JAX_PLATFORMS": "cpu"})
        assert printed.splitlines() == ["[[28.0, 18.0]]"] * 4
        assert any((tmp_path / "cache").iterdir())
