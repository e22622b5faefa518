"""Usage, exit statuses, and what is left when the program fails or is interrupted."""

import os
import pty
import re
import resource
import select
import shutil
import signal
import socket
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


@pytest.mark.parametrize("command", ["", "convolve", "correlate", "fft", "ntt", "lde", "encode"])
def test_the_examples_in_the_help_run(papilio, command):
    for name in ["a", "b", "kernel", "coefficients", "trace"]:
        np.save(name, np.ones((4, 4), np.int64))
    np.save("image", np.ones((4, 4)))
    for name in ["blur.txt", "coefficients.txt", "columns.csv", "values.txt"]:
        Path(name).write_text("1\n2\n")
    Path("log.csv").write_text("time,volts\n0,1\n1,2\n")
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
        ("", "convolve, correlate, convolve-separable, match-template, fft, ntt, lde, encode, devices"),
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
        ("encode a -o c --blowup 2 --coefficients d", "--coefficients"),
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


@pytest.mark.parametrize("mode", ["a", "w"])
@pytest.mark.parametrize(
    "name",
    ["/dev/stdout", "/dev/stderr", "/dev/fd/2", "/proc/self/fd/2", "/dev/../dev/fd/{}", "link.txt", "fd/1"],
)
def test_an_open_descriptor_is_appended_to(papilio, name, mode):
    Path("x.txt").write_text("1 2")
    Path("link.txt").symlink_to("/dev/stderr")
    Path("fd").symlink_to("/dev/fd")
    with open("log", mode) as log:
        print("before", file=log, flush=True)
        command = papilio.command(f"ntt x.txt --field 17 -o {name.format(log.fileno())}")
        subprocess.run(command, stdout=log, stderr=log, pass_fds=[log.fileno()], check=True)
        print("after", file=log)
    assert Path("log").read_text() == "before\n3\n16\nafter\n"


def test_a_descriptor_of_another_process_is_appended_to(papilio):
    with open("log", "a") as log:
        print("before", file=log, flush=True)
        papilio(f"ntt - --field 17 -o /proc/{os.getpid()}/fd/{log.fileno()}", "1 2")
    assert Path("log").read_text() == "before\n3\n16\n"


def test_standard_output_may_be_a_socket_that_does_not_block(papilio):
    np.save("x.npy", np.arange(2**16))
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    with ours, subprocess.Popen(papilio.command("ntt x.npy -o /dev/stdout"), stdout=theirs) as process:
        theirs.close()
        with ours.makefile() as stream:
            assert stream.read() == papilio("ntt x.npy -o -").stdout
    assert process.returncode == 0


def test_a_replaced_file_keeps_its_owner_and_mode(papilio):
    old = Path("old.txt")
    old.write_text("old")
    old.chmod(0o664)
    # Only root can give a file away, but anyone can choose among their groups.
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), [os.getegid(), *os.getgroups()][-1])
    os.chown(old, *owner)
    assert papilio.run("ntt - -o old.txt --field 17", "1 2", umask=0o077).returncode == 0
    status = old.stat()
    assert (old.read_text(), status.st_uid, status.st_gid, status.st_mode) == ("3\n16\n", *owner, 0o100664)


@pytest.mark.parametrize("name", ["old.npy", "old.txt"])
def test_the_file_is_synced_before_the_rename_and_its_folder_after(papilio, name):
    tracer = ["strace", "-y", "-e", "trace=fsync,/^rename"]
    if not shutil.which("strace") or subprocess.run([*tracer, "true"], capture_output=True).returncode:
        pytest.skip("strace does not run here")
    Path("x.txt").write_text("1 2")
    Path(name).write_text("old")
    command = papilio.command(f"ntt x.txt -o {name} --device cpu")
    calls = subprocess.run([*tracer, *command], capture_output=True, text=True, check=True).stderr
    folder = re.escape(os.getcwd())
    assert re.search(rf"fsync\(\d+<{folder}/\.papilio-.*\nrename.*\nfsync\(\d+<{folder}>", calls), calls


@pytest.mark.parametrize("output", ["old.npy", "-"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: os.truncate("a.npy", 128), "cut short"),
        # Inside the last page, where no signal tells of it.
        (lambda: os.truncate("a.npy", os.path.getsize("a.npy") - 8), "cut short"),
        (lambda: np.save("a.npy", np.zeros(2**18)), "overwritten"),
    ],
)
def test_a_mapped_input_that_changes_during_a_run(papilio, change, cause, output):
    np.save("a.npy", np.ones(2**18))
    os.utime("a.npy", (0, 0))
    Path("old.npy").write_text("old")
    os.mkfifo("b.txt")
    command = papilio.command(f"convolve a.npy b.txt -o {output}")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        # The program opens its second input once it has mapped the first.
        with open("b.txt", "w") as pipe:
            change()
            pipe.write("1 1")
        stdout, stderr = process.communicate()
    assert (process.returncode, stdout) == (1, "")
    assert stderr.count(f"papilio: a.npy: the file was {cause}") == 1
    assert sorted(os.listdir()) == ["a.npy", "b.txt", "old.npy"]
    assert Path("old.npy").read_text() == "old"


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
