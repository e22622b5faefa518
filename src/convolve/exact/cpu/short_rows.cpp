// Sums short rows of integers exactly.
#include "convolve/exact/cpu/short_rows.hpp"

#include "convolve/exact/integers.hpp"

namespace papilio::cpu {
namespace {

using ShortRow = std::array<i64, recipe::max_short_row>;
__extension__ using Sum = __int128;

/// 2^9 products of numbers under 2^58 fit 127 bits.
constexpr int max_bits = 58;
static_assert(recipe::max_short_row <= 1 << 9);

bool read_row(const char* cell, Type type, i64 stride, i64 count, ShortRow& row) {
  u64 excess = 0;
  const auto read = [&](Type known) PAPILIO_INLINE {
    for (i64 x = 0; x < count; ++x, cell += stride) {
      const u64 word = math::read_as<u64>(cell, known, 0);
      excess |= (word + (math::is_signed(known) ? u64{1} << (max_bits - 1) : 0)) >> max_bits;
      row[x] = static_cast<i64>(word);
    }
  };
  type == Type::int64 ? read(Type::int64) : read(type);
  return excess == 0;
}

}  // namespace

std::optional<bool> sum_short_row(const math::Convolution& job, const math::Index& at) {
  const math::Axis& row = job.axes[job.rank - 1];
  const char* signal_cell = job.signal.data;
  const char* filter_cell = job.filter.data;
  for (int axis = 0; axis + 1 < job.rank; ++axis) {
    signal_cell += at.on[axis] * job.axes[axis].signal_stride;
    if (job.axes[axis].is_per_item()) filter_cell += at.on[axis] * job.axes[axis].filter_stride;
  }
  ShortRow signal;
  ShortRow filter;
  if (!read_row(signal_cell, job.signal.type, row.signal_stride, row.signal, signal) ||
      !read_row(filter_cell, job.filter.type, row.filter_stride, row.filter, filter))
    return std::nullopt;
  bool fits = true;
  char* cell = math::result_cell(job, at);
  for (i64 x = 0; x < row.length; ++x, cell += row.result_stride) {
    const math::Side taps = math::taps_at(row, math::Boundary::zero, x);
    Sum sum = 0;
    for (i64 j = taps.begin; j < taps.end; ++j) sum += Sum{signal[row.start + x - j]} * filter[j];
    const std::array limbs{static_cast<u64>(sum), static_cast<u64>(sum >> 64), static_cast<u64>(sum >> 127)};
    fits = math::exact::IntegerSum::of(limbs.data()).write(job, cell) && fits;
  }
  return fits;
}

}  // namespace papilio::cpu
