"""The operators as a primitive of JAX, which XLA runs through its foreign function interface."""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from . import _core, _rules
from ._libraries import JaxArray, library_of
from ._numpy import to_input
from ._operators import Operator, Shape, Spec, is_inexact

_TARGET = "papilio"
_PRIMITIVE = Primitive("papilio")


class _Framework:
    def adopt(self, names: Sequence[str], values: Sequence[Any]) -> list[Any]:
        return list(map(_as_array, names, values))

    def bind(self, operator: Operator, *inputs: Any) -> Any:
        # In shard_map an input that every device shares is marked as varying, so that its gradient is summed.
        varying = [_varying_axes(jax.typeof(x)) for x in inputs]
        missing = [tuple(frozenset().union(*varying) - own) for own in varying]
        marked = [
            jax.lax.pcast(x, axes, to="varying") if axes else x
            for x, axes in zip(inputs, missing, strict=True)
        ]
        return _PRIMITIVE.bind(*marked, operator=operator)

    def spec(self, x: Any) -> Spec:
        return Spec(tuple(x.shape), x.dtype.name)

    def astype(self, x: Any, dtype: str) -> Any:
        return x.astype(dtype)

    def zeros(self, spec: Spec, like: Any) -> Any:
        return jnp.zeros_like(like, spec.dtype, spec.shape)

    def arange(self, length: int, like: Any) -> Any:
        return jnp.arange(length)

    def pad(self, x: Any, axis: int, before: int, after: int) -> Any:
        return jnp.pad(x, [(before, after) if other == axis else (0, 0) for other in range(-x.ndim, 0)])

    def flip(self, x: Any, axes: tuple[int, ...]) -> Any:
        return jnp.flip(x, axes)

    def moveaxis(self, x: Any, source: tuple[int, ...], target: tuple[int, ...]) -> Any:
        return jnp.moveaxis(x, source, target)

    def broadcast_to(self, x: Any, shape: Shape) -> Any:
        return jnp.broadcast_to(x, shape)

    def map(self, function: Callable[..., Any], batches: Sequence[Any]) -> Any:
        return jax.lax.map(lambda items: function(*items), tuple(batches))


FRAMEWORK: _rules.Framework = _Framework()


def _varying_axes(aval: Any) -> frozenset[Any]:
    return frozenset(aval.manual_axis_type.varying if hasattr(aval, "manual_axis_type") else aval.vma)


def _as_array(name: str, value: Any) -> Any:
    if library_of(value) is JaxArray:
        return value
    if library_of(value):
        raise TypeError(
            f"{name} is of type {type(value).__name__}, but beside an array that JAX is tracing it must be "
            "a JAX array, a NumPy array or a list"
        )
    array = to_input(name, value)
    if array.dtype.kind in "iu" and JaxArray.held_as(array.dtype.name) != array.dtype.name:
        for narrow in ("int32", "uint32"):
            if np.array_equal(array.astype(narrow), array):
                return jnp.asarray(array.astype(narrow))
        raise TypeError(
            f"{name} holds integers that need 64 bits, which JAX would narrow; "
            "call jax.config.update('jax_enable_x64', True) first"
        )
    return jnp.array(array)


def _abstract_eval(*inputs: Any, operator: Operator) -> Any:
    if not all(isinstance(length, int) for x in inputs for length in x.shape):
        raise TypeError("an input has a symbolic shape, but Papilio plans for fixed ones")
    result = operator.result(list(map(FRAMEWORK.spec, inputs)))
    JaxArray.refuse_narrowing(result.dtype)
    # XLA gathers the inputs of a call that it cannot partition, so every device has the whole result.
    whole = inputs[0].sharding.update(spec=jax.sharding.PartitionSpec(*[None] * len(result.shape)))
    return inputs[0].update(
        shape=result.shape, dtype=jnp.dtype(result.dtype), weak_type=False, sharding=whole
    )


@lru_cache(maxsize=1024)
def _compiled(operator: Operator) -> Any:
    return jax.jit(lambda *inputs: _PRIMITIVE.bind(*inputs, operator=operator))


def _run(*inputs: Any, operator: Operator) -> Any:
    with jax.disable_jit(False):
        return _compiled(operator)(*inputs)


def _lower(platform: str, context: Any, *operands: Any, operator: Operator) -> Any:
    """The key follows from the call alone, so a program from JAX's persistent cache finds the same call."""
    inputs, result = list(map(FRAMEWORK.spec, context.avals_in)), FRAMEWORK.spec(context.avals_out[0])
    if any(0 in spec.shape for spec in (*inputs, result)):
        return mlir.lower_fun(lambda *_: jnp.zeros(*result), multiple_results=False)(context, *operands)
    key = hashlib.sha256(repr((operator, inputs, result)).encode()).hexdigest()
    _core.add_xla_call(
        key, operator.record(inputs), (*inputs, result), operator.device, _sole_device(platform)
    )
    return jax.ffi.ffi_lowering(_TARGET)(context, *operands, key=key)


def _sole_device(platform: str) -> str | None:
    """Where the program will run, so that it can be planned now. With several GPUs, its first run plans."""
    if platform == "cpu":
        return "cpu"
    try:
        devices = jax.local_devices(backend=platform)
    except RuntimeError:
        return None
    return f"cuda:{devices[0].local_hardware_id}" if len(devices) == 1 else None


def _jvp(primals: Sequence[Any], tangents: Sequence[Any], *, operator: Operator) -> tuple[Any, Any]:
    result = _PRIMITIVE.bind(*primals, operator=operator)
    changes = [
        None if type(change) is ad.Zero or not is_inexact(x.dtype.name) else change
        for x, change in zip(primals, tangents, strict=True)
    ]
    if all(change is None for change in changes):
        return result, ad.Zero(jax.typeof(result).to_tangent_aval())
    return result, _rules.tangent(FRAMEWORK, operator, primals, changes)


def _transpose(g: Any, *inputs: Any, operator: Operator) -> list[Any]:
    """JAX's transpose is the adjoint between two conjugations, which cost nothing for real arrays."""
    unknown = list(map(ad.is_undefined_primal, inputs))
    if sum(unknown) > 1:
        raise TypeError("a convolution is linear in either input, but not in both at once")
    cotangents = [None] * len(inputs)
    if type(g) is not ad.Zero:
        index = unknown.index(True)
        specs = tuple(FRAMEWORK.spec(getattr(x, "aval", x)) for x in inputs)
        other = inputs[1 - index] if len(inputs) == 2 else None
        cotangents[index] = _rules.adjoint(FRAMEWORK, operator, specs, index, jnp.conj(g), other).conj()
    return cotangents


def _batch(inputs: Sequence[Any], axes: Sequence[int | None], *, operator: Operator) -> tuple[Any, int]:
    return _rules.batched(FRAMEWORK, operator, inputs, axes), 0


_PRIMITIVE.def_impl(_run)
_PRIMITIVE.def_abstract_eval(_abstract_eval)
ad.primitive_jvps[_PRIMITIVE] = _jvp
ad.primitive_transposes[_PRIMITIVE] = _transpose
batching.primitive_batchers[_PRIMITIVE] = _batch
for _platform, _xla_platform in (("cpu", "cpu"), ("cuda", "CUDA")):
    jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(_platform == "cuda"), platform=_xla_platform)
    mlir.register_lowering(_PRIMITIVE, partial(_lower, _platform), platform=_platform)
