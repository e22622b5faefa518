"""papilio.mpi, on ranks of their own."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(importlib.util.find_spec("papilio._mpi") is None, reason="built without MPI")


def run_ranks(count, *arguments):
    """mpi4py's runner ends the job if a rank raises."""
    command = [ROOT / "scripts" / "mpirun-here", "-n", str(count), sys.executable, "-m", "mpi4py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_plans(device):
    assert run_ranks(3, Path(__file__).with_name("mpi_program.py"), device).count("passed") == 3


def test_plans_give_what_one_process_gives():
    check_plans("cpu")


@pytest.mark.cuda
def test_plans_on_a_gpu(cuda):
    pytest.importorskip("torch")
    check_plans(cuda)


def test_the_example_of_the_manual_runs():
    [example] = re.findall(
        r"^```py\n(.*?)^```", (ROOT / "docs" / "mpi.md").read_text(), re.DOTALL | re.MULTILINE
    )
    # Unbuffered, print writes a word and its newline apart, and another rank's word may come between them.
    whole_lines = "import sys; sys.stdout.reconfigure(write_through=False)\n"
    assert run_ranks(2, "-c", whole_lines + example).split() == ["True"] * 2
