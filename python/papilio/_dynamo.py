"""Puts a call of a public function into the graph of torch.compile.

Dynamo traces `call`, and so it is written in the plainest Python. The graph gets one node, `_in_graph`,
inside which the function runs on stand-ins for tensors, and so comes down to operators.
"""

import ast
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map

from . import _torch
from ._entry import TRACEABLE
from ._field import Field
from ._frequencies import next_fast_len
from ._numpy import type_name

# The parameters that take an input.
_INPUTS = ("a", "b", "c", "x", "in1", "in2", "exponent", "image", "template", "coefficients")
# The parameters that may stay symbolic.
_SIZES = ("window", "n", "s")


def call(entry: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A call that cannot be a node, such as one that writes `out` or gives a NumPy array, ends the graph."""
    if entry._key == next_fast_len._key:  # type: ignore[attr-defined]
        return _fast_length(*[size.__index__() for size in args], **kwargs)
    named = dict(zip(entry._parameters, args, strict=False))
    if not entry._key or len(named) < len(args) or any(name in named for name in kwargs):
        return _outside_graph(entry, args, kwargs)
    arguments: dict[str, Any] = {}
    fields = {}
    has_tensor, fits = False, True
    for name, value in (named | kwargs).items():
        if isinstance(value, Field):
            fields[name] = value._literal
        elif name == "factors" and isinstance(value, (list, tuple)):
            arguments[name] = [_as_input(factor) for factor in value]
            has_tensor = has_tensor or any(isinstance(factor, torch.Tensor) for factor in value)
            fits = fits and all(_is_input(factor) for factor in value)
        elif name == "factors" or (
            name in _INPUTS and (name != "coefficients" or "x" not in entry._parameters)
        ):
            arguments[name] = _as_input(value)
            has_tensor = has_tensor or isinstance(value, torch.Tensor)
            fits = fits and _is_input(value)
        elif name == "dtype" and value is not None:
            arguments[name] = _type_name(value)
            fits = fits and arguments[name] != "object"
        else:
            arguments[name] = tuple(value) if isinstance(value, range) else value
            fits = (
                fits and _is_plain(arguments[name]) and (name not in ("out", "coefficients") or value is None)
            )
    if not (has_tensor and fits):
        return _outside_graph(entry, args, kwargs)
    return _in_graph(entry._key, fields, arguments)


def _is_plain(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return all(_is_plain(item) for item in value)
    if isinstance(value, slice):
        return _is_plain((value.start, value.stop, value.step))
    return value is None or isinstance(value, (str, int, float, complex))


def _is_input(value: object) -> bool:
    return isinstance(value, (torch.Tensor, np.ndarray)) or _is_plain(value)


def _as_input(value: object) -> object:
    return torch.from_numpy(value) if isinstance(value, np.ndarray) else value


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _type_name(dtype: object) -> str:
    return type_name(dtype)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _fast_length(*args: Any, **kwargs: Any) -> int:
    return next_fast_len(*args, **kwargs)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _outside_graph(entry: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return entry(*args, **kwargs)


def _fixed(value: Any) -> Any:
    """Ties the graph to the present value of a symbolic number."""
    for symbolic, plain in ((torch.SymInt, int), (torch.SymFloat, float), (torch.SymBool, bool)):
        if isinstance(value, symbolic):
            return plain(value)
    return value


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _in_graph(key: str, fields: dict[str, str], arguments: dict[str, Any]) -> Any:
    given = {name: Field(ast.literal_eval(text)) for name, text in fields.items()}
    given |= {name: value if name in _SIZES else tree_map(_fixed, value) for name, value in arguments.items()}
    with _torch.noticing_tangents([x for x in tree_leaves(arguments) if type(x) is torch.Tensor]):
        return TRACEABLE[key](**given)
