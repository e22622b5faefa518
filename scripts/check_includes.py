"""Checks that includes run one way, that planners name no device, and that kernels need no header."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from sources import ROOT, cpp_sources

# NVRTC compiles this file and all that it includes, and has no header that is not ours.
KERNEL_TABLE = "src/device/gpu/kernels.hpp"
REGISTRY = "src/device/registry.cpp"

# The first prefix that fits gives a file's layer. The launchers, with the constructors of fields, are the
# kernel layer's only host code.
LAYERS = {
    "include/papilio/type.hpp": "type",
    "include/papilio/kernel/field.hpp": "launcher",
    "include/papilio/kernel/launch": "launcher",
    "include/papilio/kernel/cuda/launch": "launcher",
    "include/papilio/kernel/sycl/launch": "launcher",
    "include/papilio/kernel/": "kernel",
    "include/papilio/": "public",
    "src/base/": "base",
    "src/ring/": "ring",
    "src/runtime/plan_cache": "cache",
    "src/runtime/": "runtime",
    KERNEL_TABLE: "table",
    REGISTRY: "registry",
    "src/device/cuda/": "cuda",
    "src/device/sycl/": "sycl",
    "src/device/": "device",
    "src/network/": "network",
    "src/fft/": "fft",
    "src/ntt/": "ntt",
    "src/partition/": "partition",
    "src/convolve/": "convolve",
    "src/c/": "c",
    "src/mpi/gpu/": "mpi_kernel",
    "src/mpi/magnitudes.hpp": "mpi_kernel",
    "src/mpi/": "mpi",
    "cli/io/": "io",
    "cli/": "cli",
    "fftw/": "fftw",
    "python/": "python",
    "examples/": "example",
    "tests/support/": "oracle",
    "tests/": "test",
    "bench/": "test",
}

INTERFACE = {"type", "public"}
CORE = INTERFACE | {"kernel", "base", "ring", "cache", "runtime"}
ENGINES = CORE | {"device", "table", "network"}
FEATURES = ENGINES | {"fft", "ntt", "partition", "convolve"}

# What each layer may include, besides itself.
ALLOWED = {
    "type": set(),
    "kernel": {"type"},
    "launcher": INTERFACE | {"kernel"},
    "public": {"type"},
    "base": INTERFACE | {"kernel"},
    "ring": INTERFACE | {"kernel", "base"},
    "cache": INTERFACE | {"base"},
    "runtime": CORE,
    "device": CORE | {"table"},
    "table": FEATURES | {"mpi_kernel"},
    "cuda": CORE | {"device", "table"},
    "sycl": CORE | {"device", "table", "launcher"},
    "registry": CORE | {"device", "cuda", "sycl"},
    "network": ENGINES,
    "fft": ENGINES,
    "ntt": ENGINES,
    "partition": INTERFACE | {"kernel", "base"},
    "convolve": ENGINES | {"partition"},
    "c": CORE,
    "mpi_kernel": FEATURES,
    "mpi": FEATURES | {"c", "mpi_kernel"},
    "io": INTERFACE | {"base", "kernel"},
    "cli": INTERFACE | {"base", "io"},
    "fftw": INTERFACE,
    "python": INTERFACE | {"base", "cache"},
    "example": INTERFACE | {"kernel", "launcher"},
    "oracle": INTERFACE,
    "test": set(LAYERS.values()),
}

# Within src/, only code for one kind of device includes that kind's headers. These two are the exceptions.
SIDES = {"cpu": re.compile(r"src/.*\bcpu/"), "gpu": re.compile(r"src/.*\b(gpu|cuda|sycl)/")}
LAYERS_WITH_DEVICES = {"registry", "mpi"}

# Each target's own headers, and the folders that may include them.
VENDORS = {
    "Highway": (r"hwy/|\w*intrin\.h|arm_neon\.h", ("include/papilio/kernel/",)),
    "SYCL": (r"sycl/", ("include/papilio/kernel/", "src/device/sycl/")),
    "CUDA": (r"cuda|nvrtc|cooperative_groups", ("include/papilio/kernel/", "src/device/cuda/")),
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


def side_of(path: str) -> str | None:
    return next((side for side, pattern in SIDES.items() if pattern.match(path)), None)


def device_code(root: Path) -> set[str]:
    """The table of kernels, and each file of ours that it reaches."""
    reached: set[str] = set()
    pending = [KERNEL_TABLE]
    while pending:
        if (path := pending.pop()) in reached:
            continue
        reached.add(path)
        matches = filter(None, (INCLUDE.match(line) for _, line in directives(root, path)))
        pending += filter(None, (resolve(root, path, match[2], match[1] == '"') for match in matches))
    return reached


def own_include_fault(path: str, layer: str, included: str) -> str | None:
    other = layer_of(included)
    if other != layer and other not in ALLOWED[layer]:
        allowed = ", ".join(sorted(ALLOWED[layer])) or "nothing else"
        return f"{layer} may not include {included}; it may include {allowed}"
    side = side_of(included)
    if side not in {None, side_of(path)} and layer not in LAYERS_WITH_DEVICES | USER_LAYERS:
        return f"only code in a {side}/ folder may include {included}"
    return None


def outside_include_fault(path: str, layer: str, name: str, is_device_code: bool) -> str | None:
    if layer in USER_LAYERS:
        return None
    for vendor, (pattern, folders) in VENDORS.items():
        if re.match(pattern, name):
            return None if path.startswith(folders) else f"{vendor} belongs in {' and '.join(folders)}"
    if is_device_code:
        return f"kernels include this file, so it may not include <{name}>"
    return None


def line_fault(root: Path, path: str, layer: str, line: str, is_device_code: bool) -> str | None:
    if match := INCLUDE.match(line):
        if included := resolve(root, path, match[2], match[1] == '"'):
            return own_include_fault(path, layer, included)
        return outside_include_fault(path, layer, match[2], is_device_code)
    if (
        CONDITION.match(line)
        and layer not in {"kernel", "launcher", *USER_LAYERS}
        and (macro := TARGET_MACRO.search(line))
    ):
        return f"only include/papilio/kernel/ may test the target, as {macro[0]} does"
    return None


def faults(root: Path) -> Iterator[str]:
    in_kernels = device_code(root)
    for path in cpp_sources(root):
        layer = layer_of(path)
        if layer is None:
            yield f"{path}:1: the file is in no layer; add its folder to scripts/check_includes.py"
            continue
        for number, line in directives(root, path):
            if fault := line_fault(
                root, path, layer, line, path in in_kernels or layer in {"type", "kernel"}
            ):
                yield f"{path}:{number}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or 0)
