"""Makes the forms of each transform of papilio.fft: along one axis, two axes, and any."""

import operator
import os
from functools import lru_cache
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias

import numpy as np

from . import _core
from ._call import Operation, call
from ._entry import repeatable, traceable
from ._libraries import astype, is_narrowed, library_of
from ._masks import refuse_masked_out, unmasked
from ._numpy import Integers, to_indices, to_input, type_name
from ._torch_modes import to_size

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

_FFT = Operation(_core.fft, ("x",))
_type_name = lru_cache(maxsize=64)(type_name)

_ONE_AXIS = """n : int, optional
        The length of the transform, to which the input is cut, or padded with zeros. By default it is the
        input's{halves}.
    axis : int
        The transformed axis. The others are a batch."""

_SEVERAL_AXES = """s : sequence of int, optional
        The length of the transform on each axis, to which the input is cut, or padded with zeros; -1 is the
        input's. By default they are the input's{halves}.
    axes : sequence of int, optional
        The transformed axes. The others are a batch. None means the last ``len(s)`` axes, or all."""

_HALVES = """, but ``2 * (m - 1)`` for a real result from ``m`` terms.
        Half of a spectrum is half along the last transformed axis"""

_PLAN = """plan : None
        Plans are made and kept unasked."""

_TYPE = """type : {1, 2, 3, 4}
        SciPy's number for the transform.
    """

_ORTHOGONALIZE = """orthogonalize : bool, optional
        Weights the end points so that the matrix is orthogonal. By default, if `norm` is "ortho"."""

_DOCSTRING = """{summary}, along {where}.

    Parameters
    ----------
    x : array_like
        A NumPy, CuPy, PyTorch or JAX array, or a list. It is left unchanged, unless it is also `out`.
    {lengths}
    norm : {{"backward", "ortho", "forward"}}, optional
        The direction that is divided by the number of points: by default the inverse. With "ortho", both are
        divided by its square root.
    overwrite_x : bool
        Ignored. Pass ``out=x`` to transform in place.
    workers : int, optional
        The most CPU threads to use; -1 is all cores, -2 all but one. By default, the cores allowed to the
        process or OMP_NUM_THREADS.
    {other}
    out : array, optional
        Receives the result, whose shape and type it has. It is `x` itself, or does not overlap it.
    device : str, optional
        "cpu", "cuda", "cuda:1", "sycl", ... By default, where the arrays are. Host arrays are copied there
        and back.

    Returns
    -------
    array
        `out`, or a new array of the input's kind, where it is. It has single precision if `x` has that or
        less, and double precision otherwise, also for integers.

    Raises
    ------
    TypeError
        `x` or `out` has the wrong type.
    ValueError
        A length, an axis, the shape of `out` or an option is wrong.
    RuntimeError
        The device is missing or has failed.
    """


class AlongOneAxis(Protocol):
    def __call__(
        self,
        x: object,
        n: SupportsIndex | None = None,
        axis: SupportsIndex = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: object = None,
        device: str | None = None,
    ) -> Any: ...


class AlongAxes(Protocol):
    def __call__(
        self,
        x: object,
        s: Integers = None,
        axes: Integers = ...,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: object = None,
        device: str | None = None,
    ) -> Any: ...


class TrigAlongOneAxis(Protocol):
    def __call__(
        self,
        x: object,
        type: int = 2,
        n: SupportsIndex | None = None,
        axis: SupportsIndex = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: object = None,
        device: str | None = None,
    ) -> Any: ...


class TrigAlongAxes(Protocol):
    def __call__(
        self,
        x: object,
        type: int = 2,
        s: Integers = None,
        axes: Integers = None,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: object = None,
        device: str | None = None,
    ) -> Any: ...


def _promoted(x: Any, out: object) -> Any:
    """16-bit floats give single precision. Integers give double, but single where JAX holds no other."""
    if library_of(x) is None:
        x = to_input("x", x)
    held = _type_name(x.dtype)
    is_whole = held.startswith(("bool", "int", "uint"))
    if held.endswith("float16") or (is_whole and out is None and is_narrowed(x=x)):
        return astype("x", x, "float32")
    return x


def _threads(workers: int) -> int:
    if workers > 0:
        return workers
    cores = os.cpu_count() or 1
    if workers == 0:
        raise ValueError("workers must not be zero; give a count, or -1 for all cores")
    if workers < -cores:
        raise ValueError(f"workers value out of range: it is {workers}, but must be at least {-cores}")
    return cores + 1 + workers


def _transform(
    x: object, workers: int | None, plan: None, out: object, device: str | None, options: tuple[object, ...]
) -> Any:
    if plan is not None:
        raise NotImplementedError("Passing a precomputed plan is not supported: plans are kept unasked")
    if type(x) is not np.ndarray or x.dtype.char == "e":
        x = _promoted(x, out)
    return call(_FFT, (x,), out, device, None if workers is None else _threads(workers), options)


def _along_no_axis(x: Any, kind: str, lists: tuple[tuple[int, ...] | None, ...], out: Any) -> Any:
    if any(lists):
        raise ValueError(f"shape {lists[0]} and axes {lists[1]} must have the same length")
    if kind.startswith("real"):
        raise ValueError("there is no axis to transform; a real transform needs at least 1")
    if out is None:
        return x if hasattr(x, "shape") else np.asarray(unmasked("x", x))
    if isinstance(out, np.ndarray):
        refuse_masked_out(out)
    if library_of(x) is None or library_of(x) is not library_of(out):
        x = unmasked("x", x)
    if tuple(out.shape) != tuple(np.shape(x)):
        raise ValueError(f"out has shape {tuple(out.shape)}, but must have the shape of x")
    out[...] = x
    return out


def _shape_of(n: SupportsIndex | None) -> tuple[SupportsIndex] | None:
    if n is not None and to_size(n) < 1:
        raise ValueError(f"invalid number of data points ({n}); n must be at least 1")
    return None if n is None else (n,)


def _published(function: Any, name: str, suffix: str, summary: str, is_trig: bool) -> Any:
    lengths = (_SEVERAL_AXES if suffix else _ONE_AXIS).format(halves="" if is_trig else _HALVES)
    function.__module__ = "papilio.fft"
    function.__name__ = function.__qualname__ = name + suffix
    function.__doc__ = _DOCSTRING.format(
        summary=summary,
        where={"": "one axis", "2": "two axes", "n": "any axes"}[suffix],
        lengths=_TYPE + lengths if is_trig else lengths,
        other=_ORTHOGONALIZE if is_trig else _PLAN,
    )
    return traceable(repeatable(function))


def family(name: str, kind: str, inverse: bool, summary: str) -> tuple[AlongOneAxis, AlongAxes, AlongAxes]:
    """`kind` names a papilio::FftKind."""

    def along_one_axis(
        x: object,
        n: SupportsIndex | None = None,
        axis: SupportsIndex = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: object = None,
        device: str | None = None,
    ) -> Any:
        return _transform(x, workers, plan, out, device, (kind, inverse, _shape_of(n), (axis,), norm, None))

    def make_along_axes(default: Integers) -> AlongAxes:
        def along_axes(
            x: object,
            s: Integers = None,
            axes: Integers = default,
            norm: Norm = None,
            overwrite_x: bool = False,
            workers: int | None = None,
            *,
            plan: None = None,
            out: object = None,
            device: str | None = None,
        ) -> Any:
            lists = (to_indices("shape", s), to_indices("axes", axes))
            if () in lists:
                return _along_no_axis(x, kind, lists, out)
            return _transform(x, workers, plan, out, device, (kind, inverse, *lists, norm, None))

        return along_axes

    return (
        _published(along_one_axis, name, "", summary, False),
        _published(make_along_axes((-2, -1)), name, "2", summary, False),
        _published(make_along_axes(None), name, "n", summary, False),
    )


def trig_family(name: str, summary: str) -> tuple[TrigAlongOneAxis, TrigAlongAxes]:
    """`name` is dct, dst, idct or idst."""
    inverse = name.startswith("i")

    def kind_of(number: int) -> str:
        if operator.index(number) not in (1, 2, 3, 4):
            raise ValueError(f"invalid {name[-3:].upper()} type ({number}); use 1, 2, 3 or 4")
        return f"{name[-3:]}{operator.index(number)}"

    def along_one_axis(
        x: object,
        type: int = 2,
        n: SupportsIndex | None = None,
        axis: SupportsIndex = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: object = None,
        device: str | None = None,
    ) -> Any:
        weights = None if orthogonalize is None else bool(orthogonalize)
        return _transform(
            x, workers, None, out, device, (kind_of(type), inverse, _shape_of(n), (axis,), norm, weights)
        )

    def along_axes(
        x: object,
        type: int = 2,
        s: Integers = None,
        axes: Integers = None,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: object = None,
        device: str | None = None,
    ) -> Any:
        kind, lists = kind_of(type), (to_indices("shape", s), to_indices("axes", axes))
        if () in lists:
            return _along_no_axis(x, kind, lists, out)
        weights = None if orthogonalize is None else bool(orthogonalize)
        return _transform(x, workers, None, out, device, (kind, inverse, *lists, norm, weights))

    return _published(along_one_axis, name, "", summary, True), _published(
        along_axes, name, "n", summary, True
    )
