// Bounds the terms of all cells of a box from below.
#include "convolve/guard/cpu/density.hpp"

namespace papilio::cpu {
namespace {

constexpr i64 core_rows = 2 * large_group - 1;
/// The most columns of the taps that are used, with rows of their own and along a single axis.
constexpr i64 max_columns = 64;
constexpr i64 max_stretch = 2048;

/// Some taps on one axis, and the cells of the signal that they take a box's cells to.
struct Core {
  i64 first_tap;
  i64 taps;
  i64 first_cell;
  i64 cells;
};

/// At most `wanted` taps, in multiples of `unit`, that meet the signal for every cell of the box.
Core core_of(const math::Convolution& job, int axis, const Box& box, i64 strongest, i64 wanted, i64 unit) {
  const math::Axis& along = job.axes[axis];
  const i64 begin = math::taps_at(along, math::Boundary::zero, box.end.on[axis] - 1).begin;
  const i64 end = math::taps_at(along, math::Boundary::zero, box.begin.on[axis]).end;
  const i64 taps = std::min(wanted, end - begin) / unit * unit;
  if (taps <= 0) return {};
  const i64 first = std::clamp(strongest - taps / 2, begin, end - taps);
  return {first, taps, along.start + box.begin.on[axis] - (first + taps - 1), box.extent(axis) + taps - 1};
}

}  // namespace

double least_terms(const GuardRoutines& routines, const TileFormat& format, const math::Convolution& job,
                   const Box& box, const math::Index& strongest) {
  const int last = job.rank - 1;
  const math::Axis& row = job.axes[last];
  const i64 bytes = format.real_bytes;
  if (job.signal.type != format.type || job.filter.type != format.type || job.flushes ||
      row.signal_stride != bytes || std::abs(row.filter_stride) != bytes)
    return 0;
  std::array<Core, math::max_axes> cores{};
  const char* signal = job.signal.data;
  const char* filter = job.filter.data;
  for (int axis = 0; axis <= last; ++axis) {
    const i64 wanted = last == 0          ? core_rows * max_stretch
                       : axis == last     ? max_columns
                       : axis + 1 == last ? core_rows
                                          : 1;
    const Core& core = cores[axis] =
        core_of(job, axis, box, strongest.on[axis], wanted, last == 0 || axis + 1 == last ? core_rows : 1);
    if (core.taps == 0) return 0;
    signal += core.first_cell * job.axes[axis].signal_stride;
    filter += core.first_tap * job.axes[axis].filter_stride;
  }
  // A reversed row of taps is read from its other end, which changes no column's least tap.
  if (row.filter_stride < 0) filter -= (cores[last].taps - 1) * bytes;

  const i64 columns = last == 0 ? cores[0].taps / core_rows : cores[last].taps;
  Matrix cells{signal, columns * bytes, cores[0].cells / columns, columns};
  if (last > 0) cells = {signal, job.axes[last - 1].signal_stride, cores[last - 1].cells, cores[last].cells};
  if (cells.columns < format.lanes) return 0;
  const Density weights = routines.filter_density(
      {filter, last == 0 ? cells.stride : job.axes[last - 1].filter_stride, core_rows, columns});
  const i64 all_rows = cells.rows;
  cells.rows = all_rows / large_group * large_group;
  Density values = routines.signal_density(cells);
  // A last group ends with the last cell, and may overlap the others.
  const i64 end = last == 0 ? cores[0].cells * bytes : all_rows * cells.stride;
  const Density rest = routines.signal_density(
      {signal + end - large_group * cells.stride, cells.stride, large_group, cells.columns});
  values = {std::min(values.small, rest.small), std::min(values.large, rest.large)};
  return std::max(values.small * weights.small, values.large * weights.large);
}

}  // namespace papilio::cpu
