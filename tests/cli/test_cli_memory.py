"""--max-memory, files that are larger than the memory allowed, and disks that are too small."""

import contextlib
import os
import pty
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose

MIB = 2**20
SIDE = 63
# Each thread's stack counts as data, and so would a GPU's driver.
FLAGS = "--mode same --device cpu --threads 2"


def limit_data(size):
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (8 * MIB, 8 * MIB))
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))

    return limit


@pytest.fixture
def kernel(papilio, sample):
    """The values of b.npy. Afterwards the large files go, since pytest keeps its folders."""
    b = sample((SIDE, SIDE), np.float32)
    np.save("b.npy", b)
    yield b
    for path in Path().iterdir():
        path.unlink()


def make_input(sample, shape, dtype="<f4", fortran_order=False):
    """Writes a.npy: a random block over and over, whose period fits neither a row nor a tile."""
    a = np.lib.format.open_memmap("a.npy", "w+", dtype, shape, fortran_order)
    cells = a.reshape(-1, order="A")
    block = sample(1_000_003, dtype)
    for start in range(0, cells.size, block.size):
        cells[start : start + block.size] = block[: cells.size - start]
    return a


def check_cells(a, b, result, tolerance=2e-3):
    """Compares the corners and some random cells with their sums."""
    assert result.shape == a.shape
    height, width = a.shape
    corners = [(y, x) for y in (0, height - 1) for x in (0, width - 1)]
    half = SIDE // 2
    for y, x in [*corners, *np.random.default_rng(2).integers(a.shape, size=(300, 2))]:
        part = a[max(y - half, 0) : y + half + 1, max(x - half, 0) : x + half + 1].astype(float)
        weights = b[::-1, ::-1][max(half - y, 0) :, max(half - x, 0) :][: part.shape[0], : part.shape[1]]
        assert_allclose(
            result[y, x], np.sum(part * weights), rtol=0, atol=tolerance, err_msg=f"cell {y}, {x}"
        )


@pytest.mark.parametrize(
    ("dtype", "fortran_order", "files"),
    [
        ("<f4", False, "a.npy b.npy -o c.npy"),
        ("<f4", True, "a.npy b.npy -o c.npy"),
        (">f4", False, "a.npy b.npy -o c.npy --dtype int32 --clip"),
        ("<f4", False, "a.tif b.npy -o c.tif"),
    ],
)
def test_files_of_four_times_the_memory(papilio, sample, kernel, dtype, fortran_order, files):
    a = make_input(sample, (4096, 8192), dtype, fortran_order)
    if "tif" in files:
        tifffile.imwrite("a.tif", a, rowsperstrip=len(a))
    before = set(os.listdir())
    done = papilio.run(f"convolve {files} {FLAGS} --max-memory 8M --stats", preexec_fn=limit_data(32 * MIB))
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"workspace: (\S+) MiB", done.stderr)[1]) <= 8
    (output,) = set(os.listdir()) - before
    result = tifffile.imread(output) if "tif" in files else np.load(output, "r")
    check_cells(a, kernel, result, 0.502 if "--clip" in files else 2e-3)


@pytest.mark.skipif(os.environ.get("PAPILIO_TEST_SLOW") != "1", reason="slow: set PAPILIO_TEST_SLOW=1")
def test_four_gibibytes_with_a_progress_bar(papilio, sample, kernel):
    a = make_input(sample, (32768, 32768))
    screen, terminal = pty.openpty()
    command = papilio.command(f"convolve a.npy b.npy -o c.npy {FLAGS} --max-memory 256M")
    shown = b""
    with subprocess.Popen(command, stderr=terminal, preexec_fn=limit_data(512 * MIB)) as process:
        os.close(terminal)
        # Reading fails once the program has closed its end.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 1000):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0, shown
    percents = [int(number) for number in re.findall(rb"(\d+)% \[", shown)]
    assert percents and percents == sorted(percents)
    check_cells(a, kernel, np.load("c.npy", "r"))


def test_running_out_of_memory_names_the_flag(papilio, kernel):
    limit = limit_data(32 * MIB)
    probe = [sys.executable, "-c", f"bytearray({64 * MIB})"]
    if subprocess.run(probe, preexec_fn=limit, capture_output=True).returncode == 0:
        pytest.skip("this system does not enforce RLIMIT_DATA")
    np.lib.format.open_memmap("a.npy", "w+", ">f4", (4096, 4096))
    papilio.fails(
        f"convolve a.npy b.npy -o c.npy {FLAGS}", "cannot allocate", "--max-memory", preexec_fn=limit
    )


@pytest.mark.parametrize(
    ("size", "count"),
    [
        ("100", 100),
        ("100B", 100),
        ("1k", 1024),
        ("1.5KiB", 1536),
        ("2kB", 2000),
        ("0.001M", 1048),
        ("1e-6G", 1073),
    ],
)
def test_a_limit_that_is_too_small_names_one_that_works(papilio, sample, kernel, size, count):
    a = make_input(sample, (200, 300))
    arguments = "convolve a.npy b.npy --mode same --method transform --max-memory"
    done = papilio.run(f"{arguments} {size} -o c.npy")
    assert done.returncode == 1
    assert f"max_memory is {count} bytes" in done.stderr
    assert sorted(os.listdir()) == ["a.npy", "b.npy"]
    least = re.search(r"at least (\d+)", done.stderr)[1]
    check_cells(a, kernel, papilio.array(f"{arguments} {least}"))


def test_a_stream_keeps_its_scratch_files_in_tmpdir(papilio, sample, kernel):
    make_input(sample, (600, 600))
    arguments = f"convolve a.npy b.npy -o /dev/stdout {FLAGS} --max-memory 8M"

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB))

    environment = os.environ | {"TMPDIR": os.getcwd()}
    assert len(papilio.run(arguments, env=environment).stdout.splitlines()) == 600
    cause = f"a scratch file in {os.getcwd()}: cannot write 1440000 bytes"
    papilio.fails(arguments, cause, env=environment, preexec_fn=limit_file_size)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o disk/c.npy", "disk/c.npy: cannot write 4000128 bytes"),
        ("-o disk/c.tif --max-memory 8M", "a scratch file in"),
    ],
)
def test_a_full_disk_is_an_error_and_not_a_signal(papilio, flags, cause):
    np.save("a.npy", np.ones((1000, 1000), np.float32))
    np.save("b.npy", np.ones((3, 3), np.float32))
    Path("disk").mkdir()
    # The small disk exists only for the command, and so is listed there.
    script = 'mount -t tmpfs -o size=2m none disk || exit 99; "$@"; status=$?; ls -A disk; exit $status'
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*on_small_disk, "true"], capture_output=True).returncode
    ):
        pytest.skip("this user cannot mount a small file system")
    command = papilio.command(f"convolve a.npy b.npy {FLAGS} {flags}")
    done = subprocess.run([*on_small_disk, *command], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert "No space left on device" in done.stderr
