"""Compiles kernels for a GPU that is not there."""

from collections.abc import Callable
from contextlib import suppress

from . import _core


def precompile(
    architecture: str, function: Callable[..., object], /, *args: object, **kwargs: object
) -> None:
    """Put into the disk cache the kernels that a call would need on a GPU, with no GPU or driver present.

    Parameters
    ----------
    architecture : str
        Such as "sm_90", for the H100 and the H200.
    function : callable
        One of Papilio's that takes `device`, or `Convolver` or `Multiplier`.
    *args, **kwargs
        Its arguments. NumPy arrays of the same shapes, strides and types stand for those on the GPU.
    """
    if not architecture.startswith("sm_"):
        raise ValueError(f"architecture is {architecture!r}, but must be a name such as 'sm_90'")
    with suppress(_core.Cancelled):
        function(*args, device=architecture, **kwargs)
