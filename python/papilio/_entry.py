"""Marks the package's public functions, so that torch.compile never compiles their code."""

import sys
from collections.abc import Callable
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, TypeVar, cast

from . import _core

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The functions that may be nodes of torch.compile's graph, by their `_key`.
TRACEABLE: dict[str, Callable[..., Any]] = {}


def _wrap(function: _Function, repeats: bool) -> _Function:
    entry: Any = update_wrapper(_core.EntryPoint(function, repeats), function)
    entry._key, entry._parameters = "", ()
    return cast(_Function, entry)


def entry_point(function: _Function) -> _Function:
    return _wrap(function, False)


def repeatable(function: _Function) -> _Function:
    """As `entry_point`; a call like an earlier one skips the function, if that just ran one task.

    So all that the function does must follow from its arguments, apart from what their arrays hold.
    """
    return _wrap(function, True)


def traceable(function: _Function) -> _Function:
    """For an entry point that takes traced tensors. Without this, torch.compile calls it between graphs."""
    entry: Any = function
    code = entry.__wrapped__.__code__
    entry._key, entry._parameters = (
        f"{entry.__module__}.{entry.__qualname__}",
        code.co_varnames[: code.co_argcount],
    )
    TRACEABLE[entry._key] = entry
    return function


def _is_under_dynamo() -> bool:
    """Dynamo really runs the imports of the code that it traces."""
    if "torch._dynamo" not in sys.modules:
        return False
    import torch

    return bool(torch.compiler.is_dynamo_compiling())


def _call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not _is_under_dynamo():
        return self(*args, **kwargs)
    from ._dynamo import call

    return call(self, args, kwargs)


def _bind(self: Any, instance: object, owner: object = None) -> Any:
    if instance is None:
        return self
    return partial(_call, self, instance) if _is_under_dynamo() else MethodType(self, instance)


# Dynamo traces these in place of the type's slots.
_core.add_method_for_dynamo(_core.EntryPoint, "__call__", _call)
_core.add_method_for_dynamo(_core.EntryPoint, "__get__", _bind)
