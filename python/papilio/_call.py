"""Takes one call from the caller's arrays to the extension and back."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._libraries import ForeignArray, TracedError, as_foreign, export, is_traced
from ._numpy import OFFERED_TYPES, Array, is_ready, native_type, to_input, to_output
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
    coefficients: object = None,
) -> Any:
    """Does the work of `call` where the extension cannot take some array as it is.

    `coefficients` is the second output of `lde`, which the operation takes after its inputs.
    """
    try:
        arrays = [
            value if is_ready(value) else as_foreign(name, value) or to_input(name, value)
            for name, value in zip(operation.input_names, inputs, strict=True)
        ]
    except TracedError:
        if not any(map(is_traced, inputs)):
            raise
        arrays = []
    if not arrays:
        from ._traced import call_traced

        return call_traced(operation, inputs, out, device, threads, options)
    if coefficients is not None:
        arrays.append(_to_target("coefficients", coefficients))
    target = operation.allocate if out is None else _to_target("out", out)
    foreign = [array for array in (*arrays, target) if isinstance(array, ForeignArray)]
    if foreign:
        result = call_foreign(operation, arrays, target, foreign, device, threads, options)
    else:
        result = operation.run(*arrays, np.empty if target is None else target, device, threads, 0, *options)
    if coefficients is not None:
        _deliver(arrays[-1], coefficients)
    if out is None:
        return result
    _deliver(target, out)
    return out


def prepare(
    kind: str, make: Callable[[object, str | None, int], _Made], b: Any, device: str | None
) -> tuple[_Made, Array, str | None]:
    """Calls `make(array, device, stream)`, which must have read `b` by the time that it returns.

    Gives its result, then a copy of `b` on the host and the device, from which that can be made again.
    """
    array = as_foreign("b", b)
    if array is None:
        copy = b.astype(native_type("b", b), order="C")
        return make(copy, device, 0), copy, device
    if array.gpu is not None:
        refuse_capture([array], f"making a {kind}", "make it beforehand")
    device = _device_for(array, device)
    with nullcontext(0) if array.gpu is None else array.current_stream() as stream:
        made = make(array.capsule(_NO_WAIT if array.has_streams else stream), device, stream)
    return made, array.to_host().copy(), device


def refuse_capture(on_gpu: list[ForeignArray], cause: str, remedy: str) -> None:
    """The driver's own error would name no cause, and would spoil the capture."""
    if any(array.is_capturing() for array in on_gpu):
        raise RuntimeError(f"{cause} must wait for the GPU, so a CUDA graph cannot capture it; {remedy}")


def _device_for(array: ForeignArray, device: str | None) -> str | None:
    return f"cuda:{array.gpu}" if array.gpu is not None and device in (None, "cuda") else device


def _to_target(name: str, out: object) -> Array | ForeignArray:
    if isinstance(out, np.ndarray):
        return to_output(name, out)
    if (foreign := as_foreign(name, out, is_output=True)) is None:
        raise TypeError(f"{name} is of type {type(out).__name__}, but must be a NumPy, CuPy or PyTorch array")
    return foreign


def _deliver(target: object, out: Any) -> None:
    """Fills `out`, if the array from `_to_target` only stood in for it."""
    if isinstance(target, ForeignArray):
        target.deliver()
    elif isinstance(target, np.ndarray) and not np.may_share_memory(target, out):
        np.copyto(out, target)


def call_foreign(
    operation: Operation,
    arrays: Sequence[Array | ForeignArray],
    target: object,
    foreign: Sequence[ForeignArray],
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
        refuse_capture(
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
