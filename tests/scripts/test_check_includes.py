"""The checker of the include rules, on small trees."""

import pytest
from check_includes import faults

HEADERS = {
    "include/papilio/type.hpp": "",
    "include/papilio/layout.hpp": "#include <span>",
    "include/papilio/kernel/packet.hpp": "",
    "include/papilio/kernel/launch.hpp": "#include <stdexcept>",
    "src/base/text.hpp": "#include <string>",
    "src/ring/ring.hpp": "",
    "src/runtime/plan.hpp": '#include "base/text.hpp"',
    "src/ntt/planner.hpp": "",
    "src/device/cpu/backend.hpp": "",
    "src/device/gpu/driver.hpp": "",
    "src/device/gpu/kernels.hpp": '#include "ntt/gpu/kernel.hpp"',
    "src/device/cuda/backend.hpp": "",
    "src/ntt/gpu/kernel.hpp": '#include "ring/ring.hpp"',
}


def check(root, path, text):
    for name, content in {**HEADERS, path: f"// A file.\n{text}\n"}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return list(faults(root))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/device/registry.cpp", '#include "device/cuda/backend.hpp"\n#include "device/cpu/backend.hpp"'),
        ("src/ring/ring.hpp", '#include "papilio/type.hpp"\n#include "papilio/kernel/packet.hpp"'),
        ("src/ring/x.hpp", "#include <vector>"),
        ("src/ntt/gpu/x.cpp", '#include "device/gpu/kernels.hpp"\n#include "kernel.hpp"'),
        ("src/ntt/cpu/x.cpp", '#include "device/cpu/backend.hpp"\n#include "ntt/planner.hpp"'),
        ("src/device/sycl/x.cpp", '#include <sycl/sycl.hpp>\n#include "device/gpu/driver.hpp"'),
        ("src/device/cpu/x.cpp", "#if defined(__x86_64__)\n#endif"),
        ("src/ring/ring.hpp", "// #include <vector>"),
        ("include/papilio/kernel/cpu/x.hpp", "#include <hwy/highway.h>\n#if defined(__AVX2__)\n#endif"),
        ("include/papilio/kernel/cuda/launch.hpp", "#include <cuda_runtime.h>\n#include <string>"),
        ("tests/internal/x.cpp", '#include "ring/ring.hpp"'),
    ],
)
def test_accepts(tmp_path, path, text):
    assert check(tmp_path, path, text) == []


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("src/ntt/x.cpp", '#include "device/cpu/backend.hpp"', "only code in a cpu/ folder"),
        ("src/ntt/x.cpp", '#  include "../device/cpu/backend.hpp"', "only code in a cpu/ folder"),
        ("src/ntt/cpu/x.cpp", '#include "ntt/gpu/kernel.hpp"', "only code in a gpu/ folder"),
        ("src/device/cpu/x.cpp", '#include "ntt/planner.hpp"', "device may not include"),
        ("src/device/sycl/x.cpp", '#include "device/cuda/backend.hpp"', "sycl may not include"),
        ("src/fft/x.cpp", "#include <ntt/planner.hpp>", "fft may not include"),
        ("cli/io/x.cpp", '#include "runtime/plan.hpp"', "io may not include"),
        ("cli/x.cpp", '#include "runtime/plan.hpp"', "cli may not include"),
        ("tests/support/x.cpp", '#include "ring/ring.hpp"', "oracle may not include"),
        ("src/ring/x.hpp", '#include "runtime/plan.hpp"', "ring may not include"),
        ("src/ring/ring.hpp", "#include <cstdint>", "may not include <cstdint>"),
        ("include/papilio/kernel/cpu/x.hpp", "#include <cmath>", "may not include <cmath>"),
        ("src/ntt/gpu/x.hpp", '#include "papilio/kernel/launch.hpp"', "ntt may not include"),
        ("include/papilio/x.hpp", "#include <hwy/highway.h>", "Highway belongs in"),
        ("include/papilio/x.hpp", '#include "papilio/kernel/packet.hpp"', "public may not include"),
        ("src/c/x.cpp", "#include <cuda.h>", "CUDA belongs in"),
        ("src/ring/x.hpp", "#ifdef __CUDACC__", "may test the target"),
        ("src/device/cpu/x.cpp", "#elif A && \\\n defined(__AVX2__)", "may test the target"),
    ],
)
def test_names_file_line_and_cause(tmp_path, path, text, cause):
    (fault,) = check(tmp_path, path, text)
    assert fault.startswith(f"{path}:2: ")
    assert cause in fault


def test_a_new_folder_needs_a_rule(tmp_path):
    (fault,) = check(tmp_path, "src/new/x.cpp", "")
    assert "in no layer" in fault
