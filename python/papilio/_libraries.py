"""What differs between CuPy, PyTorch and JAX. None of them is imported until one of its arrays is seen."""

import importlib
import math
import sys
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._overlap import refuse_self_overlap
from ._repeat import LEGACY_STREAM, learn_cupy, learn_torch
from ._torch_modes import refuse_old_tracers, why_traced

# Device types of DLPack.
_CPU, _CUDA, _CUDA_PINNED, _CUDA_MANAGED = 1, 2, 3, 13


class TracedError(TypeError):
    """An argument is traced or differentiated, where only its values would be read."""

    def __init__(self, name: str, state: str) -> None:
        super().__init__(
            f"{name} {state}, which would be lost: PyTorch and JAX follow only the arrays that are "
            "the inputs of papilio.convolve and its kin, of papilio.fft and of a field's operations"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return TypeError, self.args


def export(array: Any, stream: int | None) -> object:
    """Gives a DLPack capsule of the array's own memory, versioned if its library knows of versions."""
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:
        return array.__dlpack__(stream=stream)


class ForeignArray:
    """An argument that is another library's array. It is no ABC, as that makes isinstance slow."""

    # Whether the library orders the use and the reuse of its arrays' memory by a stream that we can join.
    has_streams: ClassVar[bool] = True
    module_name: ClassVar[str]
    numpy_name: ClassVar[str]

    # The caller's output, where `array` is a dense one that stands in for it.
    _destination: Any = None

    def __init__(self, name: str, array: Any, is_output: bool) -> None:
        self.name = name
        self.array = array
        self.is_output = is_output
        self.gpu = self._find_gpu()

    @staticmethod
    def why_traced(name: str, array: Any) -> str | None:
        """Says why the library must see a call on this array, if it must."""
        return None

    @classmethod
    def refuse_traced(cls, name: str, array: Any) -> None:
        if state := cls.why_traced(name, array):
            raise TracedError(name, state)

    def _find_gpu(self) -> int | None:
        try:
            kind, index = self.array.__dlpack_device__()
        except (BufferError, ValueError) as error:
            raise ValueError(
                f"{self.name} must lie whole on the host or on one CUDA device: {error}"
            ) from None
        if kind not in (_CPU, _CUDA, _CUDA_PINNED, _CUDA_MANAGED):
            raise ValueError(
                f"{self.name} is on {self.array.device}, but must be on the host or on a CUDA device"
            )
        return int(index) if kind in (_CUDA, _CUDA_MANAGED) else None

    def _use_dense_copy(self, strides: tuple[int, ...], itemsize: int) -> None:
        """For an address or strides, in bytes, that are no whole elements: DLPack would round them."""
        given = self.array
        if self.is_output:
            refuse_self_overlap(self.name, tuple(given.shape), strides, itemsize)
        with self.temporaries():
            self.array = self.empty(given.shape, str(given.dtype).removeprefix("torch."))
        if self.is_output:
            self._destination = given
        else:
            self._copy_bytes(given, self.array)

    def _copy_bytes(self, source: Any, target: Any) -> None:
        """A GPU faults on an element that is not aligned, even in its own library's copy."""
        byte = sys.modules[self.module_name].uint8
        with self.temporaries():
            target[..., None].view(byte)[...] = source[..., None].view(byte)

    def deliver(self) -> None:
        """Ends a call that has written this array."""
        if self._destination is not None:
            self._copy_bytes(self.array, self._destination)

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

    @abstractmethod
    def to_host(self) -> NDArray[Any]:
        """Gives a NumPy array, which may share this one's memory. bfloat16 becomes float32."""

    @abstractmethod
    def from_host(self, array: NDArray[Any]) -> Any:
        """Gives an array of the library in the place where this one is."""

    def is_capturing(self) -> bool:
        """Whether the stream of this GPU array records its work into a CUDA graph."""
        return False

    def temporaries(self) -> AbstractContextManager[object]:
        """Within it the library makes arrays that may be dropped while a captured graph still uses them."""
        return nullcontext()

    def astype(self, dtype: str) -> Any:
        """The library's own conversion, into a temporary array."""
        with self.temporaries():
            return self.array.astype(dtype)

    @classmethod
    def namesake(cls, submodule: str = "") -> ModuleType:
        """The library's own namesake of numpy, or of a part of it such as ".fft"."""
        return importlib.import_module(cls.numpy_name + submodule)

    def adopt(self, result: Any) -> Any:
        """Gives an array from `empty`, now filled, as one of the library's."""
        return result


class _CupyArray(ForeignArray):
    module_name = "cupy"
    numpy_name = "cupy"

    def __init__(self, name: str, array: Any, is_output: bool) -> None:
        super().__init__(name, array, is_output)
        learn_cupy()
        if math.gcd(array.data.ptr, *array.strides) % array.itemsize:
            self._use_dense_copy(array.strides, array.itemsize)

    @contextmanager
    def current_stream(self) -> Iterator[int]:
        import cupy

        with self.array.device:
            yield cupy.cuda.get_current_stream().ptr or LEGACY_STREAM

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        import cupy

        return cupy.empty(tuple(shape), dtype)

    def to_host(self) -> NDArray[Any]:
        with self.array.device:
            return np.asarray(self.array.get())

    def from_host(self, array: NDArray[Any]) -> Any:
        import cupy

        with self.array.device:
            return cupy.asarray(array)

    def is_capturing(self) -> bool:
        import cupy

        with self.array.device:
            return bool(cupy.cuda.get_current_stream().is_capturing())

    @contextmanager
    def temporaries(self) -> Iterator[None]:
        import cupy

        # CuPy's pool would give the memory out again. Stream-ordered memory is the graph's own.
        allocator = (
            cupy.cuda.using_allocator(cupy.cuda.malloc_async) if self.is_capturing() else nullcontext()
        )
        with self.array.device, allocator:
            yield


class TorchTensor(ForeignArray):
    module_name = "torch"
    numpy_name = "torch"

    def __init__(self, name: str, array: Any, is_output: bool) -> None:
        import torch

        if type(array) is not torch.Tensor and (parts := split_masked_tensor(name, array)):
            array, mask = parts
            if mask.any():
                raise masked_error(name, is_output)
        self.refuse_traced(name, array)
        self._take(name, array, is_output)

    @classmethod
    def unchecked(cls, name: str, tensor: Any) -> "TorchTensor":
        """For an input of an operator's kernel, which PyTorch has seen."""
        made = cls.__new__(cls)
        made._take(name, tensor, is_output=False)
        return made

    @staticmethod
    def why_traced(name: str, array: Any) -> str | None:
        torch = sys.modules["torch"]
        refuse_old_tracers(torch, name, array)
        return why_traced(torch, array)

    def _take(self, name: str, array: Any, is_output: bool) -> None:
        import torch

        learn_torch()
        if array.requires_grad:
            array = array.detach()
        # DLPack knows nothing of these flags, and would give the values with the wrong sign.
        if array.is_neg() or array.is_conj():
            if is_output:
                raise ValueError(f"{name} is a negated or conjugated view, but must be a plain tensor")
            array = array.resolve_neg().resolve_conj()
        super().__init__(name, array, is_output)
        if is_output and not array.is_inference():
            # Lets autograd notice if it has saved the values that are about to be overwritten.
            torch.autograd.graph.increment_version(array)
        size = array.element_size()
        if array.layout is torch.strided and array.data_ptr() % size:
            self._use_dense_copy(tuple(stride * size for stride in array.stride()), size)

    def _find_gpu(self) -> int | None:
        # Asking through DLPack takes microseconds.
        return None if self.array.is_cpu else super()._find_gpu()

    @contextmanager
    def current_stream(self) -> Iterator[int]:
        import torch

        with torch.cuda.device(self.gpu):
            yield torch.cuda.current_stream().cuda_stream or LEGACY_STREAM

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        import torch

        try:
            return torch.empty(shape, dtype=getattr(torch, dtype), device=self.array.device)
        except torch.cuda.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None

    def to_host(self) -> NDArray[Any]:
        on_host = self.array.cpu()
        return np.asarray(on_host.float() if is_bfloat(on_host) else on_host)

    def from_host(self, array: NDArray[Any]) -> Any:
        import torch

        return torch.from_numpy(array).to(self.array.device)

    def is_capturing(self) -> bool:
        import torch

        with torch.cuda.device(self.gpu):
            return bool(torch.cuda.is_current_stream_capturing())

    def astype(self, dtype: str) -> Any:
        return self.converted(self.array, dtype)

    @staticmethod
    def converted(tensor: Any, dtype: str) -> Any:
        return tensor.to(getattr(sys.modules["torch"], dtype))


class JaxArray(ForeignArray):
    has_streams = False
    module_name = "jax"
    numpy_name = "jax.numpy"

    def __init__(self, name: str, array: Any, is_output: bool) -> None:
        if is_output:
            raise TypeError(f"{name} is a JAX array, which cannot be changed; leave {name} unset")
        self.refuse_traced(name, array)
        super().__init__(name, array, is_output)

    @staticmethod
    def why_traced(name: str, array: Any) -> str | None:
        return "is being traced by JAX" if isinstance(array, sys.modules["jax"].core.Tracer) else None

    @contextmanager
    def current_stream(self) -> Iterator[int]:
        yield LEGACY_STREAM

    @staticmethod
    def held_as(dtype: str) -> str:
        import jax

        return str(jax.dtypes.canonicalize_dtype(dtype))

    @classmethod
    def refuse_narrowing(cls, dtype: str) -> None:
        if (narrowed := cls.held_as(dtype)) != dtype:
            raise TypeError(
                f"the result is {dtype}, which JAX would narrow to {narrowed}; "
                "call jax.config.update('jax_enable_x64', True) first"
            )

    def empty(self, shape: Sequence[int], dtype: str) -> Any:
        self.refuse_narrowing(dtype)
        # An array that JAX has made must never be written.
        return _core.empty(shape, dtype, -1 if self.gpu is None else self.gpu)

    def to_host(self) -> NDArray[Any]:
        return np.asarray(self.array, np.float32 if is_bfloat(self.array) else None)

    def from_host(self, array: NDArray[Any]) -> Any:
        import jax

        self.refuse_narrowing(array.dtype.name)
        return jax.device_put(array, self.array.device)

    def adopt(self, result: Any) -> Any:
        import jax.dlpack

        return jax.dlpack.from_dlpack(result, device=self.array.device)


_ARRAY_TYPES: tuple[tuple[str, str, type[ForeignArray]], ...] = (
    ("cupy", "ndarray", _CupyArray),
    ("torch", "Tensor", TorchTensor),
    ("jax", "Array", JaxArray),
    ("torch.fx", "Proxy", TorchTensor),
)
_COMMON_TYPES = frozenset((np.ndarray, list, int))


def library_of(value: object) -> type[ForeignArray] | None:
    """Gives None unless `value` is a CuPy, PyTorch or JAX array. It checks nothing else."""
    if type(value) in _COMMON_TYPES:
        return None
    for module, type_name, wrapper in _ARRAY_TYPES:
        if module in sys.modules and isinstance(value, getattr(sys.modules[module], type_name, ())):
            return wrapper
    return None


def is_bfloat(value: Any) -> bool:
    """Whether `value` is a library's array of bfloat16, which NumPy lacks."""
    return library_of(value) is not None and str(value.dtype).endswith("bfloat16")


def as_foreign(name: str, value: object, is_output: bool = False) -> ForeignArray | None:
    """Gives None unless `value` is such an array, and refuses one whose meaning a call would lose."""
    wrapper = library_of(value)
    return None if wrapper is None else wrapper(name, value, is_output)


def is_traced(value: object) -> bool:
    """Whether `value` is an array whose framework must see the call: a tracer, or one with a derivative."""
    wrapper = library_of(value)
    return wrapper is not None and wrapper.why_traced("an input", value) is not None


def astype(name: str, array: Any, dtype: str) -> Any:
    """Converts an array by its own library, which keeps its derivatives."""
    if not is_traced(array):
        return (as_foreign(name, array) or array).astype(dtype)
    return array.astype(dtype) if library_of(array) is JaxArray else TorchTensor.converted(array, dtype)


def leader_of(arrays: Iterable[ForeignArray]) -> ForeignArray:
    """The first array on a GPU, or else the first of all, sets the stream and the result's kind."""
    return min(arrays, key=lambda array: array.gpu is None)


def is_narrowed(**inputs: object) -> bool:
    """Whether the result of these inputs is a JAX array that cannot have a 64-bit type."""
    if "jax" not in sys.modules or JaxArray not in map(library_of, inputs.values()):
        return False
    traced = next(filter(is_traced, inputs.values()), None)
    if traced is None:
        leads = type(leader_of(filter(None, map(as_foreign, inputs, inputs.values())))) is JaxArray
    else:
        leads = library_of(traced) is JaxArray
    return leads and JaxArray.held_as("float64") != "float64"


def narrowed(dtype: str) -> str:
    """The type that takes the place of `dtype` where `is_narrowed`."""
    return JaxArray.held_as(dtype)


def split_masked_tensor(name: str, value: Any) -> tuple[Any, Any] | None:
    """Gives the values of a torch.masked.MaskedTensor, and a tensor that is true where they are masked."""
    if not issubclass(type(value), getattr(sys.modules.get("torch.masked"), "MaskedTensor", ())):
        return None
    values = value.get_data()
    TorchTensor.refuse_traced(name, values)
    return values, ~value.get_mask()


def masked_error(name: str, is_output: bool = False) -> TypeError:
    if is_output:
        return TypeError(
            f"{name} has masked values, which would hide the result; pass an array without a mask"
        )
    return TypeError(
        f"{name} has masked values, which would be read as data; fill them, or give nan='interpolate' to "
        "papilio.convolve, which takes those of its first input as missing"
    )
