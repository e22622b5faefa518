// A convolution that confines NaNs and infinities to the cells whose terms hold them, still in O(n log n). In
// a plain transform, one spreads over a whole tile.
//
// The tile goes through some rounds, each a real convolution in doubles. One has the finite values, scaled to
// about 1. Each of the others convolves indicators of zeros and ones, and so counts the terms of one kind,
// such as +infinity times a negative weight. It marks the cells whose count is not 0, by adding that infinity
// or NaN to them. Complex data takes these rounds for each pair of parts. A round that has no terms is left
// out. An exact convolution has already summed its finite numbers, and takes only the rounds that mark.
#pragma once

#include "convolve/exact/rounding.hpp"
#include "convolve/job.hpp"

namespace papilio::math {

/// Statistics of one part of an input. Absent cells count as zeros.
template <class Lane>
struct InputStats {
  /// The least and the greatest number, infinities included, and the count of NaNs.
  Lane low;
  Lane high;
  Lane nans;
  /// Of the finite numbers that are not 0: the least and the largest magnitude, or 0, and how many there are.
  Lane least;
  Lane largest;
  Lane nonzeros;
};

/// Which numbers of one part of an input a round takes. The others, and absent cells, give 0.
struct Reading {
  enum Kind : int { between, nans, all, digit };
  Kind kind;
  double low;
  double high;
  /// A number that is taken gives itself times this, or 1 if this is 0. A reading of a `digit`
  /// multiplies by `low` and by `high`, and gives the balanced digit of the units in this base.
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
  /// If it is not 0, the result is an integer, and is multiplied by this too.
  double whole_factor;
};

/// What a tile's rounds and its cells need to know of its inputs.
struct Findings {
  InputStats<double> signal[2];
  InputStats<double> filter[2];
  /// The inputs are divided by these powers of two.
  int signal_exponent;
  int filter_exponent;
  /// The error that the transform may leave in a sum of scaled values. It decides whether a sum near
  /// overflow stays finite, and which sums the guard takes.
  double noise;
};

/// The rounds of one pair of parts, by the numbers that each takes from the signal and from the filter.
struct RoundKind {
  enum : int {
    values = 0,             ///< Finite numbers, and finite numbers.
    signal_nans = 1,        ///< NaNs, and all cells.
    filter_nans = 2,        ///< All cells, and NaNs.
    signal_infinities = 3,  ///< Infinities of one sign, and numbers of one sign: four rounds.
    filter_infinities = 7,  ///< The converse: four rounds.
    count = 11
  };
  /// The bits that tell those four rounds apart, in their number from `signal_infinities` on.
  static constexpr int negative_signal = 1;
  static constexpr int negative_filter = 2;
};

inline namespace PAPILIO_TARGET {

template <class Lane>
PAPILIO_KERNEL InputStats<Lane> stats_of(Lane x) {
  const Lane zero = splat<Lane>(0);
  const Lane one = splat<Lane>(1);
  const auto is_number = kernel::abs(x) <= splat<Lane>(infinity());
  const Lane number = kernel::blend(is_number, x, zero);
  const Lane size = kernel::blend(kernel::abs(x) <= splat<Lane>(greatest_double), kernel::abs(x), zero);
  return {number, number, kernel::blend(is_number, zero, one),
          size,   size,   kernel::blend(zero < size, one, zero)};
}

template <class Lane>
PAPILIO_KERNEL InputStats<Lane> join(const InputStats<Lane>& a, const InputStats<Lane>& b) {
  const Lane least = kernel::min(a.least, b.least);
  return {kernel::min(a.low, b.low),
          kernel::max(a.high, b.high),
          a.nans + b.nans,
          kernel::blend(splat<Lane>(0) < least, least, kernel::max(a.least, b.least)),
          kernel::max(a.largest, b.largest),
          a.nonzeros + b.nonzeros};
}

/// Before `take`, an absent cell is replaced by the first, and a present one is multiplied by the second. So
/// a reading of `all` sees NaN in just the present cells, and no reading takes an absent one.
PAPILIO_KERNEL double absent_for(const Reading& reading) {
  return reading.kind == Reading::between ? not_a_number() : 0;
}
PAPILIO_KERNEL double factor_for(const Reading& reading) {
  return reading.kind == Reading::all ? not_a_number() : 1;
}

/// Rounds to the nearest integer, with ties to even.
template <class Lane>
PAPILIO_KERNEL Lane nearest_integer(Lane x) {
  const Lane rounder = kernel::blend(x < splat<Lane>(0), splat<Lane>(-0x1p52), splat<Lane>(0x1p52));
  return kernel::blend(kernel::abs(x) < splat<Lane>(0x1p52), (x + rounder) - rounder, x);
}

template <class Lane>
PAPILIO_KERNEL Lane take(const Reading& reading, Lane x) {
  const Lane zero = splat<Lane>(0);
  const Lane one = splat<Lane>(1);
  if (reading.kind == Reading::digit) {
    const Lane units = x * splat<Lane>(reading.low) * splat<Lane>(reading.high);
    const Lane above = nearest_integer(units * splat<Lane>(1 / reading.scale)) * splat<Lane>(reading.scale);
    return kernel::blend(kernel::abs(units) <= splat<Lane>(0x1p200), nearest_integer(units - above), zero);
  }
  if (reading.kind != Reading::between)
    return kernel::blend(kernel::abs(x) <= splat<Lane>(infinity()), zero, one);
  const Lane taken = reading.scale == 0 ? one : x * splat<Lane>(reading.scale);
  return kernel::blend(splat<Lane>(reading.low) <= x,
                       kernel::blend(x <= splat<Lane>(reading.high), taken, zero), zero);
}

template <class Lane>
PAPILIO_KERNEL Lane add_round(const Round& round, Lane sum, Lane result) {
  const Lane factor = splat<Lane>(round.factor);
  if (round.whole_factor != 0)
    return sum + nearest_integer(result) * factor * splat<Lane>(round.whole_factor);
  return round.marks ? kernel::blend(splat<Lane>(0.5) < result, sum + factor, sum) : sum + factor * result;
}

PAPILIO_KERNEL double power_of_two(int exponent) { return kernel::detail::power_of_two<double>(exponent); }

/// The exponent of a magnitude, or -1023 if it is not normal.
PAPILIO_KERNEL int exponent_of(double size) { return int(kernel::detail::bit_cast<u64>(size) >> 52) - 1023; }

/// The exponent of the largest magnitude, clamped so that 2^exponent and 2^-exponent are both normal.
PAPILIO_KERNEL int exponent_of(const InputStats<double> (&parts)[2]) {
  return min(max(exponent_of(max(parts[0].largest, parts[1].largest)), -1022), 1022);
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
    round = {values(found.signal_exponent), values(found.filter_exponent), p ^ q, sign, false, 0};
  } else if (kind < RoundKind::signal_infinities) {
    const bool in_signal = kind == RoundKind::signal_nans;
    round = {in_signal ? nans : all, in_signal ? all : nans, p ^ q, not_a_number(), true, 0};
  } else {
    // Zero counts as both signs. So infinity times zero marks a cell with both infinities, whose sum is NaN.
    const int signs = kind - RoundKind::signal_infinities;
    const double a = (signs & RoundKind::negative_signal) != 0 ? -1 : 1;
    const double b = (signs & RoundKind::negative_filter) != 0 ? -1 : 1;
    const bool in_signal = kind < RoundKind::filter_infinities;
    round = {outward(in_signal ? infinity() : 0, a),
             outward(in_signal ? 0 : infinity(), b),
             p ^ q,
             sign * a * b * infinity(),
             true,
             0};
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

/// Writes a cell from its planes. Of an exact result, it writes only the parts that are not finite.
PAPILIO_KERNEL void finish_cell(const Convolution& job, const Findings& found, char* cell,
                                Complex<double> sum) {
  if (job.exact) {
    const Type type = part_of(job.result.type);
    if (!is_finite(sum.re)) exact::write_number(cell, type, sum.re);
    if (!is_finite(sum.im)) exact::write_number(cell + part_bytes(job.result.type), type, sum.im);
    return;
  }
  const Range range = range_of(job.result.type);
  write_cell(cell, job.result.type,
             {unscaled(found, range, sum.re, found.noise), unscaled(found, range, sum.im, found.noise)},
             job.flushes);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
