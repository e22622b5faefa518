"""What a Convolver does with each `a`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._call import Operation, call, convert_and_call, prepare
from ._libraries import is_bfloat, is_narrowed, is_traced, narrowed
from ._masks import MaskedInput
from ._numpy import Array, holds_objects, type_name
from ._objects import call_for_limbs, check_on_host, check_whole, objects_like, type_of
from ._options import Options
from ._pieces import is_copied
from ._routes import CONVOLVE, read, read_first, route


class Arguments(NamedTuple):
    """Those of a Convolver, checked, and in values of its own."""

    b: Array
    a_shape: tuple[int, ...]
    a_dtype: str
    options: Options
    device: str | None
    threads: int | None


@dataclass(frozen=True, slots=True)
class Prepared:
    arguments: Arguments
    # It takes the arguments of `call`.
    start: Callable[..., Any]
    operation: Operation
    device: str | None


def prepare_convolver(
    b: object, a_shape: Any, a_type: str, options: Options, device: str | None, threads: int | None
) -> Prepared:
    kernel = read("b", b, options.exact)
    a_shape = tuple(a_shape) if np.iterable(a_shape) else a_shape
    options = options.settled()

    def arguments_with(copy: Array, device: str | None) -> Arguments:
        return Arguments(copy, tuple(np.ravel(a_shape).tolist()), a_type, options, device, threads)

    if a_type == "object" or holds_objects(kernel):
        # How integers are split depends on the sizes in each `a`, so no spectrum is kept.
        check_on_host(b=kernel)
        counted_as = "int64" if a_type == "object" else a_type
        like = objects_like(a_shape, counted_as, kernel, options, device, threads)
        return _without_spectrum(arguments_with(kernel.copy(), device), like.dtype.name)
    if options.dtype == "object":
        check_whole(a_type, type_of(kernel))

    def make(array: object, device: str | None, stream: int) -> _core.Convolver:
        return _core.Convolver(array, device, threads, stream, a_shape, a_type, options)

    bound, copy, device = prepare("Convolver", make, kernel, device)
    if is_bfloat(kernel):
        # The copy is float32, which would widen the result.
        options = options._replace(dtype=bound.result_type)
    return _with_spectrum(arguments_with(copy, device), bound)


def _without_spectrum(arguments: Arguments, result_type: str) -> Prepared:
    options = arguments.options._replace(dtype=result_type)

    def start(_: Operation, inputs: tuple[object, ...], out: object, *others: object) -> Any:
        return _convolve_afresh(arguments, read("a", inputs[0], options.exact), out, options)

    return Prepared(arguments, start, CONVOLVE, arguments.device)


def _with_spectrum(arguments: Arguments, bound: _core.Convolver) -> Prepared:
    options = arguments.options
    gives_objects = options.dtype == "object"
    afresh = options if gives_objects else options._replace(dtype=bound.result_type)
    if options.max_memory is not None:
        # The spectrum counts towards the limit, beside which there is room for at least the workspace.
        afresh = afresh._replace(
            max_memory=max(int(options.max_memory) - bound.table_bytes, bound.workspace_bytes, 1)
        )

    def convert(operation: Operation, inputs: tuple[object, ...], out: object, *others: Any) -> Any:
        a = read_first(inputs[0], arguments.b, options.nan, options.exact)
        if isinstance(a, MaskedInput) and "int" in bound.result_type and not options.clip:
            raise TypeError(
                "a has masked values, but this Convolver gives integers; make it with a float dtype"
            )
        if options.dtype is None and out is None and is_narrowed(a=a):
            dtype = narrowed(bound.result_type)
            if dtype != bound.result_type:
                return _convolve_afresh(arguments, a, out, afresh._replace(dtype=dtype))
        if (
            holds_objects(a)
            or is_traced(a)
            or (isinstance(a, MaskedInput) and a.values.dtype.kind not in "fc")
            or (options.max_memory is not None and (is_copied(a) or is_copied(out)))
        ):
            return _convolve_afresh(arguments, a, out, afresh)
        a = a.filled() if isinstance(a, MaskedInput) else a
        return (call_for_limbs if gives_objects else convert_and_call)(operation, (a,), out, *others)

    return Prepared(
        arguments, convert if gives_objects else call, Operation(bound.run, ("a",), convert), bound.device
    )


def _convolve_afresh(arguments: Arguments, a: Any, out: object, options: Options) -> Any:
    """For a call that is not the one that was prepared: it has other types, is traced, or goes in pieces."""
    held = type_name((a.values if isinstance(a, MaskedInput) else a).dtype)
    if arguments.a_dtype not in ("object", held):
        held = "integers that no NumPy type holds" if held == "object" else held
        raise TypeError(
            f"a holds {held}, but this Convolver is for {arguments.a_dtype}; a_dtype=object takes any"
        )
    if tuple(a.shape) != arguments.a_shape:
        raise ValueError(f"a has shape {tuple(a.shape)}, but this Convolver is for shape {arguments.a_shape}")
    return route(CONVOLVE, a, arguments.b, out, arguments.device, arguments.threads, options)
