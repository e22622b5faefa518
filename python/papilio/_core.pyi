# The extension module. An array here is an aligned NumPy array of a native type, or a DLPack capsule; `out`
# may also be a function that makes one, as numpy.empty does. A modulus, a root, a shift or an exponent is
# from 0 to 2**256 - 1.
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

_Made = TypeVar("_Made")

version: str

class Cancelled(RuntimeError): ...

class EntryPoint:
    def __init__(self, function: Callable[..., Any], repeats: bool, /) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

def add_method_for_dynamo(entry_type: type, name: str, function: Callable[..., Any], /) -> None: ...
def add_array_kind(array_type: type, /, *functions: Callable[..., Any] | None) -> None: ...
def add_constant_type(constant_type: type, /) -> None: ...
def set_field_type(field_type: type, /) -> None: ...

class Field:
    @staticmethod
    def named(name: str, /) -> Field: ...
    @staticmethod
    def of(prime: int, /) -> Field: ...
    @staticmethod
    def of_list(primes: Sequence[int], /) -> Field: ...
    @property
    def name(self) -> str: ...
    @property
    def is_wide(self) -> bool: ...
    @property
    def is_list(self) -> bool: ...
    @property
    def moduli(self) -> tuple[int, ...]: ...
    def shifts(self) -> tuple[int, ...]: ...
    def roots_of_unity(self, n: int, /) -> tuple[int, ...]: ...
    def negacyclic_roots(self, n: int, /) -> tuple[int, ...]: ...

class _Prepared:
    @property
    def device(self) -> str: ...
    @property
    def result_type(self) -> str: ...
    @property
    def table_bytes(self) -> int: ...
    @property
    def workspace_bytes(self) -> int: ...
    def run(self, a: object, out: object, device: str, threads: None, stream: int, /) -> Any: ...

convolution_options: tuple[str, ...]

# `options` holds a value for each name in `convolution_options`, in that order. A
# dtype of "object" gives a last axis of three uint64 limbs.
class Convolver(_Prepared):
    def __init__(
        self,
        b: object,
        device: str | None,
        threads: int | None,
        stream: int,
        a_shape: object,
        a_dtype: str,
        options: tuple[object, ...],
        /,
    ) -> None: ...

class Multiplier(_Prepared):
    def __init__(
        self,
        b: object,
        device: str | None,
        threads: int | None,
        stream: int,
        a_shape: object,
        a_dtype: str,
        modulus: Field | int,
        wrap: str | None,
        dtype: str | None,
        /,
    ) -> None: ...

def convolve_separable(
    a: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    factors: tuple[object, ...],
    options: tuple[object, ...],
    /,
) -> Any: ...
def match_template(
    image: object, template: object, out: object, device: str | None, threads: int | None, stream: int, /
) -> Any: ...
def convolve(
    a: object,
    b: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    options: tuple[object, ...],
    /,
) -> Any: ...

correlate = convolve

def convolution_like(
    a_shape: object,
    a_dtype: str,
    b_shape: object,
    b_dtype: str,
    allocate: Callable[..., _Made],
    device: str | None,
    threads: int | None,
    options: tuple[object, ...],
    /,
) -> _Made: ...
def fft(
    x: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    kind: str,
    inverse: bool,
    shape: tuple[int, ...] | None,
    axes: tuple[int, ...] | None,
    norm: str | None,
    orthogonalize: bool | None,
    /,
) -> Any: ...
def next_fast_len(target: int, real: bool, /) -> int: ...
def ntt(
    x: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    field: Field,
    axis: int,
    root: tuple[int, ...],
    shift: tuple[int, ...],
    in_order: str,
    out_order: str,
    negacyclic: bool,
    method: str,
    /,
) -> Any: ...

intt = ntt

def lde(
    x: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    field: Field,
    axis: int,
    root: tuple[int, ...],
    shift: tuple[int, ...],
    in_order: str,
    out_order: str,
    blowup: int,
    /,
) -> Any: ...

encode = lde

def lde_with_coefficients(
    x: object,
    coefficients: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    field: Field,
    axis: int,
    root: tuple[int, ...],
    shift: tuple[int, ...],
    in_order: str,
    out_order: str,
    blowup: int,
    /,
) -> Any: ...
def polymul(
    a: object,
    b: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    modulus: Field | int,
    wrap: str | None,
    /,
) -> Any: ...
def bit_reverse(
    x: object, out: object, device: str | None, threads: int | None, stream: int, axis: int, /
) -> Any: ...
def add(
    a: object, b: object, out: object, device: str | None, threads: int | None, stream: int, field: Field, /
) -> Any: ...

sub = add
mul = add
pow = add

def pow_by_number(
    a: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    field: Field,
    exponent: int,
    /,
) -> Any: ...
def inv(
    a: object, out: object, device: str | None, threads: int | None, stream: int, field: Field, /
) -> Any: ...
def mul_add(
    a: object,
    b: object,
    c: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    field: Field,
    /,
) -> Any: ...
def dot(
    a: object,
    b: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    field: Field,
    axis: int,
    /,
) -> Any: ...
def powers(
    x: object, out: object, device: str | None, threads: int | None, stream: int, field: Field, n: int, /
) -> Any: ...
def devices() -> list[str]: ...
def empty(shape: Sequence[int], dtype: str, gpu: int, /) -> Any: ...
def synchronize(gpu: int, stream: int, /) -> None: ...
def cached_plans() -> tuple[int, int]: ...

# A call is recorded, and not run, if its `out` is a Recording. Each input is then a shape and a type.
class Recording:
    def result(self) -> tuple[list[int], str]: ...

# `arrays` has a shape and a type for each input and the result. The call is planned at once if `home`, the
# device that will hold them, is given.
def add_xla_call(
    key: str, recording: Recording, arrays: tuple[object, ...], device: str | None, home: str | None, /
) -> None: ...
def xla_handler(on_cuda: bool, /) -> object: ...
