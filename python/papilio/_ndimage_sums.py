"""Runs the steps of a scipy.ndimage filter on any library's arrays, and fills its `output`."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ._convolve import convolve
from ._filters import convolve_separable
from ._libraries import as_foreign, is_narrowed, library_of
from ._ndimage_steps import Filter, Problem, Step, steps_of
from ._numpy import Array, check_writable, element_type, is_ready, to_input, type_name


def read_input(value: object) -> Any:
    if is_ready(value):
        return value
    if (library := library_of(value)) is None:
        return to_input("input", value)
    # Some filters branch on their values.
    library.refuse_traced("input", value)
    return value


def _astype(x: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(x, np.ndarray | np.generic):
        return np.asarray(x).astype(dtype, copy=False)
    foreign = as_foreign("input", x)
    return x if foreign is None or type_name(x.dtype) == dtype.name else foreign.astype(dtype.name)


class Output:
    """What the argument `output` asks for: a type, and perhaps an array to fill."""

    def __init__(self, x: Any, output: Any, cval: complex, has_complex_weights: bool = False) -> None:
        given = element_type("input", x)
        fill: Any = cval if type(cval) is float else np.asarray(cval).item()
        if isinstance(fill, complex) and given.kind != "c":
            raise ValueError(f"cval is {cval}, but cannot be complex when the input is real")
        is_complex = has_complex_weights or given.kind == "c"
        self.array = output if isinstance(output, np.ndarray) or library_of(output) else None
        if self.array is not None:
            if tuple(output.shape) != tuple(x.shape):
                raise RuntimeError(
                    f"output has shape {tuple(output.shape)}, but the input has shape {tuple(x.shape)}"
                )
            self.dtype = element_type("output", output)
        else:
            self.dtype = given if output is None else np.dtype(type_name(output, "output"))
        if is_complex and self.dtype.kind != "c":
            if self.array is not None or isinstance(output, str):
                raise RuntimeError(f"output holds {self.dtype}, but must have a complex dtype")
            if output is not None:
                warnings.warn("promoting specified output dtype to complex", stacklevel=4)
            self.dtype = np.promote_types(self.dtype, np.complex64)
        self.problem = Problem(tuple(x.shape), given, self.dtype, fill, is_narrowed(input=x))
        self._is_apart = (
            is_ready(self.array) and isinstance(x, np.ndarray) and not np.may_share_memory(x, output)
        )

    def out_for(self, dtype: np.dtype[Any]) -> Any:
        """The caller's array, if sums of this type may be written to it while the input is read."""
        return self.array if self._is_apart and dtype == self.dtype else None

    def cast(self, sums: Any) -> Any:
        """Floats are truncated, and integers wrap."""
        if sums.dtype is self.dtype:
            return sums
        if self.dtype.kind in "biu" and element_type("input", sums).kind == "f" and self.dtype != np.uint64:
            with np.errstate(invalid="ignore"):
                sums = _astype(sums, np.dtype(np.int32 if self.problem.is_narrowed else np.int64))
        return _astype(sums, self.dtype)

    def deliver(self, result: Any) -> Any:
        if self.array is None or result is self.array:
            return result
        if isinstance(self.array, np.ndarray):
            check_writable(self.array, "output")
        self.array[...] = result
        return self.array


def _copy(x: Any, target: Output) -> Any:
    return target.cast(x.copy() if hasattr(x, "copy") else x.clone())


def correlate_lines(x: Any, lines: Iterable[Filter], target: Output, *, is_last: bool = True) -> Any:
    """Gives a new array, or if it is the last step perhaps the caller's."""
    steps = steps_of(target.problem, tuple(lines))
    if not steps or 0 in x.shape:
        return _copy(x, target)
    for step in steps:
        out = target.out_for(step.types["dtype"]) if is_last and step is steps[-1] else None
        x = target.cast(convolve_separable(x, step.kernels, out=out, **step.where, **step.types))
    return x


def correlate_dense(x: Any, dense: Filter, target: Output) -> Any:
    [step] = steps_of(target.problem, (dense,))
    if 0 in x.shape or not dense.axes:
        return _copy(x if dense.axes else x * dense.weights.array().item(), target)
    [kernel] = step.kernels
    sums = convolve(x, kernel, out=target.out_for(step.types["dtype"]), **step.where, **step.types)
    may_be_nan = target.problem.given.kind in "fc" or target.problem.cval * 0 != 0
    if may_be_nan and np.count_nonzero(kernel) < kernel.size and _has_nan(sums):
        sums = _without_zero_weights(x, step)
    return target.cast(sums)


def _has_nan(x: Any) -> bool:
    total = x.min() if element_type("input", x).kind == "f" else x.sum()
    return bool(total != total)


def _without_zero_weights(x: Any, step: Step) -> Any:
    """SciPy leaves out a weight of zero, so that a NaN or an infinity does not spread through it."""
    [weights], boundary, dtype = step.kernels, step.where["boundary"], step.types["dtype"]
    library = library_of(x)
    xp = np if library is None else library.namesake()

    def correlated(of: Callable[[Any, Any], Any], kernel: Array, dtype: Any) -> Any:
        extension = boundary if isinstance(boundary, str) else np.asarray(of(np, boundary)).item() + 0
        where: dict[str, Any] = step.where | {"boundary": extension}
        return convolve(of(xp, x), kernel, dtype=dtype, **where)

    def meets(of: Callable[[Any, Any], Any], taps: Array) -> Any:
        return correlated(of, taps, np.int32) > 0

    def equal_to(value: float) -> Callable[[Any, Any], Any]:
        return lambda _, cells: cells == value

    sums = correlated(lambda xp, cells: xp.where(xp.isfinite(cells), cells, 0), weights, dtype)
    if dtype.kind == "c":
        spoilt = meets(lambda xp, cells: ~xp.isfinite(cells), weights != 0)
        return xp.where(spoilt, complex(np.nan, np.nan), sums)
    rising, falling = (
        meets(equal_to(value), weights > 0) | meets(equal_to(-value), weights < 0)
        for value in (np.inf, -np.inf)
    )
    has_nan = (rising & falling) | meets(lambda xp, cells: xp.isnan(cells), weights != 0)
    return xp.where(has_nan, np.nan, xp.where(rising, np.inf, xp.where(falling, -np.inf, sums)))
