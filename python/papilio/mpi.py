"""Plans over an mpi4py communicator, for arrays that no rank holds whole.

Making and running a plan are collective. If one rank fails, all raise. A *box* is a tuple of slices, which
picks a rank's cells from the global array.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias, TypedDict, Unpack

import numpy as np
from mpi4py import MPI

from ._call import Operation, call
from ._field import FieldLike, Numbers, to_field, to_residues
from ._fourier import Norm
from ._ntt import Order
from ._numpy import Integers, to_indices, type_name
from ._options import Boundary, Method, Mode, NanPolicy, Options, Rounding, Subnormals, Window, read_boundary

if find_spec("papilio._mpi") is None:
    raise ImportError(
        "papilio.mpi needs a build with MPI: pip install '.[mpi]' -C cmake.define.PAPILIO_MPI=ON"
    )

from . import _mpi

if (_ours := _mpi.library_version()) != (_theirs := MPI.Get_library_version().rstrip("\0")):
    raise ImportError(
        f"Papilio uses {_ours.splitlines()[0]}, but mpi4py uses {_theirs.splitlines()[0]}; "
        "build both with one MPI"
    )

__all__ = ["ConvolutionPlan", "FftPlan", "Input", "LdePlan", "NttPlan", "share_of"]

Box: TypeAlias = slice | Iterable[slice]
_Cells: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]


class Input(NamedTuple):
    """The shape and type of a global array, and the box of it that this rank holds: by default its share.

    Axes that the box leaves out are whole, so ``()`` is the whole array. The ranks' boxes together cover the
    array, and any two are apart or equal.
    """

    shape: SupportsIndex | Iterable[SupportsIndex]
    dtype: object
    box: Box | None = None


class _Placement(TypedDict, total=False):
    comm: MPI.Intracomm
    out_box: Box | None
    device: str | None
    threads: int | None


def _lengths(shape: object) -> tuple[int, ...]:
    return to_indices("shape", shape) or ()


def _slices(cells: _Cells) -> tuple[slice, ...]:
    return tuple(slice(begin, begin + length) for begin, length in zip(*cells, strict=True))


def _cells(name: str, box: Box, shape: tuple[int, ...]) -> _Cells:
    slices = tuple(box) if isinstance(box, Iterable) else (box,)
    if len(slices) > len(shape) or not all(isinstance(s, slice) and s.step in (None, 1) for s in slices):
        raise ValueError(f"{name} is {box!r}, but must be up to {len(shape)} slices of step 1")
    slices += (slice(None),) * (len(shape) - len(slices))
    ranges = [range(length)[along] for length, along in zip(shape, slices, strict=True)]
    return tuple(along.start for along in ranges), tuple(map(len, ranges))


def share_of(
    shape: SupportsIndex | Iterable[SupportsIndex], comm: MPI.Intracomm = MPI.COMM_WORLD
) -> tuple[slice, ...]:
    """This rank's box among some of about equal size: slabs of an axis that divides well, or blocks."""
    return _slices(_mpi.share_of(_lengths(shape), comm.rank, comm.size))


@contextmanager
def _together(communicator: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call before communicating. It raises if another rank has failed by then."""
    has_started = False

    def start() -> None:
        nonlocal has_started
        has_started = True
        _mpi.agree(communicator, None)

    try:
        yield start
    except Exception as error:
        if not has_started:
            with suppress(Exception):
                _mpi.agree(communicator, error)
        raise


class _Plan:
    """What all plans have.

    Each takes `comm`, which is by default ``MPI.COMM_WORLD``; `out_box`, the box of the result that this rank
    wants, by default its share; `device`, where this rank computes; and `threads`, by default one. A run
    takes just this rank's boxes, as NumPy, CuPy, PyTorch or JAX arrays. An empty box takes an empty array.
    """

    def __init__(
        self,
        make: Callable[..., _mpi.Plan],
        inputs: tuple[Input, ...],
        options: Callable[[], tuple[object, ...]],
        *,
        comm: MPI.Intracomm = MPI.COMM_WORLD,
        out_box: Box | None = None,
        device: str | None = None,
        threads: int | None = 1,
    ) -> None:
        with _together(comm.py2f()) as start:
            given = []
            for shape, dtype, box in inputs:
                lengths = _lengths(shape)
                cells = _cells("box", share_of(lengths, comm) if box is None else box, lengths)
                given.append((lengths, type_name(dtype), cells))
            arguments = (*given, *options())
            self._plan = make((comm.py2f(), device, threads, None, start), *arguments)
        # The ends of a slice have no meaning until the result's shape is known.
        with _together(comm.py2f()) as start:
            wanted = (
                self._plan.result_box if out_box is None else _cells("out_box", out_box, self.result_shape)
            )
            start()
        if comm.allreduce(wanted != self._plan.result_box, MPI.LOR):
            del self._plan
            self._plan = make((comm.py2f(), device, threads, wanted, lambda: None), *arguments)
        in_shape, _, (_, own_shape) = given[0]
        self._inverse_shape = own_shape if in_shape == self.result_shape else wanted[1]

    @property
    def result_shape(self) -> tuple[int, ...]:
        """The shape of the global result."""
        return self._plan.result_shape

    @property
    def result_dtype(self) -> np.dtype[Any]:
        """The type of the result."""
        return np.dtype(self._plan.result_dtype)

    @property
    def result_box(self) -> tuple[slice, ...]:
        """This rank's box of the result."""
        return _slices(self._plan.result_box)

    def describe(self) -> str:
        """The passes, for people to read."""
        return self._plan.describe()

    def _run(
        self, names: tuple[str, ...], inputs: tuple[object, ...], out: object, inverse: bool = False
    ) -> Any:
        shape = self._inverse_shape if inverse else self._plan.result_box[1]
        with _together(self._plan.communicator) as start:

            def run(*arguments: Any) -> Any:
                *arrays, target, _device, _threads, stream = arguments
                return _mpi.run(self._plan, arrays[0], arrays[-1], target, stream, shape, inverse, start)

            return call(Operation(run, names), inputs, out, None, None, ())


class _Invertible(_Plan):
    def forward(self, x: object, out: object = None) -> Any:
        """Gives this rank's box of the transform, in `out` or in a new array. `out` may be `x` itself."""
        return self._run(("x",), (x,), out)

    def inverse(self, x: object, out: object = None) -> Any:
        """Undoes `forward`, from the result's boxes to the input's, if both have one shape and type."""
        return self._run(("x",), (x,), out, inverse=True)


class FftPlan(_Invertible):
    """A Fourier transform, with the arguments of `papilio.fft.fftn`.

    With the kind "real_input" it has only `forward`, which is rfftn. With "real_output" it has only
    `inverse`, which is irfftn, and goes from the input's boxes to the result's.
    """

    def __init__(
        self,
        x: Input,
        s: Integers = None,
        axes: Integers = None,
        norm: Norm = None,
        *,
        kind: Literal["complex", "real_input", "real_output"] = "complex",
        **where: Unpack[_Placement],
    ) -> None:
        def options() -> tuple[object, ...]:
            if (chosen := to_indices("axes", axes)) == ():
                raise ValueError("axes is empty, but must name an axis, or be None for all")
            return kind, to_indices("s", s), chosen, norm

        super().__init__(_mpi.fft, (x,), options, **where)
        if kind == "real_output":
            self._inverse_shape = self._plan.result_box[1]


def _in_field(field: FieldLike, axis: int, root: object, shift: object, *orders: Order) -> tuple[object, ...]:
    bound = to_field("field", field)
    return bound, axis, to_residues("root", root, bound), to_residues("shift", shift, bound), *orders


class NttPlan(_Invertible):
    """A number-theoretic transform, with the arguments of `papilio.ntt`. The orders are `forward`'s."""

    def __init__(
        self,
        x: Input,
        field: FieldLike = "goldilocks",
        *,
        axis: int = -1,
        root: Numbers | None = None,
        shift: Numbers | None = 1,
        negacyclic: bool = False,
        in_order: Order = "natural",
        out_order: Order = "natural",
        **where: Unpack[_Placement],
    ) -> None:
        def options() -> tuple[object, ...]:
            return _in_field(field, axis, root, shift, in_order, out_order), negacyclic

        super().__init__(_mpi.ntt, (x,), options, **where)


class LdePlan(_Plan):
    """A low-degree extension, as by `papilio.lde`, or with `from_coefficients` as by `papilio.encode`."""

    def __init__(
        self,
        x: Input,
        blowup: int,
        field: FieldLike = "goldilocks",
        *,
        axis: int = -1,
        root: Numbers | None = None,
        shift: Numbers | None = None,
        in_order: Order = "natural",
        out_order: Order = "natural",
        from_coefficients: bool = False,
        **where: Unpack[_Placement],
    ) -> None:
        def options() -> tuple[object, ...]:
            return _in_field(field, axis, root, shift, in_order, out_order), blowup, from_coefficients

        super().__init__(_mpi.lde, (x,), options, **where)

    def run(self, x: object, out: object = None) -> Any:
        """Gives this rank's box of the extension, in `out` or in a new array."""
        return self._run(("x",), (x,), out)


class ConvolutionPlan(_Plan):
    """A convolution, with the arguments of `papilio.convolve`. `max_memory` is for each rank."""

    def __init__(
        self,
        a: Input,
        b: Input,
        mode: Mode = "full",
        *,
        correlate: bool = False,
        axes: Integers = None,
        boundary: Boundary = "zero",
        window: Window = None,
        nan: NanPolicy = "propagate",
        min_weight: float = 0,
        exact: bool = False,
        rounding: Rounding = "nearest",
        subnormals: Subnormals = "keep",
        dtype: object = None,
        clip: bool = False,
        method: Method = "auto",
        max_memory: int | None = None,
        **where: Unpack[_Placement],
    ) -> None:
        def options() -> tuple[object, ...]:
            if (name := None if dtype is None else type_name(dtype)) == "object":
                raise TypeError("dtype is object, but over MPI it must be a type of fixed size")
            given = Options(
                mode, axes, read_boundary(boundary, nan), window, nan, exact, rounding, subnormals, name,
                method, max_memory, clip, min_weight, None,
            )  # fmt: skip
            return given.settled(), correlate

        super().__init__(_mpi.convolution, (a, b), options, **where)

    def run(self, a: object, b: object, out: object = None) -> Any:
        """Gives this rank's box of the result, in `out` or in a new array."""
        return self._run(("a", "b"), (a, b), out)
