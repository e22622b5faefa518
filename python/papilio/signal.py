"""Convolution and correlation with the signatures, shapes and result types of `scipy.signal`.

>>> papilio.signal.fftconvolve([1, 2, 3], [1, 10])
array([ 1., 12., 23., 30.])

Unlike SciPy, it raises OverflowError where an integer would wrap, keeps a NaN to the cells whose sums hold
it, words its own errors, and refuses Decimal and long double.
"""

from ._signal import convolve, convolve2d, correlate, correlate2d, fftconvolve, oaconvolve

__all__ = ["convolve", "convolve2d", "correlate", "correlate2d", "fftconvolve", "oaconvolve"]
