"""Usage, exit statuses, and what is left when the program fails or is interrupted."""

import os
import pty
import re
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def test_version(papilio):
    assert re.fullmatch(r"papilio \d+\.\d+\.\d+\n", papilio("--version").stdout)


def test_devices_names_every_kind(papilio):
    lines = papilio("devices").stdout.splitlines()
    assert {re.split("[: ]", line)[0] for line in lines} == {"cpu", "cuda", "sycl"}
    assert any(line.startswith(papilio.device) and "missing: " not in line for line in lines)


@pytest.mark.parametrize("command", ["", "convolve", "correlate", "fft", "ntt", "lde"])
def test_the_examples_in_the_help_run(papilio, command):
    for name in ["a", "b", "kernel", "coefficients", "trace"]:
        np.save(name, np.ones((4, 4), np.int64))
    np.save("image", np.ones((4, 4)))
    for name in ["blur.txt", "coefficients.txt", "columns.csv", "signal.csv", "values.txt"]:
        Path(name).write_text("1\n2\n")
    Path("residues.txt").write_text("1 2\n3 4\n")
    Image.new("RGB", (4, 4)).save("photo.png")
    Image.new("L", (4, 4)).save("image.png")
    examples = re.findall(r'^  (?:echo "(.*)" \| )?papilio (.*)$', papilio(f"{command} --help").stdout, re.M)
    assert len(examples) >= 3
    for stdin, arguments in examples:
        papilio(arguments.replace("cuda", papilio.device), stdin)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "convolve, correlate, fft, ntt, lde, devices"),
        ("convolv a b", '"convolv" is not a command'),
        ("convolve a.txt b.txt", "--output"),
        ("convolve -o c.txt", "A is required"),
        ("convolve a.npy -o c.txt", "B is required"),
        ("convolve a b extra -o c", "extra"),
        ("convolve - - -o c", "only one input"),
        ("convolve a b -o c --fast", "--fast"),
        ("convolve a b -o c --mode sam", "full, same, valid"),
        ("convolve a b -o c --method fft", "auto, direct, transform"),
        ("convolve a b -o c --dtype double", "float32, float64, int8"),
        ("convolve a b -o c --axes 0,,1", '--axes: "" is not a whole number'),
        ("convolve a b -o c --axes " + "0," * 33, "more than 32"),
        ("convolve a b -o c --boundary edge", "zero, wrap, reflect, mirror, nearest, nor a number"),
        ("convolve a b -o c --boundary 1,5", '"1,5"'),
        ("convolve a b -o c --boundary 18446744073709551616", "does not fit a 64-bit integer"),
        ("convolve a b -o c --window 0:4,1:9:2", '--window: "1:9:2" has a step'),
        ("correlate a b -o c --window ::-1", '"::-1" has a step'),
        ("convolve a b -o c --window 3", '"3" is not a slice'),
        ("convolve a b -o c --window 1:2.5", '"2.5" is not a whole number'),
        ("convolve a b -o c --window 1:3 --mode same", "needs --mode full"),
        ("convolve a b -o c --nan omit", "propagate, interpolate"),
        ("convolve a b -o c --exact --rounding floor", "nearest, up, down, zero"),
        *[
            (f"convolve a b -o c.{kind} --dtype object", "write them to text")
            for kind in ["npy", "png", "tif"]
        ],
        ("convolve a b -o c --subnormals zero", "keep, flush"),
        *[
            (f"convolve a b -o c --max-memory {size}", f'--max-memory: "{size}" is not a size')
            for size in ["0", "0.5", "-1M", "M", "256X", "256MM", "1,5G", "nan", "inf", "1e30"]
        ],
        ("convolve a b -o c --threads 0", "from 1"),
        ("convolve a b -o c --skip-rows 1,x", '"x"'),
        ("ntt a -o c --skip-rows 1,1", "2 counts for 1 input"),
        ("ntt a -o c --field gold", "goldilocks-plonky2"),
        ("ntt a -o c --out-order reversed", "natural, bitrev"),
        ("ntt a -o c --axis last", '"last"'),
        ("ntt a -o c --field 15", "15"),
        ("ntt a -o c --method fft", "auto, direct, cooley-tukey, six-step"),
        ("ntt a -o c --root 1.5", '--root: "1.5" is not an integer'),
        ("ntt a -o c --shift 2,3", "--shift: 2 numbers for 1 prime"),
        ("ntt a -o c --shift 2,,3 --field 17,97,193", '--shift: "" is not an integer'),
        ("lde a -o c", "--blowup is required"),
        ("lde a -o c --blowup 0", "from 1"),
        ("lde a -o c --blowup 6", "6 is not a power of two"),
    ],
)
def test_wrong_usage(papilio, arguments, cause):
    papilio.fails(arguments, cause, status=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ntt absent.npy -o old.npy", "absent.npy: cannot read: No such file"),
        ("convolve absent.txt -o old.npy", "absent.txt: cannot read: No such file"),
        ("ntt folder -o old.npy", "folder: cannot read: Is a directory"),
        ("ntt - -o old.npy", "standard input: the file is empty"),
        ("ntt x.txt -o folder", "folder: cannot write: Is a directory"),
        ("ntt x.txt -o absent/y.txt", "absent/y.txt: cannot write: No such file"),
        ("ntt x.txt -o y.jpg", ".npy, .txt"),
        ("ntt x.txt -o old.npy --device cuda:99", "cuda"),
        ("ntt x.txt -o old.npy --device gpu", "gpu"),
    ],
)
def test_failures(papilio, arguments, cause):
    Path("x.txt").write_text("1 2")
    Path("old.npy").write_text("old")
    Path("folder").mkdir()
    papilio.fails(arguments, cause)


@pytest.mark.parametrize("name", ["old.npy", "old.txt", "old.png", "old.tif"])
def test_an_old_output_survives_a_write_that_fails(papilio, sample, name):
    np.save("a.npy", sample((300, 300), np.uint8))
    Path("one.txt").write_text("1")
    Path(name).write_text("old")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    # On the CPU, since other devices write compiled kernels to their caches.
    papilio.fails(
        f"convolve a.npy one.txt -o {name} --device cpu", f"{name}: cannot write", preexec_fn=limit_file_size
    )


@pytest.mark.parametrize("ignored", [False, True])
def test_a_closed_pipe_ends_the_program(papilio, ignored):
    Path("x.txt").write_text("header\n1 2")
    Path("old.txt").write_text("old")
    reader, writer = os.pipe()
    os.close(reader)
    # Python ignores SIGPIPE, and so does a child that inherits that.
    options = {"restore_signals": not ignored, "stderr": subprocess.PIPE}
    done = subprocess.run(papilio.command("ntt x.txt -o -"), stdout=writer, **options)
    assert done.returncode == (1 if ignored else -signal.SIGPIPE)
    assert (b"standard output: cannot write: Broken pipe" in done.stderr) == ignored

    # The notice about the header meets the pipe while the output is unfinished.
    subprocess.run(papilio.command("ntt x.txt -o old.txt --field 17"), **options | {"stderr": writer})
    os.close(writer)
    assert Path("old.txt").read_text() == ("3\n16\n" if ignored else "old")
    assert sorted(os.listdir()) == ["old.txt", "x.txt"]


@pytest.mark.parametrize("output", ["-", "y.txt"])
def test_notices_stay_out_of_the_output_when_standard_error_is_closed(papilio, output):
    done = papilio.run(f"ntt - -o {output} --field 17", "header\n1 2", preexec_fn=lambda: os.close(2))
    assert done.returncode == 0
    assert (done.stdout if output == "-" else Path(output).read_text()) == "3\n16\n"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_during_a_write_leaves_the_old_output(papilio, sample, number):
    np.save("a.npy", sample(2**21))
    Path("old.txt").write_text("old")
    with subprocess.Popen(papilio.command("fft a.npy -o old.txt --device cpu")) as process:
        while process.poll() is None and not any(part.stat().st_size for part in Path().glob(".papilio-*")):
            time.sleep(0.001)
        process.send_signal(number)
    assert process.returncode == -number
    assert Path("old.txt").read_text() == "old"
    assert len(os.listdir()) == (3 if number == signal.SIGKILL else 2)


def test_a_named_pipe_is_written_and_kept(papilio):
    os.mkfifo("pipe.npy")
    reader = os.open("pipe.npy", os.O_RDONLY | os.O_NONBLOCK)
    papilio("ntt - -o pipe.npy", stdin="1 0")
    papilio("ntt - -o file.npy", stdin="1 0")
    assert os.read(reader, 1000) == Path("file.npy").read_bytes()
    assert Path("pipe.npy").is_fifo()
    os.close(reader)


@pytest.mark.parametrize("command", ["convolve", "ntt", "lde --blowup 2"])
def test_stats_leave_the_output_alone(papilio, command):
    numbers = "1 2 1 2 5 6 7 8"
    done = papilio(f"{command} - -o - --stats", numbers)
    assert done.stdout == papilio(f"{command} - -o -", numbers).stdout
    for label in [f"device: {papilio.device}", "plan: ", "time: ", "peak memory: "]:
        assert label in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_long_work_shows_progress_and_a_signal_leaves_nothing(papilio, number):
    np.save("a.npy", np.ones(2**21, np.float32))
    Path("old.npy").write_text("old")
    screen, terminal = pty.openpty()
    command = papilio.command("convolve a.npy a.npy -o old.npy --method direct --device cpu --threads 1")
    # A shell starts its background jobs with SIGINT ignored.
    with subprocess.Popen(
        command, stderr=terminal, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        try:
            assert select.select([screen], [], [], 120)[0]
            assert re.search(rb"papilio: \d+% \[[#.]{25}\]", os.read(screen, 1000))
            assert len(os.listdir()) == 3
        finally:
            process.send_signal(number)
    os.close(screen)
    os.close(terminal)
    assert process.returncode == -number
    assert sorted(os.listdir()) == ["a.npy", "old.npy"]
    assert Path("old.npy").read_text() == "old"
