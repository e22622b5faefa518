"""Takes one call from the caller's arrays to the extension and back."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._libraries import ForeignArray, as_foreign, export
from ._numpy import OFFERED_TYPES, Array, is_ready, to_input, to_output
from ._repeat import LEGACY_STREAM, PER_THREAD_STREAM

_Made = TypeVar("_Made")

# Tells a producer of DLPack that its consumer runs on the same stream.
_NO_WAIT = -1


@dataclass(frozen=True, slots=True)
class Operation:
    # Takes the inputs, then out, device, threads and stream, then the options.
    run: Callable[..., Any]
    input_names: tuple[str, ...]
    # Takes the place of `convert_and_call`.
    convert: Callable[..., Any] | None = None
    # Makes the result in `convert_and_call` as numpy.empty does, whatever the kind of the inputs.
    allocate: Callable[..., Array] | None = None


def call(
    operation: Operation,
    inputs: tuple[object, ...],
    out: Any,
    device: str | None,
    threads: int | None,
    options: tuple[object, ...],
) -> Any:
    """Runs `operation`, and gives `out` or a new array of the inputs' kind."""
    for value in inputs:
        # A plain array is known to be ready without the cost of a call.
        if type(value) is not np.ndarray or not (
            (value.dtype in OFFERED_TYPES and value.flags.carray) or is_ready(value)
        ):
            break
    else:
        if out is None:
            return operation.run(*inputs, np.empty, device, threads, 0, *options)
        if is_ready(out) and out.flags.writeable:
            return operation.run(*inputs, out, device, threads, 0, *options)
    return (operation.convert or convert_and_call)(operation, inputs, out, device, threads, options)


def convert_and_call(
    operation: Operation,
    inputs: tuple[Any, ...],
    out: Any,
    device: str | None,
    threads: int | None,
    options: tuple[object, ...],
) -> Any:
    """Does the work of `call` where the extension cannot take some array as it is."""
    arrays = [
        value if is_ready(value) else as_foreign(name, value) or to_input(name, value)
        for name, value in zip(operation.input_names, inputs, strict=True)
    ]
    target = operation.allocate if out is None else _to_target(out)
    foreign = [array for array in (*arrays, target) if isinstance(array, ForeignArray)]
    if foreign:
        result = _call_foreign(operation, arrays, target, foreign, device, threads, options)
    else:
        result = operation.run(*arrays, np.empty if target is None else target, device, threads, 0, *options)
    if out is None:
        return result
    if isinstance(target, ForeignArray):
        target.deliver()
    elif isinstance(target, np.ndarray) and not np.may_share_memory(target, out):
        np.copyto(out, target)
    return out


def prepare(
    make: Callable[[object, str | None, int], _Made], array: ForeignArray, device: str | None
) -> _Made:
    """Gives `make(capsule, device, stream)`, which must have read the array by the time that it returns."""
    if array.gpu is not None:
        _refuse_capture([array], "making a Convolver", "make it beforehand")
    with nullcontext(0) if array.gpu is None else array.current_stream() as stream:
        return make(
            array.capsule(_NO_WAIT if array.has_streams else stream), _device_for(array, device), stream
        )


def _refuse_capture(on_gpu: list[ForeignArray], cause: str, remedy: str) -> None:
    """The driver's own error would name no cause, and would spoil the capture."""
    if any(array.is_capturing() for array in on_gpu):
        raise RuntimeError(f"{cause} must wait for the GPU, so a CUDA graph cannot capture it; {remedy}")


def _device_for(array: ForeignArray, device: str | None) -> str | None:
    return f"cuda:{array.gpu}" if array.gpu is not None and device in (None, "cuda") else device


def _to_target(out: object) -> Array | ForeignArray:
    if isinstance(out, np.ndarray):
        return to_output(out)
    if (foreign := as_foreign("out", out)) is None:
        raise TypeError(f"out is of type {type(out).__name__}, but must be a NumPy, CuPy or PyTorch array")
    return foreign


def _call_foreign(
    operation: Operation,
    arrays: list[Array | ForeignArray],
    target: object,
    foreign: list[ForeignArray],
    device: str | None,
    threads: int | None,
    options: tuple[object, ...],
) -> Any:
    """The first array on a GPU, or else the first foreign one, sets the stream and the result's kind."""
    on_gpu = [array for array in foreign if array.gpu is not None]
    leader = (on_gpu or foreign)[0]
    # Only the stream's own library knows that the arrays are in use until the stream gets there.
    in_order = leader.has_streams
    for array in on_gpu:
        in_order = in_order and type(array) is type(leader)
        if array.gpu != leader.gpu:
            raise ValueError(
                f"{leader.name} is on cuda:{leader.gpu} and {array.name} is on cuda:{array.gpu}, "
                "but they must be on one device"
            )
    if on_gpu and not (in_order and len(on_gpu) == len(arrays) + (target is not None)):
        _refuse_capture(
            on_gpu,
            "a call with a list, a host array or two libraries' arrays",
            "give it only one library's arrays on the GPU",
        )
    device = _device_for(leader, device)
    result = None

    def passed(array: object) -> object:
        return array.capsule(waiting) if isinstance(array, ForeignArray) else array

    def allocate(shape: Sequence[int], dtype: str) -> object:
        nonlocal result
        result = leader.empty(shape, dtype)
        return export(result, waiting if on_gpu else None)

    with leader.current_stream() if on_gpu else nullcontext(0) as stream:
        # PyTorch refuses to order its work before the per-thread stream, but that follows the legacy one.
        waiting = _NO_WAIT if in_order else LEGACY_STREAM if stream == PER_THREAD_STREAM else stream
        try:
            written = allocate if target is None else passed(target)
            filled = operation.run(*map(passed, arrays), written, device, threads, stream, *options)
        finally:
            if leader.gpu is not None and not in_order:
                _core.synchronize(leader.gpu, stream)
    return leader.adopt(result) if target is None else filled
