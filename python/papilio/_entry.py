"""Marks the package's public functions, so that torch.compile runs them outside its graph."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast

from . import _core

_Function = TypeVar("_Function", bound=Callable[..., Any])


def entry_point(function: _Function) -> _Function:
    return cast(_Function, update_wrapper(_core.EntryPoint(function, False), function))


def repeatable(function: _Function) -> _Function:
    """As `entry_point`; a call like an earlier one skips the function, if that just ran one task.

    So all that the function does must follow from its arguments, apart from what their arrays hold.
    """
    return cast(_Function, update_wrapper(_core.EntryPoint(function, True), function))
