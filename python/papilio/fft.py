"""Fourier, cosine and sine transforms, with the signatures of `scipy.fft`, plus `out` and `device`.

>>> papilio.fft.fft([1, 2, 3, 4])
array([10.+0.j, -2.+2.j, -2.+0.j, -2.-2.j])
>>> papilio.fft.irfft(papilio.fft.rfft([1, 2, 3, 4]))
array([1., 2., 3., 4.])

The module is also a back end for SciPy: ``with scipy.fft.set_backend(papilio.fft): ...``. What it
lacks or refuses, SciPy then does.
"""

import typing as _typing

from . import _fourier, _scipy_backend
from ._frequencies import fftfreq, fftshift, ifftshift, next_fast_len, rfftfreq

__all__ = [
    "dct",
    "dctn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_len",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

fft, fft2, fftn = _fourier.family("fft", "complex", False, "The discrete Fourier transform")
ifft, ifft2, ifftn = _fourier.family("ifft", "complex", True, "The inverse discrete Fourier transform")
rfft, rfft2, rfftn = _fourier.family("rfft", "real_input", False, "Half of the spectrum of a real signal")
irfft, irfft2, irfftn = _fourier.family("irfft", "real_output", True, "The real signal of half of a spectrum")
hfft, hfft2, hfftn = _fourier.family(
    "hfft", "real_output", False, "The real spectrum of half of a Hermitian signal"
)
ihfft, ihfft2, ihfftn = _fourier.family(
    "ihfft", "real_input", True, "Half of the Hermitian signal of a real spectrum"
)
dct, dctn = _fourier.trig_family("dct", "The discrete cosine transform")
idct, idctn = _fourier.trig_family("idct", "The inverse discrete cosine transform")
dst, dstn = _fourier.trig_family("dst", "The discrete sine transform")
idst, idstn = _fourier.trig_family("idst", "The inverse discrete sine transform")

__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(
    method: _typing.Any, args: tuple[_typing.Any, ...], kwargs: dict[str, _typing.Any]
) -> _typing.Any:
    name = method.__name__
    return _scipy_backend.serve(globals()[name] if name in __all__ else None, args, kwargs)
