// Direct sums for a run of neighbouring cells, in vectors of doubles.
#include "backend/cpu/isa/parts.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using math::least;
using math::most;
using math::static_for;
using Lane = Native<double>;

/// Packets of cells in flight, to cover the latency of a multiply-add.
constexpr int packets = 8;
constexpr i64 group = packets * Lane::size;
/// Terms that are added plainly. Their error, 8 epsilon at most, is within 2 log2(N + 2) epsilon.
constexpr i64 plain_terms = 16;
/// Columns of the filter that are converted at a time.
constexpr i64 most_taps = 256;

/// Sets to[i] to cell (y, first + i), or to zero where there is none.
void read_row(const math::Grid& grid, i64 y, i64 first, i64 count, double* to) {
  const i64 begin = least(most<i64>(0, -first), count);
  const i64 end = most(least(count, grid.extent[1] - first), begin);
  const i64 stride = grid.stride[1];
  const i64 offset = y * grid.stride[0] + first * stride;
  const void* const data = grid.data;
  for (i64 i = 0; i < begin; ++i) to[i] = 0;
  for_type(grid.type, [&](auto type) PAPILIO_INLINE {
    for (i64 i = begin; i < end; ++i)
      to[i] = math::read_as<double>(data, Type(type.value), offset + i * stride);
  });
  for (i64 i = end; i < count; ++i) to[i] = 0;
}

/// Adds weights[j] * window[x + taps - 1 - j] to each cell x of a group.
PAPILIO_KERNEL void add_taps(const double* window, const double* weights, i64 taps,
                             math::CompensatedSum<Lane>* cells) {
  for (i64 first = 0; first < taps; first += plain_terms) {
    Lane partial[packets];
    static_for<packets>([&](auto p) PAPILIO_INLINE { partial[p] = math::splat<Lane>(0); });
    for (i64 j = first; j < least(taps, first + plain_terms); ++j) {
      const Lane weight = math::splat<Lane>(weights[j]);
      static_for<packets>([&](auto p) PAPILIO_INLINE {
        const Lane cell = kernel::load_unaligned<Lane>(window + (taps - 1 - j) + p * Lane::size);
        partial[p] = kernel::mul_add(weight, cell, partial[p]);
      });
    }
    static_for<packets>([&](auto p) PAPILIO_INLINE { cells[p].add(partial[p]); });
  }
}

void sum(const math::Convolution& job, const Cells& cells, double* sums) {
  const i64 y = cells.y + job.start[0];
  const i64 x = cells.begin + job.start[1];
  const i64 count = cells.end - cells.begin;
  const i64 width = (count + group - 1) / group * group;
  math::CompensatedSum<Lane> totals[SumRoutines::most_cells / Lane::size];
  double window[SumRoutines::most_cells + most_taps];
  double weights[most_taps];
  const i64 end = least(job.filter.extent[1], x + count);
  for (i64 i = most<i64>(0, y + 1 - job.signal.extent[0]); i < least(job.filter.extent[0], y + 1); ++i) {
    for (i64 j = most<i64>(0, x + 1 - job.signal.extent[1]); j < end; j += most_taps) {
      const i64 taps = least(most_taps, end - j);
      read_row(job.filter, i, j, taps, weights);
      read_row(job.signal, y - i, x - j - (taps - 1), width + taps - 1, window);
      for (i64 at = 0; at < width; at += group)
        add_taps(window + at, weights, taps, totals + at / Lane::size);
    }
  }
  for (i64 at = 0; at < width; at += Lane::size)
    kernel::store_unaligned(sums + at, totals[at / Lane::size].total());
}

}  // namespace

SumRoutines sum_routines() { return {sum}; }

}  // namespace papilio::cpu::PAPILIO_TARGET
