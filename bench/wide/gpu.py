"""The GPU's families, beside cuFFT and cuDNN through CuPy and PyTorch. All arrays are on the GPU."""

import os
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import cupy
import cupyx.scipy.fft
import cupyx.scipy.ndimage
import cupyx.scipy.signal
import numpy as np
import scipy.fft
import torch
from races import Work, wall_seconds

import papilio

from . import learning
from .problems import SLOPE, SMOOTH, Filter, draw_cosines, draw_filter, draw_transform, everyday_filters
from .rows import BOUNDARIES, Array, Draw, Family, Row, label, near

# A peer that sums directly races only up to this many terms.
MOST_TERMS = 3e10
HOST_CALLS = 40

torch.backends.cudnn.benchmark = True
torch.backends.cudnn.allow_tf32 = False


def to_gpu(array: Array) -> Any:
    """Keeps Fortran's order, and a crop's gaps."""
    if array.flags.forc or not isinstance(array.base, np.ndarray):
        return cupy.asarray(array)
    return cupy.asarray(array.base)[tuple(slice(1, n + 1) for n in array.shape)]


def ffts(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        function, array, axes = draw_transform(draw, 2**16, 2**26)
        x = to_gpu(array)
        peers: dict[str, Work] = {
            "CuPy": partial(getattr(cupyx.scipy.fft, function), x, axes=axes),
            "PyTorch": partial(getattr(torch.fft, function), torch.as_tensor(x), dim=axes),
        }
        ours = partial(getattr(papilio.fft, function), x, axes=axes)
        yield Row(f"{function} {label(x)}, axes {axes}", ours, peers, near(peers["CuPy"], x.dtype))
        cupy.fft.config.get_plan_cache().clear()
        cupy.get_default_memory_pool().free_all_blocks()


def cosines(draw: Draw) -> Iterator[Row]:
    """No library of the GPU has them in one trip, so the peer is our real FFT of the same array."""
    for _ in range(draw.rows):
        (function, array, axes), number = draw_cosines(draw, 2**16, 2**26)
        x = to_gpu(array)
        ours = partial(getattr(papilio.fft, function), x, number, axes=axes)
        is_near = near(partial(getattr(scipy.fft, function), array, number, axes=axes, workers=-1), x.dtype)
        yield Row(
            f"{function} {number} {label(x)}, axes {axes}",
            ours,
            {"rfftn": partial(papilio.fft.rfftn, x, axes=axes)},
            partial(lambda check, name, result: name == "rfftn" or check(name, result), is_near),
        )
        cupy.get_default_memory_pool().free_all_blocks()


def padded_correlation(problem: Filter, image: Any, kernel: Any, dtype: Any) -> Any:
    padded = cupy.pad(image.astype(kernel.dtype), problem.halo, BOUNDARIES[problem.boundary][1])
    return cupyx.scipy.signal.fftconvolve(padded, cupy.flip(kernel), "valid", problem.axes).astype(
        dtype, copy=False
    )


def filter_peers(problem: Filter, image: Any, kernel: Any) -> dict[str, Work]:
    ndimage, mode = cupyx.scipy.ndimage, BOUNDARIES[problem.boundary][0]
    peers: dict[str, Work] = {"fftconvolve": partial(padded_correlation, problem, image, kernel, image.dtype)}
    is_small = image.size * kernel.size < MOST_TERMS and kernel.size < 1000
    if problem.kind != "dense":
        along = partial(ndimage.correlate1d, weights=cupy.asarray(problem.factor), mode=mode)
        peers["correlate1d"] = lambda: reduce(lambda x, axis: along(x, axis=axis), problem.axes, image)
    if is_small:
        peers["ndimage"] = partial(ndimage.correlate, image, kernel, mode=mode)
    if (
        is_small
        and problem.boundary == "zero"
        and image.dtype.kind == "f"
        and image.ndim == problem.kernel.ndim
    ):
        layer = torch.nn.functional.conv2d if image.ndim == 2 else torch.nn.functional.conv3d
        x, weights = torch.as_tensor(image)[None], torch.as_tensor(kernel)[None, None]
        peers["cuDNN"] = lambda: layer(x, weights, padding="same")[0]
    return peers


def filter_row(problem: Filter) -> Row:
    image, kernel = to_gpu(problem.image), cupy.asarray(problem.full_rank_kernel)
    expected = partial(padded_correlation, problem, image, kernel.astype(np.float64), np.float64)
    return Row(
        f"{label(image)} * {problem.kind} {len(kernel)}, {problem.boundary}",
        problem.by_papilio(image, kernel),
        filter_peers(problem, image, kernel),
        near(expected, kernel.dtype, 3 * (image.dtype.kind == "u")),
    )


def filters(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        yield filter_row(draw_filter(draw))


def everyday(draw: Draw) -> Iterator[Row]:
    """The manual's rows, which are not drawn."""
    yield from map(filter_row, everyday_filters(draw, (4096, 4096)))
    image = cupy.asarray(draw.noise((4096, 4096), "uint8"))
    ours = partial(
        papilio.convolve_separable, image, [SMOOTH, SLOPE], "same", boundary="mirror", dtype="int16"
    )
    sobel = partial(cupyx.scipy.ndimage.sobel, image, output=np.int16, mode="mirror")
    yield Row(f"{label(image)} * Sobel", ours, {"sobel": sobel}, near(sobel, "int64"))
    for dtype, taps, result in (("uint8", 15, "int32"), ("uint8", 31, "int32"), ("uint16", 31, "int64")):
        image, kernel = (
            cupy.asarray(draw.noise((4096, 4096), dtype)),
            cupy.asarray(draw.noise((taps, taps), dtype[1:])),
        )
        ours = partial(papilio.convolve, image, kernel, "same", dtype=result)
        peer = partial(
            cupyx.scipy.signal.fftconvolve, image.astype(np.float32), kernel.astype(np.float32), "same"
        )
        yield Row(
            f"{label(image)} * {label(kernel)}, exact", ours, {"fftconvolve": peer}, near(peer, "float32")
        )


def host_seconds(work: Work) -> float:
    work()
    torch.cuda.synchronize()
    return timeit.timeit(work, number=HOST_CALLS) / HOST_CALLS


def small(draw: Draw) -> Iterator[Row]:
    """The time that the host takes to enqueue a call."""
    line, residues = draw.noise((1024,), "complex64"), draw.noise((1024,), "int32")
    field = papilio.Field("babybear")
    places: dict[str, tuple[Any, Callable[[Array], Any]]] = {
        "CuPy": (cupy, cupy.asarray),
        "PyTorch": (torch, lambda x: torch.as_tensor(x).cuda()),
    }
    for name, (library, place) in places.items():
        x, u, image = map(place, (line, residues, draw.noise((256, 256), "float32")))
        fft = partial(library.fft.fft, x)
        calls: dict[str, tuple[Callable[..., Any], tuple[Any, ...]]] = {
            "fft": (papilio.fft.fft, (x,)),
            "ntt": (partial(papilio.ntt, field=field), (u,)),
            "mul": (field.mul, (u, u)),
        }
        for side in (3, 31):
            calls[f"convolve {side}^2"] = (
                papilio.convolve,
                (image, place(draw.noise((side, side), "float32"))),
            )
        for call, (function, arrays) in calls.items():
            check = near(partial(function, *(cupy.asarray(array).get() for array in arrays)), np.float32)
            yield Row(
                f"{call}, {name}",
                partial(function, *arrays),
                {"its fft": fft},
                partial(only_ours, check),
                seconds=host_seconds,
            )


def only_ours(check: Callable[[str, Any], bool], contender: str, result: Any) -> bool:
    return contender != "papilio" or check(contender, result)


def waited_seconds(work: Work) -> float:
    return wall_seconds(lambda: (work(), torch.cuda.synchronize()))


def first(draw: Draw) -> Iterator[Row]:
    """First calls, with an empty cache of Papilio's kernels. It comes first, as kernels stay loaded."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PAPILIO_CACHE_DIR"] = folder
        some = Draw(draw.random.integers(0, 2**32, 2).tolist(), draw.rows // 3, draw.threads)
        for family in (ffts, filters, learning.FAMILIES["learning"]):
            for row in family(some):
                yield row._replace(is_first_call=True, seconds=waited_seconds)


def large(draw: Draw) -> Iterator[Row]:
    """The manual's rows, which are not drawn."""
    for side, taps, rank in (
        (4096, 5, 2),
        (4096, 31, 2),
        (4096, 255, 2),
        (4096, 4096, 2),
        (2**24, 4096, 1),
        (256, 31, 3),
    ):
        a, b = (cupy.asarray(draw.noise((n,) * rank, "float32")) for n in (side, taps))
        peers = {
            name: partial(getattr(cupyx.scipy.signal, name), a, b) for name in ("fftconvolve", "oaconvolve")
        }
        if b.size < 1000:
            peers["direct"] = partial(cupyx.scipy.signal.convolve, a, b, method="direct")
        yield Row(
            f"{label(a)} * {label(b)}",
            partial(papilio.convolve, a, b),
            peers,
            near(peers["fftconvolve"], a.dtype),
        )


FAMILIES: dict[str, Family] = {
    "first": first,
    "fft": ffts,
    "cosines": cosines,
    "filters": filters,
    "everyday": everyday,
    **learning.FAMILIES,
    "small": small,
    "large": large,
}
