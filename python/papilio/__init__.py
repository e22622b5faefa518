"""Fast transforms and convolution, in floating point and exact arithmetic.

>>> import papilio
>>> papilio.convolve([1, 2, 3], [1, 10])
array([ 1, 12, 23, 30])
>>> papilio.intt(papilio.ntt([1, 2, 3, 4]))
array([1, 2, 3, 4], dtype=uint64)
"""

import _papilio_start

from . import fft, ndimage, signal
from ._bit_reverse import bit_reverse
from ._convolve import Convolver, convolve, correlate
from ._core import version as __version__
from ._devices import devices
from ._field import Field
from ._filters import convolve_separable, match_template
from ._ntt import encode, intt, lde, ntt
from ._polymul import Multiplier, polymul
from ._precompile import precompile

__all__ = [
    "Convolver",
    "Field",
    "Multiplier",
    "__version__",
    "bit_reverse",
    "convolve",
    "convolve_separable",
    "correlate",
    "devices",
    "encode",
    "fft",
    "intt",
    "lde",
    "match_template",
    "ndimage",
    "ntt",
    "polymul",
    "precompile",
    "signal",
]

_papilio_start.announce_nvrtc()
