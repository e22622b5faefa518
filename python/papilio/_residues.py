"""Takes Python integers of any size into the words of a modular operation, and wide results back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._call import Operation, convert_and_call
from ._libraries import library_of
from ._numpy import Array, check_writable, holds_objects, to_integers
from ._words import from_words, to_words

# A field, or a number up to 2**64.
Modulus: TypeAlias = _core.Field | int

# The extension takes a root, a shift or a lone exponent below this.
NUMBER_LIMIT = 2**256

WIDE_WORDS = 4


def is_wide(modulus: Modulus) -> bool:
    return not isinstance(modulus, int) and modulus.is_wide


def spread_moduli(modulus: Modulus, shapes: Sequence[tuple[int, ...]]) -> Array:
    """An object array that gives each element its modulus, when broadcast with arrays of these shapes."""
    if isinstance(modulus, int):
        return np.array(modulus, object)
    if not modulus.is_list:
        return np.array(modulus.moduli[0], object)
    count, rank = len(modulus.moduli), max(map(len, shapes))
    lengths = {shape[0] for shape in shapes if len(shape) == rank > 0}
    if count not in lengths or not lengths <= {1, count}:
        raise ValueError(
            f"the field is a list of {count} primes, so the first axis must have that length, "
            f"but the input has shape {' and '.join(map(str, map(tuple, shapes)))}"
        )
    return np.array(modulus.moduli, object).reshape(count, *[1] * (rank - 1))


def read_integers(name: str, value: object) -> Any:
    """Another library's array as it is, and anything else as a NumPy array of integers."""
    return value if library_of(value) else to_integers(name, value)


def call_on_residues(
    operation: Operation,
    inputs: tuple[object, ...],
    out: Any,
    device: str | None,
    threads: int | None,
    options: tuple[Any, ...],
    coefficients: object = None,
) -> Any:
    """The `convert` of an operation whose first option is its modulus.

    An input named "exponent" is a plain integer that fits a word; the others stand for their residues.
    `coefficients` is as in `convert_and_call`.
    """
    modulus: Modulus = options[0]
    wide = is_wide(modulus)
    arrays = list(map(read_integers, operation.input_names, inputs))
    shapes = [array.shape for array in arrays]
    as_objects = wide
    for index, (name, array) in enumerate(zip(operation.input_names, arrays, strict=True)):
        if name == "exponent":
            continue
        if wide and is_typed_array(inputs[index]):
            as_objects = False
        elif wide or holds_objects(array):
            arrays[index] = residue_words(array, spread_moduli(modulus, shapes), wide)

    def run(target: object) -> Any:
        return convert_and_call(operation, tuple(arrays), target, device, threads, options, coefficients)

    return write_residues(run, out, wide, as_objects)


def residue_words(integers: Array, moduli: Array, wide: bool) -> Array:
    """The residues as uint64, or in a wide field as a last axis of them."""
    residues = np.asarray(integers.astype(object) % moduli, object)
    return to_words(residues, WIDE_WORDS) if wide else residues.astype(np.uint64)


def write_residues(
    run: Callable[[Any], Any], out: Any, wide: bool, as_objects: bool, word_type: str = "uint64"
) -> Any:
    """Gives `run(out)`, with words in place of an `out` of objects. `as_objects` is for a new wide result."""
    if not holds_objects(out):
        result = run(out)
        return from_words(result) if as_objects and out is None and type(result) is np.ndarray else result
    check_writable(out)
    with words_for(out, wide, word_type) as words:
        run(words)
    return out


@contextmanager
def words_for(objects: Array, wide: bool, word_type: str) -> Iterator[Array]:
    """Gives an array to write in place of `objects`, and copies its numbers there if nothing fails."""
    words = np.empty((*objects.shape, WIDE_WORDS) if wide else objects.shape, word_type)
    yield words
    np.copyto(objects, from_words(words) if wide else words)


def is_typed_array(value: object) -> bool:
    """Whether `value` is an array of machine words, or a list of such arrays, rather than of integers."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return hasattr(value, "shape") and not isinstance(value, np.generic) and not holds_objects(value)
