"""Runs the main job with the installed package."""

import sys
from pathlib import Path

import numpy as np

import papilio

assert Path(papilio.__file__).is_relative_to(sys.prefix)
assert Path(papilio.__file__).with_name("py.typed").exists()

image = np.random.default_rng(1).random((300, 200))
shift = np.zeros((31, 31))
shift[0, 0] = 2
np.testing.assert_allclose(papilio.convolve(image, shift, "valid"), 2 * image[30:, 30:], atol=1e-12)
assert papilio.convolve([2**64, 1], [3], dtype=object).tolist() == [3 * 2**64, 3]
assert papilio.ntt([1, 2, 3, 4]).tolist() == [10, 18446181119461163007, 18446744069414584319, 562949953421310]
