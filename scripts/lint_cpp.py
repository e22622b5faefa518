"""Runs clang-format on every C and C++ file, and clang-tidy once on each translation unit."""

import argparse
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sources import HEADER_SUFFIXES, ROOT, cpp_sources


def recorded_flags(build: Path) -> dict[Path, list[str]]:
    """The flags of each file that CMake compiles. Of several instruction sets, the widest has the most."""
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        words = shlex.split(entry["command"])
        path = Path(entry["file"]).resolve()
        flags[path] = max(flags.get(path, []), words[1 : words.index("-o")], key=len)
    return flags


def tidy(path: str, flags: list[str]) -> bool:
    command = ["clang-tidy-19", "--quiet", path, "--", *flags]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if result.returncode != 0:
        print(f"clang-tidy fails on {path}:\n{result.stdout or result.stderr}", flush=True)
    return result.returncode == 0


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
    default = ["-std=c++20", f"-I{ROOT}/include"]
    units = [path for path in files if not path.endswith(HEADER_SUFFIXES)]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda path: tidy(path, recorded.get(ROOT / path, default)), units))
    print(f"clang-tidy: {sum(results)} of {len(units)} translation units are clean")
    return 0 if formatted and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
