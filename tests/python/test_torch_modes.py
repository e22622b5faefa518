"""Each mode of PyTorch sees a call, or is refused; and torch.compile runs the rest between its graphs."""

import numpy as np
import pytest
from framework_cases import import_framework

import papilio

torch = import_framework("torch")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

CONVOLVER = papilio.Convolver([1.0, 2.0], 4, "float32")
# Each takes a float32 tensor of four cells.
FOLLOWED = {
    "a": lambda x: papilio.convolve(x, [1.0, 2.0]),
    "b": lambda x: papilio.correlate([1.0, 2.0], x),
    "a convolver's a": lambda x: CONVOLVER(x),
    "signal": lambda x: papilio.signal.fftconvolve(x, [1.0, 2.0]),
    "fft": lambda x: papilio.fft.fft(x).real,
    "bit_reverse": lambda x: papilio.bit_reverse(x),
}
REFUSED = {
    "out": lambda x: papilio.convolve([1.0] * 4, [2.0], out=x),
    "beside out": lambda x: torch.as_tensor(papilio.convolve(x, [2.0], out=np.empty(4))),
    "boundary": lambda x: torch.as_tensor(papilio.convolve([1.0], [1.0, 2.0], boundary=x[0])),
    "boundary beside a": lambda x: papilio.convolve(x, [1.0, 2.0], boundary=x[0]),
    "rows of a list": lambda x: torch.as_tensor(papilio.convolve([x, x], [[1.0]])),
    "cells of a list": lambda x: papilio.convolve([x[0], 1.0], x),
    "a convolver's b": lambda x: torch.as_tensor(papilio.Convolver(x, 1, float)([1.0])),
    "ndimage": lambda x: papilio.ndimage.gaussian_filter(x, 1),
    "fillvalue": lambda x: torch.as_tensor(papilio.signal.convolve2d([[1.0]], [[1, 2]], fillvalue=x[0])),
}
WITHOUT_DERIVATIVE = {
    "interpolate": lambda x: papilio.convolve(x, [1.0, 2.0], nan="interpolate"),
    "clip": lambda x: papilio.convolve(x, [1.0, 2.0], dtype="uint8", clip=True).float(),
    "match_template": lambda x: papilio.match_template(x, [1.0, 2.0]),
}
TRACERS = ["make_fx", "make_fx before dispatch", "make_fx with symbols", "export"]


def with_tangent(function, x):
    with torch.autograd.forward_ad.dual_level(), torch.no_grad():
        return function(torch.autograd.forward_ad.make_dual(x, torch.ones_like(x)))


def traced_by_make_fx(**options):
    from torch.fx.experimental.proxy_tensor import make_fx

    return lambda function, x: make_fx(function, **options)(x)


def among_fake_tensors(function, x):
    from torch._subclasses import FakeTensorMode

    with FakeTensorMode(allow_non_fake_inputs=True):
        return function(x)


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


MODES = {
    "backward": lambda function, x: function(x.requires_grad_()),
    "dual": with_tangent,
    "grad": lambda function, x: torch.func.grad(lambda x: function(x).sum())(x),
    "jvp": lambda function, x: torch.func.jvp(function, (x,), (x,)),
    "vmap": lambda function, x: torch.func.vmap(function)(x[None]),
    "functionalize": lambda function, x: torch.func.functionalize(function)(x),
    "make_fx": traced_by_make_fx(),
    "make_fx before dispatch": traced_by_make_fx(pre_dispatch=True),
    "make_fx with symbols": traced_by_make_fx(tracing_mode="symbolic"),
    "export": lambda function, x: torch.export.export(Module(function), (x,), strict=False),
    "fake mode": among_fake_tensors,
}


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
@pytest.mark.parametrize("call", REFUSED.values(), ids=REFUSED)
def test_a_tensor_that_is_no_input_of_an_operator_is_refused(mode, call):
    with pytest.raises(TypeError, match="would be lost"):
        mode(call, torch.arange(4.0))


@pytest.mark.parametrize("mode", ["backward", "dual", "grad", "jvp"])
@pytest.mark.parametrize("call", WITHOUT_DERIVATIVE.values(), ids=WITHOUT_DERIVATIVE)
def test_a_missing_derivative_is_refused(mode, call):
    with pytest.raises(TypeError, match="derivative would be lost"):
        MODES[mode](call, torch.arange(4.0))


@pytest.mark.parametrize("mode", TRACERS)
def test_a_trace_replays_the_work(mode):
    calls = [*FOLLOWED.values(), *WITHOUT_DERIVATIVE.values(), lambda x: papilio.ntt(x.long(), 17).float()]

    def every_call(x):
        return torch.cat([call(x) for call in calls])

    traced = MODES[mode](every_call, torch.zeros(4))
    x = torch.tensor([3.0, 1.0, 4.0, 1.0])
    torch.testing.assert_close((traced.module() if mode == "export" else traced)(x), every_call(x))


def test_stand_ins_for_tensors():
    from torch._subclasses import FakeTensorMode

    assert papilio.fft.rfft(FakeTensorMode().from_tensor(torch.ones(6))).shape == (4,)
    with pytest.raises(TypeError, match=r"traced by torch\.fx"):
        torch.fx.symbolic_trace(FOLLOWED["a"])
    with pytest.raises(TypeError, match="a dense tensor"):
        papilio.convolve(torch.nested.nested_tensor([torch.ones(2)], layout=torch.jagged), [[1.0]])


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no torch.jit.trace")
def test_jit_trace_is_refused():
    with pytest.raises(TypeError, match="cannot see what Papilio does"):
        torch.jit.trace(FOLLOWED["a"], torch.ones(4))


def test_modes_that_lose_nothing_are_taken():
    from torch.utils.flop_counter import FlopCounterMode

    x = torch.arange(4.0)
    modes = (
        torch.inference_mode(),
        torch.device("cpu"),
        FlopCounterMode(display=False),
        torch.autograd.forward_ad.dual_level(),
    )
    for mode in modes:
        with mode:
            assert CONVOLVER(x).tolist() == [0, 1, 4, 7, 6]


def test_lazy_signs_and_parameters_in_a_list_are_read_right():
    with torch.no_grad():
        rows = [torch.tensor([1j]).conj(), torch.nn.Parameter(torch.tensor([2j]))]
        assert papilio.convolve(rows, [[1]]).tolist() == [[-1j], [2j]]


def test_a_shift_keeps_its_derivative():
    x = torch.arange(4.0, requires_grad=True)
    papilio.fft.fftshift(x)[0].backward()
    assert x.grad.tolist() == [0, 0, 1, 0]


def test_a_function_with_its_own_derivatives_may_call():
    class Doubled(torch.autograd.Function):
        @staticmethod
        def forward(x):
            return papilio.convolve(x, torch.tensor([2.0]))

        setup_context = staticmethod(lambda *_: None)
        backward = jvp = staticmethod(lambda _, change: 2 * change)

    x = torch.ones(2)
    assert torch.func.grad(lambda x: Doubled.apply(x).sum())(x).tolist() == [2, 2]
    assert with_tangent(Doubled.apply, x).tolist() == [2, 2]


def test_a_custom_operator_may_call():
    @torch.library.custom_op("papilio_test::smooth", mutates_args=())
    def smooth(x: torch.Tensor) -> torch.Tensor:
        return CONVOLVER(x)

    assert MODES["make_fx"](lambda x: smooth(x), torch.zeros(4))(torch.arange(4.0)).tolist() == [
        0,
        1,
        4,
        7,
        6,
    ]


FIELD = papilio.Field(17)
COMPILED = (
    FOLLOWED
    | REFUSED
    | {
        "objects": lambda x: torch.tensor(papilio.convolve(x.long(), [2**62], dtype=object)[-1] / 2**62),
        "new field": lambda x: papilio.Field(97).add(x.long(), 1).float(),
        "ntt": lambda x: papilio.intt(papilio.ntt(x.long(), 17), 17).float(),
        "field": lambda x: FIELD.mul(x.long(), papilio.Field(97).modulus + FIELD.shift).float(),
        "numpy": lambda x: torch.from_numpy(papilio.signal.convolve(x.numpy(), np.ones(2))),
        "helpers": lambda x: (
            papilio.fft.fftshift(x) * papilio.fft.next_fast_len(13) * papilio.fft.fftfreq(4)[1]
        ),
    }
)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("call", COMPILED.values(), ids=COMPILED)
def test_compile_gives_what_a_plain_call_does(call):
    def model(x):
        return call(x + 1) * 2

    torch.compiler.reset()
    compiled = torch.compile(model, backend="aot_eager")
    for x in (torch.arange(4.0), torch.tensor([3.0, 1.0, 4.0, 1.0])):
        assert torch.equal(compiled(x), model(x))


def test_a_call_between_graphs_keeps_its_gradient():
    torch.compiler.reset()
    x = torch.ones(4, requires_grad=True)
    torch.compile(lambda x: CONVOLVER(2 * x).sum(), backend="aot_eager")(x).backward()
    assert x.grad.tolist() == [6, 6, 6, 6]
    with pytest.raises(TypeError, match="would be lost"):
        torch.compile(REFUSED["boundary beside a"], backend="aot_eager")(x)


def test_the_first_call_may_be_compiled(run_python):
    script = """
        import papilio, torch
        model = torch.compile(lambda x: papilio.convolve(x + 1, [1, 10]) * 2, backend="eager", fullgraph=True)
        direct = torch.compile(papilio.convolve, backend="eager")
        print(model(torch.arange(2)).tolist(), direct(torch.arange(2), [1, 10]).tolist())
    """
    assert run_python(script) == "[2, 24, 40] [0, 1, 10]"
