"""Refuses the modes of PyTorch that would drop a derivative, or record a call without its work."""

from typing import Any

_ADVICE = "call Papilio outside it, or wrap the call in torch.library.custom_op"


def check_tensor(torch: Any, name: str, tensor: Any) -> None:
    """PyTorch sees only the empty tensor that a call allocates, and nothing of how it is filled."""
    if mode := _recording_mode(torch):
        raise TypeError(f"{name} is a tensor under {mode}, which cannot see what Papilio does; {_ADVICE}")
    if type(tensor) is not torch.Tensor:
        if not isinstance(tensor, torch.Tensor):
            raise TypeError(
                f"{name} is being traced by torch.fx, which cannot see what Papilio does; {_ADVICE}"
            )
        if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(
                f"{name} is a {type(tensor).__name__}, whose memory need not hold its values; "
                "pass a plain tensor"
            )
    if tensor.requires_grad and torch.is_grad_enabled():
        raise TypeError(f"{name} requires a gradient, which would be lost; pass {name}.detach()")
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise TypeError(f"{name} has a forward-mode tangent, which would be lost; pass {name}.detach()")


def _recording_mode(torch: Any) -> str | None:
    """Modes that only observe, such as a counter of operations, do no harm."""
    state = torch._C
    if state._is_tracing():
        return "torch.jit.trace"
    if state._are_functorch_transforms_active():
        return "a transform of torch.func"
    if state._len_torch_dispatch_stack() or state._is_torch_function_mode_enabled():
        keys = state._TorchDispatchModeKey
        if state._dispatch_tls_is_dispatch_key_included(state.DispatchKey.PreDispatch) or any(
            state._get_dispatch_mode(key) is not None for key in (keys.PROXY, keys.FAKE, keys.FUNCTIONAL)
        ):
            return "make_fx, torch.export or a mode of fake tensors"
    return None
