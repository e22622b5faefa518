"""papilio-mpi, which lies beside papilio, against papilio itself. Each launch is slow, so each tries much."""

import os
import re
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

MIB = 2**20
# In a shell under Open MPI or MPICH.
RANK = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"


@pytest.mark.parametrize(
    ("count", "arguments"),
    [
        (4, "convolve a.npy b.npy --mode same --boundary reflect --exact"),
        (3, "correlate fortran.npy swapped.npy --exact --method transform --rounding up"),
        (7, "convolve words.npy words.npy --axes 1 --dtype int8 --clip"),
        (3, "convolve fortran.npy b.npy --axes 2,0 --exact"),
        (6, "ntt words.npy --field babybear --inverse --in-order bitrev"),
        (2, "lde words.npy --blowup 4 --axis 0"),
        (3, "encode words.npy --blowup 2 --in-order bitrev"),
    ],
)
def test_files_have_the_bytes_of_one_process(papilio, ranks, sample, count, arguments):
    np.save("a.npy", sample((41, 30)))
    np.save("b.npy", sample((5, 4), np.float32))
    np.save("fortran.npy", np.asfortranarray(sample((9, 11, 10), np.float32)))
    np.save("swapped.npy", sample((3, 4, 2)).astype(">f8"))
    np.save("words.npy", sample((4, 64), np.int16))
    papilio(f"{arguments} -o one.npy")
    done = ranks((count, f"{arguments} -o many.npy"))
    assert done.returncode == 0, done.stderr
    assert Path("many.npy").read_bytes() == Path("one.npy").read_bytes()
    assert len(list(Path().iterdir())) == 7


def test_ranks_find_the_sycl_device_that_one_process_finds(papilio, ranks, sample):
    if "sycl:0" not in papilio("devices").stdout:
        pytest.skip("there is no SYCL device")
    np.save("words.npy", sample((4, 64), np.int16))
    papilio("ntt words.npy -o one.npy")
    done = ranks((2, "ntt words.npy -o many.npy --device sycl"))
    assert done.returncode == 0, done.stderr
    assert Path("many.npy").read_bytes() == Path("one.npy").read_bytes()


def test_stats_count_the_bytes_of_a_transform(ranks, sample):
    x = sample((64, 64), np.complex128)
    np.save("x.npy", x)
    done = ranks((2, "fft x.npy -o y.npy --stats --threads 1"), (2, "fft x.npy -o y.npy --stats --threads=2"))
    np.testing.assert_allclose(np.load("y.npy"), np.fft.fft2(x), atol=1e-12)
    assert "through shared memory" in done.stderr
    assert "sent: 0 bytes in 0 messages" in done.stderr
    assert done.stderr.count("time: ") == 1
    np.save("b.npy", np.ones((3, 1)))
    done = ranks((2, "convolve x.npy b.npy -o y.npy --mode same --stats"))
    # Each rank sends one row of halo, and its share of the kernel.
    assert f"sent: {2 * x[0].nbytes + 3 * 8} bytes in 4 messages" in done.stderr


def test_coefficients_are_not_written(ranks):
    np.save("x.npy", np.arange(4))
    done = ranks((2, "lde x.npy -o y.npy --blowup 2 --coefficients c.npy"))
    assert done.returncode == 1
    assert done.stderr.count("--coefficients is not offered under MPI") == 1
    assert os.listdir() == ["x.npy"]


def test_a_job_file_goes_through_pipes(ranks):
    done = ranks((3, "convolve - -o -"), stdin="1 3 1 2  1 2 3  1 1")
    assert (done.returncode, done.stdout) == (0, "1 3 5 3\n")


def test_columns_are_picked_as_in_one_process(papilio, ranks):
    Path("log.csv").write_text("time,count\n" + "".join(f"12:{minute},{minute}\n" for minute in range(16)))
    done = ranks((3, "ntt log.csv -o - --columns count"))
    assert (done.returncode, done.stdout) == (0, papilio("ntt log.csv -o - --columns 2").stdout)


@pytest.mark.parametrize("lost", [8, 2**20])
def test_an_input_that_is_cut_short_during_a_run(ranks, lost):
    np.save("a.npy", np.ones(2**18))
    os.mkfifo("b.txt")

    def cut():
        # Rank 0 opens the second input once it has the header of the first.
        with open("b.txt", "w") as pipe:
            os.truncate("a.npy", os.path.getsize("a.npy") - lost)
            pipe.write("1 1")

    threading.Thread(target=cut, daemon=True).start()
    done = ranks((2, "convolve a.npy b.txt -o c.npy"))
    assert done.returncode == 1
    assert re.search(r"papilio: .*a\.npy: ", done.stderr)
    assert sorted(os.listdir()) == ["a.npy", "b.txt"]


def test_a_closed_standard_output_does_not_pass_to_mpi(ranks):
    Path("x.txt").write_text("1 2")
    done = ranks((2, "ntt x.txt -o -"), before=["sh", "-c", '"$@" >&-; echo $?', "sh"])
    assert done.stdout.split() == ["1"] * 2
    assert "standard output: cannot write: Bad file descriptor" in done.stderr


def test_paths_may_be_long_and_odd(ranks):
    folder = Path("nfs:" + "d" * 200, "d" * 200)
    folder.mkdir(parents=True)
    np.save(folder / "12:30é.npy", [1, 2, 3])
    done = ranks((2, f"convolve {folder}/12:30é.npy {folder}/12:30é.npy -o {folder}/ufs:c.npy"))
    assert done.returncode == 0, done.stderr
    assert np.load(folder / "ufs:c.npy").tolist() == [1, 4, 10, 12, 9]
    assert len(list(folder.iterdir())) == 2


def with_data_limit(size, ranks="*"):
    """Limits the memory of these ranks, but for the pages of files. Each thread's stack counts."""
    limit = f"ulimit -s 2048; ulimit -d {size // 1024}"
    return ["sh", "-c", f'case {RANK} in {ranks}) {limit};; esac; "$@"; echo $?', "sh"]


def test_a_large_job_file_keeps_the_memory_bound(ranks):
    row = " ".join(map(str, range(2048))) + "\n"
    Path("job.txt").write_text("2048 2048 1 1\n" + row * 2048 + "-1\n")
    share = 2 * 8 * 2048**2 // 8
    done = ranks((8, "convolve job.txt -o c.txt --threads 1"), before=with_data_limit(4 * share + 64 * MIB))
    assert done.stdout.split() == ["0"] * 8, done.stderr
    assert Path("c.txt").read_text().splitlines() == ["0" + row[1:-1].replace(" ", " -")] * 2048


def test_one_rank_without_memory_stops_all(ranks):
    np.lib.format.open_memmap("x.npy", "w+", np.complex128, (3072, 2048))
    done = ranks((3, "fft x.npy -o y.npy --threads 1"), before=with_data_limit(100 * MIB, ranks=2))
    assert done.stdout.split() == ["1"] * 3
    assert done.stderr.count("papilio: ") == 1
    assert "rank 2: cannot allocate" in done.stderr
    assert list(Path().iterdir()) == [Path("x.npy")]


@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_rank_ends_the_job_and_leaves_the_old_output(ranks, victim):
    # These direct sums would take many minutes.
    np.save("a.npy", np.ones((2000, 2000)))
    Path("results").mkdir()
    Path("results/c.npy").write_text("old")

    def kill():
        while not any(file.stat().st_size > MIB for file in Path("results").iterdir()):
            time.sleep(0.02)
        os.kill(int(Path(f"pid{victim}").read_text()), signal.SIGKILL)

    threading.Thread(target=kill, daemon=True).start()
    note_pid = ["sh", "-c", f'echo $$ >pid{RANK}; exec "$@"', "sh"]
    done = ranks((2, "convolve a.npy a.npy -o results/c.npy --method direct"), before=note_pid)
    assert done.returncode != 0
    assert Path("results/c.npy").read_text() == "old"


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (None, "cannot read"),
        ("", "the file is empty"),
        ("2 2 1 1  1 2 3", "too short"),
        ("1 2 1 1  1 x 3", "is not a number"),
        ("1 -2 1 1  1 2 3", "not a whole number"),
        ("4000000000000 4000000000000 1 1  1", "more values than any file"),
        ("1 4 1 1  1 1 1 4611686018427387904  2", "does not fit int64"),
    ],
)
def test_every_rank_fails_with_one_message_and_no_output(ranks, job, cause):
    if job is not None:
        Path("job.txt").write_text(job)
    Path("c.npy").write_text("old")
    before = sorted(Path().iterdir())
    done = ranks((3, "convolve job.txt -o c.npy"), before=["sh", "-c", '"$@"; echo $?', "sh"])
    assert done.stdout.split() == ["1"] * 3
    assert done.stderr.count("papilio: ") == 1
    assert cause in done.stderr
    assert sorted(Path().iterdir()) == before
    assert Path("c.npy").read_text() == "old"


def test_arguments_must_be_the_same_and_right(ranks):
    done = ranks((1, "fft x.npy -o y.npy"), (2, "fft x.npy -o y.npy --real"))
    assert (done.returncode, done.stderr.count("papilio: ")) == (1, 1)
    assert 'rank 1: the arguments are "fft x.npy -o y.npy --real"' in done.stderr
    done = ranks((3, "fft x.npy"))
    assert (done.returncode, done.stderr.count("papilio: ")) == (2, 1)
    done = ranks((1, "fft x.npy -o y.npy --threads 1"), (2, "fft x.npy -o y.npy --threads x"))
    assert (done.returncode, done.stderr.count("papilio: ")) == (2, 1)
    assert '--threads: "x"' in done.stderr
