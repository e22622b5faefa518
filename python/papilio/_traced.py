"""Turns a call on arrays that PyTorch or JAX is tracing or differentiating into one of their operators."""

import importlib
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._call import Operation
from ._field import argument_for
from ._libraries import is_traced, library_of
from ._numpy import Array, to_input
from ._operators import (
    KINDS,
    OPEN_END,
    Convolution,
    Opaque,
    Spec,
    Transform,
    convolution_result,
)
from ._options import Options
from ._rules import Framework
from ._torch_modes import example_of, is_symbolic, to_size


def call_traced(
    operation: Operation,
    inputs: Sequence[Any],
    out: object,
    device: str | None,
    threads: int | None,
    options: tuple[Any, ...],
) -> Any:
    """Does the work of `call`, where an input `is_traced`."""
    name = operation.run.__name__
    refuse_out(out)
    if name not in KINDS or operation.allocate is not None:
        raise TypeError(
            "an input is being traced or differentiated, but that would be lost in a Multiplier, in the "
            "coefficients of lde, or in Python integers as the result; use polymul, intt or another dtype"
        )
    xp = framework_of(inputs)
    arrays = xp.adopt(operation.input_names, inputs)
    specs = list(map(xp.spec, arrays))
    place = _literal("device", device), _literal("threads", threads)
    kind = KINDS[name][0]
    if kind is Transform:
        return xp.bind(_to_transform(Transform(name, (), *place), specs[0], *options), *arrays)
    if kind is Opaque:
        has_field = bool(options) and isinstance(options[0], _core.Field)
        field = argument_for(options[0]) if has_field else None
        return xp.bind(Opaque(name, (), *place, field, _literal("an argument", options[has_field:])), *arrays)

    settled = Options(*options[-1]).settled()
    lines = options[0] if name == "convolve_separable" else None
    if lines is None:
        convolution_result(specs[0].example(), specs[1].example(), _example_options(settled))
    else:
        check_separable(specs[0], lines, settled)
    if settled.exact:
        _refuse_rounded(operation.input_names, inputs, specs)
    rank = len(specs[0].shape)
    convolution = _to_convolution(Convolution(name, (), *place), rank, settled)
    if convolution.axes:
        return xp.bind(convolution.with_factors(lines or ()), *arrays)
    # No axes would mean all, so one of length 1 is added.
    convolution = replace(convolution, axes=(-1,), sum_axes=tuple(axis - 1 for axis in convolution.sum_axes))
    return xp.bind(convolution, *(array[..., None] for array in arrays))[..., 0]


def framework_of(values: Sequence[Any]) -> Framework:
    """That of the first value which `is_traced`. Its operators are registered at this first need."""
    library: Any = library_of(next(filter(is_traced, values)))
    framework: Framework = importlib.import_module(f"._{library.module_name}", __package__).FRAMEWORK
    return framework


def refuse_out(out: object) -> None:
    if out is not None:
        raise TypeError(
            "an input is being traced or differentiated, but that would be lost in out; leave out unset"
        )


def _refuse_rounded(names: Sequence[str], inputs: Sequence[Any], specs: Sequence[Spec]) -> None:
    for name, value, spec in zip(names, inputs, specs, strict=True):
        if library_of(value) is None:
            given = to_input(name, value)
            if not np.array_equal(given.astype(spec.dtype), given, equal_nan=True):
                raise TypeError(
                    f"{name} holds {given.dtype}, which JAX would round to {spec.dtype} in an exact call; "
                    "call jax.config.update('jax_enable_x64', True) first"
                )


def _literal(name: str, value: Any) -> Any:
    """The same in Python's own types. The extension checks it later."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, tuple):
        return tuple(_literal(name, item) for item in value)
    if isinstance(value, str):
        return "".join(value)
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be a name or an integer") from None


def _example_options(options: Options) -> Options:
    """The extension reads integers, and reading a symbolic one would fix its value."""

    def example(item: Any) -> Any:
        if not isinstance(item, slice):
            return item
        start, stop = (example_of(end) if is_symbolic(end) else end for end in (item.start, item.stop))
        return slice(start, stop, item.step)

    return options._replace(window=options.window and tuple(map(example, options.window)))


def check_separable(a: Spec, lines: Sequence[Array], options: Options) -> None:
    checked = _example_options(options)._replace(max_memory=None)
    recording = _core.Recording()
    _core.convolve_separable(a.example(), recording, None, None, 0, tuple(lines), checked)
    recording.result()


def _to_convolution(start: Convolution, rank: int, options: Options) -> Convolution:
    """For options that are settled and checked."""

    def end(given: Any, default: int) -> int:
        size = default if given is None else to_size(given)
        return size if is_symbolic(size) else max(-OPEN_END, min(size, OPEN_END))

    given = options._asdict()
    window, boundary = given.pop("window") or (), options.boundary
    if not isinstance(boundary, str):
        number = next(kind for kind in (int, float, complex) if isinstance(boundary, kind))
        boundary = repr(number(boundary))
    given |= {
        "axes": tuple(axis - rank for axis in options.convolved_axes(rank)),
        "sum_axes": tuple(axis - rank for axis in options.summed_axes(rank)),
        "boundary": boundary,
        "exact": bool(options.exact),
        "clip": bool(options.clip),
    }
    min_weight = float(given.pop("min_weight"))
    sizes = tuple(size for item in window for size in (end(item.start, 0), end(item.stop, OPEN_END)))
    literals = {name: _literal(name, value) for name, value in given.items()}
    return replace(start, sizes=sizes, min_weight=min_weight, **literals)


def _to_transform(
    start: Transform,
    x: Spec,
    kind: str,
    inverse: bool,
    lengths: tuple[Any, ...] | None,
    axes: tuple[Any, ...] | None,
    norm: object,
    orthogonalize: bool | None,
) -> Transform:
    rank = len(x.shape)
    transform = replace(
        start,
        sizes=tuple(map(to_size, lengths or ())),
        kind=kind,
        inverse=inverse,
        axes=_literal("axis", axes or ()),
        norm="backward" if norm is None else _literal("norm", norm),
        orthogonalize=orthogonalize,
    )
    given = transform.axes or range(rank - (len(transform.sizes) or rank), rank)
    least = -rank if transform.axes else 0
    if not all(type(axis) is int and least <= axis < rank for axis in given) or (
        len({axis % rank for axis in given}) < len(given)
    ):
        # The extension words the error.
        transform.result([x])
    return replace(transform, axes=tuple(axis % rank - rank for axis in given))
