"""The known answers that other projects have published."""

import numpy as np
import pytest

import papilio

NEGACYCLIC = {"negacyclic": True, "out_order": "bitrev"}
NEGACYCLIC_INVERSE = {"negacyclic": True, "in_order": "bitrev"}


@pytest.mark.parametrize("name", ["hexl_negacyclic", "seal_negacyclic"])
def test_the_least_root_is_that_of_hexl_and_seal(published, device, name):
    for case in published(name):
        n, q = case["n"], case["q"]
        if "input" in case:
            assert papilio.ntt(case["input"], q, **NEGACYCLIC, device=device).tolist() == case["output"]
            assert (
                papilio.intt(case["output"], q, **NEGACYCLIC_INVERSE, device=device).tolist() == case["input"]
            )
        else:
            root = papilio.ntt(np.eye(n, dtype=int)[1], q, **NEGACYCLIC, device=device)[0]
            powers = papilio.Field(q).pow(root, np.arange(n), device=device)
            assert papilio.bit_reverse(powers).tolist() == case["psi_powers_bit_reversed"]


def test_lattigo_with_its_root(published, device):
    cases = published("lattigo_negacyclic")
    for n in {case["n"] for case in cases}:
        primes, roots, inputs, outputs = (
            [case[key] for case in cases if case["n"] == n] for key in ("q", "psi", "input", "output")
        )
        assert papilio.Field(primes).root_of_unity(2 * n) == roots
        assert papilio.ntt(inputs, primes, root=roots, **NEGACYCLIC, device=device).tolist() == outputs
        assert (
            papilio.intt(outputs, primes, root=roots, **NEGACYCLIC_INVERSE, device=device).tolist() == inputs
        )


def test_ml_dsa(published, device):
    for case in published("mldsa_libcrux"):
        x, q = np.array(case["input"], np.int32), case["q"]
        if case["kind"] == "forward":
            result = papilio.ntt(x, q, **NEGACYCLIC, device=device)
        else:
            result = papilio.Field(q).mul(papilio.intt(x, q, **NEGACYCLIC_INVERSE, device=device), 2**32)
        assert result.tolist() == [value % q for value in case["output"]]


def test_openfhe_products(published, device):
    for case in published("openfhe_negacyclic_product"):
        result = papilio.polymul(case["a"], case["b"], case["q"], wrap="negacyclic", device=device)
        assert result.tolist() == case["output"]


def test_the_extension_of_a_blob(published, device):
    for case in published("bls12_381_lde_ckzg"):
        f = papilio.Field("bls12-381")
        assert (f.modulus, f.root_of_unity(2**32)) == (case["p"], case["root_2_32"])
        result = papilio.lde(
            case["input"], 2, f, shift=1, in_order="bitrev", out_order="bitrev", device=device
        )
        assert result.tolist() == case["input"] + case["output_second_half"]


def test_the_tables_of_roots(published):
    names = ["goldilocks", "babybear", "koalabear", "babybear-risc0"]
    for name, case in zip(names, published("two_adic_root_tables"), strict=True):
        f = papilio.Field(name)
        assert f.modulus == case["p"]
        assert [f.root_of_unity(2**bits) for bits in range(len(case["roots"]))] == case["roots"]
