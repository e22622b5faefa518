"""Lists the project's C, C++ and CUDA files."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("include", "src", "cli", "fftw", "python", "examples", "tests", "bench")
HEADER_SUFFIXES = (".h", ".hpp", ".cuh")
SUFFIXES = (".c", ".cpp", ".cu", *HEADER_SUFFIXES)


def cpp_sources(root: Path) -> list[str]:
    """Their paths from `root`, sorted."""
    paths = (path for folder in FOLDERS for path in (root / folder).rglob("*") if path.suffix in SUFFIXES)
    return sorted(path.relative_to(root).as_posix() for path in paths)
