"""Calls whose time is nearly all fixed cost, and calls that must plan."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import scipy.fft

import papilio

from .fields import is_transform
from .rows import Array, Draw, Family, Row, label, near


def small(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        kind = draw.pick(
            "convolve", "convolve", "correlate", "Convolver", "signal", "fft", "rfft", "fftn", "ntt"
        )
        if kind in ("fft", "rfft", "fftn"):
            shape = (draw.size(4, 16), draw.size(4, 16)) if kind == "fftn" else (draw.size(8, 256),)
            x = draw.noise(shape, "float64" if kind == "rfft" else "complex128")
            peers = {
                name: partial(getattr(module, kind), x)
                for name, module in (("numpy", np.fft), ("scipy", scipy.fft))
            }
            yield Row(
                f"{kind} {label(x)}",
                partial(getattr(papilio.fft, kind), x),
                peers,
                near(peers["numpy"], x.dtype),
            )
        elif kind == "ntt":
            field = papilio.Field(draw.pick("babybear", "goldilocks"))
            x = draw.noise(
                (1 << draw.pick(3, 4, 5, 6, 7, 8), 1), "uint32" if field.modulus < 2**31 else "uint64"
            )
            peers = {"scipy.fft": partial(scipy.fft.fft, x[:, 0] + 0j)}
            yield Row(
                f"ntt {label(x)}",
                partial(papilio.ntt, x, field, axis=0),
                peers,
                partial(is_transform, x, field, "ntt"),
            )
        else:
            n, dtype = draw.size(8, 300), draw.pick("float64", "float64", "float32", "int64")
            a, b = draw.noise((n,), dtype), draw.noise((draw.size(2, n),), dtype)
            ours: dict[str, Callable[[], Any]] = {
                "convolve": partial(papilio.convolve, a, b),
                "correlate": partial(papilio.correlate, a, b),
                "Convolver": partial(papilio.Convolver(b, n, dtype), a),
                "signal": partial(papilio.signal.convolve, a, b),
            }
            peer = partial(np.correlate if kind == "correlate" else np.convolve, a, b, "full")
            yield Row(f"{kind} {label(a)} * {len(b)}", ours[kind], {"numpy": peer}, near(peer, dtype))


def at_each(function: Callable[[Array], Array], x: Array, lengths: Sequence[int]) -> Array:
    """Gives the last term of each result."""
    return np.array([function(x[:n])[-1] for n in lengths])


def lengths(draw: Draw) -> Iterator[Row]:
    """One transform at each of many lengths, none of which has a plan."""
    for name, dtype in (("rfft", "float64"), ("fft", "complex128"), ("rfft", "float32")):
        first = int(draw.random.integers(20_000, 30_000))
        for some in (range(2, 300), range(300, 3000), range(first, first + 100)):
            x = draw.noise((some[-1],), dtype)
            peers = {
                peer: partial(at_each, getattr(module, name), x, some)
                for peer, module in (("numpy", np.fft), ("scipy", scipy.fft))
            }
            ours = partial(at_each, partial(getattr(papilio.fft, name), workers=draw.threads), x, some)
            yield Row(
                f"{name} {dtype}, {some[0]} to {some[-1]}",
                ours,
                peers,
                near(peers["scipy"], dtype),
                is_first_call=True,
            )


def planning(draw: Draw) -> Iterator[Row]:
    """Each call has a new shift, and so a new plan. The peer is the same call with its plan kept."""
    shifts = count(2)

    def anew(function: Callable[..., Array]) -> Array:
        return function(shift=next(shifts))

    def undoes(x: Array, field: str, contender: str, result: Array) -> bool:
        if contender != "papilio":
            return True
        values = papilio.intt(result, field, axis=0, shift=next(shifts) - 1)
        return np.array_equal(
            values if len(result) == len(x) else papilio.ntt(values[: len(x)], field, axis=0), x
        )

    for _ in range(draw.rows // 2):
        field, kind = draw.pick("babybear", "goldilocks"), draw.pick("ntt", "lde")
        x = draw.noise(
            (1 << int(draw.random.integers(12, 19)), draw.pick(1, 4, 16)),
            "uint32" if field == "babybear" else "uint64",
        )
        start = partial(papilio.ntt, x) if kind == "ntt" else partial(papilio.lde, x, 2)
        call = partial(start, field, axis=0, threads=draw.threads)
        yield Row(
            f"{kind} {field} {label(x)}",
            partial(anew, call),
            {"planned": partial(call, shift=7)},
            partial(undoes, x, field),
        )


FAMILIES: dict[str, Family] = {"small": small, "lengths": lengths, "planning": planning}
