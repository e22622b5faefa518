"""PyTorch differentiates, batches, traces and compiles calls, as its own tools check."""

import doctest
import runpy
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from framework_cases import (
    CASES,
    EAGER_CASES,
    EXACT_CALLS,
    assert_adjoint,
    cases,
    causal,
    import_framework,
    random_convolution,
    random_transform,
)

import papilio

torch = import_framework("torch")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
ROOT = Path(__file__).parents[2]
assert_close = torch.testing.assert_close


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def place(request):
    if request.param == "cuda" and request.getfixturevalue("cuda") and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    torch.compiler.reset()
    return request.param


def tensors(case, place, seed=0):
    return [torch.tensor(x, device=place, requires_grad=True) for x in case.inputs(seed)]


def on_host(x):
    return x.detach().resolve_conj().cpu().numpy()


def with_gradients(function, inputs):
    result = function(*inputs)
    return result, torch.autograd.grad(result.abs().square().sum(), inputs)


def operations_of(function):
    """Runs it, and gives the names of the operators that are not views."""
    from torch.utils._python_dispatch import TorchDispatchMode

    names = []

    class Listener(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            if not operator.is_view:
                names.append(operator.name())
            return operator(*args, **kwargs or {})

    with Listener():
        function()
    return names


@cases(EAGER_CASES)
def test_first_and_second_derivatives(case, place):
    if case.function is EAGER_CASES["convolver"].function and place == "cuda":
        case = case._replace(function=papilio.Convolver([1.0, 2.0], 5, "float64", device="cuda"))
    inputs = tensors(case, place)
    # PyTorch's own conj, which correlate2d calls, fails that last check.
    batches = {"check_batched_grad": True, "check_batched_forward_grad": case is not CASES["correlate2d"]}
    assert torch.autograd.gradcheck(case.function, inputs, check_forward_ad=True, **batches)
    assert torch.autograd.gradgradcheck(case.function, inputs, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("make", [random_convolution, random_transform])
def test_every_option_has_its_adjoint(make, place):
    random = np.random.default_rng(5)
    for _ in range(600 if place == "cpu" else 20):
        case = make(random)
        inputs = tensors(case, place)
        result = case.function(*inputs)
        g = torch.randn_like(result)
        gradients = torch.autograd.grad(result, inputs, g)
        np.testing.assert_allclose(on_host(result), case.function(*case.inputs()), atol=1e-12)
        assert_adjoint(case, case.inputs(), on_host(g), list(map(on_host, gradients)))


@cases(CASES)
def test_vmap_is_a_loop(case, place):
    items = [tensors(case, place, seed) for seed in range(3)]
    for mapped in {(0,), (len(case.shapes) - 1,), tuple(range(len(case.shapes)))}:
        rows = [[x if i in mapped else items[0][i] for i, x in enumerate(item)] for item in items]
        inputs = [
            torch.stack(xs, -1) if i in mapped else xs[0] for i, xs in enumerate(zip(*rows, strict=True))
        ]
        axes = tuple(-1 if i in mapped else None for i in range(len(inputs)))
        expected = torch.stack([case.function(*row) for row in rows])
        assert_close(torch.vmap(case.function, axes)(*inputs), expected)


def test_the_transforms_of_torch_func_nest(place):
    def loss(convolve, v):
        return convolve(v[:4], v[4:]).sin().sum()

    def by_sums(a, b):
        return sum(torch.nn.functional.pad(a * b[j], (j, len(b) - 1 - j)) for j in range(len(b)))

    v = torch.linspace(-1, 2, 7, dtype=torch.float64, device=place)
    ours, theirs = partial(loss, papilio.convolve), partial(loss, by_sums)
    expected = torch.func.hessian(theirs)(v)
    for outer in (torch.func.jacfwd, torch.func.jacrev):
        for inner in (torch.func.jacfwd, torch.func.jacrev):
            assert_close(outer(inner(ours))(v), expected)
    batch = torch.stack([v, v * v])
    assert_close(torch.vmap(torch.func.grad(ours))(batch), torch.vmap(torch.func.grad(theirs))(batch))
    assert_close(torch.func.functionalize(ours)(v), theirs(v))


@pytest.mark.parametrize("name", ["causal", "image", "fixed factors", "irfft", "dctn", "exact"])
def test_opcheck(name, place):
    from torch.fx.experimental.proxy_tensor import make_fx

    if name == "exact":
        function, inputs = EXACT_CALLS["arithmetic"], [torch.arange(1, 17, device=place).reshape(2, 8)]
    else:
        function, inputs = CASES[name].function, tensors(CASES[name], place)
    checked = []

    class Checker(torch.fx.Interpreter):
        def call_function(self, target, args, kwargs):
            if getattr(target, "namespace", None) == "papilio" and len(checked) < 2:
                leaves = [
                    x.detach().requires_grad_(x.requires_grad) if torch.is_tensor(x) else x for x in args
                ]
                # The last of its tests adds up the result, which PyTorch cannot do in unsigned types.
                tests = [
                    "test_schema",
                    "test_autograd_registration",
                    "test_faketensor",
                    "test_aot_dispatch_dynamic",
                ]
                checked.append(
                    torch.library.opcheck(target, leaves, test_utils=tests[: 4 - (name == "exact")])
                )
            return super().call_function(target, args, kwargs)

    Checker(make_fx(lambda *xs: function(*xs))(*inputs)).run(*inputs)
    assert checked


def test_a_causal_layer_takes_three_convolutions(place):
    x, k = tensors(CASES["causal"], place)
    g = torch.ones_like(x)
    names = operations_of(lambda: torch.autograd.grad(causal(x, k), (x, k), g))
    assert names == ["papilio::convolve", "papilio::correlate", "papilio::correlate"]
    assert operations_of(lambda: torch.autograd.grad(causal(x, k.detach()), x, g)) == names[:2]


@cases(
    {
        name: CASES[name]
        for name in ("causal", "image", "list", "twice", "fftconvolve", "correlate2d", "rfft2")
    }
)
def test_repeated_calls_keep_their_gradients(case, place):
    for seed in (0, 0, 0, 1, 2):
        inputs = tensors(case, place, seed)
        with torch.no_grad():
            assert not case.function(*inputs).requires_grad
        # No call is repeated under a mode.
        with torch.device(place):
            expected = with_gradients(case.function, inputs)
        assert_close(with_gradients(case.function, inputs), expected)


def test_repeated_calls_tell_their_inputs_apart(place):
    for _ in range(3):
        x = torch.tensor([1.0, 2.0], device=place, requires_grad=True)
        papilio.correlate(b=x, a=x)
    view = x.view(2)
    assert torch.autograd.grad(papilio.correlate(b=view, a=x)[0], view)[0].tolist() == [0, 1]
    for _ in range(3):
        assert not papilio.correlate(x.detach(), view.detach()).requires_grad
        assert torch.autograd.grad(papilio.correlate(x.detach(), view)[0], view)[0].tolist() == [0, 1]


def test_only_what_the_gradient_needs_is_kept(place):
    x, k = torch.ones(3, device=place, requires_grad=True), torch.ones(2, device=place)
    a = x * 2
    first, second = papilio.convolve(a, k), papilio.convolve(a, k)
    a += 1
    assert torch.autograd.grad(first.sum(), x, retain_graph=True)[0].tolist() == [4, 4, 4]
    k += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        second.sum().backward()


@pytest.mark.parametrize("boundary", ["zero", "reflect"])
@pytest.mark.parametrize(
    "types", ["bfloat16 float32", "float16 float16", "float32 complex128", "float64 int8"]
)
def test_each_gradient_has_its_inputs_type(types, boundary, place):
    def gradients(types):
        inputs = [
            torch.tensor(v, dtype=getattr(torch, t), device=place)
            for v, t in zip(([1, 2, 3], [2, -1]), types, strict=True)
        ]
        leaves = [x.requires_grad_() for x in inputs if x.dtype != torch.int8]
        with torch.autocast(place):
            result = papilio.convolve(*inputs, boundary=boundary)
        assert result.dtype == papilio.convolve(*(x.detach() for x in inputs)).dtype
        return leaves, torch.autograd.grad(result.real.square().sum(), leaves)

    for leaf, gradient, expected in zip(
        *gradients(types.split()), gradients(["float64"] * 2)[1], strict=False
    ):
        assert_close(gradient, expected.to(leaf.dtype))


def test_a_half_precision_transform_has_a_gradient(place):
    x = torch.ones(4, dtype=torch.bfloat16, device=place, requires_grad=True)
    papilio.fft.rfft(x)[0].real.backward()
    assert_close(x.grad, torch.ones_like(x))


def test_empty_results_have_zero_gradients(place):
    k = torch.ones(1, 2, device=place, requires_grad=True)
    for x, window in ((torch.ones(0, 3, device=place), None), (torch.ones(2, 3, device=place), slice(2, 2))):
        assert torch.autograd.grad(papilio.convolve(x, k, axes=1, window=window).sum(), k)[0].tolist() == [
            [0, 0]
        ]


def test_checkpoints_recompute(place):
    from torch.utils.checkpoint import checkpoint

    inputs = tensors(CASES["causal"], place)
    for _ in range(3):
        recomputed = with_gradients(partial(checkpoint, causal, use_reentrant=False), inputs)
        assert_close(recomputed, with_gradients(causal, inputs))


@cases(CASES)
def test_compile_makes_one_graph(case, place):
    inputs = tensors(case, place)
    compiled = torch.compile(case.function, backend="aot_eager", fullgraph=True)
    assert_close(with_gradients(compiled, inputs), with_gradients(case.function, inputs))


def spectral_layer(x, k):
    n = x.shape[-1]
    y = papilio.fft.irfft(papilio.fft.rfft(causal(x, k), 2 * n) ** 2, 2 * n)[..., :n]
    return papilio.correlate(papilio.fft.dct(y), k[..., :3], "same", axes=-1, boundary="reflect")


def test_other_lengths_need_no_new_graph(place):
    compiled = torch.compile(spectral_layer, backend="aot_eager", fullgraph=True, dynamic=True)
    for step, (batch, length, taps) in enumerate([(2, 9, 5), (4, 12, 7), (5, 21, 6)]):
        inputs = tensors(CASES["causal"]._replace(shapes=[(batch, 3, length), (1, 3, taps)]), place)
        with torch.compiler.set_stance("fail_on_recompile" if step else "default"):
            assert_close(with_gradients(compiled, inputs), with_gradients(spectral_layer, inputs))


@pytest.mark.parametrize("call", EXACT_CALLS.values(), ids=EXACT_CALLS)
def test_field_operations_are_compiled_and_batched(call, place):
    compiled = torch.compile(call, backend="aot_eager", fullgraph=True, dynamic=True)
    for length in (8, 16):
        x = torch.arange(1, 1 + 2 * length, device=place).reshape(2, length)
        np.testing.assert_array_equal(on_host(compiled(x)), call(on_host(x)), strict=True)
    np.testing.assert_array_equal(on_host(torch.vmap(call)(torch.stack([x, 3 * x])))[1], call(on_host(3 * x)))


def test_wide_fields_are_compiled(place):
    field = papilio.Field(papilio.Field("bn254").modulus)

    def call(x, exponents):
        return field.dot(papilio.lde(field.pow(x, exponents), 2, field), 2**200, axis=0)

    compiled = torch.compile(call, backend="aot_eager", fullgraph=True, dynamic=True)
    x = np.arange(3 * 8 * 4, dtype="uint64").reshape(3, 8, 4)
    result = compiled(torch.tensor(x, device=place), torch.arange(8, device=place))
    np.testing.assert_array_equal(on_host(result), call(x, np.arange(8)))


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_transforms_inside_a_compiled_function(backend, place):
    forward_ad = torch.autograd.forward_ad

    def function(x, k):
        per_item = torch.vmap(torch.func.grad(lambda k, x: causal(x[None], k).square().sum()), (None, 0))(
            k, x
        )
        with forward_ad.dual_level():
            tangent = forward_ad.unpack_dual(causal(forward_ad.make_dual(x, x * x), k)).tangent
        return per_item, tangent, torch.func.jvp(lambda k: causal(x, k), (k,), (k * k,))[1]

    inputs = [x.detach() for x in tensors(CASES["causal"], place)]
    assert_close(torch.compile(function, backend=backend, fullgraph=True)(*inputs), function(*inputs))


def test_compile_takes_numpy_arrays_types_and_fast_lengths(place):
    taps = np.array([1.0, 2.0, 4.0])

    def function(x):
        y = papilio.convolve_separable(
            papilio.convolve(x, taps, dtype=np.float32), [taps], dtype=torch.float32
        )
        return papilio.fft.fftn(y, papilio.fft.next_fast_len(y.shape[0]), range(1))

    x = torch.arange(9.0, device=place, requires_grad=True)
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    assert_close(with_gradients(compiled, [x]), with_gradients(function, [x]))


@pytest.mark.parametrize("dynamic", [None, True])
def test_a_compiled_function_follows_its_numbers(dynamic, place):
    def function(x, weight, axis):
        return papilio.convolve(x, [1.0, weight], axes=axis, boundary=weight)

    compiled = torch.compile(function, backend="aot_eager", fullgraph=True, dynamic=dynamic)
    x = torch.arange(6.0, device=place).reshape(2, 3)
    for numbers in ((0.5, 0), (1.5, 1), (2.5, 1), (0.5, 0)):
        assert_close(compiled(x, *numbers), function(x, *numbers))


def test_a_swapped_array_under_a_memory_limit_keeps_the_gradient(place):
    x = torch.ones(3, device=place, requires_grad=True)
    papilio.convolve(x, np.array([1, 2], ">f4"), max_memory=2**24).sum().backward()
    assert x.grad.tolist() == [3, 3, 3]


def test_inductor_runs_both_passes(place):
    x, k = tensors(CASES["causal"], place)
    result, g = torch.compile(causal, fullgraph=True)(x, k), torch.randn_like(x)
    assert_close(result, causal(x, k))
    assert_close(torch.autograd.grad(result, (x, k), g), torch.autograd.grad(causal(x, k), (x, k), g))


def test_the_example_learns_as_its_torch_fft_form_does(place, monkeypatch, capsys):
    # Inductor takes most of a minute to compile the rest of the model for a CPU.
    backend = "aot_eager" if place == "cpu" else "inductor"
    options = ["--device", place, "--backend", backend, "--length", "128", "--steps", "100"]
    monkeypatch.setattr(sys, "argv", ["train.py", *options])
    runpy.run_path(str(ROOT / "examples" / "python" / "train.py"), run_name="__main__")
    _, ours, theirs = np.loadtxt(capsys.readouterr().out.splitlines(), skiprows=1).T
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)
    assert ours[-1] < 0.1 * ours[0]


def test_the_manual_shows_what_comes():
    import_framework("jax")
    page = (ROOT / "docs" / "learning.md").read_text(encoding="utf-8")
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(page, {}, "", None, 0)
    )
    assert (failed, attempted > 0) == (0, True)


def test_an_exported_program_runs_in_another_process(place, run_python, tmp_path):
    class Layer(torch.nn.Module):
        def forward(self, x, k):
            return causal(x, k)

    inputs = tuple(x.detach() for x in tensors(CASES["causal"], place))
    program = torch.export.export(Layer(), inputs, dynamic_shapes=({2: torch.export.Dim.DYNAMIC}, None))
    torch.export.save(program, tmp_path / "layer.pt2")
    script = f"""
        import warnings
        warnings.simplefilter("ignore")
        import papilio.torch, torch
        layer = torch.export.load("layer.pt2").module()
        x, k = (torch.ones(shape, dtype=torch.float64, device="{place}") for shape in ((2, 3, 6), (1, 3, 4)))
        y = layer(x, k.requires_grad_())
        y.sum().backward()
        print(y[0, 0].round().tolist(), k.grad[0, 0].round().tolist())
    """
    assert run_python(script, cwd=tmp_path) == "[1.0, 2.0, 3.0, 4.0, 4.0, 4.0] [12.0, 10.0, 8.0, 6.0]"


@pytest.mark.cuda
def test_a_cuda_graph_replays_a_training_step(cuda):
    x, k = tensors(CASES["causal"]._replace(shapes=[(4, 3, 512), (1, 3, 256)]), "cuda")
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        with_gradients(spectral_layer, [x, k])
    with torch.cuda.graph(graph, stream=stream):
        captured = with_gradients(spectral_layer, [x, k])
    with torch.no_grad():
        x.copy_(x.flip(2))
    graph.replay()
    assert_close(captured, with_gradients(spectral_layer, [y.detach().requires_grad_() for y in (x, k)]))


@pytest.mark.cuda
def test_compile_leaves_calls_that_wait_out_of_its_cuda_graphs(cuda):
    def function(x, k):
        return causal(x, k) + papilio.convolve(x, k, "same", axes=2, exact=True)

    torch.compiler.reset()
    for layer in (causal, function):
        compiled = torch.compile(layer, mode="reduce-overhead", fullgraph=True)
        for seed in range(4):
            inputs = tensors(CASES["causal"], "cuda", seed)
            torch.compiler.cudagraph_mark_step_begin()
            assert_close(with_gradients(compiled, inputs), with_gradients(layer, inputs))
