"""Registers the operators with PyTorch, as torch.ops.papilio.*, with their rules.

Each takes its tensors, and then an Operator's `sizes` and `text`, which describe the call in any process.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from . import _core, _rules
from ._call import Operation, call_foreign
from ._entry import entry_point, repeatable
from ._libraries import TorchTensor, as_foreign, library_of, split_masked_tensor
from ._numpy import to_input, type_name
from ._operators import KINDS, Operator, Shape, Spec

_type_name = cache(type_name)
_parse = _rules.cached(Operator.parse)


class _Framework:
    def adopt(self, names: Sequence[str], values: Sequence[Any]) -> list[Any]:
        tensors = list(map(_as_tensor, names, values))
        leader_name, leader = min(zip(names, tensors, strict=True), key=lambda named: named[1].is_cpu)
        for index, (name, tensor) in enumerate(zip(names, tensors, strict=True)):
            if tensor.is_cpu and not leader.is_cpu:
                tensors[index] = tensor.to(leader.device)
            elif tensor.device != leader.device:
                raise ValueError(
                    f"{leader_name} is on {leader.device} and {name} is on {tensor.device}, "
                    "but they must be on one device"
                )
            if library_of(values[index]) is None:
                tensors[index]._is_papilio_constant = True
        return tensors

    def bind(self, operator: Operator, *inputs: Any) -> Any:
        return _applier(operator)(*inputs)

    def spec(self, x: Any) -> Spec:
        return Spec((*x.shape,), _type_name(x.dtype))

    def astype(self, x: Any, dtype: str) -> Any:
        return x.to(getattr(torch, dtype))

    def zeros(self, spec: Spec, like: Any) -> Any:
        return like.new_zeros(spec.shape, dtype=getattr(torch, spec.dtype))

    def arange(self, length: int, like: Any) -> Any:
        return torch.arange(length, device=like.device)

    def pad(self, x: Any, axis: int, before: int, after: int) -> Any:
        return torch.nn.functional.pad(x, (0, 0) * (-axis - 1) + (before, after))

    def flip(self, x: Any, axes: tuple[int, ...]) -> Any:
        return x.flip(axes)

    def moveaxis(self, x: Any, source: tuple[int, ...], target: tuple[int, ...]) -> Any:
        return x.movedim(source, target)

    def broadcast_to(self, x: Any, shape: Shape) -> Any:
        return x.expand(shape)

    def map(self, function: Callable[..., Any], batches: Sequence[Any]) -> Any:
        return torch.stack([function(*items) for items in zip(*batches, strict=True)])


FRAMEWORK: _rules.Framework = _Framework()


def _as_tensor(name: str, value: Any) -> Any:
    if library_of(value) is None:
        # The copy has no negative strides, and does not change before the backward pass.
        return torch.from_numpy(to_input(name, value).copy())
    if not isinstance(value, torch.Tensor) or value.is_nested or value.layout is not torch.strided:
        raise TypeError(
            f"{name} is of type {type(value).__name__}, but beside a tensor that is traced or differentiated "
            "it must be a dense tensor, a NumPy array or a list"
        )
    unmasked = split_masked_tensor(name, value) and as_foreign(name, value)
    return unmasked.array if unmasked else value


@_rules.cached
def _applier(operator: Operator) -> Callable[..., Any]:
    """Gives a function that applies an operator. A repeated call on plain tensors skips the dispatcher."""

    @repeatable
    def apply(*tensors: Any) -> Any:
        waits = operator.waits([_type_name(x.dtype) for x in tensors])
        return _OVERLOADS[operator.name, waits](*tensors, operator.sizes, operator.text)

    return apply


@lru_cache(maxsize=1024)
def _runner(name: str, text: str, *sizes: int) -> Callable[..., Any]:
    """Gives a function that runs an operator on plain tensors, out of PyTorch's sight."""
    operator = _parse(name, sizes, text)
    operation, options = Operation(getattr(_core, name), KINDS[name][1]), operator.arguments()

    @repeatable
    def run(*tensors: Any) -> Any:
        arrays = list(map(TorchTensor.unchecked, operation.input_names, tensors))
        return call_foreign(operation, arrays, None, arrays, operator.device, operator.threads, options)

    return run


def _run(name: str, *arguments: Any) -> Any:
    return _runner(name, arguments[-1], *arguments[-2])(*arguments[:-2])


def _fake(name: str, *arguments: Any) -> Any:
    *tensors, sizes, text = arguments
    result = Operator.parse(name, sizes, text).result(list(map(FRAMEWORK.spec, tensors)))
    return tensors[0].new_empty(result.shape, dtype=getattr(torch, result.dtype))


def _vmap(name: str, _: object, axes: Sequence[int | None], *arguments: Any) -> tuple[Any, int]:
    *tensors, sizes, text = arguments
    return _rules.batched(FRAMEWORK, Operator.parse(name, sizes, text), tensors, axes[: len(tensors)]), 0


class _Call(NamedTuple):
    """What a node keeps for its backward pass, and for `shortcut_to`."""

    operator: Operator
    specs: tuple[Spec, ...]
    # For each input, the tensor if it was made from a list or a NumPy array, and else None.
    constants: tuple[Any, ...]


class _Step(NamedTuple):
    call: _Call
    run: Callable[..., Any]
    # The call's tensors, if the node's inputs are these without their tangents.
    tensors: tuple[Any, ...] = ()


class Papilio(_SingleLevelFunction):  # type: ignore[misc]
    """A node of autograd. Function itself would hand it to torch.func, which has by then had its turn."""

    _compiled_autograd_key = staticmethod(torch.autograd.Function._compiled_autograd_key)

    @staticmethod
    def forward(ctx: Any, step: _Step, *inputs: Any) -> Any:
        tensors = step.tensors or inputs
        ctx.call = step.call
        if len(tensors) == 1:
            ctx.sources = (id(tensors[0]),)
        else:
            a, b = tensors
            ctx.sources = id(a), id(b)
            # The gradient of each input needs only the other.
            ctx.save_for_backward(b if a.requires_grad else None, a if b.requires_grad else None)
        return step.run(*inputs)

    @staticmethod
    @entry_point
    def backward(ctx: Any, g: Any) -> tuple[Any, ...]:
        operator, specs, _ = ctx.call
        gradients = [None]
        for index, other in enumerate(ctx.saved_tensors or (None,)):
            is_needed = ctx.needs_input_grad[1 + index]
            gradients.append(
                _rules.adjoint(FRAMEWORK, operator, specs, index, g, other) if is_needed else None
            )
        return tuple(gradients)


def shortcut_to(result: Any, *tensors: Any) -> Callable[..., Any] | None:
    """If `result` is one operator's on just these tensors, gives a function that does the same to others."""
    node = result.grad_fn
    if type(node) is not Papilio._backward_cls:
        return None
    operator, _, constants = node.call
    sources = [source for source, constant in zip(node.sources, constants, strict=True) if constant is None]
    if sources != list(map(id, tensors)) or len({*sources}) < len(sources):
        return None
    apply = partial(Papilio.apply, _Step(node.call, _runner(operator.name, operator.text, *operator.sizes)))
    if len(sources) == len(constants):
        return apply
    first, second = constants

    def apply_with_constant(x: Any) -> Any:
        # A graph would outlive the constant.
        if x.is_cuda and torch.cuda.is_current_stream_capturing():
            raise RuntimeError(
                "a CUDA graph cannot capture a call with a list or a host array; give it tensors on the GPU"
            )
        return apply(x, second) if first is None else apply(first, x)

    return apply_with_constant


@contextmanager
def noticing_tangents(tensors: Sequence[Any]) -> Iterator[None]:
    """A compiled graph enters forward mode without telling forward_ad, which calls ask for its speed."""
    is_unnoticed = forward_ad._current_level < 0 and any(
        forward_ad.unpack_dual(x, level=0).tangent is not None for x in tensors
    )
    if is_unnoticed:
        forward_ad._current_level = 0
    try:
        yield
    finally:
        if is_unnoticed:
            forward_ad._current_level = -1


# For each set of dispatch keys, whether only a device's kernel follows autograd.
_ends_in_kernel: dict[int, bool] = {}


def _autograd(overload: Any, name: str, keys: Any, *arguments: Any) -> Any:
    """Does what PyTorch generates for its own operators, and so serves each level of torch.func too.

    register_autograd has no forward mode, and a Function's jvp loses the tangents of outer levels.
    """
    tensors = arguments[:-2]
    needs_gradient = torch.is_grad_enabled() and torch._C._any_requires_grad(*tensors)
    if (is_last := _ends_in_kernel.get(keys.raw_repr())) is None:
        following = (keys & torch._C._after_autograd_keyset).highestPriorityTypeId()
        is_last = _ends_in_kernel[keys.raw_repr()] = following.name in ("CPU", "CUDA")
    if is_last and not needs_gradient and forward_ad._current_level < 0:
        return _runner(name, arguments[-1], *arguments[-2])(*tensors)

    operator = _parse(name, tuple(arguments[-2]), arguments[-1])
    # Level 0 is the only one.
    primals, tangents = zip(*(forward_ad.unpack_dual(x, level=0) for x in tensors), strict=True)
    has_tangent = any(change is not None for change in tangents)
    if needs_gradient or has_tangent:
        _rules.check_differentiable(operator)
    with torch._C._AutoDispatchBelowAutograd():
        result = overload.redispatch(keys & torch._C._after_autograd_keyset, *arguments)
    if needs_gradient:
        constants = tuple(x if hasattr(x, "_is_papilio_constant") else None for x in tensors)
        call = _Call(operator, tuple(map(FRAMEWORK.spec, tensors)), constants)
        step = _Step(call, lambda *_: result, tensors)
        with enable_single_level_autograd_function():
            result = Papilio.apply(step, *(primals if has_tangent else tensors))
    if has_tangent:
        result = forward_ad.make_dual(result, _rules.tangent(FRAMEWORK, operator, primals, tangents), level=0)
    return result


def _define(name: str, waits: bool) -> Any:
    """torch.compile leaves the overload "waiting" out of its CUDA graphs."""
    full_name = f"{name}.waiting" if waits else name
    inputs = "".join(f"Tensor {input_name}, " for input_name in KINDS[name][1])
    tags = [torch.Tag.pt2_compliant_tag, *([torch.Tag.cudagraph_unsafe] if waits else [])]
    _LIBRARY.define(f"{full_name}({inputs}SymInt[] sizes, str options) -> Tensor", tags=tags)
    overload = getattr(getattr(torch.ops.papilio, name), "waiting" if waits else "default")
    for device in ("CPU", "CUDA"):
        _LIBRARY.impl(full_name, partial(_run, name), device)
    _LIBRARY.impl(full_name, partial(_autograd, overload, name), "Autograd", with_keyset=True)
    torch.library.register_fake(overload, partial(_fake, name), lib=_LIBRARY)
    torch.library.register_vmap(overload, partial(_vmap, name), lib=_LIBRARY)
    return overload


_LIBRARY = torch.library.Library("papilio", "DEF")
_OVERLOADS = {(name, waits): _define(name, waits) for name in KINDS for waits in (False, True)}
