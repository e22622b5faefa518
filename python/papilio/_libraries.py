"""What differs between CuPy, PyTorch and JAX. None of them is imported until one of its arrays is seen."""

import importlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from . import _core

# Device types of DLPack.
_CPU, _CUDA, _CUDA_PINNED, _CUDA_MANAGED = 1, 2, 3, 13

# DLPack and the CUDA driver both give the legacy default stream this number.
_DEFAULT_STREAM = 1


def export(array: Any, stream: int | None) -> object:
    """Gives a DLPack capsule of the array's own memory, versioned if its library knows of versions."""
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:
        return array.__dlpack__(stream=stream)


class ForeignArray(ABC):
    """An argument that is another library's array."""

    # Whether the library orders the use and the reuse of its arrays' memory by a stream that we can join.
    has_streams: ClassVar[bool] = True
    fourier_name: ClassVar[str]

    def __init__(self, name: str, array: Any) -> None:
        self.name = name
        self.array = array
        try:
            kind, index = array.__dlpack_device__()
        except (BufferError, ValueError) as error:
            raise ValueError(f"{name} must lie whole on the host or on one CUDA device: {error}") from None
        if kind not in (_CPU, _CUDA, _CUDA_PINNED, _CUDA_MANAGED):
            raise ValueError(f"{name} is on {array.device}, but must be on the host or on a CUDA device")
        self.gpu: int | None = index if kind in (_CUDA, _CUDA_MANAGED) else None

    def capsule(self, stream: int) -> object:
        """Exports the array. Its library makes `stream` wait for the work that is pending on it."""
        try:
            return export(self.array, None if self.gpu is None else stream)
        except BufferError as error:
            raise TypeError(f"{self.name} cannot be passed through DLPack: {error}") from None

    @abstractmethod
    @contextmanager
    def current_stream(self) -> Iterator[int]:
        """Makes the array's GPU the library's current one, and gives the stream to run on there."""

    @abstractmethod
    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        """Makes a DLPack array in the place where this one is."""

    def astype(self, dtype: str) -> Any:
        """The library's own conversion."""
        return self.array.astype(dtype)

    def fourier_module(self) -> ModuleType:
        """The library's own namesake of numpy.fft."""
        return importlib.import_module(self.fourier_name)

    def adopt(self, result: Any) -> Any:
        """Gives an array from `empty`, now filled, as one of the library's."""
        return result


class _CupyArray(ForeignArray):
    fourier_name = "cupy.fft"

    @contextmanager
    def current_stream(self) -> Iterator[int]:
        import cupy

        with self.array.device:
            yield cupy.cuda.get_current_stream().ptr or _DEFAULT_STREAM

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        import cupy

        return cupy.empty(tuple(shape), dtype)


class _TorchTensor(ForeignArray):
    fourier_name = "torch.fft"

    def __init__(self, name: str, array: Any) -> None:
        import torch

        if array.requires_grad:
            if torch.is_grad_enabled():
                raise TypeError(f"{name} requires a gradient, which would be lost; pass {name}.detach()")
            array = array.detach()
        # DLPack knows nothing of these flags, and would give the values with the wrong sign.
        if array.is_neg() or array.is_conj():
            if name == "out":
                raise ValueError("out is a negated or conjugated view, but must be a plain tensor")
            array = array.resolve_neg().resolve_conj()
        super().__init__(name, array)
        if name == "out" and not array.is_inference():
            # Lets autograd notice if it has saved the values that are about to be overwritten.
            torch.autograd.graph.increment_version(array)

    @contextmanager
    def current_stream(self) -> Iterator[int]:
        import torch

        with torch.cuda.device(self.gpu):
            yield torch.cuda.current_stream().cuda_stream or _DEFAULT_STREAM

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        import torch

        try:
            return torch.empty(shape, dtype=getattr(torch, dtype), device=self.array.device)
        except torch.cuda.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None

    def astype(self, dtype: str) -> Any:
        import torch

        return self.array.to(getattr(torch, dtype))


class _JaxArray(ForeignArray):
    has_streams = False
    fourier_name = "jax.numpy.fft"

    def __init__(self, name: str, array: Any) -> None:
        import jax

        if name == "out":
            raise TypeError("out is a JAX array, which cannot be changed; leave out unset")
        if isinstance(array, jax.core.Tracer):
            raise TypeError(f"{name} is being traced by JAX; make the call through jax.pure_callback")
        super().__init__(name, array)

    @contextmanager
    def current_stream(self) -> Iterator[int]:
        yield _DEFAULT_STREAM

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        import jax

        if (narrowed := jax.dtypes.canonicalize_dtype(dtype)) != dtype:
            raise TypeError(
                f"the result is {dtype}, which JAX would narrow to {narrowed}; "
                "call jax.config.update('jax_enable_x64', True) first"
            )
        # An array that JAX has made must never be written.
        return _core.empty(shape, dtype, -1 if self.gpu is None else self.gpu)

    def adopt(self, result: Any) -> Any:
        import jax.dlpack

        return jax.dlpack.from_dlpack(result, device=self.array.device)


_ARRAY_TYPES: tuple[tuple[str, str, type[ForeignArray]], ...] = (
    ("cupy", "ndarray", _CupyArray),
    ("torch", "Tensor", _TorchTensor),
    ("jax", "Array", _JaxArray),
)
_COMMON_TYPES = frozenset((np.ndarray, list, int))


def as_foreign(name: str, value: object) -> ForeignArray | None:
    """Gives None unless `value` is a CuPy, PyTorch or JAX array."""
    if type(value) in _COMMON_TYPES:
        return None
    for module, type_name, wrapper in _ARRAY_TYPES:
        if isinstance(value, getattr(sys.modules.get(module), type_name, ())):
            return wrapper(name, value)
    return None
