// How the kernels of exact convolution reach the cells of a tile.
#pragma once

#include "backend/gpu/exact/state.hpp"
#include "backend/gpu/shape.hpp"
#include "papilio/kernel/group.hpp"

namespace papilio::gpu {

inline constexpr int exact_threads = 256;

/// Some tiles of a job, which go through their ways together.
struct Round {
  math::Convolution job;
  math::exact::Policy policy;
  const math::Cut* cuts;
  i64 tiles;
  /// Of each filter.
  i64 filter_tiles;
  int point_bits;
  Ledger ledger;

  [[nodiscard]] PAPILIO_KERNEL math::Tile tile(i64 index) const {
    const i64 number = ledger.first_tile + index;
    return {job, cuts, number / filter_tiles, number % filter_tiles};
  }
  /// Filters are numbered from that of the first tile.
  [[nodiscard]] PAPILIO_KERNEL i64 filter_of(i64 index) const {
    return (ledger.first_tile + index) / filter_tiles - ledger.first_tile / filter_tiles;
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

/// Reads the cells that are not null, with one choice of type, so that their loads overlap. The second number
/// of a cell is its imaginary part, or its rest.
template <int Count>
PAPILIO_KERNEL void read_cells(const math::Convolution& job, const math::Operand& input,
                               const char* const (&cells)[Count], math::Complex<double> (&x)[Count]) {
  math::for_type<Type::complex128>(input.type, [&](auto constant) PAPILIO_INLINE {
    constexpr auto type = Type(decltype(constant)::value);
    math::static_for<Count>([&](int i) PAPILIO_INLINE {
      const char* const cell = cells[i] != nullptr ? cells[i] : input.data;
      math::Complex<double> found = math::read_cell(cell, type, false);
      if constexpr (type == Type::int64 || type == Type::uint64) {
        found.im = math::exact::rest_of(math::exact::read_whole(cell, type));
      } else if constexpr (math::is_complex(type)) {
        found.im = input.conjugated ? -found.im : found.im;
      }
      if constexpr (!math::is_integer(type)) {
        const double floor = job.flushes ? math::range_of(type).least_normal : 0;
        found.re = kernel::abs(found.re) < floor ? 0 : found.re;
        if constexpr (math::is_complex(type)) found.im = kernel::abs(found.im) < floor ? 0 : found.im;
      }
      x[i] = cells[i] != nullptr ? found : x[i];
    });
  });
}

/// A tile on one array. A block keeps its sides at the start of its shared memory.
class TileCells {
 public:
  struct Side : math::Side {
    int bits;
  };
  static constexpr int shared_bytes = math::most_block_axes * sizeof(Side);
  /// A thread reads this many neighbouring cells, which share the work of finding their row.
  static constexpr int run = 4;

  template <class Group>
  PAPILIO_KERNEL TileCells(const Group& group, const Round& round, i64 index, math::Role role)
      : job_(round.job), role_(role), sides_(group.template shared<Side>()) {
    if (const int axis = group.local_index(); axis < job_.rank) {
      const int bits = int(math::bits_of(double(round.cuts[axis].tile)) >> 52) - 1023;
      sides_[axis] = {round.tile(index).side(role, axis), bits};
    }
    kernel::barrier(group);
  }

  /// Of the result; or null if the point is not one of its cells.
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

  /// Reads a run of an input, as read_cells does.
  PAPILIO_KERNEL void read(i64 point, math::Complex<double> (&x)[run]) const {
    const math::Operand& input = math::operand_of(job_, role_);
    const Side row = sides_[job_.rank - 1];
    const char* data = input.data;
    bool present = true;
    i64 rest = point >> row.bits;
    PAPILIO_DETAIL_ROLLED
    for (int axis = job_.rank - 2; axis >= 0; rest >>= sides_[axis--].bits)
      present = move(data, sides_[axis], rest & ((i64{1} << sides_[axis].bits) - 1)) && present;
    const i64 first = point & ((i64{1} << row.bits) - 1);
    const char* cells[run];
    math::static_for<run>([&](int i) PAPILIO_INLINE { x[i] = {}; });
    const bool is_inside = present && data != nullptr && first >= row.begin && first + run <= row.end &&
                           row.corner + first >= 0 && row.corner + first + run <= row.extent;
    if (is_inside) {
      math::static_for<run>([&](int i)
                                PAPILIO_INLINE { cells[i] = data + (row.corner + first + i) * row.stride; });
    } else {
      math::static_for<run>([&](int i) PAPILIO_INLINE {
        cells[i] = data;
        const bool is_there = present && move(cells[i], row, first + i);
        x[i] = is_there ? math::Complex<double>{job_.fill.re, job_.fill.im + job_.fill_rest}
                        : math::Complex<double>{};
        if (!is_there) cells[i] = nullptr;
      });
    }
    read_cells(job_, input, cells, x);
  }

 private:
  /// Moves to cell x of a side, or to null for the fill. Returns whether that is present.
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

/// Gives every thread of a block what their values come to. There is room for one of each in shared memory.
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
