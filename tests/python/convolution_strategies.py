"""What the random tests of convolution draw from."""

from hypothesis import strategies as st

MODES = ["full", "same", "valid"]
METHODS = ["auto", "direct", "transform"]
INTEGERS = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64", "complex64", "complex128"]
ROUNDINGS = ["nearest", "up", "down", "zero"]
BOUNDARIES = ["zero", "wrap", "reflect", "mirror", "nearest", 3]


@st.composite
def geometries(draw, longest=12):
    """Two shapes, and the options that say which cells are summed."""
    rank = draw(st.integers(0, 4))
    axes = draw(st.none() | st.lists(st.integers(0, rank - 1), min_size=1, unique=True)) if rank else None
    convolved = range(rank) if axes is None else axes
    lengths = st.integers(1, longest if len(convolved) < 3 else longest // 3)
    batches = st.sampled_from([(1, 1), (3, 3), (3, 1), (1, 2), (0, 1)])
    pairs = [draw(st.tuples(lengths, lengths) if axis in convolved else batches) for axis in range(rank)]
    differences = [pairs[axis][0] - pairs[axis][1] for axis in convolved]
    one_covers = min(differences, default=0) >= 0 or max(differences) <= 0
    options = {
        "mode": draw(st.sampled_from(MODES if one_covers else MODES[:2])),
        "axes": axes and [axis - rank * draw(st.booleans()) for axis in axes],
        "boundary": draw(st.sampled_from(BOUNDARIES)),
    }
    if options["mode"] == "full" and draw(st.booleans()):
        ends = st.none() | st.integers(-25, 25)
        options["window"] = [slice(draw(ends), draw(ends)) for _ in convolved]
    return [m for m, _ in pairs], [n for _, n in pairs], options
