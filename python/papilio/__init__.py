"""Fast transforms and convolution, in floating point and exact arithmetic.

>>> import papilio
>>> papilio.convolve([1, 2, 3], [1, 10])
array([ 1, 12, 23, 30])
>>> papilio.intt(papilio.ntt([1, 2, 3, 4]))
array([1, 2, 3, 4], dtype=uint64)
"""

import _papilio_start

from . import fft
from ._convolve import convolve
from ._core import version as __version__
from ._devices import devices
from ._ntt import intt, ntt

__all__ = ["__version__", "convolve", "devices", "fft", "intt", "ntt"]

_papilio_start.announce_nvrtc()
