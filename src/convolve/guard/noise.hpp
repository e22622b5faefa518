// The test that keeps a transform's rounding noise out of the result.
//
// A transform spreads its error evenly over a tile, and so drowns the cells that are far smaller than their
// neighbours. The guard holds each cell to within a `tolerance` of the sum of the magnitudes of its own
// terms. The noise of a tile of N points is estimated as
//
//     E = epsilon (log2 N + 4) (max |y| / 2 + max |a| max |B| / 3),
//
// where a is the tile of the signal, B is the filter's spectrum, and y is the tile's cyclic result. The first
// part covers the inverse transform. The second covers the forward ones, whose errors a peak of the other
// spectrum can gather in a few cells. The maxima are over real and imaginary parts, and E is doubled for a
// complex result. This is an estimate: the bound that can be derived has 2-norms in place of the maxima, and
// would doubt most cells of ordinary float32 data. tests/internal/noise_test.cpp requires a margin of 1.5 on
// spikes, tones, chirps and matched filters.
//
// A cell is cleared if its own magnitude, or the sum of the magnitudes of some of its terms, exceeds
// E / tolerance. Otherwise it is pending, and gets its value in another way.
#pragma once

#include "convolve/job.hpp"

namespace papilio::math {

/// The largest magnitudes in one item of a tile as it is transformed, lifts included: in its signal, whose
/// NaNs count as zeros; in the filter's spectrum; and in its result. A peak is not finite if a number was
/// not.
struct Peaks {
  double signal;
  double spectrum;
  double result;
};

/// What turns a tile's Peaks into its Doubt.
struct NoiseModel {
  /// The factors that take each peak back to the scale of the arrays.
  Peaks drops;
  /// E, over the sum of peaks in its formula.
  double roundings;
  /// The points of a tile, which are at least as many as half the terms of a cell.
  double points;
};

/// What is to be done about one item of a tile.
struct Doubt {
  /// An infinity, a NaN in the filter, or an overflow has spoilt the tile, so all its cells are pending.
  bool is_spoilt;
  /// A cell is in doubt unless its magnitude exceeds this. It is negative where the noise does no harm.
  double floor;
  /// Under interpolation: a cell is not wanted if the magnitude of its present weights is at most this.
  double min_weight;
};

/// An error that is too small to matter in a sum which is then rounded to an integer.
inline constexpr double harmless_in_integers = 0x1p-10;

/// What a pending cell waits for.
enum class Mark : int { repair = -1, stencil = -2 };

/// The 1-norm of a complex number times this is at most its modulus.
inline constexpr double modulus_per_size = 0.7;

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL constexpr double tolerance_of(Type result) {
  return part_of(result) == Type::float64 ? 0x1p-30 : 0x1p-10;
}

/// NoiseModel::roundings, for a tile of 2^levels points whose cells have this many parts.
PAPILIO_KERNEL double roundings_of(Type working, int parts, double levels) {
  return (levels + 4) * parts / lift_of(working, working);
}

PAPILIO_KERNEL double noise_of(const NoiseModel& model, const Peaks& peaks) {
  const double gathered = peaks.signal * model.drops.signal * (peaks.spectrum * model.drops.spectrum);
  return model.roundings * (peaks.result * model.drops.result / 2 + gathered / 3);
}

PAPILIO_KERNEL Doubt doubt_of(const Convolution& job, const NoiseModel& model, const Peaks& peaks) {
  const Range range = range_of(job.result.type);
  // The second test also ensures that no sum of lifted terms overflows a double.
  if (!(peaks.result * model.drops.result < range.ceiling) ||
      !is_finite(peaks.signal * peaks.spectrum * model.points * 8))
    return {true, 0, 0};
  const double noise = noise_of(model, peaks);
  const double tolerance = tolerance_of(job.result.type);
  // Noise under half the least subnormal is lost in the rounding.
  const double harmless = max(job.harmless_error, (range.min_normal - range.floor) / 2);
  // A spectrum's peak is at most the sum of the filter's magnitudes.
  const double min_weight = job.min_weight * peaks.spectrum * model.drops.spectrum * (1 - 4 * tolerance) -
                            (job.weight_offset == 0 ? 2 * noise : 0);
  return {false, job.guards && noise > harmless ? noise / tolerance + noise : -1,
          is_complex(job.result.type) ? min_weight * modulus_per_size * modulus_per_size : min_weight};
}

/// A pending cell waits with a NaN in its first part that no arithmetic makes: the bits of its Mark.
PAPILIO_KERNEL void mark_pending(char* cell, Type type, Mark mark = Mark::repair) {
  if (is_short_float(type)) {
    *reinterpret_cast<short*>(cell) = short(mark);
  } else if (part_of(type) == Type::float32) {
    *reinterpret_cast<i32*>(cell) = i32(mark);
  } else {
    *reinterpret_cast<i64*>(cell) = i64(mark);
  }
}

PAPILIO_KERNEL bool has_mark(const char* cell, Type type, Mark mark) {
  if (is_short_float(type)) return *reinterpret_cast<const short*>(cell) == short(mark);
  return part_of(type) == Type::float32 ? *reinterpret_cast<const i32*>(cell) == i32(mark)
                                        : *reinterpret_cast<const i64*>(cell) == i64(mark);
}

/// Whether a cell waits for the repair. Without a guard, every cell that is not finite does.
PAPILIO_KERNEL bool is_pending(const Convolution& job, const char* cell) {
  return job.guards ? has_mark(cell, job.result.type, Mark::repair) : !is_finite_cell(cell, job.result.type);
}

/// Dilation of a plane of bits by a box. Calls `widen(shift)`, which ORs each bit with the one `shift` places
/// further on, until each bit covers `extent` of them, `stride` apart. For 11, the shifts are 1, 2, 4 and 3.
template <class Count, class Widen>
PAPILIO_KERNEL void dilate(Count extent, Count stride, Widen widen) {
  PAPILIO_DETAIL_ROLLED
  for (Count covered = 1; covered < extent; covered *= 2) widen(min(covered, extent - covered) * stride);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
