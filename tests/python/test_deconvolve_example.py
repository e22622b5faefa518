"""examples/python/deconvolve.py, run as a user would."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

EXAMPLE = Path(__file__).parents[2] / "examples" / "python" / "deconvolve.py"


def test_the_saved_picture_is_nearer_to_the_original(tmp_path):
    folder = tmp_path / "pictures"
    subprocess.run([sys.executable, EXAMPLE, folder, "--size", "96"], check=True, timeout=120)
    original, blurred, restored = (
        np.asarray(Image.open(folder / f"{name}.png"), float) for name in ("original", "blurred", "restored")
    )
    assert original.shape == (96, 96)
    assert np.linalg.norm(restored - original) < 0.5 * np.linalg.norm(blurred - original)
