// The arrays of one block of an interpolation, and the work on its cells that all devices share.
#pragma once

#include "convolve/interpolate/quotient.hpp"

namespace papilio::math {

/// Each row of a block's arrays is padded to a multiple of this many cells.
inline constexpr i64 row_multiple = 16;

/// The last axis of the job is convolved unless none is, and the batch comes first.
struct Interpolation {
  Convolution job;
  /// One for each item of the batch.
  Division* items;
  /// The signal with its halo, and the sums. The presence and the weights follow each at its offset.
  Type value_type;
  char* values;
  i64 presence_offset;
  Type sum_type;
  char* sums;
  i64 weight_offset;
};

/// Bits for the kinds of value that a Division is told of.
struct Seen {
  enum : u32 { missing = 1, tiny = 2 };
};

/// One row of the values or of the sums.
struct BlockRow {
  i64 item;
  /// Its first cell in the block, and in the job's signal or result. That is null where it holds the fill.
  char* own;
  char* given;
};

inline namespace PAPILIO_TARGET {

/// The cells of a block's values or sums on one axis.
PAPILIO_KERNEL i64 block_extent(const Axis& axis, Role role) {
  return axis.length + (role == Role::signal ? axis.filter - 1 : 0);
}

PAPILIO_KERNEL i64 pitch_of(const Convolution& job, Role role) {
  return (block_extent(job.axes[job.rank - 1], role) + row_multiple - 1) / row_multiple * row_multiple;
}

PAPILIO_KERNEL i64 rows_of(const Convolution& job, Role role) {
  i64 rows = 1;
  PAPILIO_DETAIL_ROLLED
  for (int axis = 0; axis + 1 < job.rank; ++axis) rows *= block_extent(job.axes[axis], role);
  return rows;
}

PAPILIO_KERNEL i64 items_of(const Convolution& job) {
  i64 items = 1;
  PAPILIO_DETAIL_ROLLED
  for (int axis = 0; axis + 1 < job.rank && !job.axes[axis].is_convolved(); ++axis)
    items *= job.axes[axis].length;
  return items;
}

PAPILIO_KERNEL i64 cell_bytes(Type type) {
  return is_complex(type) ? 2 * part_bytes(type) : type == Type::float32 ? 4 : 8;
}

PAPILIO_KERNEL BlockRow row_of(const Interpolation& block, Role role, i64 number) {
  const Convolution& job = block.job;
  const bool is_signal = role == Role::signal;
  BlockRow row{0,
               (is_signal ? block.values : block.sums) +
                   number * pitch_of(job, role) * cell_bytes(is_signal ? block.value_type : block.sum_type),
               operand_of(job, role).data};
  PAPILIO_DETAIL_ROLLED
  for (int index = job.rank - 2; index >= 0; --index) {
    const Axis& axis = job.axes[index];
    if (!axis.is_convolved() && (index + 2 == job.rank || job.axes[index + 1].is_convolved()))
      row.item = number;
    const i64 above = index == 0 ? 0 : number / block_extent(axis, role);
    const i64 at = number - above * block_extent(axis, role);
    const i64 cell = is_signal ? extend(job.boundary, axis.start - (axis.filter - 1) + at, axis.signal) : at;
    row.given = cell < 0 || row.given == nullptr
                    ? nullptr
                    : row.given + cell * (is_signal ? axis.signal_stride : axis.result_stride);
    number = above;
  }
  return row;
}

/// The address of cell x of a row of the signal with its halo, or null for the fill.
PAPILIO_KERNEL const char* signal_at(const Convolution& job, const BlockRow& row, i64 x) {
  const Axis& axis = job.axes[job.rank - 1];
  const i64 cell = extend(job.boundary, axis.start - (axis.filter - 1) + x, axis.signal);
  return cell < 0 || row.given == nullptr ? nullptr : row.given + cell * axis.signal_stride;
}

/// Which rows and columns of a filter a thread takes.
struct TapShare {
  int first_row;
  int row_step;
  int first_column;
  int column_step;
};

/// Sums a share of an item's filter.
PAPILIO_KERNEL KernelSums weigh(const Convolution& job, i64 item, const TapShare& share) {
  const Axis& last = job.axes[job.rank - 1];
  CompensatedSum sums[3];
  PAPILIO_DETAIL_ROLLED
  for (i64 number = share.first_row;; number += share.row_step) {
    const char* row = job.filter.data;
    i64 taps = number;
    i64 items = item;
    PAPILIO_DETAIL_ROLLED
    for (int index = job.rank - 2; index >= 0; --index) {
      const Axis& axis = job.axes[index];
      i64& rest = axis.is_convolved() ? taps : items;
      const i64 extent = axis.is_convolved() ? axis.filter : axis.length;
      if (axis.role() != AxisRole::batch) row += rest % extent * axis.filter_stride;
      rest /= extent;
    }
    if (taps > 0) break;
    PAPILIO_DETAIL_ROLLED
    for (i64 j = share.first_column; j < last.filter; j += share.column_step) {
      const Complex<double> tap = read_input(job, job.filter, row + j * last.filter_stride);
      sums[0].add(tap.re);
      sums[1].add(tap.im);
      sums[2].add(modulus_of(tap));
    }
  }
  return {{sums[0].total(), sums[1].total()}, sums[2].total()};
}

/// Returns what it has Seen.
PAPILIO_KERNEL u32 split_cell(const Interpolation& block, const BlockRow& row, i64 x) {
  const Complex<double> value = read_input(block.job, block.job.signal, signal_at(block.job, row, x));
  const bool is_missing = is_nan(value.re) || is_nan(value.im);
  char* const cell = row.own + x * cell_bytes(block.value_type);
  write_cell(cell, block.value_type, is_missing ? Complex<double>{} : value, false);
  write_cell(cell + block.presence_offset, block.value_type, {is_missing ? 0.0 : 1.0, 0}, false);
  return is_missing                                                                  ? Seen::missing
         : size_of(value) > 0 && size_of(value) < tiny_of(part_of(block.value_type)) ? Seen::tiny
                                                                                     : 0U;
}

/// Writes cell x of a row of the result. Returns false if it needs `sum_present_terms`.
PAPILIO_KERNEL bool divide_cell(const Interpolation& block, const Division& division, const BlockRow& row,
                                i64 x) {
  const Convolution& job = block.job;
  const char* const sum = row.own + x * cell_bytes(block.sum_type);
  Complex<double> value = read_float_cell(sum, block.sum_type);
  const Complex<double> part =
      division.has_missing ? read_float_cell(sum + block.weight_offset, block.sum_type) : division.whole;
  const bool is_sure =
      is_complex(block.sum_type) ? divide(division, value, part) : !divide_real(division, value.re, part.re);
  write_cell(row.given + x * job.axes[job.rank - 1].result_stride, job.result.type, value, job.flushes);
  return is_sure;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
