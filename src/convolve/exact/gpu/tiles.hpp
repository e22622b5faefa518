// How the kernels of exact convolution reach the cells of a tile.
#pragma once

#include "convolve/exact/gpu/state.hpp"
#include "convolve/gpu/tile_side.hpp"
#include "network/gpu/shape.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

inline constexpr int exact_threads = 256;

/// The tiles of a job that are in work at once.
struct Round {
  math::Convolution job;
  math::exact::Policy policy;
  const math::Cut* cuts;
  i64 tiles;
  /// The number of tiles of each filter.
  i64 filter_tiles;
  int point_bits;
  TileStates tile_states;

  [[nodiscard]] PAPILIO_KERNEL math::Tile tile(i64 index) const {
    const i64 number = tile_states.first_tile + index;
    return {job, cuts, number / filter_tiles, number % filter_tiles};
  }
  /// One axis of a tile. A whole math::Tile would lie in a thread's slow local memory.
  [[nodiscard]] PAPILIO_KERNEL math::Side side(i64 index, math::Role role, int axis) const {
    const i64 number = tile_states.first_tile + index;
    const i64 at = math::corner_of(job, cuts, number / filter_tiles, number % filter_tiles, axis);
    return math::side_of(role, job.axes[axis], cuts[axis], job.boundary, at, 0);
  }
  /// The filter of a tile, counted from that of the round's first tile.
  [[nodiscard]] PAPILIO_KERNEL i64 filter_of(i64 index) const {
    return (tile_states.first_tile + index) / filter_tiles - tile_states.first_tile / filter_tiles;
  }
};

__attribute__((noinline)) inline i64 extend_by_a_call(math::Boundary boundary, i64 x, i64 extent) {
  return math::extend(boundary, x, extent);
}

/// As math::extend, with little code where it is inlined.
PAPILIO_KERNEL i64 extend_rarely(math::Boundary boundary, i64 x, i64 extent) {
  if (u64(x) < u64(extent)) return x;
  return boundary == math::Boundary::zero ? -1 : extend_by_a_call(boundary, x, extent);
}

template <class Address>
PAPILIO_DETAIL_ONCE math::Complex<double> read_by_a_call(const math::Convolution& job,
                                                         const math::Operand& input, Address cell);

/// Reads `cell(i)` into x[i]. It branches on the type only once, so that the loads overlap. `im` gets a
/// cell's imaginary part, or the rest of a 64-bit integer.
template <int Count, class Cell>
PAPILIO_KERNEL void read_cells(const math::Convolution& job, const math::Operand& input, Cell cell,
                               math::Complex<double> (&x)[Count]) {
  if constexpr (kernel::detail::is_spirv && Count > 1) {
    PAPILIO_DETAIL_ROLLED
    for (int i = 0; i < Count; ++i) x[i] = read_by_a_call(job, input, cell(i));
    return;
  }
  math::for_type<Type::complex128>(input.type, [&](auto constant) PAPILIO_INLINE {
    constexpr auto type = Type(decltype(constant)::value);
    math::static_for<Count>([&](int i) PAPILIO_INLINE {
      x[i] = math::read_cell(cell(i), type, false);
      if constexpr (type == Type::int64 || type == Type::uint64) {
        x[i].im = math::exact::rest_of(math::exact::read_integer(cell(i), type));
      } else if constexpr (math::is_complex(type)) {
        x[i].im = input.conjugated ? -x[i].im : x[i].im;
      }
    });
  });
  if (!job.flushes) return;
  const double floor = math::range_of(input.type).min_normal;
  math::static_for<Count>([&](int i) PAPILIO_INLINE {
    x[i] = {kernel::abs(x[i].re) < floor ? 0 : x[i].re, kernel::abs(x[i].im) < floor ? 0 : x[i].im};
  });
}

template <class Address>
PAPILIO_DETAIL_ONCE math::Complex<double> read_by_a_call(const math::Convolution& job,
                                                         const math::Operand& input, Address cell) {
  math::Complex<double> x[1];
  read_cells(job, input, [&](int /*i*/) PAPILIO_INLINE { return cell; }, x);
  return x[0];
}

/// Sets the numbers that are not finite to zero. Returns whether there were any.
template <int Count>
PAPILIO_KERNEL bool clean(math::Complex<double> (&x)[Count]) {
  double zero = 0;  // It becomes NaN if 0 is multiplied by an infinity or a NaN.
  math::static_for<Count>(
      [&](int i) PAPILIO_INLINE { zero = kernel::fma(x[i].re, 0.0, kernel::fma(x[i].im, 0.0, zero)); });
  if (zero == 0) return false;
  math::static_for<Count>([&](int i) PAPILIO_INLINE {
    x[i] = {math::exact::finite_or_zero(x[i].re), math::exact::finite_or_zero(x[i].im)};
  });
  return true;
}

/// A tile on one array. A block keeps its sides at the start of its shared memory.
class TileCells {
 public:
  using Side = TileSide;
  static constexpr int shared_bytes = math::max_block_axes * sizeof(Side);

  template <class Group>
  PAPILIO_KERNEL TileCells(const Group& group, const Round& round, i64 index, math::Role role)
      : job_(round.job), role_(role), sides_(group.template shared<Side>()) {
    if (const int axis = group.local_index(); axis < job_.rank)
      sides_[axis] = {round.side(index, role, axis), bits_of(round.cuts[axis])};
    kernel::barrier(group);
  }

  /// The address of a point in the result, or null if the point is not one of its cells.
  [[nodiscard]] PAPILIO_KERNEL char* cell_at(i64 point) const {
    char* cell = job_.result.data;
    PAPILIO_DETAIL_ROLLED
    for (int axis = job_.rank - 1; axis >= 0; point >>= sides_[axis--].bits) {
      const Side& side = sides_[axis];
      const i64 x = point & ((i64{1} << side.bits) - 1);
      if (x < side.begin || x >= side.end) return nullptr;
      cell += (side.corner + x) * side.stride;
    }
    return cell;
  }

  [[nodiscard]] PAPILIO_KERNEL int row_bits() const { return sides_[job_.rank - 1].bits; }

  /// Reads cells of an input that lie `spacing` apart in one row, as read_cells does, with zeros in place of
  /// infinities and NaNs. Returns whether all were finite.
  template <int Count>
  PAPILIO_KERNEL bool read(i64 point, int spacing, math::Complex<double> (&x)[Count]) const {
    const math::Operand& input = math::operand_of(job_, role_);
    const Side& row = sides_[job_.rank - 1];
    const char* data = input.data;
    bool present = true;
    i64 rest = point >> row.bits;
    PAPILIO_DETAIL_ROLLED
    for (int axis = job_.rank - 2; axis >= 0; rest >>= sides_[axis--].bits)
      present = move(data, sides_[axis], rest & ((i64{1} << sides_[axis].bits) - 1)) && present;
    const i64 first = point & ((i64{1} << row.bits) - 1);
    const i64 last = first + (Count - 1) * spacing;
    const char* cells[Count];
    // A bit for each cell that is absent, and for each that is the fill.
    u32 absent = 0;
    u32 filled = 0;
    if (present && data != nullptr && first >= math::max(row.begin, -row.corner) &&
        last < math::min(row.end, row.extent - row.corner)) {
      data += (row.corner + first) * row.stride;
      math::static_for<Count>([&](int i) PAPILIO_INLINE { cells[i] = data + i * (spacing * row.stride); });
    } else {
      math::static_for<Count>([&](int i) PAPILIO_INLINE {
        cells[i] = data;
        if (!present || !move(cells[i], row, first + i * spacing)) absent |= 1U << i;
        if (cells[i] == nullptr) filled |= 1U << i;
        if (((absent | filled) >> i & 1) != 0) cells[i] = input.data;
      });
    }
    read_cells(job_, input, [&](int i) PAPILIO_INLINE { return cells[i]; }, x);
    if ((absent | filled) != 0) {
      math::static_for<Count>([&](int i) PAPILIO_INLINE {
        if ((filled >> i & 1) != 0) x[i] = {job_.fill.re, job_.fill.im + job_.fill_rest};
        if ((absent >> i & 1) != 0) x[i] = {};
      });
    }
    return !clean(x);
  }

 private:
  /// Moves `data` to cell x of a side, or to null for the fill. Returns whether that cell is present.
  PAPILIO_KERNEL bool move(const char*& data, const Side& side, i64 x) const {
    if (x < side.begin || x >= side.end) return false;
    const i64 cell = extend_rarely(job_.boundary, side.corner + x, side.extent);
    data = cell < 0 || data == nullptr ? nullptr : data + cell * side.stride;
    return true;
  }

  const math::Convolution& job_;
  math::Role role_;
  Side* sides_;
};

/// Reduces the values of a block's threads, and gives each the result. `room` is shared memory for one value
/// from each. kernel::reduce is no faster on a GPU, and SYCL's CPU device takes minutes to compile its
/// shuffles here.
template <class Group, class T, class Join>
PAPILIO_KERNEL T join_block(const Group& group, T* room, const T& value, Join join) {
  const int thread = group.local_index();
  room[thread] = value;
  PAPILIO_DETAIL_ROLLED
  for (int half = group.size() / 2; half > 0; half /= 2) {
    kernel::barrier(group);
    if (thread < half) room[thread] = join(room[thread], room[thread + half]);
  }
  kernel::barrier(group);
  const T all = room[0];
  kernel::barrier(group);
  return all;
}

}  // namespace papilio::gpu
