"""The devices that calls can run on."""

from . import _core
from ._entry import entry_point


@entry_point
def devices() -> list[str]:
    """List the names that `device` takes here, such as ``["cpu", "cuda:0"]``.

    To learn why a device is not listed, ask for it: the error says what is missing. This starts the GPU
    driver, which a child process cannot use after `fork`.
    """
    return _core.devices()
