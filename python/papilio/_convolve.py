"""Convolution and correlation."""

from collections.abc import Callable
from typing import Any

from ._call import call
from ._entry import entry_point, repeatable, traceable
from ._masks import PLAIN_TYPES
from ._numpy import Integers, type_name
from ._options import Boundary, Method, Mode, NanPolicy, Options, Rounding, Subnormals, Window, read_boundary
from ._prepared import prepare_convolver
from ._routes import CONVOLVE, CORRELATE, convert_convolution


@traceable
@repeatable
def convolve(
    a: object,
    b: object,
    mode: Mode = "full",
    *,
    axes: Integers = None,
    sum_axes: Integers = None,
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
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Convolve two arrays: on each convolved axis, ``full[k]`` is the sum of ``a[k - j] * b[j]``.

    Two integer or Boolean inputs give exact integers, and with `exact` floats are correctly rounded. A NaN,
    an infinity or a huge value disturbs only the cells whose sums hold it.

    Parameters
    ----------
    a, b : array_like
        NumPy, CuPy, PyTorch or JAX arrays, lists or scalars, of the same rank. They hold Booleans,
        integers, floats of 16 to 64 bits, complex64 or complex128; PyTorch's and JAX's also bfloat16. The
        integers of a list or an object array may be of any size.
    mode : {"full", "same", "valid"}
        "full" gives ``len(a) + len(b) - 1`` cells on each convolved axis; "same" gives ``len(a)`` of them,
        from ``(len(b) - 1) // 2``; "valid" gives those where one input covers the other.
    axes : int or sequence of int, optional
        The convolved axes, by default all but `sum_axes`. The others broadcast, and `mode` does not crop
        them. If `b` has a lower rank than `a`, these are its axes, in its order.
    sum_axes : int or sequence of int, optional
        Axes that broadcast, and are then summed and dropped from the result, as the input channels of a
        layer are. One inverse transform serves each sum. Not with ``nan="interpolate"``.
    boundary : {"zero", "wrap", "reflect", "mirror", "nearest"} or number
        What `a` holds outside its range. After 1 2 3 come no terms at all, 1 2, 3 2, 2 1 and 3 3. A number
        does not change the result type: it is real for a real result, and whole for an integer one without
        `clip`.
    window : slice or sequence of slice, optional
        With mode "full", the part of the result to compute: one slice, of step 1, for each of `axes`.
    nan : {"propagate", "interpolate"}
        With "interpolate", a NaN or a masked value in `a` is missing. A cell is the sum of its other terms,
        times the sum of `b` over the part of that sum which met no missing value; or NaN, where that part
        is zero. Masked values are otherwise refused.
    min_weight : float
        With ``nan="interpolate"``, a cell is NaN if its present weights come to less than this part of
        ``sum(abs(b))``. It keeps values from being guessed deep inside a hole, and makes large holes faster.
    exact : bool
        Makes each float cell the true sum, rounded once, with the same bits on every device. Not with
        ``nan="interpolate"``.
    rounding : {"nearest", "up", "down", "zero"}
        How an exact sum is rounded to a float type, or any sum under `clip`. The last three need `exact`,
        `clip` or two integer inputs. "down" and "up" give the tightest enclosure of an exact result.
    subnormals : {"keep", "flush"}
        With "flush", subnormal inputs count as zero, and a subnormal result becomes a zero of its sign.
        Not with rounding "up" or "down".
    dtype : data-type, optional
        The result type. By default floats promote as in NumPy, and two integer inputs give int64. For
        those, `object` gives a NumPy array of Python integers, which never overflow.
    clip : bool
        With an integer `dtype` or `out`, whatever the real inputs: cells are rounded as `rounding` says, and
        saturated. With `exact`, which any rounding but "nearest" implies, that is the only rounding.
    method : {"auto", "direct", "transform"}
        Direct sums or transforms. "auto" takes the one expected to be faster, and keeps a transform's noise
        out of the result. "transform" is the plain one, in which a cell far smaller than the others may have
        no correct digit. An exact result is the same by each.
    max_memory : int, optional
        The most bytes of working memory, beyond the inputs and the result. The work is tiled to fit, or
        refused with the least that would do.
    out : array, optional
        Receives the result and sets its type. It must not overlap itself or an input.
    device : str, optional
        "cpu", "cuda", "cuda:1", "sycl", ... By default, where the arrays are. Host arrays are copied there
        and back, piece by piece if they are large.
    threads : int, optional
        The most CPU threads to use. By default, the cores allowed to the process or OMP_NUM_THREADS.

    Returns
    -------
    array
        `out`, or a new array of the inputs' kind, where they are.

    Raises
    ------
    OverflowError
        An integer cell does not fit the result type, without `clip`.
    TypeError
        A type is not offered, floats are to give integers without `clip`, or complex numbers are to give
        real ones; or a mask or a derivative would be lost.
    ValueError
        A shape or an option is wrong, `max_memory` is too small, or `clip` meets a NaN cell.
    RuntimeError
        The device is missing or has failed.

    Examples
    --------
    >>> papilio.convolve([1, 2, 3], [1, 10])
    array([ 1, 12, 23, 30])
    >>> papilio.convolve([1.0, 2.0, 3.0], [0.5, 0.5], "valid", dtype="float32")
    array([1.5, 2.5], dtype=float32)
    >>> papilio.convolve([[1, 2, 3], [4, 5, 6]], [[1, 10]], "same", axes=1, boundary="wrap")
    array([[31, 12, 23],
           [64, 45, 56]])
    >>> papilio.convolve([1e16, 1, -1e16], [1, 1, 1], "valid", exact=True)
    array([1.])
    >>> papilio.convolve([2**64, 1], [3, 1], dtype=object)
    array([55340232221128654848, 18446744073709551619, 1], dtype=object)
    """
    start: Callable[..., Any] = call
    if dtype is not None and (dtype := type_name(dtype)) == "object":
        start = convert_convolution
    if type(boundary) not in PLAIN_TYPES:
        boundary = read_boundary(boundary, nan)
    given = (
        mode, axes, boundary, window, nan, exact, rounding, subnormals, dtype, method, max_memory, clip,
        min_weight, sum_axes,
    )  # fmt: skip
    return start(CONVOLVE, (a, b), out, device, threads, (given,))


@traceable
@repeatable
def correlate(
    a: object,
    b: object,
    mode: Mode = "full",
    *,
    axes: Integers = None,
    sum_axes: Integers = None,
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
    out: object = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Correlate two arrays: `convolve` with `b` conjugated, and reversed on the convolved axes.

    The arguments, the result and the errors are those of `convolve`.

    Examples
    --------
    >>> papilio.correlate([1, 2, 3, 4, 5], [1, 10], "same")
    array([10, 21, 32, 43, 54])
    """
    start: Callable[..., Any] = call
    if dtype is not None and (dtype := type_name(dtype)) == "object":
        start = convert_convolution
    if type(boundary) not in PLAIN_TYPES:
        boundary = read_boundary(boundary, nan)
    given = (
        mode, axes, boundary, window, nan, exact, rounding, subnormals, dtype, method, max_memory, clip,
        min_weight, sum_axes,
    )  # fmt: skip
    return start(CORRELATE, (a, b), out, device, threads, (given,))


class Convolver:
    """Convolves many arrays of one shape and type with `b`, of which it keeps a copy and the spectrum.

    It never changes, and may be called from many threads at once. It is pickled as its arguments.

    Parameters
    ----------
    b : array_like
        As in `convolve`. Changing it later does not change the convolver.
    a_shape : int or sequence of int
        The shape of every `a`.
    a_dtype : data-type
        The type of every `a`, or `object` for integers of any size. With that, or with such integers in
        `b`, no spectrum is kept.
    mode, axes, sum_axes, boundary, window, nan, min_weight, exact, rounding, subnormals, dtype, clip, method
        As in `convolve`.
    max_memory, threads
        As in `convolve`.
    device : str, optional
        Where every call runs. By default, where `b` is: so give "cuda" if `b` is on the host and the `a`s
        are on a GPU.

    Examples
    --------
    >>> smooth = papilio.Convolver([0.25, 0.5, 0.25], 4, float, "same", boundary="nearest")
    >>> smooth([0.0, 4.0, 8.0, 8.0])
    array([1., 4., 7., 8.])
    """

    # Pickles name the module, and must outlive this private one.
    __module__ = "papilio"
    __slots__ = ("__weakref__", "_prepared", "_run")

    @entry_point
    def __init__(
        self,
        b: object,
        a_shape: Integers,
        a_dtype: object,
        mode: Mode = "full",
        *,
        axes: Integers = None,
        sum_axes: Integers = None,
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
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        a_type = type_name(a_dtype, "a_dtype")
        dtype = None if dtype is None else type_name(dtype)
        boundary = read_boundary(boundary, nan)
        options = Options(
            mode, axes, boundary, window, nan, exact, rounding, subnormals, dtype, method, max_memory, clip,
            min_weight, sum_axes,
        )  # fmt: skip
        self._prepared = prepared = prepare_convolver(b, a_shape, a_type, options, device, threads)

        def run(a: object, out: object) -> Any:
            return prepared.start(prepared.operation, (a,), out, prepared.device, None, ())

        self._run = repeatable(run)

    @entry_point
    def __call__(self, a: object, out: object = None) -> Any:
        """Gives `out`, which must be of the result's shape and type, or a new array of the kind of `a`."""
        return self._run(a, out)

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments by their public names, which later releases keep, and a subclass's attributes."""
        arguments = self._prepared.arguments._asdict()
        options = arguments.pop("options")
        return arguments | options._asdict(), getattr(self, "__dict__", {})

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
        arguments, attributes = state
        Convolver.__init__(self, **arguments)
        getattr(self, "__dict__", {}).update(attributes)
