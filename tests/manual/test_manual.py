"""Runs the examples of the README and the manual, and follows their links."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import papilio

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# These build or test the project, which is the job of tests/package and of CI itself.
BUILDS = re.compile(
    r"(make|pip|cmake|ctest|cc|export|python -m build|tests/|scripts/)|.*build/(test|venv)|PYTHONPATH="
)


def examples(*languages, but=()):
    """Each page that has blocks in these languages, with those blocks."""
    pattern = re.compile(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", re.DOTALL | re.MULTILINE)
    found = {
        page: pattern.findall(page.read_text(encoding="utf-8")) for page in PAGES if page.name not in but
    }
    return pytest.mark.parametrize(
        "blocks", [pytest.param(blocks, id=page.name) for page, blocks in found.items() if blocks]
    )


# tests/python/test_recipes.py runs the first of those pages, and goes on with the functions that it defines.
# tests/python/test_torch.py runs the second, which needs PyTorch and JAX.
@examples("pycon", but=["ntt-recipes.md", "learning.md"])
def test_python_gives_what_is_shown(blocks):
    session = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "manual", None, 0)
    failed, attempted = doctest.DocTestRunner().run(session)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.cuda
@examples("python")
def test_python_on_a_gpu(blocks):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch sees no GPU")
    names = {"papilio": papilio, "torch": torch}
    exec("\n".join(blocks), names)
    torch.cuda.synchronize()
    assert names["blurred"][100, 100].item() == pytest.approx(31**2, rel=1e-5)


@examples("c", "cpp", "cmake")
def test_code_is_part_of_a_program_that_is_run(blocks):
    def tokens(code):
        return re.sub(r"//.*|/\*.*?\*/|# .*|\s", "", code)

    folders = [ROOT / path for path in ["tests/manual", "tests/kernel", "examples/c", "examples/fftw"]]
    files = [file for folder in folders for file in folder.iterdir() if file.is_file()]
    programs = tokens("\n".join(file.read_text(encoding="utf-8") for file in files))
    for block in blocks:
        assert tokens(block) in programs, block


def save_samples():
    generator = np.random.default_rng(1)
    for name in ["a", "b", "image", "kernel", "psf", "signals", "sky", "survey"]:
        np.save(name, generator.random((8, 120)))
    for name in ["blur.txt", "counts.txt", "psf.txt", "pulse.txt", "sky.txt"]:
        np.savetxt(name, generator.integers(9, size=(8, 4)), "%d")
    for name in ["coefficients.txt", "signal.csv", "trace.csv"]:
        np.savetxt(name, generator.integers(9, size=(8, 4)), "%d", ",")
    Image.new("RGB", (20, 10), "teal").save("photo.png")
    Image.new("RGB", (4, 3), "teal").save("face.png")
    np.savetxt("bell.txt", [0.25, 0.5, 0.25])
    for name in ["cells.tif", "heights.tif"]:
        Image.new("F", (20, 10), 1).save(name)


@examples("sh")
def test_commands_succeed(blocks, tmp_path, monkeypatch):
    """With no GPU, the CPU takes the place of one."""
    programs = Path(os.environ["PAPILIO_COMMAND"]).resolve().parent
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    monkeypatch.setenv("LAUNCHER", str(ROOT / "scripts" / "mpirun-here"))
    monkeypatch.chdir(tmp_path)
    save_samples()
    for line in "".join(blocks).splitlines():
        if BUILDS.match(line) or ("papilio-mpi" in line and not (programs / "papilio-mpi").exists()):
            continue
        command = line.replace("mpirun", '"$LAUNCHER"').replace("build/release/bin/", "")
        if "cuda:0" not in papilio.devices():
            command = command.replace("--device cuda", "--device cpu")
        done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        if shown := re.search(r"# prints ([\d ]+)$", line):
            assert done.stdout.split() == shown[1].split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
