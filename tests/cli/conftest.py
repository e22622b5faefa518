"""Runs the program named by PAPILIO_COMMAND, on the device named by PAPILIO_TEST_DEVICE."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

MPIRUN = Path(__file__).parents[2] / "scripts" / "mpirun-here"
COMPUTING = ("convolve", "correlate", "convolve-separable", "match-template", "fft", "ntt", "lde", "encode")


class Papilio:
    """Each method takes the arguments as one string, split at spaces."""

    def __init__(self, program, device):
        self.program = program
        self.device = device

    def command(self, arguments):
        words = arguments.split()
        if words and words[0] in COMPUTING and "--device" not in words:
            words[1:1] = ["--device", self.device]
        return [self.program, *words]

    def run(self, arguments, stdin="", **options):
        return subprocess.run(
            self.command(arguments), input=stdin, capture_output=True, text=True, timeout=300, **options
        )

    def __call__(self, arguments, stdin=""):
        done = self.run(arguments, stdin)
        assert done.returncode == 0, done.stderr
        return done

    def array(self, arguments):
        self(f"{arguments} -o result.npy")
        return np.load("result.npy")

    def read(self, name, rank=2):
        """The values that the program finds in a file, by convolving them with a single 1."""
        np.save("one.npy", np.ones((1,) * rank, bool))
        return self.array(f"convolve {name} one.npy --method direct")

    def fails(self, arguments, *causes, status=1, **options):
        """Checks the status and the message, and that the folder is left as it was."""
        before = folder_contents()
        done = self.run(arguments, **options)
        assert done.returncode == status, done.stderr
        assert done.stdout == ""
        for cause in causes:
            assert cause in done.stderr
        assert folder_contents() == before


def folder_contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def papilio(tmp_path, monkeypatch):
    """The program, with an empty working folder."""
    program = shutil.which(os.environ.get("PAPILIO_COMMAND", ""))
    if program is None:
        pytest.fail("set PAPILIO_COMMAND to the papilio program to test")
    program = os.path.abspath(program)
    monkeypatch.chdir(tmp_path)
    return Papilio(program, os.environ.get("PAPILIO_TEST_DEVICE", "cpu"))


@pytest.fixture
def ranks(papilio):
    """Runs groups of ranks, each given as its count and its arguments."""
    program = Path(papilio.program + "-mpi")
    if not program.exists():
        pytest.skip("papilio-mpi was not built")

    def run(*groups, stdin="", before=()):
        words = []
        for count, arguments in groups:
            words += [":", "-n", str(count), *before, str(program), *papilio.command(arguments)[1:]]
        return subprocess.run([MPIRUN, *words[1:]], input=stdin, capture_output=True, text=True, timeout=120)

    return run


@pytest.fixture
def sample():
    """Makes seeded arrays: integers over their type's range as far as int64 holds it, or normal numbers."""
    generator = np.random.default_rng(1)

    def make(shape, dtype=np.float64):
        dtype = np.dtype(dtype)
        if dtype.kind == "b":
            return generator.random(shape) < 0.5
        if dtype.kind == "c":
            return (make(shape) + 1j * make(shape)).astype(dtype)
        if dtype.kind == "f":
            return generator.standard_normal(shape).astype(dtype)
        limits = np.iinfo(dtype)
        return generator.integers(limits.min, min(limits.max, 2**63 - 1), shape, endpoint=True).astype(dtype)

    return make
