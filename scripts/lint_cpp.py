"""Runs clang-format on every C and C++ file, and clang-tidy once on each translation unit."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sources import HEADER_SUFFIXES, ROOT, cpp_sources

# Clang refuses these.
GCC_FLAGS = {"-mstringop-strategy=libcall"}
# An empty file for each translation unit that clang-tidy has passed.
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "papilio/clang-tidy"


def recorded_flags(build: Path) -> dict[Path, list[str]]:
    """The flags of each C or C++ file that CMake compiles; for the widest instruction set, if several."""
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        words = shlex.split(entry["command"])
        path = Path(entry["file"]).resolve()
        if path.suffix != ".cu":
            own = [word for word in words[1 : words.index("-o")] if word not in GCC_FLAGS]
            flags[path] = max(flags.get(path, []), own, key=len)
    return flags


def unity_units(recorded: Iterable[Path]) -> dict[Path, Path]:
    """For each file that CMake compiles as a part of a larger unit, that unit."""
    return {
        Path(part).resolve(): unit
        for unit in recorded
        if unit.parent.name == "Unity"
        for part in re.findall(r'^#include "(.*)"$', unit.read_text(encoding="utf-8"), re.M)
    }


def cached(build: Path, name: str) -> str:
    """A path in CMake's cache, or nothing."""
    match = re.search(rf"^{name}:\w+=(/.*)", (build / "CMakeCache.txt").read_text(encoding="utf-8"), re.M)
    return match[1] if match else ""


def cuda_flags(build: Path) -> list[str] | None:
    nvcc = cached(build, "CUDAToolkit_NVCC_EXECUTABLE")
    if not nvcc:
        return None
    # Clang includes this header, which CUDA 13 no longer has.
    stand_ins = build.resolve() / "cuda-stand-ins"
    stand_ins.mkdir(exist_ok=True)
    (stand_ins / "texture_fetch_functions.h").touch()
    toolkit = Path(nvcc).resolve().parents[1]
    return [
        *("-xcuda", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"),
        *(f"-idirafter{stand_ins}", f"-isystem{toolkit}/include/cccl"),
    ]


def sycl_flags(build: Path) -> list[str] | None:
    # Debian's Clang parses DPC++'s headers only as their host side, without -fsycl. They call functions
    # that they themselves deprecate, and only DPC++ knows the attributes of a kernel.
    root = cached(build, "PAPILIO_SYCL_ROOT")
    quiet = ["-Wno-deprecated-declarations", "-Wno-unknown-attributes"]
    macros = ["-DSYCL_LANGUAGE_VERSION=202012", "-DPAPILIO_SYCL_FAMILIES=15", "-DPAPILIO_SYCL_CPU_AHEAD=0"]
    return [*macros, f"-isystem{root}/include", *quiet] if root else None


def unrecorded_flags(build: Path, path: str) -> list[str] | None:
    """For a file that nvcc, icpx or another project compiles. None if its compiler is not installed."""
    target = cuda_flags(build) if path.endswith(".cu") else sycl_flags(build) if "sycl" in path else []
    folders = [build.resolve() / "src/generated", *(ROOT / up for up in Path(path).parents)]
    common = ["-std=c++20", f"-I{ROOT}/include", *(f"-iquote{folder}" for folder in folders)]
    return None if target is None else [*target, *common]


def digest(path: str, flags: list[str]) -> str:
    """Of the checks, the flags and the unit's whole text, wherever the checkout lies."""
    command = ["clang-22", "-E", "-frewrite-includes", "-w", *flags, path]
    text = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    checks = b"".join(
        file.read_bytes() for up in Path(path).parents for file in (ROOT / up).glob(".clang-tidy")
    )
    return hashlib.sha256(
        (checks + os.fsencode(shlex.join(command)) + text).replace(bytes(ROOT), b"")
    ).hexdigest()


def tidy(path: str, flags: list[str]) -> list[str]:
    """The findings, each with its notes."""
    mark = PASSED / digest(path, flags)
    if mark.exists():
        return []
    command = ["clang-tidy-22", "--quiet", path, "--", *flags, "-Wno-unknown-warning-option"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if result.returncode == 0:
        PASSED.mkdir(parents=True, exist_ok=True)
        mark.touch()
        return []
    findings = re.split(r"^(?=\S+ error: )", result.stdout, flags=re.MULTILINE)
    return [finding for finding in findings if finding] or [f"clang-tidy fails on {path}:\n{result.stderr}"]


def tidy_all(units: dict[str, list[str]], jobs: int) -> bool:
    """Prints a header's findings once, however many units include it."""
    shown: set[str] = set()
    with ThreadPoolExecutor(jobs) as pool:
        for findings in pool.map(tidy, units, units.values()):
            for finding in findings:
                if (headline := finding.partition("\n")[0]) not in shown:
                    shown.add(headline)
                    print(finding, end="", flush=True)
    print(f"clang-tidy: {len(shown)} findings in {len(units)} translation units")
    return not shown


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a configured build tree")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("prefixes", nargs="*", help="check only the files whose paths start so")
    arguments = parser.parse_args()

    files = [path for path in cpp_sources(ROOT) if path.startswith(tuple(arguments.prefixes or [""]))]
    if not files:
        parser.error(f"no file starts with {' or '.join(arguments.prefixes)}")
    formatted = subprocess.call(["clang-format-19", "--dry-run", "--Werror", *files], cwd=ROOT) == 0

    recorded = recorded_flags(arguments.build)
    unit_of = unity_units(recorded)
    # For omp.h. Debian installs Clang's for one version at a time.
    gcc_headers = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
    units: dict[str, list[str]] = {}
    for path in files:
        if path.endswith(HEADER_SUFFIXES):
            continue
        unit = unit_of.get(ROOT / path, ROOT / path)
        if flags := recorded.get(unit) or unrecorded_flags(arguments.build, path):
            more = [f"-idirafter{gcc_headers}"] if "-fopenmp" in flags else []
            units[os.path.relpath(unit, ROOT)] = [*flags, *more]
        else:
            print(f"clang-tidy skips {path}: it needs {'nvcc' if path.endswith('.cu') else 'WITH=sycl'}")
    return 0 if tidy_all(units, arguments.jobs) and formatted else 1


if __name__ == "__main__":
    sys.exit(main())
