"""Starts the `papilio` command. It stands apart from the package so that the command loads no NumPy."""

import os
import signal
import sys
from importlib.util import find_spec
from typing import NoReturn

# Where nvidia-cuda-nvrtc and nvidia-cuda-nvrtc-cu12 put the library, within the namespace `nvidia`.
_NVRTC_FILES = ("cu13/lib/libnvrtc.so.13", "cuda_nvrtc/lib/libnvrtc.so.12")


def announce_nvrtc() -> None:
    """Tells the library of the NVRTC in NVIDIA's wheel, unless the user has chosen one."""
    namespace = find_spec("nvidia")
    if namespace is None or os.environ.get("PAPILIO_NVRTC"):
        return
    for file in _NVRTC_FILES:
        for folder in namespace.submodule_search_locations or ():
            path = os.path.join(folder, file)
            if os.path.isfile(path):
                os.environ["PAPILIO_NVRTC"] = path
                return


def main() -> NoReturn:
    """Replaces this process with the wheel's executable."""
    announce_nvrtc()
    # Python ignores these signals, and the executable would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "papilio", "bin", "papilio"), ["papilio", *sys.argv[1:]])
