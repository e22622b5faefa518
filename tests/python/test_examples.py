"""The programs of examples/python, run as a user would."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "python"


def test_the_saved_picture_is_nearer_to_the_original(tmp_path):
    folder = tmp_path / "pictures"
    subprocess.run(
        [sys.executable, EXAMPLES / "deconvolve.py", folder, "--size", "96"], check=True, timeout=120
    )
    original, blurred, restored = (
        np.asarray(Image.open(folder / f"{name}.png"), float) for name in ("original", "blurred", "restored")
    )
    assert original.shape == (96, 96)
    assert np.linalg.norm(restored - original) < 0.5 * np.linalg.norm(blurred - original)


def test_the_manuals_picture_of_filters_is_the_examples(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "filters.py"], check=True, timeout=120, cwd=tmp_path)
    drawn, shown = (
        np.asarray(Image.open(folder / "filters.png"), int) for folder in (tmp_path, ROOT / "docs")
    )
    assert abs(drawn - shown).max() <= 1
