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
        return _PRIMITIVE.bind(*_alike_on_devices(inputs), operator=operator)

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


def _alike_on_devices(inputs: Sequence[Any]) -> list[Any]:
    """The transposes of these casts give each gradient its input's sharding.

    A custom call cannot be partitioned, so each device needs all of an input. Inside shard_map, an input that
    the devices share must be marked as varying with the others, so that its gradient is summed over them.
    """
    types = list(map(jax.typeof, inputs))
    varying = [{*(t.manual_axis_type.varying if hasattr(t, "manual_axis_type") else t.vma)} for t in types]
    alike = []
    for x, own_type, own in zip(inputs, types, varying, strict=True):
        if any(own_type.sharding.spec):
            x = jax.reshard(x, _replicated(own_type))
        missing = tuple(sorted(set().union(*varying) - own))
        alike.append(jax.lax.pcast(x, missing, to="varying") if missing else x)
    return alike


def _replicated(like: Any) -> Any:
    return like.sharding.update(spec=jax.sharding.PartitionSpec())


def _as_array(name: str, value: Any) -> Any:
    if library_of(value) is JaxArray:
        if not all(isinstance(length, int) for length in value.shape):
            raise TypeError(f"{name} has the symbolic shape {value.shape}, but Papilio plans for fixed ones")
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
    result = operator.result(list(map(FRAMEWORK.spec, inputs)))
    JaxArray.refuse_narrowing(result.dtype)
    first = inputs[0]
    return first.update(result.shape, jnp.dtype(result.dtype), weak_type=False, sharding=_replicated(first))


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
