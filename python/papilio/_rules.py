"""The derivatives and the batching of operators, for PyTorch and JAX alike.

An operator that has a derivative is linear in each input, over the real numbers, but for a number as its
boundary. An adjoint is that for the inner product Re(sum(x * conj(y))), which PyTorch's gradients follow. The
rules call further operators, so they have derivatives of their own.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, reduce, wraps
from operator import add
from typing import Any, NamedTuple, ParamSpec, Protocol, TypeVar

from ._operators import Convolution, Operator, Shape, Spec, Transform, with_length

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_OPPOSITE_NORMS = {"backward": "forward", "forward": "backward", "ortho": "ortho"}


class Framework(Protocol):
    """What the rules need beyond the indexing, arithmetic and methods that the frameworks' arrays share."""

    def adopt(self, names: Sequence[str], values: Sequence[Any]) -> list[Any]:
        """A call's inputs, of which at least one is traced, as the framework's arrays in one place."""

    def bind(self, operator: Operator, *inputs: Any) -> Any:
        """Applies an operator, in the sight of every transformation."""

    def spec(self, x: Any) -> Spec: ...
    def astype(self, x: Any, dtype: str) -> Any: ...
    def zeros(self, spec: Spec, like: Any) -> Any: ...
    def arange(self, length: int, like: Any) -> Any: ...
    def pad(self, x: Any, axis: int, before: int, after: int) -> Any: ...
    def flip(self, x: Any, axes: tuple[int, ...]) -> Any: ...
    def moveaxis(self, x: Any, source: tuple[int, ...], target: tuple[int, ...]) -> Any: ...
    def broadcast_to(self, x: Any, shape: Shape) -> Any: ...

    def map(self, function: Callable[..., Any], batches: Sequence[Any]) -> Any:
        """Stacks the function's results for each index of the batches' first axis."""


def check_differentiable(operator: Operator) -> None:
    if cause := operator.without_derivative:
        raise TypeError(
            f"an input's derivative would be lost, as {cause} has none; "
            "pass it through Tensor.detach or jax.lax.stop_gradient"
        )


def batched(xp: Framework, operator: Operator, inputs: Sequence[Any], axes: Sequence[int | None]) -> Any:
    """Applies an operator along one of `axes` in each input that has one. The result's is its first."""
    pairs = list(zip(inputs, axes, strict=True))
    moved = [x[None] if axis is None else xp.moveaxis(x, (axis,), (0,)) for x, axis in pairs]
    a, b = moved[0], moved[-1]
    if isinstance(operator, Convolution) and b.ndim < a.ndim:
        raised = b[(slice(None), *[None] * (a.ndim - b.ndim))]
        moved[1] = xp.moveaxis(raised, tuple(range(1 - b.ndim, 0)), operator.axes)
    if operator.takes_batches:
        return xp.bind(operator, *moved)
    count = next(x.shape[axis] for x, axis in pairs if axis is not None)
    if count == 0:
        item = operator.result([Spec(x.shape[1:], xp.spec(x).dtype) for x in moved])
        return xp.zeros(Spec((0, *item.shape), item.dtype), moved[0])
    batches = [xp.broadcast_to(x, (count, *x.shape[1:])) for x in moved]
    return xp.map(lambda *items: xp.bind(operator, *items), batches)


def tangent(xp: Framework, operator: Operator, inputs: Sequence[Any], tangents: Sequence[Any]) -> Any:
    """The result's tangent, from those of the inputs. Some of them may be None, for zero."""
    check_differentiable(operator)
    terms = []
    for index, change in enumerate(tangents):
        if change is None:
            continue
        linear = operator
        if index == 0 and isinstance(operator, Convolution) and operator.has_fill:
            linear = replace(operator, boundary="zero")
        terms.append(xp.bind(linear, *inputs[:index], change, *inputs[index + 1 :]))
    return reduce(add, terms)


def adjoint(
    xp: Framework, operator: Operator, specs: tuple[Spec, ...], index: int, g: Any, other: Any
) -> Any:
    """The gradient of input `index`, from `g`, that of the result. `other` is the other input, if any."""
    check_differentiable(operator)
    if isinstance(operator, Transform):
        return _transform_adjoint(xp, operator, specs[0], g)
    if not isinstance(operator, Convolution):
        # The bit reversal is a symmetric permutation.
        return xp.bind(operator, g)
    if 0 in g.shape or any(0 in spec.shape for spec in specs):
        return xp.zeros(specs[index], g)
    return _convolution_adjoint(xp, operator, specs, index, g, other)


def cached(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Symbolic sizes cannot be hashed, and so go past the cache."""
    remembering: Callable[..., _Result] = lru_cache(maxsize=1024)(function)

    @wraps(function)
    def either(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        try:
            return remembering(*args, **kwargs)
        except TypeError:
            return function(*args, **kwargs)

    return either


def _cells(xp: Framework, x: Any, axis: int, start: int, stop: int) -> Any:
    """Cells `start` to `stop` on an axis that counts from the end, with zeros beyond `x`. Some lie in `x`."""
    length = x.shape[axis]
    before, after = (0 if start >= 0 else -start), (0 if stop <= length else stop - length)
    if start > 0 or stop < length:
        x = x[(..., slice(start + before, stop - after), *[slice(None)] * (-axis - 1))]
    return xp.pad(x, axis, before, after) if before > 0 or after > 0 else x


def _as_type(xp: Framework, x: Any, dtype: str) -> Any:
    """The adjoint of taking real numbers as complex ones takes the real part."""
    held = xp.spec(x).dtype
    if held == dtype:
        return x
    return xp.astype(x.real if "complex" in held and "complex" not in dtype else x, dtype)


class _ConvolutionAdjoint(NamedTuple):
    operator: Convolution
    # The shape of `g` with the axes that the forward call has summed, or None if there are none.
    g_shape: Shape | None
    # The arguments of `_cells` that widen `g`, and that widen the operator's result.
    g_cells: tuple[tuple[int, int, int], ...]
    result_cells: tuple[tuple[int, int, int], ...]
    # Whether `g` is the operator's second input.
    swaps: bool
    # Whether the operator gives the gradient reversed and conjugated.
    reverses: bool
    # The index of the result's first cell in the extension of `a`, for each axis that must be folded.
    folds: tuple[tuple[int, int], ...]
    # Gives the result back the axes that the operator sums, or is None.
    unsummed: tuple[slice | None, ...] | None


@cached
def _plan_convolution_adjoint(
    forward: Convolution, specs: tuple[Spec, ...], index: int, g: Spec
) -> _ConvolutionAdjoint:
    """Let `a` have n cells, `b` have m, and `g` stand for cells s to e of the full result.

    Cell i of the extension of `a` has the gradient correlate(g, b)[i - s + m - 1], and cell j of `b` has
    correlate(g, a)[j - s + n - 1]. If the forward call correlates, they are convolve(g, b)[i - s + m - 1] and
    correlate(a, g)[j + e - m]. Only that last form can extend `a`, so it serves every boundary but zero.
    """
    shapes = [spec.shape for spec in specs]
    a_shape, b_shape = shapes[0], forward.kernel_shape(shapes)
    own_shape, other_shape = (b_shape, a_shape) if index == 1 else (a_shape, b_shape)
    every_axis = range(-len(a_shape), 0)
    lengths = iter(g.shape)
    g_shape = tuple(1 if axis in forward.sum_axes else next(lengths) for axis in every_axis)
    sum_axes = tuple(
        axis
        for axis in every_axis
        if axis not in forward.axes and own_shape[axis] == 1 and other_shape[axis] != 1
    )
    extends = forward.boundary != "zero" and forward.mode != "valid"
    correlates = forward.name == "correlate"
    swaps = index == 1 and (extends or correlates)

    window: list[int] = []
    g_cells, result_cells, folds = [], [], []
    for axis, (s, e) in zip(forward.axes, forward.cells(a_shape, b_shape), strict=True):
        n, m = a_shape[axis], b_shape[axis]
        if index == 0 and extends and not forward.has_fill:
            folds.append((axis, s - m + 1))
            window += 0, e - s + m - 1
            continue
        if index == 1 and extends:
            # Zeros round `g` bring all m cells into the full range.
            wide_s, wide_e = (s if s < n else n - 1), (e if e >= m else m)
            g_cells.append((axis, wide_s - s, wide_e - s))
            s, e = wide_s, wide_e
        start = e - m if swaps else other_shape[axis] - 1 - s
        stop, full = start + own_shape[axis], e - s + other_shape[axis] - 1
        inner = (start if start >= 0 else 0), (stop if stop <= full else full)
        window += inner
        if start < 0 or stop > full:
            result_cells.append((axis, start - inner[0], stop - inner[0]))

    dtype = specs[index].dtype
    if "complex" in g.dtype and "complex" not in dtype:
        dtype = "complex128" if dtype == "float64" else "complex64"
    elif folds and dtype.endswith("float16"):
        dtype = "float32"
    operator = replace(
        forward,
        name=forward.name if forward.factors else "convolve" if correlates and index == 0 else "correlate",
        sizes=tuple(window),
        mode="full",
        boundary=forward.boundary if index == 1 and extends else "zero",
        rounding="nearest",
        dtype=dtype,
        sum_axes=sum_axes,
    ).with_factors([line[::-1].conj() if line.dtype.kind == "c" else line[::-1] for line in forward.lines])
    return _ConvolutionAdjoint(
        operator,
        g_shape if forward.sum_axes else None,
        tuple(g_cells),
        tuple(result_cells),
        swaps,
        swaps and not correlates,
        tuple(folds),
        tuple(None if axis in sum_axes else slice(None) for axis in every_axis) if sum_axes else None,
    )


def _convolution_adjoint(
    xp: Framework, forward: Convolution, specs: tuple[Spec, ...], index: int, g: Any, other: Any
) -> Any:
    plan = _plan_convolution_adjoint(forward, specs, index, xp.spec(g))
    own = specs[index]
    if plan.g_shape is not None:
        g = g.reshape(plan.g_shape)
    for cells in plan.g_cells:
        g = _cells(xp, g, *cells)
    x = xp.bind(plan.operator, *((g,) if forward.factors else (other, g) if plan.swaps else (g, other)))
    if plan.unsummed is not None:
        x = x[plan.unsummed]
    if plan.reverses:
        x = xp.flip(x, forward.axes).conj()
    for cells in plan.result_cells:
        x = _cells(xp, x, *cells)
    for axis, first in plan.folds:
        x = _fold(xp, x, axis, first, own.shape[axis], forward.boundary)
    if plan.operator.dtype != own.dtype:
        x = _as_type(xp, x, own.dtype)
    if x.ndim > len(own.shape):
        return xp.moveaxis(x, forward.axes, tuple(range(-len(own.shape), 0))).reshape(own.shape)
    return x if plan.g_shape is None else xp.broadcast_to(x, own.shape)


def _fold(xp: Framework, x: Any, axis: int, first: int, n: int, boundary: str) -> Any:
    """The adjoint of extending n cells: `x` starts at cell `first` of the extension, and has some of the n.

    It adds slices, as a scatter's sums would differ from run to run on a GPU.
    """
    length = x.shape[axis]

    def cells(start: int, stop: int) -> Any:
        return _cells(xp, x, axis, start - first, stop - first)

    def summed(start: int, stop: int) -> Any:
        part = cells(start, stop)
        return part.sum(axis).reshape(with_length(part.shape, axis, 1))

    if boundary == "nearest" or n == 1:
        total = cells(0, n)
        if first < 0:
            total = total + xp.pad(summed(first, 0), axis, 0, n - 1)
        if first + length > n:
            total = total + xp.pad(summed(n, first + length), axis, n - 1, 0)
        return total

    period = n if boundary == "wrap" else 2 * n if boundary == "reflect" else 2 * n - 2
    if length > 3 * period:
        count, place = (length + period - 1) // period, x.ndim + axis
        periods = (*x.shape[:place], count, period, *x.shape[place + 1 :])
        x = cells(first, first + count * period).reshape(periods).sum(place)
        first, length = first % period, period
    # Each period runs up through the n cells, and then down through all, or under mirror all but the ends.
    end = 1 if boundary == "mirror" else 0
    start, terms = 0, []
    while start > first:
        start = start - period
    while start < first + length:
        if start + n > first:
            terms.append(cells(start, start + n))
        if period > n and start + period > first and start + n < first + length:
            terms.append(_cells(xp, xp.flip(cells(start + n, start + period), (axis,)), axis, -end, n - end))
        start = start + period
    return reduce(add, terms)


class _Weights(NamedTuple):
    """`factor` for the cells from `start` to `stop` of an axis, or for the others if not `inside`; else 1."""

    axis: int
    factor: float
    start: int
    stop: int
    inside: bool


def _weighted(xp: Framework, x: Any, weights: _Weights) -> Any:
    index = xp.arange(x.shape[weights.axis], x)
    chosen = (index >= weights.start) & (index < weights.stop)
    real = "float64" if xp.spec(x).dtype in ("float64", "complex128") else "float32"
    line = xp.astype(chosen if weights.inside else ~chosen, real) * (weights.factor - 1) + 1
    return x * line.reshape(-1, *[1] * (-weights.axis - 1))


@cached
def _plan_transform_adjoint(
    forward: Transform, shape: Shape
) -> tuple[list[_Weights], Transform, list[_Weights]]:
    """The adjoint is the opposite transform with the same scale, between two diagonal matrices.

    Half of a spectrum holds each of terms 1 to (n - 1) / 2 for two. A cosine or sine transform of type 3
    counts one end of its input half, as the cosine transform of type 1 does both; that of type 2 is the
    transpose of type 3 without that half. With `orthogonalize` no weights are left.
    """
    lengths = forward.lengths(shape)
    kind, before, after = forward.kind, [], []
    if kind.startswith("real"):
        doubled = _Weights(forward.axes[-1], 2, 1, (lengths[-1] + 1) // 2, inside=True)
        if kind == "real_input":
            kind, before = "real_output", [doubled._replace(factor=0.5)]
        else:
            kind, after = "real_input", [doubled]
    elif kind != "complex" and not (
        forward.norm == "ortho" if forward.orthogonalize is None else forward.orthogonalize
    ):
        number = {"2": "3", "3": "2"}.get(kind[3], kind[3]) if forward.inverse else kind[3]
        for axis, n in zip(forward.axes, lengths, strict=True):
            whole = (1, n - 1) if kind == "dct1" else (1, n) if kind.startswith("dct") else (0, n - 1)
            if kind == "dct1" or number == "2":
                before.append(_Weights(axis, 2, *whole, inside=False))
            if kind == "dct1" or number == "3":
                after.append(_Weights(axis, 0.5, *whole, inside=False))
    opposite = replace(
        forward,
        sizes=tuple(lengths),
        kind=kind,
        inverse=not forward.inverse,
        norm=_OPPOSITE_NORMS[forward.norm],
    )
    return before, opposite, after


def _transform_adjoint(xp: Framework, forward: Transform, own: Spec, g: Any) -> Any:
    before, opposite, after = _plan_transform_adjoint(forward, own.shape)
    for weights in before:
        g = _weighted(xp, g, weights)
    x = xp.bind(opposite, g)
    for weights in after:
        x = _weighted(xp, x, weights)
    for axis in forward.axes if forward.sizes else ():
        x = _cells(xp, x, axis, 0, own.shape[axis]) if own.shape[axis] > 0 else xp.zeros(own, x)
    return _as_type(xp, x, own.dtype)
