"""Checks that includes run one way between the layers, and that only the kernel layer tests the target."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from sources import ROOT, cpp_sources

# The first prefix that fits gives a file's layer. The launchers are the kernel layer's only host code.
LAYERS = {
    "include/papilio/type.hpp": "type",
    "include/papilio/kernel/launch": "launcher",
    "include/papilio/kernel/cuda/launch": "launcher",
    "include/papilio/kernel/sycl/launch": "launcher",
    "include/papilio/kernel/": "kernel",
    "include/papilio/": "public",
    "src/base/": "base",
    "src/math/": "math",
    "src/recipe/": "recipe",
    "src/fft/": "planner",
    "src/ntt/": "planner",
    "src/convolve/": "planner",
    "src/backend/cpu/": "cpu",
    "src/backend/gpu/": "gpu",
    "src/backend/launch/": "launch",
    "src/backend/cuda/": "cuda",
    "src/backend/sycl/": "sycl",
    "src/api/": "api",
    "src/mpi/": "mpi",
    "src/io/": "io",
    "cli/": "cli",
    "python/": "python",
    "examples/": "example",
    "tests/support/": "oracle",
    "tests/": "test",
    "bench/": "test",
}

INTERFACE = {"type", "public"}
SPINE = INTERFACE | {"base", "kernel", "math", "recipe"}

# What each layer may include, besides itself.
ALLOWED = {
    "type": set(),
    "kernel": {"type"},
    "launcher": INTERFACE | {"kernel"},
    "public": {"type"},
    "base": INTERFACE,
    "math": {"type", "kernel"},
    "gpu": {"type", "kernel", "math", "recipe"},
    "recipe": SPINE,
    "planner": SPINE,
    "cpu": SPINE,
    "launch": SPINE | {"gpu"},
    "cuda": SPINE | {"gpu", "launch"},
    "sycl": SPINE | {"gpu", "launch", "launcher"},
    "api": SPINE | {"planner", "cpu", "launch", "cuda", "sycl"},
    "mpi": SPINE | {"planner", "cpu", "api"},
    "io": INTERFACE | {"base", "kernel"},
    "cli": INTERFACE | {"base", "io"},
    "python": INTERFACE | {"base"},
    "example": INTERFACE | {"kernel", "launcher"},
    "oracle": INTERFACE,
    "test": set(LAYERS.values()),
}

# NVRTC compiles these, and has no header that is not ours.
DEVICE_LAYERS = {"type", "kernel", "math", "gpu"}

# Each target's own headers, and the folders that may include them.
VENDORS = {
    "Highway": (r"hwy/|\w*intrin\.h|arm_neon\.h", ("include/papilio/kernel/", "src/backend/cpu/")),
    "SYCL": (r"sycl/", ("include/papilio/kernel/", "src/backend/sycl/")),
    "CUDA": (r"cuda|nvrtc|cooperative_groups", ("include/papilio/kernel/", "src/backend/cuda/")),
    "MPI": (r"mpi\.h$", ("include/papilio/mpi.h",)),
}
TARGET_MACRO = re.compile(
    r"\b(PAPILIO_TARGET|__CUDA|__NVCC|SYCL_LANGUAGE|__SYCL|HWY_|__AVX|__FMA|__SSE|__ARM_(NEON|FEATURE))\w*"
)
# Programs that use the library choose their own targets.
USER_LAYERS = {"example", "oracle", "test"}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
CONDITION = re.compile(r"\s*#\s*(el)?if")


def layer_of(path: str) -> str | None:
    return next((layer for prefix, layer in LAYERS.items() if path.startswith(prefix)), None)


def directives(root: Path, path: str) -> Iterator[tuple[int, str]]:
    """Gives each preprocessor line with its number, and with its continuations joined."""
    text = (root / path).read_text(encoding="utf-8")
    for match in re.finditer(r"^[ \t]*#(.*\\\n)*.*", text, re.MULTILINE):
        yield text.count("\n", 0, match.start()) + 1, match[0].replace("\\\n", " ")


def resolve(root: Path, path: str, name: str, quoted: bool) -> str | None:
    """The file of ours that an include names, if any."""
    beside = [(root / path).parent] if quoted else []
    for folder in [*beside, root / "include", root / "src", root / "tests", root / "cli", root]:
        if (folder / name).is_file() and (found := (folder / name).resolve()).is_relative_to(root):
            return found.relative_to(root).as_posix()
    return None


def outside_header(root: Path, path: str, seen: set[str]) -> str | None:
    """A header that is not ours, and that this file brings in other than through a device layer."""
    if path in seen or layer_of(path) in DEVICE_LAYERS:
        return None
    seen.add(path)
    for _, line in directives(root, path):
        if match := INCLUDE.match(line):
            ours = resolve(root, path, match[2], match[1] == '"')
            if found := outside_header(root, ours, seen) if ours else match[2]:
                return found
    return None


def own_include_fault(root: Path, layer: str, included: str) -> str | None:
    other = layer_of(included)
    if other != layer and other not in ALLOWED[layer]:
        allowed = ", ".join(sorted(ALLOWED[layer])) or "nothing else"
        return f"{layer} may not include {included}; it may include {allowed}"
    if layer in DEVICE_LAYERS and (header := outside_header(root, included, set())):
        return f"{layer} is device code, but {included} brings in <{header}>"
    return None


def outside_include_fault(path: str, layer: str, name: str) -> str | None:
    if layer in USER_LAYERS:
        return None
    for vendor, (pattern, folders) in VENDORS.items():
        if re.match(pattern, name):
            return None if path.startswith(folders) else f"{vendor} belongs in {' and '.join(folders)}"
    if layer in DEVICE_LAYERS:
        return f"{layer} is device code, and may not include <{name}>"
    return None


def line_fault(root: Path, path: str, layer: str, line: str) -> str | None:
    if match := INCLUDE.match(line):
        if included := resolve(root, path, match[2], match[1] == '"'):
            return own_include_fault(root, layer, included)
        return outside_include_fault(path, layer, match[2])
    if (
        CONDITION.match(line)
        and layer not in {"kernel", "launcher", *USER_LAYERS}
        and (macro := TARGET_MACRO.search(line))
    ):
        return f"only include/papilio/kernel/ may test the target, as {macro[0]} does"
    return None


def faults(root: Path) -> Iterator[str]:
    for path in cpp_sources(root):
        layer = layer_of(path)
        if layer is None:
            yield f"{path}:1: the file is in no layer; add its folder to scripts/check_includes.py"
            continue
        for number, line in directives(root, path):
            if fault := line_fault(root, path, layer, line):
                yield f"{path}:{number}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or 0)
