"""Runs docs/ntt-recipes.md, and then tries the functions that it defines on other data."""

import doctest
import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from field_oracles import BABYBEAR, BN254, extension, residues, to_words, transform
from python_oracles import assert_same

PAGE = Path(__file__).parents[2] / "docs" / "ntt-recipes.md"
ML_KEM = Path(__file__).parents[3] / "shared" / "vectors" / "mlkem_ntt.json"


@pytest.fixture(scope="module")
def recipes():
    text = "\n".join(re.findall(r"```pycon\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(text, {}, PAGE.name, None, 0)
    report = []
    failed, _ = doctest.DocTestRunner().run(examples, out=report.append, clear_globs=False)
    assert failed == 0, "".join(report)
    return SimpleNamespace(**examples.globs)


def test_plonky3(recipes):
    trace = residues("babybear", (8, 3))
    expected = extension(trace, 4, "babybear", axis=0, shift=31, out_order="bitrev")
    result = recipes.plonky3_lde((trace * 2**32 % BABYBEAR).astype(np.uint32), 2)
    assert_same(result, expected * 2**32 % BABYBEAR, "uint32")


def test_plonky2(recipes):
    values = residues(2**64, (3, 8))
    expected = extension(values, 8, "goldilocks-plonky2", out_order="bitrev").T
    assert_same(recipes.plonky2_leaves(values.astype(np.uint64), 3), expected, "uint64")


def test_arkworks(recipes):
    coefficients = residues("bn254", (5,))
    expected = transform([*coefficients, 0, 0, 0], "bn254", shift=5)
    result = recipes.arkworks_fft(to_words(coefficients * 2**256 % BN254), 8, offset=5)
    assert_same(result, to_words(expected * 2**256 % BN254), "uint64")


def test_seal(recipes, published):
    case = published("seal_negacyclic")[0]
    ciphertext = np.array([[case["input"]]] * 2, np.uint64)
    recipes.seal_to_ntt(ciphertext, [case["q"]])
    assert ciphertext.tolist() == [[case["output"]]] * 2


def test_ml_kem(recipes):
    if not ML_KEM.is_file():
        pytest.skip(f"the published known answers are not in {ML_KEM.parent}")
    pairs = json.loads(ML_KEM.read_text(encoding="utf-8"))["pairs"]
    assert pairs
    for pair in pairs:
        assert recipes.mlkem_ntt(pair["coefficients"]).tolist() == pair["ntt"]
        assert recipes.mlkem_intt(pair["ntt"]).tolist() == pair["coefficients"]


def test_eip_4844(recipes, published):
    case = published("bls12_381_lde_ckzg")[0]
    blob, second_half = (
        b"".join(value.to_bytes(32, "big") for value in case[key]) for key in ("input", "output_second_half")
    )
    cells = recipes.compute_cells(blob)
    assert {len(cell) for cell in cells} == {2048}
    assert b"".join(cells) == blob + second_half
