"""A sample through the C interface, beside Python's; and through the command, beside NumPy, SciPy and Pillow.

PAPILIO_COMMAND names the command, which is otherwise sought on the path.
"""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy.signal
from PIL import Image

import papilio

from .rows import Array, Check, Draw, Family, Row, gaussian, label, near

FLOAT64 = 12


class View(ctypes.Structure):
    """papilio_view, with the members of its layout."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("type", ctypes.c_int),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("device", ctypes.c_void_p),
    )


def through_c(draw: Draw) -> Iterator[Row]:
    # The loader finds the library's functions through the extension that links it.
    library = ctypes.CDLL(papilio._core.__file__)
    library.papilio_buffer_view.restype = ctypes.POINTER(View)

    def convolve(a: View, b: View, result: Array) -> Array:
        buffer = ctypes.c_void_p()
        if library.papilio_convolve(ctypes.byref(a), ctypes.byref(b), None, ctypes.byref(buffer)) != 0:
            raise SystemExit("papilio_convolve has failed")
        if np.isnan(result.flat[0]):
            ctypes.memmove(
                result.ctypes.data, library.papilio_buffer_view(buffer).contents.data, result.nbytes
            )
        library.papilio_buffer_destroy(buffer)
        return result

    for _ in range(draw.rows // 4):
        rank = draw.pick(1, 2)
        side = draw.size(32, 1_000_000 if rank == 1 else 1000)
        a, b = (draw.noise((n,) * rank, "float64") for n in (side, draw.size(3, min(side, 1000))))
        shapes = np.array([a.shape, b.shape], np.int64)
        first, second = (
            View(x.ctypes.data, FLOAT64, rank, shape.ctypes.data)
            for x, shape in zip((a, b), shapes, strict=True)
        )
        ours = partial(convolve, first, second, np.full(shapes.sum(0) - 1, np.nan))
        check = near(partial(scipy.signal.fftconvolve, a, b), a.dtype)
        yield Row(f"{label(a)} * {label(b)}", ours, {"Python": partial(papilio.convolve, a, b)}, check)


def run_command(*arguments: object) -> Path:
    """The last argument names the result."""
    subprocess.run(
        [os.environ.get("PAPILIO_COMMAND", "papilio"), *map(str, arguments)],
        check=True,
        stderr=subprocess.DEVNULL,
    )
    return Path(str(arguments[-1]))


def load(path: Path) -> Array:
    readers: dict[str, Callable[[Path], Any]] = {".npy": np.load, ".txt": np.loadtxt, ".png": Image.open}
    return np.asarray(readers[path.suffix](path))


def save(path: Path, array: Array) -> Path:
    if path.suffix == ".png":
        Image.fromarray(array).save(path)
    else:
        (np.save if path.suffix == ".npy" else np.savetxt)(path, array)
    return path


def by_script(source: Path, kernel: Array, target: Path) -> Path:
    """What a user's script does, without the start of Python."""
    a = load(source)
    if source.suffix == ".png":
        cv2.imwrite(str(target), cv2.filter2D(a, -1, kernel, borderType=cv2.BORDER_CONSTANT)[..., ::-1])
        return target
    return save(target, scipy.signal.oaconvolve(a, kernel, "same"))


def holds(check: Check, contender: str, path: Path) -> bool:
    return check(contender, load(path).astype(np.float64))


def through_command(draw: Draw) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for source, target in (("npy", "npy"), ("txt", "npy"), ("npy", "txt"), ("png", "png")):
            side = draw.size(700, 1500)
            kernel = gaussian((draw.size(3, 15) | 1,) * 2, 3)
            a = draw.noise((side, side), "float64")
            if source == "png":
                grey = cv2.GaussianBlur(a, (0, 0), 3)[..., None] * 400 + 128
                a = (grey + draw.random.normal(0, 4, (side, side, 3))).clip(0, 255).astype(np.uint8)
            inputs = save(folder / f"a.{source}", a), save(folder / "b.npy", kernel)
            options = ("--mode", "same", "--threads", draw.threads, *(("--clip",) * (source == "png")))
            ours = partial(run_command, "convolve", *inputs, *options, "-o", folder / f"ours.{target}")
            peer = partial(by_script, inputs[0], kernel, folder / f"theirs.{target}")
            check = near(partial(load(peer()).astype, np.float64), kernel.dtype, source == "png")
            yield Row(
                f"{source} to {target}, {label(a)} * {len(kernel)}",
                ours,
                {"a script": peer},
                partial(holds, check),
            )


FAMILIES: dict[str, Family] = {"c": through_c, "command": through_command}
