"""The fields, the NTT, low-degree extension and polynomial products, in Python integers."""

import numpy as np
from hypothesis import strategies as st

GOLDILOCKS = 2**64 - 2**32 + 1
BABYBEAR = 2**31 - 2**27 + 1
BN254 = 21888242871839275222246405745257275088548364400416034343698204186575808495617
BLS12_381 = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001

# The prime, a root whose order is the greatest power of two, and the shift.
NAMED = {
    "goldilocks": (GOLDILOCKS, 1753635133440165772, 7),
    "goldilocks-plonky2": (GOLDILOCKS, 7277203076849721926, 14293326489335486720),
    "babybear": (BABYBEAR, 440564289, 31),
    "babybear-risc0": (BABYBEAR, 137, 3),
    "koalabear": (2**31 - 2**24 + 1, 1791270792, 3),
    "bn254": (BN254, pow(5, BN254 >> 28, BN254), 5),
    "bls12-381": (BLS12_381, pow(7, BLS12_381 >> 32, BLS12_381), 7),
}

# Primes 1 modulo 2**13 at the edges of words, with the least generator; from 2**62, the least non-residue.
GENERATORS = {
    2**30 - 49151: 3,
    2**30 + 8193: 5,
    2**31 - 106495: 5,
    2**31 + 81921: 3,
    2**32 - 139263: 10,
    2**32 + 24577: 3,
    2**50 - 16383: 22,
    2**50 + 106497: 14,
    2**52 - 221183: 3,
    2**52 + 172033: 6,
    2**62 - 65535: 7,
    2**62 + 106497: 7,
    2**128 - 344063: 3,
    2**255 - 2498559: 3,
}

LISTS = [[2**30 - 49151, 2**31 - 106495], [2**30 + 8193, 2**62 - 65535, 2**50 - 16383], [2**32 + 24577]]
FIELDS = [*NAMED, *GENERATORS, *LISTS]
# One of each kind of arithmetic.
KINDS = ["goldilocks", "babybear", 2**62 - 65535, "bls12-381", LISTS[1]]

fields = st.sampled_from(FIELDS)
orders = st.sampled_from(["natural", "bitrev"])
_EDGES = [-1, 2**63 - 1, 2**63, -(2**63), -(2**63) - 1, GOLDILOCKS, 2**64 - 1, 2**64, 2**256, -(10**400)]
integers = st.sampled_from(_EDGES) | st.integers() | st.integers(-(2**300), 2**300)


def moduli_of(field, rank=1):
    """The modulus; for a list, an array that broadcasts along the first of `rank` axes."""
    if isinstance(field, list):
        return np.array(field, object).reshape(-1, *[1] * (rank - 1))
    return NAMED[field][0] if field in NAMED else field


def rows_of(field):
    """The leading axes that an array in this field must have."""
    return (len(field),) if isinstance(field, list) else ()


def is_wide(field):
    return not isinstance(field, list) and moduli_of(field) >= 2**62 and moduli_of(field) != GOLDILOCKS


def type_of(field):
    """Of a result, when the inputs are Python integers."""
    return object if is_wide(field) else "uint32" if np.max(moduli_of(field)) < 2**31 else "uint64"


def shift_of(field):
    return NAMED[field][2] if field in NAMED else GENERATORS[field]


def root_of(field, length, negacyclic=False):
    prime, order = moduli_of(field), 2 * length if negacyclic else length
    if field in NAMED:
        return pow(NAMED[field][1], ((prime - 1) & (1 - prime)) // order, prime)
    root = pow(GENERATORS[field], (prime - 1) // order, prime)
    return min(pow(root, k, prime) for k in range(1, order, 2)) if negacyclic and not is_wide(field) else root


def residues(field, shape, seed=0):
    """Random Python integers below the modulus."""
    data = np.random.default_rng(seed).bytes(40 * int(np.prod(shape)))
    values = [int.from_bytes(data[i : i + 40], "little") for i in range(0, len(data), 40)]
    return np.array(values, object).reshape(shape) % moduli_of(field, len(shape))


def to_words(values):
    values = np.asarray(values, object)
    words = [[value >> bit & 2**64 - 1 for bit in (0, 64, 128, 192)] for value in values.ravel()]
    return np.array(words, np.uint64).reshape(*values.shape, 4)


def to_array(values, field):
    """Residues in the field's own machine words."""
    return to_words(values) if is_wide(field) else np.asarray(values, object).astype(type_of(field))


def bit_reversal(length):
    bits = length.bit_length() - 1
    return [int(f"{index:0{bits}b}"[::-1], 2) for index in range(length)]


def _row_by_row(function, x, primes, axis, **options):
    rows = []
    for index, (row, prime) in enumerate(zip(x, primes, strict=True)):
        own = {name: value[index] if isinstance(value, list) else value for name, value in options.items()}
        rows.append(function(row, field=prime, axis=axis % x.ndim - 1, **own))
    return np.array(rows, object)


def transform(x, field="goldilocks", *, axis=-1, **options):
    """Takes the options of `ntt`, and `inverse`."""
    x = np.asarray(x, object)
    if isinstance(field, list):
        return _row_by_row(transform, x, field, axis, **options)
    return np.moveaxis(_transform(np.moveaxis(x, axis, -1), field, **options), -1, axis)


def _transform(
    x, field, *, inverse=False, root=None, shift=1, negacyclic=False, in_order="natural", out_order="natural"
):
    prime, length = moduli_of(field), x.shape[-1]
    root = root_of(field, length, negacyclic) if root is None else root
    points = [shift * pow(root, 2 * k + 1 if negacyclic else k, prime) % prime for k in range(length)]
    if inverse:
        points = [pow(point, -1, prime) for point in points]
    matrix = np.ones((length, length), object)
    for power in range(1, length):
        matrix[power] = matrix[power - 1] * np.array(points, object) % prime
    if in_order == "bitrev":
        x = x[..., bit_reversal(length)]
    result = (np.dot(x, matrix.T) * pow(length, -1, prime) if inverse else np.dot(x, matrix)) % prime
    return result[..., bit_reversal(length)] if out_order == "bitrev" else result


def extension(x, blowup, field, *, axis=-1, root=None, shift=None, in_order="natural", out_order="natural"):
    x = np.asarray(x, object)
    if isinstance(field, list):
        options = {"root": root, "shift": shift, "in_order": in_order, "out_order": out_order}
        return _row_by_row(extension, x, field, axis, blowup=blowup, **options)
    root = root_of(field, x.shape[axis] * blowup) if root is None else root
    shift = shift_of(field) if shift is None else shift
    coefficients = transform(x, field, axis=axis, inverse=True, root=root**blowup, in_order=in_order)
    padded = np.concatenate([coefficients, *[coefficients * 0] * (blowup - 1)], axis)
    return transform(padded, field, axis=axis, root=root, shift=shift, out_order=out_order)


def product(a, b, modulus, wrap=None):
    a, b = np.asarray(a, object), np.asarray(b, object)
    m, n = a.shape[-1], b.shape[-1]
    full = np.zeros((*np.broadcast_shapes(a.shape[:-1], b.shape[:-1]), m + n), object)
    for index in range(n):
        full[..., index : index + m] += a * b[..., index : index + 1]
    if wrap is None:
        return full[..., :-1] % moduli_of(modulus, full.ndim)
    return (full[..., :n] + (1 if wrap == "cyclic" else -1) * full[..., n:]) % moduli_of(modulus, full.ndim)
