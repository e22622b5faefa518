# The extension module. An array here is an aligned NumPy array of a native type, or a DLPack capsule; `out`
# may also be a function that makes one, as numpy.empty does.
from collections.abc import Sequence
from typing import Any

version: str

def convolve(
    a: object,
    b: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    mode: str,
    dtype: str | None,
    method: str,
    /,
) -> Any: ...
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
    /,
) -> Any: ...
def next_fast_len(target: int, real: bool, /) -> int: ...
def ntt(
    x: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    field: str,
    axis: int,
    in_order: str,
    out_order: str,
    /,
) -> Any: ...
def intt(
    x: object,
    out: object,
    device: str | None,
    threads: int | None,
    stream: int,
    field: str,
    axis: int,
    in_order: str,
    out_order: str,
    /,
) -> Any: ...
def devices() -> list[str]: ...
def empty(shape: Sequence[int], dtype: str, gpu: int, /) -> Any: ...
def synchronize(gpu: int, stream: int, /) -> None: ...
def cached_plans() -> tuple[int, int]: ...
