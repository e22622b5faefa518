"""What the extension needs to know of arrays to repeat a call without Python. See python/src/repeats.hpp."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from . import _core

# DLPack and the CUDA driver both give the two default streams these numbers.
LEGACY_STREAM, PER_THREAD_STREAM = 1, 2


class ArrayKind(NamedTuple):
    """If one of these gives None or raises an exception, the call goes the usual way."""

    # Takes a shape, a dtype, and an array that lies in the wanted place.
    empty: Callable[..., Any]
    # Gives an array's address, True if it needs a gradient, and all else about it that a call depends on.
    describe: Callable[[Any], tuple[object, ...] | None] | None = None
    # Gives the stream on which to use an array.
    stream: Callable[[Any], int | None] | None = None
    note_written: Callable[[Any], None] | None = None
    # Takes the result and the arrays of a call that needs a gradient. Gives a function of such arrays that
    # does the same.
    shortcut: Callable[..., Any] | None = None


@cache
def learn_cupy() -> None:
    import cupy

    ndarray, current_stream, current_device = (
        cupy.ndarray,
        cupy.cuda.get_current_stream,
        cupy.cuda.runtime.getDevice,
    )

    def describe(array: Any) -> tuple[object, ...]:
        memory = array.data
        return memory.ptr, False, memory.device_id, array.dtype, array.shape, array.strides

    def stream(array: Any) -> int | None:
        gpu = array.data.device_id
        return (current_stream(gpu).ptr or LEGACY_STREAM) if gpu == current_device() else None

    _core.add_array_kind(ndarray, *ArrayKind(lambda shape, dtype, _: ndarray(shape, dtype), describe, stream))


@cache
def learn_torch() -> None:
    import torch

    state, forward_ad = torch._C, torch.autograd.forward_ad

    def describe(tensor: Any) -> tuple[object, ...] | None:
        if tensor.is_neg() or tensor.is_conj():
            return None
        place = tensor.get_device() if tensor.is_cuda else tensor.is_cpu
        needs_gradient = tensor.requires_grad and torch.is_grad_enabled()
        return tensor.data_ptr(), needs_gradient, place, tensor.dtype, (*tensor.shape,), tensor.stride()

    def stream(tensor: Any) -> int | None:
        if (
            state._is_tracing()
            or state._are_functorch_transforms_active()
            or state._len_torch_dispatch_stack()
            or state._is_torch_function_mode_enabled()
            or forward_ad._current_level >= 0
        ):
            return None
        return (
            (state._cuda_getCurrentRawStream(tensor.get_device()) or LEGACY_STREAM) if tensor.is_cuda else 0
        )

    def note_written(tensor: Any) -> None:
        if not tensor.is_inference():
            torch.autograd.graph.increment_version(tensor)

    def shortcut(result: Any, *tensors: Any) -> Any:
        from ._torch import shortcut_to

        return shortcut_to(result, *tensors) if type(result) is torch.Tensor else None

    kind = ArrayKind(
        lambda shape, dtype, like: like.new_empty(shape, dtype=dtype),
        describe,
        stream,
        note_written,
        shortcut,
    )
    _core.add_constant_type(torch.dtype)
    for tensor_type in (torch.Tensor, torch.nn.Parameter):
        _core.add_array_kind(tensor_type, *kind)


_core.add_array_kind(np.ndarray, *ArrayKind(np.empty))
for _constant_type in (np.dtype, type, _core.Field):
    _core.add_constant_type(_constant_type)
