"""Calls as values, which PyTorch and JAX keep in their graphs. This knows neither of them.

An operator holds all the arguments of one call of the extension but its arrays. Under torch.compile, its
`sizes` and the lengths in a shape may be symbolic.
"""

import ast
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from . import _core
from ._field import to_field
from ._numpy import Array
from ._options import Options
from ._torch_modes import example_of

Shape: TypeAlias = tuple[int, ...]

# The stop of a slice that has none.
OPEN_END = 2**62


class Spec(NamedTuple):
    """The shape and the type of an array. The extension takes it for a dense input of a recorded call."""

    shape: Shape
    dtype: str

    def example(self) -> "Spec":
        return Spec(tuple(map(example_of, self.shape)), self.dtype)


def is_inexact(dtype: str) -> bool:
    return "float" in dtype or "complex" in dtype


def _broadcast(shapes: Sequence[Shape]) -> Shape:
    columns = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
    return tuple(next((length for length in column if length != 1), 1) for column in columns)[::-1]


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    lengths = list(shape)
    lengths[axis] = length
    return tuple(lengths)


@dataclass(frozen=True)
class Operator:
    # That of the extension's function.
    name: str
    sizes: tuple[int, ...] = ()
    device: str | None = None
    threads: int | None = None

    @cached_property
    def text(self) -> str:
        """The members but `name` and `sizes`, where they differ from their defaults, as a Python literal."""
        given = ((field, getattr(self, field.name)) for field in fields(self)[2:])
        return repr({field.name: value for field, value in given if value != field.default})

    @staticmethod
    def parse(name: str, sizes: Sequence[int], text: str) -> "Operator":
        return KINDS[name][0](name, tuple(sizes), **ast.literal_eval(text))

    def arguments(self) -> tuple[object, ...]:
        """What the extension's function takes after the stream."""
        raise NotImplementedError

    def record(self, inputs: Sequence[Spec]) -> _core.Recording:
        recording = _core.Recording()
        getattr(_core, self.name)(*inputs, recording, None, self.threads, 0, *self.arguments())
        return recording

    def result(self, inputs: Sequence[Spec]) -> Spec:
        """Raises what is wrong with the call. The extension checks it for the sizes that are being traced."""
        examples = [spec.example() for spec in inputs]
        example = replace(self, sizes=tuple(map(example_of, self.sizes)))._checked_result(examples)
        shapes = [spec.shape for spec in inputs]
        if all(type(size) is int for size in itertools.chain(self.sizes, *shapes)):
            return example
        return Spec(self._symbolic_shape(shapes, example.shape), example.dtype)

    def _checked_result(self, inputs: Sequence[Spec]) -> Spec:
        shape, dtype = self.record(inputs).result()
        return Spec(tuple(shape), dtype)

    def _symbolic_shape(self, shapes: Sequence[Shape], example: Shape) -> Shape:
        """The result's shape in terms of the inputs', for a call that has been checked."""
        raise NotImplementedError

    def waits(self, types: Sequence[str]) -> bool:
        """Whether a call on inputs of these types waits for a GPU, so that no CUDA graph can capture it."""
        return False

    @property
    def takes_batches(self) -> bool:
        """Whether inputs with one more first axis, which broadcasts, give a result with that axis."""
        return True

    @property
    def without_derivative(self) -> str | None:
        """The cause, if the result depends on floats in a way that is not differentiated."""
        return None


@dataclass(frozen=True)
class Convolution(Operator):
    """Its `sizes` are the start and the stop of each slice of the window. Its axes count from the end."""

    mode: str = "full"
    axes: tuple[int, ...] = ()
    # A name, or a number as text, which tells 0.0 from -0.0 and finds a NaN equal to itself.
    boundary: str = "zero"
    nan: str = "propagate"
    exact: bool = False
    rounding: str = "nearest"
    subnormals: str = "keep"
    dtype: str | None = None
    method: str = "auto"
    max_memory: int | None = None
    clip: bool = False
    min_weight: float = 0
    sum_axes: tuple[int, ...] = ()
    # For convolve_separable, whose only input is `a`: each factor's type, and its bytes in hexadecimal.
    factors: tuple[tuple[str, str], ...] = ()

    def with_factors(self, lines: Sequence[Array]) -> Self:
        return replace(self, factors=tuple((line.dtype.name, line.tobytes().hex()) for line in lines))

    @property
    def lines(self) -> tuple[Array, ...]:
        return tuple(np.frombuffer(bytearray.fromhex(digits), dtype) for dtype, digits in self.factors)

    @property
    def has_fill(self) -> bool:
        return self.boundary not in ("zero", "wrap", "reflect", "mirror", "nearest")

    def _options(self) -> Options:
        boundary: object = self.boundary
        if self.has_fill:
            number = complex if "j" in self.boundary else int if self.boundary.strip("-").isdigit() else float
            boundary = number(self.boundary)
        window = tuple(map(slice, self.sizes[::2], self.sizes[1::2]))
        own = {"boundary": boundary, "window": window or None, "sum_axes": self.sum_axes or None}
        return Options._make(own[name] if name in own else getattr(self, name) for name in Options._fields)

    def arguments(self) -> tuple[object, ...]:
        return (self.lines, self._options()) if self.factors else (self._options(),)

    def kernel_shape(self, shapes: Sequence[Shape]) -> Shape:
        """With an axis for each of a's."""
        given = tuple(map(len, self.lines)) or shapes[1]
        if not self.factors and len(given) == len(shapes[0]):
            return given
        lengths = dict(zip(self.axes, given, strict=True))
        return tuple(lengths.get(axis, 1) for axis in range(-len(shapes[0]), 0))

    def cells(self, a_shape: Shape, b_shape: Shape) -> list[tuple[int, int]]:
        """The start and the stop, in the full result, of the cells that are wanted on each of `axes`."""
        ranges = []
        for index, axis in enumerate(self.axes):
            n, m = a_shape[axis], b_shape[axis]
            if self.mode == "same":
                start, stop = (m - 1) // 2, (m - 1) // 2 + n
            elif self.mode == "valid":
                start, stop = (m - 1, n) if n >= m else (n - 1, m)
            else:
                ends = self.sizes[2 * index : 2 * index + 2] or (0, OPEN_END)
                start, stop = (_clipped(end, n + m - 1) for end in ends)
            ranges.append((start, stop if stop >= start else start))
        return ranges

    def _checked_result(self, inputs: Sequence[Spec]) -> Spec:
        if self.factors:
            # The limit is for the device on which the call will run.
            return Operator._checked_result(replace(self, max_memory=None), inputs)
        return convolution_result(inputs[0], inputs[1], self._options())

    def _symbolic_shape(self, shapes: Sequence[Shape], example: Shape) -> Shape:
        a_shape, b_shape = shapes[0], self.kernel_shape(shapes)
        cells = dict(zip(self.axes, self.cells(a_shape, b_shape), strict=True))
        return tuple(
            cells[axis][1] - cells[axis][0]
            if axis in cells
            else b_shape[axis]
            if a_shape[axis] == 1
            else a_shape[axis]
            for axis in range(-len(a_shape), 0)
            if axis not in self.sum_axes
        )

    def waits(self, types: Sequence[str]) -> bool:
        are_whole = not any(map(is_inexact, (*types, *(dtype for dtype, _ in self.factors))))
        return self.exact or self.clip or self.nan == "interpolate" or are_whole

    @property
    def without_derivative(self) -> str | None:
        return "clip" if self.clip else "nan='interpolate'" if self.nan == "interpolate" else None


def _clipped(index: int, length: int) -> int:
    """The end of a slice, as Python reads it."""
    if type(index) is int and index == OPEN_END:
        return length
    if index < 0:
        return index + length if index + length >= 0 else 0
    return index if index <= length else length


def convolution_result(a: Spec, b: Spec, options: Options) -> Spec:
    """Raises what is wrong with the arguments, and plans nothing."""

    def describe(shape: Sequence[int], dtype: str) -> Spec:
        return Spec(tuple(shape), dtype)

    return _core.convolution_like(*a, *b, describe, None, None, options)


@dataclass(frozen=True)
class Transform(Operator):
    """One of papilio.fft. Its `sizes` are the argument `s`, if that is given. Its axes count from the end."""

    kind: str = "complex"
    inverse: bool = False
    axes: tuple[int, ...] = ()
    norm: str = "backward"
    orthogonalize: bool | None = None

    def arguments(self) -> tuple[object, ...]:
        return self.kind, self.inverse, self.sizes or None, self.axes or None, self.norm, self.orthogonalize

    @property
    def takes_batches(self) -> bool:
        # No axes would mean all.
        return bool(self.axes)

    def lengths(self, shape: Shape) -> list[int]:
        """The number of points on each of `axes`, for an input of this shape."""
        if self.sizes:
            return [shape[axis] if n == -1 else n for axis, n in zip(self.axes, self.sizes, strict=True)]
        lengths = [shape[axis] for axis in self.axes]
        if self.kind == "real_output":
            lengths[-1] = 2 * (lengths[-1] - 1)
        return lengths

    def _symbolic_shape(self, shapes: Sequence[Shape], example: Shape) -> Shape:
        shape = shapes[0]
        for axis, length in zip(self.axes, self.lengths(shape), strict=True):
            is_half = self.kind == "real_input" and axis == self.axes[-1]
            shape = with_length(shape, axis, length // 2 + 1 if is_half else length)
        return shape


@dataclass(frozen=True)
class Opaque(Operator):
    """Any other call: those of fields, polymul, bit_reverse and match_template."""

    # What papilio.Field takes, if the first argument is a field.
    field: str | int | tuple[int, ...] | None = None
    others: tuple[Any, ...] = ()

    def arguments(self) -> tuple[object, ...]:
        return self.others if self.field is None else (to_field("field", self.field), *self.others)

    def _symbolic_shape(self, shapes: Sequence[Shape], example: Shape) -> Shape:
        # The axis of a 256-bit element's words, which an exponent lacks.
        words = example[-1:] if self.field is not None and to_field("field", self.field).is_wide else ()
        elements = [
            shape if name == "exponent" else shape[: len(shape) - len(words)]
            for name, shape in zip(KINDS[self.name][1], shapes, strict=True)
        ]
        return (*self._shape_in_elements(elements), *words)

    def _shape_in_elements(self, shapes: Sequence[Shape]) -> Shape:
        first, last = shapes[0], shapes[-1]
        if self.name == "match_template":
            return tuple(n - m + 1 for n, m in zip(first, last, strict=True))
        if self.name == "polymul":
            length = first[-1] + last[-1] - 1 if self.others[-1] is None else first[-1]
            return *_broadcast([first[:-1], last[:-1]]), length
        if self.name in ("lde", "encode"):
            axis, *_, blowup = self.others
            return with_length(first, axis, first[axis] * blowup)
        if self.name == "powers":
            return *first, self.others[0]
        lengths = list(_broadcast(shapes))
        if self.name == "dot":
            del lengths[self.others[0]]
        return tuple(lengths)

    def waits(self, types: Sequence[str]) -> bool:
        return self.name in ("inv", "pow", "match_template")

    @property
    def takes_batches(self) -> bool:
        return False

    @property
    def without_derivative(self) -> str | None:
        return None if self.name == "bit_reverse" else self.name


# The class of each operator, and the names of its inputs.
KINDS: dict[str, tuple[type[Operator], tuple[str, ...]]] = {
    **dict.fromkeys(("convolve", "correlate"), (Convolution, ("a", "b"))),
    "convolve_separable": (Convolution, ("a",)),
    "fft": (Transform, ("x",)),
    **dict.fromkeys(("ntt", "intt", "lde", "powers", "bit_reverse"), (Opaque, ("x",))),
    **dict.fromkeys(("add", "sub", "mul", "dot", "polymul"), (Opaque, ("a", "b"))),
    **dict.fromkeys(("inv", "pow_by_number"), (Opaque, ("a",))),
    "encode": (Opaque, ("coefficients",)),
    "match_template": (Opaque, ("image", "template")),
    "mul_add": (Opaque, ("a", "b", "c")),
    "pow": (Opaque, ("a", "exponent")),
}
