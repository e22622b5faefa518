"""The checker of the include rules, on small trees."""

import pytest
from check_includes import faults

HEADERS = {
    "include/papilio/type.hpp": "",
    "include/papilio/layout.hpp": "#include <span>",
    "include/papilio/kernel/packet.hpp": "",
    "include/papilio/kernel/launch.hpp": "#include <stdexcept>",
    "src/base/text.hpp": "#include <string>",
    "src/math/ring.hpp": "",
    "src/recipe/plain.hpp": '#include "math/ring.hpp"',
    "src/recipe/ntt.hpp": '#include "base/text.hpp"',
    "src/ntt/planner.hpp": "",
    "src/backend/cpu/backend.hpp": "",
    "src/backend/gpu/pass.hpp": "",
    "src/backend/launch/launch.hpp": "",
    "src/backend/cuda/backend.hpp": "",
    "src/api/access.hpp": "",
}


def check(root, path, text):
    for name, content in {**HEADERS, path: f"// A file.\n{text}\n"}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return list(faults(root))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/api/x.cpp", '#include "backend/cuda/backend.hpp"\n#include "ntt/planner.hpp"'),
        ("src/math/x.hpp", '#include "papilio/type.hpp"\n#include "papilio/kernel/packet.hpp"'),
        ("src/backend/gpu/x.hpp", '#include "recipe/plain.hpp"\n#include "pass.hpp"'),
        ("src/backend/sycl/x.cpp", '#include <sycl/sycl.hpp>\n#include "backend/launch/launch.hpp"'),
        ("src/backend/cpu/x.cpp", "#if defined(__x86_64__)\n#endif"),
        ("src/math/x.hpp", "// #include <vector>"),
        ("include/papilio/kernel/cpu/x.hpp", "#include <hwy/highway.h>\n#if defined(__AVX2__)\n#endif"),
        ("include/papilio/kernel/cuda/launch.hpp", "#include <cuda_runtime.h>\n#include <string>"),
        ("tests/internal/x.cpp", '#include "math/ring.hpp"'),
    ],
)
def test_accepts(tmp_path, path, text):
    assert check(tmp_path, path, text) == []


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("src/ntt/x.cpp", '#include "backend/cpu/backend.hpp"', "planner may not include"),
        ("src/ntt/x.cpp", '#  include "../backend/cpu/backend.hpp"', "planner may not include"),
        ("src/backend/cpu/x.cpp", '#include "ntt/planner.hpp"', "cpu may not include"),
        ("src/backend/sycl/x.cpp", '#include "backend/cuda/backend.hpp"', "sycl may not include"),
        ("src/recipe/x.cpp", "#include <api/access.hpp>", "recipe may not include"),
        ("src/io/x.cpp", '#include "recipe/ntt.hpp"', "io may not include"),
        ("cli/x.cpp", '#include "api/access.hpp"', "cli may not include"),
        ("tests/support/x.cpp", '#include "math/ring.hpp"', "oracle may not include"),
        ("src/math/x.hpp", '#include "base/text.hpp"', "math may not include"),
        ("src/math/x.hpp", '#include "papilio/layout.hpp"', "math may not include"),
        ("src/math/x.hpp", "#include <cstdint>", "may not include <cstdint>"),
        ("include/papilio/kernel/cpu/x.hpp", "#include <cmath>", "may not include <cmath>"),
        ("src/backend/gpu/x.hpp", '#include "recipe/ntt.hpp"', "brings in <string>"),
        ("src/backend/gpu/x.hpp", '#include "papilio/kernel/launch.hpp"', "gpu may not include"),
        ("include/papilio/x.hpp", "#include <hwy/highway.h>", "Highway belongs in"),
        ("include/papilio/x.hpp", '#include "papilio/kernel/packet.hpp"', "public may not include"),
        ("src/api/x.cpp", "#include <cuda.h>", "CUDA belongs in"),
        ("src/math/x.hpp", "#ifdef __CUDACC__", "may test the target"),
        ("src/backend/cpu/x.cpp", "#elif A && \\\n defined(__AVX2__)", "may test the target"),
    ],
)
def test_names_file_line_and_cause(tmp_path, path, text, cause):
    (fault,) = check(tmp_path, path, text)
    assert fault.startswith(f"{path}:2: ")
    assert cause in fault


def test_a_new_folder_needs_a_rule(tmp_path):
    (fault,) = check(tmp_path, "src/new/x.cpp", "")
    assert "in no layer" in fault
