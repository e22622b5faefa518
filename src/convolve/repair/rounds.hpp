// Repairs the cells that a transform has left non-finite, still in O(n log n). One NaN or infinity spreads
// over a whole tile, where direct sums would confine it to the cells whose terms hold it.
//
// The tile goes through some rounds, each a real convolution in doubles. One has the finite values, scaled to
// about 1. Each of the others convolves indicators of zeros and ones, and so counts the terms of one kind,
// such as +infinity times a negative weight. It marks the cells whose count is not 0, by adding that infinity
// or NaN to them. Interpolation adds rounds for the sum of the missing weights, and for their count. Complex
// data takes these rounds for each pair of parts. A round that has no terms is left out. An exact convolution
// has already summed its finite numbers, and takes only the rounds that mark.
#pragma once

#include "convolve/direct/cell_sum.hpp"
#include "convolve/exact/rounding.hpp"

namespace papilio::math {

/// Statistics of one part of an input. Absent cells count as zeros.
template <class Lane>
struct InputStats {
  /// The least and the greatest number, infinities included, and the count of NaNs.
  Lane low;
  Lane high;
  Lane nans;
  /// For the finite numbers: the largest magnitude, their sum, the sum of their magnitudes, and how many are
  /// not 0.
  Lane largest;
  Lane sum;
  Lane magnitude;
  Lane nonzeros;
};

/// Which numbers of one part of an input a round takes. The others, and absent cells, give 0.
struct Reading {
  enum Kind : int { between, nans, all };
  Kind kind;
  double low;
  double high;
  /// A number that is taken gives itself times this, or 1 if this is 0.
  double scale;
  int part;
};

struct Round {
  Reading signal;
  Reading filter;
  /// The round adds its result times `factor` to this plane of sums. If it `marks`, it adds `factor` itself
  /// wherever its result is not 0.
  int plane;
  double factor;
  bool marks;
};

/// What a tile's rounds and its cells need to know of its inputs.
struct Findings {
  InputStats<double> signal[2];
  InputStats<double> filter[2];
  /// The inputs are divided by these powers of two.
  int signal_exponent;
  int filter_exponent;
  /// The error that the transform may leave in a sum of scaled values. It decides only whether a sum near
  /// overflow stays finite.
  double noise;
};

/// The rounds of one pair of parts, by the numbers that each takes from the signal and from the filter. A
/// missing cell is a NaN of the signal under interpolation, whose rounds take the places of those for NaNs.
struct RoundKind {
  enum : int {
    values = 0,             ///< Finite numbers, and finite numbers.
    signal_nans = 1,        ///< NaNs, and all cells.
    filter_nans = 2,        ///< All cells, and NaNs.
    missing_weights = 1,    ///< Missing cells, and finite numbers.
    missing_positive = 2,   ///< Missing cells, and numbers above 0.
    missing_negative = 3,   ///< Missing cells, and numbers below 0.
    signal_infinities = 4,  ///< Infinities of one sign, and numbers of one sign: four rounds.
    filter_infinities = 8,  ///< The converse: four rounds.
    count = 12
  };
  /// The bits that tell those four rounds apart.
  static constexpr int negative_signal = 1;
  static constexpr int negative_filter = 2;
};

inline namespace PAPILIO_TARGET {

/// A cell has a plane for each part of its sum. Under interpolation it also has one for each part of the sum
/// of its missing weights, and one for their count.
PAPILIO_KERNEL int planes_of(const Convolution& job) {
  return job.interpolates ? 2 * parts_of(job) + 1 : parts_of(job);
}

template <class Lane>
PAPILIO_KERNEL InputStats<Lane> stats_of(Lane x) {
  const Lane zero = splat<Lane>(0);
  const Lane one = splat<Lane>(1);
  const auto is_number = kernel::abs(x) <= splat<Lane>(infinity());
  const Lane number = kernel::blend(is_number, x, zero);
  const Lane finite = kernel::blend(kernel::abs(x) <= splat<Lane>(greatest_double), x, zero);
  const Lane size = kernel::abs(finite);
  return {number, number, kernel::blend(is_number, zero, one),  size,
          finite, size,   kernel::blend(zero < size, one, zero)};
}

template <class Lane>
PAPILIO_KERNEL InputStats<Lane> join(const InputStats<Lane>& a, const InputStats<Lane>& b) {
  return {kernel::min(a.low, b.low),
          kernel::max(a.high, b.high),
          a.nans + b.nans,
          kernel::max(a.largest, b.largest),
          a.sum + b.sum,
          a.magnitude + b.magnitude,
          a.nonzeros + b.nonzeros};
}

/// Under interpolation, a complex cell is missing if either part is NaN.
template <class Lane>
PAPILIO_KERNEL Lane unless_missing(Lane part, Lane other) {
  return kernel::blend(kernel::abs(other) <= splat<Lane>(infinity()), part, other);
}

/// Before `take`, an absent cell is replaced by the first, and a present one is multiplied by the second. So
/// a reading of `all` sees NaN in just the present cells, and no reading takes an absent one.
PAPILIO_KERNEL double absent_for(const Reading& reading) {
  return reading.kind == Reading::between ? not_a_number() : 0;
}
PAPILIO_KERNEL double factor_for(const Reading& reading) {
  return reading.kind == Reading::all ? not_a_number() : 1;
}

template <class Lane>
PAPILIO_KERNEL Lane take(const Reading& reading, Lane x) {
  const Lane zero = splat<Lane>(0);
  const Lane one = splat<Lane>(1);
  if (reading.kind != Reading::between)
    return kernel::blend(kernel::abs(x) <= splat<Lane>(infinity()), zero, one);
  const Lane taken = reading.scale == 0 ? one : x * splat<Lane>(reading.scale);
  return kernel::blend(splat<Lane>(reading.low) <= x,
                       kernel::blend(x <= splat<Lane>(reading.high), taken, zero), zero);
}

template <class Lane>
PAPILIO_KERNEL Lane add_round(const Round& round, Lane sum, Lane result) {
  const Lane factor = splat<Lane>(round.factor);
  return round.marks ? kernel::blend(splat<Lane>(0.5) < result, sum + factor, sum) : sum + factor * result;
}

PAPILIO_KERNEL double power_of_two(int exponent) { return kernel::detail::power_of_two<double>(exponent); }

/// The exponent of the largest magnitude, clamped so that 2^exponent and 2^-exponent are both normal.
PAPILIO_KERNEL int exponent_of(const InputStats<double> (&parts)[2]) {
  const int exponent =
      int(kernel::detail::bit_cast<u64>(max(parts[0].largest, parts[1].largest)) >> 52) - 1023;
  return min(max(exponent, -1022), 1022);
}

PAPILIO_KERNEL bool takes_any(const Reading& reading, const InputStats<double>& stats) {
  if (reading.kind != Reading::between) return reading.kind == Reading::all || stats.nans > 0;
  return reading.scale != 0 ? stats.largest > 0 : stats.low <= reading.high && reading.low <= stats.high;
}

PAPILIO_KERNEL bool all_finite(const Findings& found) {
  const InputStats<double> all =
      join(join(found.signal[0], found.signal[1]), join(found.filter[0], found.filter[1]));
  return all.nans == 0 && is_finite(all.low) && is_finite(all.high);
}

PAPILIO_KERNEL void set_exponents(Findings& found) {
  found.signal_exponent = exponent_of(found.signal);
  found.filter_exponent = exponent_of(found.filter);
}

/// Findings::noise for inputs with this many numbers that are not zero. Scaled numbers are under 4, so the
/// product of the inputs' 2-norms is under 16 sqrt(m n), and this is at least 4 * 2^-52 times that product.
PAPILIO_KERNEL double noise_for(double m, double n) { return 0x1p-46 * kernel::sqrt(m * n); }

PAPILIO_KERNEL int rounds_of(const Convolution& job) {
  return parts_of(job) * parts_of(job) * RoundKind::count;
}

/// Sets the round with this index, which is under `rounds_of(job)`. Returns whether it has terms. It
/// multiplies part p of the signal by part q of the filter, which goes to part p ^ q of the result, negated
/// for i * i.
PAPILIO_KERNEL bool find_round(const Convolution& job, const Findings& found, int index, Round& round) {
  const int pair = index / RoundKind::count;
  const int kind = index % RoundKind::count;
  const int p = pair & 1;
  const int q = pair >> 1;
  const auto values = [](int exponent) PAPILIO_INLINE {
    return Reading{Reading::between, -greatest_double, greatest_double, power_of_two(-exponent), 0};
  };
  // Takes the numbers of this sign whose magnitude is at least `from`, infinity included.
  const auto outward = [](double from, double sign) PAPILIO_INLINE {
    return Reading{Reading::between, sign > 0 ? from : -infinity(), sign > 0 ? infinity() : -from, 0, 0};
  };
  const Reading nans{Reading::nans, 0, 0, 0, 0};
  const Reading all{Reading::all, 0, 0, 0, 0};
  const double sign = p + q == 2 ? -1 : 1;
  if (kind == RoundKind::values) {
    if (job.exact) return false;
    round = {values(found.signal_exponent), values(found.filter_exponent), p ^ q, sign, false};
  } else if (kind < RoundKind::signal_infinities && !job.interpolates) {
    if (kind == RoundKind::missing_negative) return false;
    const bool in_signal = kind == RoundKind::signal_nans;
    round = {in_signal ? nans : all, in_signal ? all : nans, p ^ q, not_a_number(), true};
  } else if (kind == RoundKind::missing_weights) {
    if (p == 1) return false;
    round = {nans, values(found.filter_exponent), parts_of(job) + q, 1, false};
  } else if (kind < RoundKind::signal_infinities) {
    // These two rounds together count the parts of the missing weights that are not 0.
    if (p == 1) return false;
    round = {nans, outward(0x1p-1074, kind == RoundKind::missing_positive ? 1 : -1), 2 * parts_of(job), 1,
             false};
  } else {
    // Zero counts as both signs. So infinity times zero marks a cell with both infinities, whose sum is NaN.
    const double a = (kind & RoundKind::negative_signal) != 0 ? -1 : 1;
    const double b = (kind & RoundKind::negative_filter) != 0 ? -1 : 1;
    const bool in_signal = kind < RoundKind::filter_infinities;
    round = {outward(in_signal ? infinity() : 0, a), outward(in_signal ? 0 : infinity(), b), p ^ q,
             sign * a * b * infinity(), true};
  }
  round.signal.part = p;
  round.filter.part = q;
  return takes_any(round.signal, found.signal[p]) && takes_any(round.filter, found.filter[q]);
}

/// Scales a sum back. If it overflows the result's type but the true sum might not, given the noise, it stays
/// finite.
PAPILIO_KERNEL double unscaled(const Findings& found, const Range& range, double sum, double noise) {
  const int exponent = found.signal_exponent + found.filter_exponent;
  const auto scale = [&](double x) PAPILIO_INLINE {
    return x * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
  };
  const double x = scale(sum);
  if (!(kernel::abs(x) >= range.ceiling && scale(kernel::abs(sum) - noise) < range.ceiling)) return x;
  return kernel::abs(sum) <= noise ? 0 : sum < 0 ? -range.greatest : range.greatest;
}

/// Writes a cell from `sums(plane)`. Returns false if it needs a direct sum: under interpolation, the weights
/// that are present may come to so little that dividing by them would show the transform's error.
template <class Sums>
PAPILIO_KERNEL bool finish_cell(const Convolution& job, const Findings& found, char* cell, Sums sums) {
  const bool complex = is_complex(job.result.type);
  const int parts = parts_of(job);
  Complex<double> sum{sums(0), complex ? sums(1) : 0};
  if (job.exact) {
    const Type type = part_of(job.result.type);
    if (!is_finite(sum.re)) exact::write_number(cell, type, sum.re);
    if (!is_finite(sum.im)) exact::write_number(cell + part_bytes(job.result.type), type, sum.im);
    return true;
  }
  double noise = found.noise;
  if (const double missing = job.interpolates ? sums(2 * parts) : 0; missing > 0.5) {
    if (missing > found.filter[0].nonzeros + found.filter[1].nonzeros - 0.5) {
      write_cell(cell, job.result.type, {not_a_number(), not_a_number()}, false);
      return true;
    }
    const double scale = power_of_two(-found.filter_exponent);
    const Complex<double> whole{found.filter[0].sum * scale, found.filter[1].sum * scale};
    const Complex<double> part{whole.re - sums(parts), complex ? whole.im - sums(3) : 0};
    const double min_share = part_of(job.result.type) == Type::float64 ? 0x1p-16 : 0x1p-28;
    if (!(size_of(part) > min_share * scale * (found.filter[0].magnitude + found.filter[1].magnitude)))
      return false;
    sum = reweighted(sum, whole, part, complex);
    noise *= size_of(whole) / size_of(part);
  }
  const Range range = range_of(job.result.type);
  write_cell(cell, job.result.type,
             {unscaled(found, range, sum.re, noise), complex ? unscaled(found, range, sum.im, noise) : 0},
             job.flushes);
  return true;
}

/// Repairs one tile. TileWorkers is the threads that work on it, with their memory, and has these members:
///   has_nonfinite(tile)      whether a cell of the result is non-finite;
///   stats(tile, role, part)  the InputStats of one input, for the tile's present piece of the filter;
///   clear(tile)              sets the planes of sums to zero;
///   add(tile, round)         convolves that piece, and adds the result to the round's plane;
///   finish(tile, findings)   calls `finish_cell` for each non-finite cell, or for all of an exact result.
template <class TileWorkers>
PAPILIO_KERNEL void repair(TileWorkers& workers, Tile& tile) {
  const Convolution& job = tile.job;
  if (!job.exact && !workers.has_nonfinite(tile)) return;
  const int parts = parts_of(job);
  Findings found{};
  do {
    PAPILIO_DETAIL_ROLLED
    for (int index = 0; index < 2 * parts; ++index) {
      const Role role = index < parts ? Role::signal : Role::filter;
      InputStats<double>& all = index < parts ? found.signal[index] : found.filter[index - parts];
      all = join(all, workers.stats(tile, role, index % parts));
    }
  } while (tile.next_piece());
  const InputStats<double> all =
      join(join(found.signal[0], found.signal[1]), join(found.filter[0], found.filter[1]));
  if (job.exact && all.nans == 0 && is_finite(all.low) && is_finite(all.high)) return;
  set_exponents(found);
  found.noise = noise_for(found.signal[0].nonzeros + found.signal[1].nonzeros,
                          found.filter[0].nonzeros + found.filter[1].nonzeros);

  workers.clear(tile);
  do {
    PAPILIO_DETAIL_ROLLED
    for (int index = 0; index < rounds_of(job) && tile.meets_signal(); ++index) {
      Round round{};
      if (find_round(job, found, index, round)) workers.add(tile, round);
    }
  } while (tile.next_piece());
  workers.finish(tile, found);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
