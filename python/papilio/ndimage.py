"""Linear filters with the signatures, centring and result types of `scipy.ndimage`.

>>> papilio.ndimage.uniform_filter([2.0, 8.0, 2.0, 8.0], 3)
array([4., 4., 6., 6.])

They also take CuPy, PyTorch and JAX arrays, and run where those are. The manual lists what differs from
SciPy.
"""

from ._ndimage import (
    convolve,
    convolve1d,
    correlate,
    correlate1d,
    gaussian_filter,
    gaussian_filter1d,
    gaussian_gradient_magnitude,
    gaussian_laplace,
    laplace,
    prewitt,
    sobel,
    uniform_filter,
    uniform_filter1d,
)

__all__ = [
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "laplace",
    "prewitt",
    "sobel",
    "uniform_filter",
    "uniform_filter1d",
]
