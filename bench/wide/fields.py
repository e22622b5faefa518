"""Products beside FLINT's. Other work in fields has only NumPy and SciPy as yardsticks."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import flint
import numpy as np
import scipy.fft

import papilio

from .rows import Array, Draw, Family, Row, label

PRIMES = (3, 257, 12289, 998244353, 2**31 - 1, 2**61 - 1, 2**64 - 2**32 + 1)


def is_product(a: Any, b: Any, contender: str, result: Any) -> bool:
    found = flint.nmod_poly(result.tolist(), a.modulus()) if contender == "papilio" else result
    return bool(found == a * b)


def products(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        modulus = draw.pick(
            draw.pick(*PRIMES),
            int(draw.random.integers(2, 2**64, dtype=np.uint64)) >> draw.pick(0, 4, 14, 34) | 3,
        )
        n = draw.size(16, 2**22)
        kind = draw.pick("equal", "equal", "past a power", "unbalanced")
        if kind == "past a power":
            n = (1 << n.bit_length() - 1) + 1
        lengths = n, draw.size(2, n) if kind == "unbalanced" else n
        a, b = (draw.random.integers(0, modulus, length, np.uint64) for length in lengths)
        first, second = (flint.nmod_poly(array.tolist(), modulus) for array in (a, b))
        yield Row(
            f"{lengths[0]} by {lengths[1]}, modulo {modulus}",
            partial(papilio.polymul, a, b, modulus, threads=draw.threads),
            {"FLINT": partial(first.__mul__, second)},
            partial(is_product, first, second),
        )


def is_transform(x: Array, field: papilio.Field, blowup: int, contender: str, result: Array) -> bool:
    """Evaluates the first line's polynomial at one point. The lines lie along the first axis."""
    if contender != "papilio":
        return True
    line = np.ravel(x[:, 0] if blowup == 1 else papilio.intt(x[:, 0], field))
    point = field.root_of_unity(len(result)) * (field.shift if blowup > 1 else 1) % field.modulus
    return int(flint.nmod_poly(line.tolist(), field.modulus)(point)) == int(result[1, 0])


def is_equal(expected: Array, _: str, result: Array) -> bool:
    return np.array_equal(expected, result)


def residue_products(x: Array, modulus: int) -> Array:
    return x.astype(np.uint64) * x % np.uint64(modulus)


def ntts(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        kind = draw.pick("ntt", "ntt", "lde", "lde", "mul")
        field = papilio.Field(
            draw.pick("babybear", "koalabear", *(("goldilocks", 1125899903827969) * (kind != "mul")))
        )
        n = 1 << int(draw.random.integers(4, 17 if field.modulus.bit_length() == 50 else 21))
        shape = n, draw.pick(1, draw.size(2, min(300, 2**22 // n)))
        dtype = np.uint32 if field.modulus < 2**31 else np.uint64
        x = draw.laid_out(draw.random.integers(0, field.modulus, shape, dtype))
        name = f"{kind} {label(x)}, modulo {field.modulus}"
        if kind == "mul":
            peer = partial(residue_products, x, field.modulus)
            yield Row(
                name,
                partial(field.mul, x, x, threads=draw.threads),
                {"numpy": peer},
                partial(is_equal, peer()),
            )
            continue
        blowup = 1 if kind == "ntt" else 2
        ours = partial(papilio.ntt, x) if kind == "ntt" else partial(papilio.lde, x, blowup)
        yardstick = partial(scipy.fft.fft, x.astype(np.complex64), n * blowup, 0, workers=draw.threads)
        yield Row(
            name,
            partial(ours, field, axis=0, threads=draw.threads),
            {"scipy.fft": yardstick},
            partial(is_transform, x, field, blowup),
        )


FAMILIES: dict[str, Family] = {"products": products, "ntt": ntts}
