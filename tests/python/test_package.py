"""What the package offers, its examples, and how it starts."""

import ast
import doctest
import inspect
import os
import re
from pathlib import Path

import pytest

import papilio

FUNCTIONS = [
    papilio.convolve,
    papilio.correlate,
    papilio.ntt,
    papilio.intt,
    papilio.lde,
    papilio.encode,
    papilio.polymul,
    papilio.bit_reverse,
]
FIELD_MEMBERS = [member for name, member in vars(papilio.Field).items() if not name.startswith("_")]
SIGNAL = [getattr(papilio.signal, name) for name in papilio.signal.__all__]
HELPERS = [
    getattr(papilio.fft, name) for name in papilio.fft.__all__ if name.endswith(("freq", "shift", "len"))
]


def test_public_names():
    assert [name for name in dir(papilio) if not name.startswith("_")] == [
        "Convolver",
        "Field",
        "Multiplier",
        "bit_reverse",
        "convolve",
        "convolve_separable",
        "correlate",
        "devices",
        "encode",
        "fft",
        "intt",
        "lde",
        "match_template",
        "ndimage",
        "ntt",
        "polymul",
        "precompile",
        "signal",
    ]
    for module in (papilio.fft, papilio.ndimage, papilio.signal):
        assert [name for name in dir(module) if not name.startswith("_")] == module.__all__
    assert re.fullmatch(r"\d+\.\d+\.\d+", papilio.__version__)


def test_every_listed_device_runs():
    names = papilio.devices()
    assert names[0] == "cpu"
    for name in names:
        assert papilio.ntt([3, 1], device=name).tolist() == [4, 2]


@pytest.mark.parametrize(
    "documented",
    [
        papilio,
        papilio.fft,
        papilio.ndimage,
        papilio.signal,
        papilio.convolve_separable,
        papilio.match_template,
        papilio.Convolver,
        papilio.Field,
        papilio.Multiplier,
        *FIELD_MEMBERS,
        *FUNCTIONS,
        *HELPERS,
        *SIGNAL,
    ],
)
def test_docstring_examples(documented):
    test = doctest.DocTestParser().get_doctest(documented.__doc__, {"papilio": papilio}, "example", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert (failed, attempted > 0) == (0, True)


def test_the_stub_names_every_argument():
    folder = Path(papilio.__file__).parent
    assert (folder / "py.typed").exists()
    nodes = list(ast.walk(ast.parse((folder / "__init__.pyi").read_text(encoding="utf-8"))))
    in_stub = {node.arg for node in nodes if isinstance(node, ast.arg)}
    in_stub |= {node.target.id for node in nodes if isinstance(node, ast.AnnAssign)}
    for function in FUNCTIONS:
        assert set(inspect.signature(function).parameters) <= in_stub


def test_importing_loads_no_other_array_library(run_python):
    script = """
        import sys, papilio
        papilio.ntt([1])
        papilio.signal.fftconvolve([1, 2], [3, 4])
        print(sys.modules.keys() & {"cupy", "jax", "torch", "scipy"})
    """
    assert run_python(script) == "set()"


def test_the_command_starts_without_numpy(run_python):
    assert run_python("import sys, _papilio_start; print('numpy' in sys.modules)") == "False"


def test_the_folders_of_nvidias_wheels_are_announced_once(run_python, tmp_path):
    folders = [tmp_path / "nvidia" / name / "lib" for name in ("cu13", "cuda_nvrtc")]
    for folder in folders:
        folder.mkdir(parents=True)
    (tmp_path / "nvidia" / "__init__.py").touch()
    script = f"""
        import os, sys
        sys.path.insert(0, {str(tmp_path)!r})
        import papilio, _papilio_start
        _papilio_start.announce_nvrtc()
        print(os.environ["PAPILIO_NVRTC_PATH"])
    """
    announced = run_python(script, env={**os.environ, "PAPILIO_NVRTC_PATH": "/chosen"})
    assert announced.split(":") == ["/chosen", *map(str, folders)]
