// Rounds sums to an integer type, and saturates them.
//
// The sums come as floats, or as limbs. An exact job has rounded its floats to integers already, so they are
// right up to 2^53. From there to 2^64, a cell is summed again in a Kulisch accumulator.
#pragma once

#include "convolve/exact/kulisch.hpp"

namespace papilio::math {

/// A block of a job that clips, and its sums.
struct ClipJob {
  Convolution job;
  const char* sums;
  /// float32, float64, or uint64 for a sum of `max_limbs` limbs that lie side by side.
  Type sum_type;
  /// The strides of the sums, in bytes.
  Index sum_strides;
};

enum class Fit : int { inside, saturated, nan };

inline namespace PAPILIO_TARGET {

/// Rounds each lane, which is a Real, to an integer. An infinity or a NaN stays as it is.
template <class Real, class Lane>
PAPILIO_KERNEL Lane round_to_integer(Lane x, kernel::Rounding rounding) {
  using kernel::blend;
  const Lane one = splat<Lane>(1);
  // Numbers from this one on are integers, so adding it rounds a smaller one to nearest.
  const Lane rounder = splat<Lane>(sizeof(Real) == 4 ? 0x1p23 : 0x1p52);
  const Lane size = kernel::abs(x);
  Lane near = blend(size < rounder, (size + rounder) - rounder, size);
  if (rounding == kernel::Rounding::zero) near = blend(size < near, near - one, near);
  near = blend(x < splat<Lane>(0), -near, near);
  if (rounding == kernel::Rounding::up) near = blend(near < x, near + one, near);
  if (rounding == kernel::Rounding::down) near = blend(x < near, near - one, near);
  return near;
}

/// Whether a double holds every number of this integer type.
PAPILIO_KERNEL bool is_narrow(Type type) { return math::value_bits(type) <= 32; }

/// Clamps integers to the range of a narrow type. The lanes must hold the ends of that range exactly, so
/// float32 serves for at most 16 bits.
template <class Lane>
PAPILIO_KERNEL Lane saturated(Lane whole, Type type) {
  const i64 end = i64{1} << math::value_bits(type);
  return kernel::min(kernel::max(whole, splat<Lane>(is_signed(type) ? double(-end) : 0)),
                     splat<Lane>(double(end - 1)));
}

/// Writes a number of a narrow type. A signed one has the same bits as the unsigned Cell.
template <class Cell, class Real>
PAPILIO_KERNEL void write_low_bits(char* cell, Real whole) {
  *reinterpret_cast<Cell*>(cell) = Cell(kernel::detail::Conditional<sizeof(Cell) < 4, i32, i64>(whole));
}

/// Calls `visit(Cell())` with the unsigned Cell of a narrow type's size.
template <class Visit>
PAPILIO_KERNEL void with_cell_of(Type type, Visit visit) {
  const int bits = math::value_bits(type);
  if (bits <= 8) {
    visit(static_cast<unsigned char>(0));
  } else if (bits <= 16) {
    visit(static_cast<unsigned short>(0));
  } else {
    visit(u32{});
  }
}

/// Rounds a sum in limbs [first, end) to an integer. The sum is not zero, and is under 2^65 in magnitude.
/// Only the limb of the units and those below it are rounded: the others add an even number, which changes no
/// rounding.
PAPILIO_KERNEL exact::IntegerSum round_to_integer(exact::KulischAccumulator& sum, int first, int end,
                                                  kernel::Rounding rounding) {
  constexpr int unit = exact::KulischAccumulator::unit;
  exact::carry(sum, first, end);
  while (sum.limbs[end - 1] == 0) --end;
  if (rounding == kernel::Rounding::zero)
    rounding = sum.limbs[end - 1] < 0 ? kernel::Rounding::up : kernel::Rounding::down;
  exact::IntegerSum whole;
  PAPILIO_DETAIL_ROLLED
  for (; end > max(first, unit + 1); --end)
    whole.add(double(sum.limbs[end - 1]) * kernel::detail::power_of_two<double>(32 * (end - 1 - unit)));
  if (first == end) return whole;
  const auto limb = [&](int k) PAPILIO_INLINE { return double(sum.limbs[first + k]); };
  whole.add(exact::rounded_limbs<32, 0>(end - first, limb, 32 * (first - unit), 0,
                                        exact::integer_target(rounding)));
  return whole;
}

PAPILIO_KERNEL Fit write_clipped(const Convolution& job, char* cell, const exact::IntegerSum& sum) {
  return sum.write_saturated(job.result.type, cell) ? Fit::inside : Fit::saturated;
}

/// Whether a double may lack digits that the result must have. That cannot be with integer inputs, whose sums
/// for a 64-bit result come as limbs.
PAPILIO_KERNEL bool may_sum_again(const Convolution& job) {
  return job.exact && !job.has_integers && !is_narrow(job.result.type);
}

PAPILIO_KERNEL Fit write_rounded(const Convolution& job, char* cell, double sum) {
  if (is_nan(sum)) return Fit::nan;
  exact::IntegerSum whole;
  whole.add(round_to_integer<double>(min(max(sum, -0x1p65), 0x1p65), job.rounding));
  return write_clipped(job, cell, whole);
}

/// `sum_again()` gives the cell's true sum, rounded to an integer.
template <class SumAgain>
PAPILIO_KERNEL Fit write_clipped(const Convolution& job, char* cell, double sum, SumAgain sum_again) {
  const double size = kernel::abs(sum);
  if (may_sum_again(job) && size >= 0x1p53 && size <= 0x1p64) return write_clipped(job, cell, sum_again());
  return write_rounded(job, cell, sum);
}

PAPILIO_DETAIL_LONG exact::IntegerSum integer_sum_of(const Convolution& job, const Index& at) {
  exact::IntegerSum whole;
  exact::sum_cell(job, at,
                  [&](int /*part*/, exact::KulischAccumulator& sum, int first, int end)
                      PAPILIO_INLINE { whole = round_to_integer(sum, first, end, job.rounding); });
  return whole;
}

PAPILIO_KERNEL const char* sum_at(const ClipJob& clip, const Index& at) {
  const char* sum = clip.sums;
  PAPILIO_DETAIL_ROLLED
  for (int axis = 0; axis < clip.job.rank; ++axis) sum += at.on[axis] * clip.sum_strides.on[axis];
  return sum;
}

PAPILIO_KERNEL Fit clip_cell(const ClipJob& clip, const Index& at) {
  const char* const sum = sum_at(clip, at);
  char* const cell = result_cell(clip.job, at);
  if (clip.sum_type == Type::uint64)
    return write_clipped(clip.job, cell, exact::IntegerSum::of(reinterpret_cast<const u64*>(sum)));
  return write_clipped(clip.job, cell, read_float_cell(sum, clip.sum_type).re,
                       [&]() PAPILIO_INLINE { return integer_sum_of(clip.job, at); });
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
