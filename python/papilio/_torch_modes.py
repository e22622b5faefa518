"""Tells when PyTorch must see a call. It does not import PyTorch."""

import operator
from typing import Any

_ADVICE = "call Papilio outside it, or trace with torch.export"


def is_symbolic(size: object) -> bool:
    return type(size).__name__ == "SymInt"


def to_size(size: Any) -> int:
    """As operator.index, which would tie a compiled graph to the present value of a symbolic size."""
    kept: int = size if is_symbolic(size) else operator.index(size)
    return kept


def example_of(size: Any) -> int:
    """The value that a size has while it is traced. One that depends on data has none, and counts as 2."""
    if not is_symbolic(size):
        return operator.index(size)
    return 2 if size.node.hint is None else int(size.node.hint)


def refuse_old_tracers(torch: Any, name: str, tensor: Any) -> None:
    """Neither follows sizes as the checks of a call need."""
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"{name} is being traced by torch.fx, which cannot see what Papilio does; {_ADVICE}")
    if torch._C._is_tracing():
        raise TypeError(
            f"{name} is a tensor under torch.jit.trace, which cannot see what Papilio does; {_ADVICE}"
        )


def why_traced(torch: Any, tensor: Any) -> str | None:
    """Of a plain call PyTorch sees only the empty tensor that it allocates. Says why that would not do."""
    if mode := _recording_mode(torch):
        return f"is a tensor under {mode}"
    if (
        type(tensor) is not torch.Tensor
        and type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    ):
        return f"is a {type(tensor).__name__}"
    if tensor.requires_grad and torch.is_grad_enabled():
        return "requires a gradient"
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        return "has a forward-mode tangent"
    return None


def _recording_mode(torch: Any) -> str | None:
    """Modes that only observe, such as a counter of operations, do no harm."""
    state = torch._C
    if state._are_functorch_transforms_active():
        return "a transform of torch.func"
    if state._len_torch_dispatch_stack() or state._is_torch_function_mode_enabled():
        keys = state._TorchDispatchModeKey
        if state._dispatch_tls_is_dispatch_key_included(state.DispatchKey.PreDispatch) or any(
            state._get_dispatch_mode(key) is not None for key in (keys.PROXY, keys.FAKE, keys.FUNCTIONAL)
        ):
            return "make_fx, torch.export or a mode of fake tensors"
    return None
