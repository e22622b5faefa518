"""Makes a virtual environment with all that pyproject.toml requires, but without Papilio itself.

Usage: make_venv.py FOLDER [EXTRA...]
"""

import subprocess
import sys
import tomllib
import venv
from pathlib import Path


def requirements(extras: list[str]) -> set[str]:
    settings = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text(encoding="utf-8"))
    wanted = {*settings["build-system"]["requires"], *settings["project"]["dependencies"]}
    for extra in extras:
        wanted.update(settings["project"]["optional-dependencies"][extra])
    return wanted


def main(folder: Path, extras: list[str]) -> int:
    python = folder / "bin" / "python"
    # Written last, so that it also shows the environment to be whole. It lets later runs work offline.
    record = folder / "installed.txt"
    installed: set[str] = set()
    if record.exists() and python.exists():
        installed.update(record.read_text(encoding="utf-8").splitlines())
    else:
        venv.create(folder, with_pip=True, symlinks=True)

    wanted = requirements(extras)
    if wanted <= installed:
        return 0
    print(f"Installing into {folder}: {' '.join(sorted(wanted - installed))}", flush=True)
    status = subprocess.call([python, "-m", "pip", "install", "--quiet", *sorted(wanted)])
    if status == 0:
        record.write_text("\n".join(sorted(wanted | installed)), encoding="utf-8")
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
