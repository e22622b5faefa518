"""Separable convolution with factors that are traced or differentiated.

A separable plan holds the values of its factors. Here they are inputs, of ordinary convolutions.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._convolve import convolve
from ._libraries import is_narrowed, narrowed
from ._operators import Convolution, Spec, is_inexact
from ._options import Options
from ._traced import check_separable, framework_of, refuse_out


def convolve_by_factors(
    a: Any, factors: Sequence[Any], out: object, device: str | None, threads: int | None, options: Options
) -> Any:
    refuse_out(out)
    xp = framework_of(factors)
    a, *factors = xp.adopt(["a", *["a factor"] * len(factors)], [a, *factors])
    first, *others = map(xp.spec, (a, *factors))
    options = options.settled()
    check_separable(
        first,
        [np.ones(spec.example().shape, spec.dtype.replace("bfloat", "float")) for spec in others],
        options,
    )

    def promoted(*more: str) -> str:
        dtype = first.dtype
        for other in (*(spec.dtype for spec in others), *more):
            dtype = Convolution("convolve", axes=(-1,)).result([Spec((1,), dtype), Spec((1,), other)]).dtype
        return narrowed(dtype) if is_narrowed(a=a) else dtype

    last = options._replace(dtype=options.dtype or promoted())
    # Integers stay exact between factors, and floats keep at least single precision.
    working = promoted("float32", str(last.dtype)) if is_inexact(promoted()) and not last.clip else None
    axes = options.convolved_axes(a.ndim)

    def run(x: Any, kernel: Any, step: Options) -> Any:
        return convolve(x, kernel, **step._asdict(), device=device, threads=threads)

    if isinstance(options.boundary, str) and options.nan == "propagate":
        between = options._replace(dtype=working, rounding="nearest", clip=False)
        for index, (axis, factor) in enumerate(zip(axes, factors, strict=True)):
            step = last if index == len(axes) - 1 else between
            a = run(a, factor, step._replace(axes=axis, window=options.window and options.window[index]))
        return a
    # A number as the boundary, and the weights of missing values, belong to the whole kernel.
    lines = [
        factor[tuple(slice(None) if other == axis else None for other in range(a.ndim))]
        for axis, factor in zip(axes, factors, strict=True)
    ]
    kernel = lines[0]
    for line in lines[1:]:
        kernel = convolve(kernel, line, dtype=working, device=device, threads=threads)
    return run(a, kernel, last)
