"""The installers, run with a PATH on which the package managers only log their arguments."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "bin"
        self.bin.mkdir()
        for name in ("bash", "env", "dirname", "ls", "mkdir", "realpath", "rm", "touch"):
            (self.bin / name).symlink_to(shutil.which(name))
        self.log = folder / "log"
        self.log.touch()
        self.system("debian", "12")
        self.program("id", "echo 0")
        self.program(
            "dpkg-query",
            "case $3 in cmake) exit 1;; g++) echo 'not-installed ';; *) echo 'installed ';; esac",
        )
        self.program("apt-get", 'echo "apt-get $*" >>"$LOG"')

    def system(self, name, version):
        (self.folder / "os-release").write_text(f'ID={name}\nVERSION_ID="{version}"\n')

    def program(self, name, body):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def run(self, script, *arguments, **variables):
        variables |= {"PATH": self.bin, "LOG": self.log, "PAPILIO_OS_RELEASE": self.folder / "os-release"}
        return subprocess.run([SCRIPTS / script, *arguments], env=variables, capture_output=True, text=True)

    def calls(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("system", [("debian", "12"), ("ubuntu", "24.04")])
def test_refreshes_and_then_installs_only_what_is_missing(machine, system):
    machine.system(*system)
    result = machine.run("install-packages", "build", "test")
    assert result.returncode == 0
    assert result.stdout.endswith(": g++ cmake\n")
    refresh, install = machine.calls()
    assert refresh.endswith("update")
    assert install.endswith("--no-install-recommends g++ cmake")


def test_does_nothing_when_nothing_is_missing(machine):
    machine.program("id", "echo 1000")
    result = machine.run("install-packages", "test")
    assert (result.returncode, result.stdout, machine.calls()) == (0, "", [])


@pytest.mark.parametrize(("user", "uses"), [(0, 0), (1000, 2)])
def test_uses_sudo_only_when_it_must(machine, user, uses):
    machine.program("id", f"echo {user}")
    machine.program("sudo", 'echo sudo >>"$LOG"; "$@"')
    assert machine.run("install-packages", "build").returncode == 0
    assert machine.calls().count("sudo") == uses


def test_without_sudo_gives_the_command(machine):
    machine.program("id", "echo 1000")
    result = machine.run("install-packages", "build")
    assert (result.returncode, machine.calls()) == (1, [])
    assert "apt-get install g++ cmake" in result.stderr


@pytest.mark.parametrize(
    ("system", "variables"),
    [(("fedora", "40"), {}), (("ubuntu", "22.04"), {}), (("debian", "12"), {"PAPILIO_NO_APT": "1"})],
)
def test_elsewhere_prints_what_is_needed(machine, system, variables):
    machine.system(*system)
    result = machine.run("install-packages", "build", **variables)
    assert (result.returncode, machine.calls()) == (0, [])
    assert "CMake 3.25" in result.stdout


def test_sycl_says_how_to_get_micromamba(machine):
    result = machine.run("install-sycl", machine.folder / "sycl")
    assert result.returncode == 1
    assert "micromamba-installation" in result.stderr


def test_sycl_leaves_a_folder_of_other_files_alone(machine):
    machine.program("micromamba", 'echo micromamba >>"$LOG"')
    notes = machine.folder / "mine" / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("keep")
    result = machine.run("install-sycl", notes.parent)
    assert (result.returncode, machine.calls(), notes.read_text()) == (1, [], "keep")


def test_sycl_is_installed_again_only_after_a_failure(machine):
    body = 'echo micromamba >>"$LOG"; mkdir -p "$5/bin"; touch "$5/bin/icpx"; exit "$STATUS"'
    machine.program("micromamba", body)
    statuses = [machine.run("install-sycl", machine.folder / "a b", STATUS=s).returncode for s in "100"]
    assert (statuses, len(machine.calls())) == ([1, 0, 0], 2)
