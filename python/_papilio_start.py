"""Starts the `papilio` command. It stands apart from the package so that the command loads no NumPy."""

import os
import signal
import sys
from importlib.util import find_spec
from typing import NoReturn

# Where nvidia-cuda-nvrtc and nvidia-cuda-nvrtc-cu12 put the library, within the namespace `nvidia`.
_NVRTC_FOLDERS = ("cu13/lib", "cuda_nvrtc/lib")


def announce_nvrtc() -> None:
    """Tells the library of the folders of NVIDIA's wheels. It takes the first NVRTC that fits the GPU."""
    namespace = find_spec("nvidia")
    if namespace is None:
        return
    roots = namespace.submodule_search_locations or ()
    found = filter(os.path.isdir, (os.path.join(root, name) for name in _NVRTC_FOLDERS for root in roots))
    given = os.environ.get("PAPILIO_NVRTC_PATH", "").split(os.pathsep)
    if folders := dict.fromkeys(filter(None, [*given, *found])):
        os.environ["PAPILIO_NVRTC_PATH"] = os.pathsep.join(folders)


def main() -> NoReturn:
    """Replaces this process with the wheel's executable."""
    announce_nvrtc()
    # Python ignores these signals, and the executable would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "papilio", "bin", "papilio"), ["papilio", *sys.argv[1:]])
