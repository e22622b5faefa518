"""Products beside FLINT's. Other work in fields has only NumPy and SciPy as yardsticks."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import flint
import numpy as np
import scipy.fft
from races import Work

import papilio

from .rows import Array, Draw, Family, Row, label

PRIMES = (3, 257, 12289, 998244353, 2**31 - 1, 2**61 - 1, 2**64 - 2**32 + 1)
ARITHMETIC = ("mul", "mul_add", "dot", "inv")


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


def is_transform(x: Array, field: papilio.Field, kind: str, contender: str, result: Array) -> bool:
    """Evaluates the first line's polynomial at one point. The lines lie along the first axis."""
    if contender != "papilio":
        return True
    line = np.ravel(papilio.intt(x[:, 0], field) if kind == "lde" else x[:, 0])
    point = field.root_of_unity(len(result)) * (1 if kind == "ntt" else field.shift) % field.modulus
    return int(flint.nmod_poly(line.tolist(), field.modulus)(point)) == int(result[1, 0])


def is_equal(expected: Array, _: str, result: Array) -> bool:
    return np.array_equal(expected, result)


def is_inverse(x: Array, modulus: int, contender: str, result: Array) -> bool:
    return contender != "papilio" or bool((residue_products(x, result, modulus) == 1).all())


def residue_products(x: Array, y: Array, modulus: int) -> Array:
    return x.astype(np.uint64) * y % np.uint64(modulus)


def residue_mul_add(x: Array, modulus: int) -> Array:
    return (x.astype(np.uint64) * x + x) % np.uint64(modulus)


def residue_dot(x: Array, axis: int, modulus: int) -> Array:
    return np.asarray(residue_products(x, x, modulus).sum(axis) % np.uint64(modulus))


def arithmetic(draw: Draw, kind: str, name: str, x: Array, field: papilio.Field) -> Row:
    """NumPy has no inverse, so the yardstick of that is its product."""
    peer: Work = partial(residue_products, x, x, field.modulus)
    ours: Work = partial(field.mul, x, x, threads=draw.threads)
    if kind == "inv":
        ours = partial(field.inv, x, threads=draw.threads)
        return Row(name, ours, {"numpy": peer}, partial(is_inverse, x, field.modulus))
    if kind == "mul_add":
        ours = partial(field.mul_add, x, x, x, threads=draw.threads)
        peer = partial(residue_mul_add, x, field.modulus)
    elif kind == "dot":
        axis = draw.pick(0, 1)
        name += f", axis {axis}"
        ours = partial(field.dot, x, x, axis=axis, threads=draw.threads)
        peer = partial(residue_dot, x, axis, field.modulus)
    return Row(name, ours, {"numpy": peer}, partial(is_equal, np.asarray(peer())))


def ntts(draw: Draw) -> Iterator[Row]:
    for _ in range(draw.rows):
        kind = draw.pick("ntt", "ntt", "ntt", "lde", "lde", "lde", "encode", *ARITHMETIC)
        # NumPy's products must fit 64 bits.
        larger = () if kind in ARITHMETIC else ("goldilocks", 1125899903827969)
        field = papilio.Field(draw.pick("babybear", "koalabear", *larger))
        n = 1 << int(draw.random.integers(4, 17 if field.modulus.bit_length() == 50 else 21))
        shape = n, draw.pick(1, draw.size(2, min(300, 2**22 // n)))
        dtype = np.uint32 if field.modulus < 2**31 else np.uint64
        x = draw.laid_out(draw.random.integers(1, field.modulus, shape, dtype))
        name = f"{kind} {label(x)}, modulo {field.modulus}"
        if kind in ARITHMETIC:
            yield arithmetic(draw, kind, name, x, field)
            continue
        blowup = 1 if kind == "ntt" else 2
        ours = partial(papilio.ntt, x) if kind == "ntt" else partial(getattr(papilio, kind), x, blowup)
        yardstick = partial(scipy.fft.fft, x.astype(np.complex64), n * blowup, 0, workers=draw.threads)
        yield Row(
            name,
            partial(ours, field, axis=0, threads=draw.threads),
            {"scipy.fft": yardstick},
            partial(is_transform, x, field, kind),
        )


FAMILIES: dict[str, Family] = {"products": products, "ntt": ntts}
