# The public signatures, with the kind of result that each kind of argument gives.
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, TypedDict, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import fft, ndimage, signal
from ._convolve import Convolver
from ._devices import devices
from ._field import Field, FieldLike, Numbers
from ._filters import convolve_separable, match_template
from ._ntt import NttMethod, Order
from ._numpy import Integers
from ._options import Boundary, Method, Mode, NanPolicy, Rounding, Subnormals, Window
from ._polymul import Multiplier, Wrap

__all__ = [
    "Convolver",
    "Field",
    "Multiplier",
    "__version__",
    "bit_reverse",
    "convolve",
    "convolve_separable",
    "correlate",
    "devices",
    "encode",
    "fft",
    "intt",
    "lde",
    "match_template",
    "ndimage",
    "ntt",
    "polymul",
    "signal",
]
__version__: str

class _DLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...

_Host: TypeAlias = NDArray[Any] | np.generic | Sequence[Any] | complex
_Array = TypeVar("_Array", bound=_DLPack)

class _Options(TypedDict, total=False):
    device: str | None
    threads: int | None

class _ConvolveOptions(_Options, total=False):
    axes: Integers
    sum_axes: Integers
    boundary: Boundary
    window: Window
    nan: NanPolicy
    exact: bool
    rounding: Rounding
    subnormals: Subnormals
    dtype: object
    clip: bool
    min_weight: float
    method: Method
    max_memory: int | None

class _LdeOptions(_Options, total=False):
    axis: int
    root: Numbers | None
    shift: Numbers | None
    in_order: Order
    out_order: Order

class _NttOptions(_LdeOptions, total=False):
    negacyclic: bool
    method: NttMethod

class _PolymulOptions(_Options, total=False):
    wrap: Wrap | None

class _Convolution(Protocol):
    @overload
    def __call__(
        self, a: object, b: object, mode: Mode = "full", *, out: _Array, **options: Unpack[_ConvolveOptions]
    ) -> _Array: ...
    @overload
    def __call__(
        self,
        a: _Host,
        b: _Host,
        mode: Mode = "full",
        *,
        out: None = None,
        **options: Unpack[_ConvolveOptions],
    ) -> NDArray[Any]: ...
    @overload
    def __call__(
        self,
        a: _Host,
        b: _Array,
        mode: Mode = "full",
        *,
        out: None = None,
        **options: Unpack[_ConvolveOptions],
    ) -> _Array: ...
    @overload
    def __call__(
        self,
        a: _Array,
        b: object,
        mode: Mode = "full",
        *,
        out: None = None,
        **options: Unpack[_ConvolveOptions],
    ) -> _Array: ...
    @overload
    def __call__(
        self,
        a: object,
        b: object,
        mode: Mode = "full",
        *,
        out: None = None,
        **options: Unpack[_ConvolveOptions],
    ) -> Any: ...

convolve: _Convolution
correlate: _Convolution

class _Transform(Protocol):
    @overload
    def __call__(
        self, x: object, field: FieldLike = "goldilocks", *, out: _Array, **options: Unpack[_NttOptions]
    ) -> _Array: ...
    @overload
    def __call__(
        self, x: _Host, field: FieldLike = "goldilocks", *, out: None = None, **options: Unpack[_NttOptions]
    ) -> NDArray[Any]: ...
    @overload
    def __call__(
        self, x: _Array, field: FieldLike = "goldilocks", *, out: None = None, **options: Unpack[_NttOptions]
    ) -> _Array: ...
    @overload
    def __call__(
        self, x: object, field: FieldLike = "goldilocks", *, out: None = None, **options: Unpack[_NttOptions]
    ) -> Any: ...

ntt: _Transform
intt: _Transform

@overload
def lde(
    x: object,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    coefficients: object = None,
    out: _Array,
    **options: Unpack[_LdeOptions],
) -> _Array: ...
@overload
def lde(
    x: _Host,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    coefficients: NDArray[Any] | None = None,
    out: None = None,
    **options: Unpack[_LdeOptions],
) -> NDArray[Any]: ...
@overload
def lde(
    x: _Array,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    coefficients: object = None,
    out: None = None,
    **options: Unpack[_LdeOptions],
) -> _Array: ...
@overload
def lde(
    x: object,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    coefficients: object = None,
    out: None = None,
    **options: Unpack[_LdeOptions],
) -> Any: ...
@overload
def encode(
    coefficients: object,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    out: _Array,
    **options: Unpack[_LdeOptions],
) -> _Array: ...
@overload
def encode(
    coefficients: _Host,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    out: None = None,
    **options: Unpack[_LdeOptions],
) -> NDArray[Any]: ...
@overload
def encode(
    coefficients: _Array,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    out: None = None,
    **options: Unpack[_LdeOptions],
) -> _Array: ...
@overload
def encode(
    coefficients: object,
    blowup: int,
    field: FieldLike = "goldilocks",
    *,
    out: None = None,
    **options: Unpack[_LdeOptions],
) -> Any: ...
@overload
def polymul(
    a: object, b: object, modulus: FieldLike, *, out: _Array, **options: Unpack[_PolymulOptions]
) -> _Array: ...
@overload
def polymul(
    a: _Host, b: _Host, modulus: FieldLike, *, out: None = None, **options: Unpack[_PolymulOptions]
) -> NDArray[Any]: ...
@overload
def polymul(
    a: _Host, b: _Array, modulus: FieldLike, *, out: None = None, **options: Unpack[_PolymulOptions]
) -> _Array: ...
@overload
def polymul(
    a: _Array, b: object, modulus: FieldLike, *, out: None = None, **options: Unpack[_PolymulOptions]
) -> _Array: ...
@overload
def polymul(
    a: object, b: object, modulus: FieldLike, *, out: None = None, **options: Unpack[_PolymulOptions]
) -> Any: ...
@overload
def bit_reverse(x: _Host, axis: int = -1) -> NDArray[Any]: ...
@overload
def bit_reverse(x: _Array, axis: int = -1) -> _Array: ...
@overload
def bit_reverse(x: object, axis: int = -1) -> Any: ...
