# The public signatures, with the kind of result that each kind of argument gives.
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, TypedDict, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import fft
from ._convolve import Method, Mode
from ._devices import devices
from ._ntt import Order

__all__ = ["__version__", "convolve", "devices", "fft", "intt", "ntt"]
__version__: str

class _DLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...

_Host: TypeAlias = NDArray[Any] | np.generic | Sequence[Any] | complex
_Array = TypeVar("_Array", bound=_DLPack)

class _Options(TypedDict, total=False):
    device: str | None
    threads: int | None

class _ConvolveOptions(_Options, total=False):
    dtype: object
    method: Method

class _NttOptions(_Options, total=False):
    axis: int
    in_order: Order
    out_order: Order

@overload
def convolve(
    a: object, b: object, mode: Mode = "full", *, out: _Array, **options: Unpack[_ConvolveOptions]
) -> _Array: ...
@overload
def convolve(
    a: _Host, b: _Host, mode: Mode = "full", *, out: None = None, **options: Unpack[_ConvolveOptions]
) -> NDArray[Any]: ...
@overload
def convolve(
    a: _Host, b: _Array, mode: Mode = "full", *, out: None = None, **options: Unpack[_ConvolveOptions]
) -> _Array: ...
@overload
def convolve(
    a: _Array, b: object, mode: Mode = "full", *, out: None = None, **options: Unpack[_ConvolveOptions]
) -> _Array: ...
@overload
def convolve(
    a: object, b: object, mode: Mode = "full", *, out: None = None, **options: Unpack[_ConvolveOptions]
) -> Any: ...

class _Transform(Protocol):
    @overload
    def __call__(
        self, x: object, field: str = "goldilocks", *, out: _Array, **options: Unpack[_NttOptions]
    ) -> _Array: ...
    @overload
    def __call__(
        self, x: _Host, field: str = "goldilocks", *, out: None = None, **options: Unpack[_NttOptions]
    ) -> NDArray[Any]: ...
    @overload
    def __call__(
        self, x: _Array, field: str = "goldilocks", *, out: None = None, **options: Unpack[_NttOptions]
    ) -> _Array: ...
    @overload
    def __call__(
        self, x: object, field: str = "goldilocks", *, out: None = None, **options: Unpack[_NttOptions]
    ) -> Any: ...

ntt: _Transform
intt: _Transform
