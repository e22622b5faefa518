// Chooses how a tile gets its exact cells. Every way gives the same bits, so costs change only the time.
#pragma once

#include "math/exact/residues.hpp"
#include "math/exact/sums.hpp"
#include "math/exact/survey.hpp"

namespace papilio::math::exact {

/// All but the last may leave cells undecided. Those are finished one by one; or, if that would cost too
/// much, the tile takes a later way.
enum class Way : int {
  none,
  /// A transform in doubles, with a bound on its error.
  fourier,
  /// Transforms modulo a few primes, of inputs whose low bits are cut off.
  truncated,
  /// Direct sums over the numbers of one input that are not zero.
  sums,
  /// Each cell by itself: in plain chains, then in pairs of doubles, and then in a long sum.
  cells,
  /// Transforms modulo as many primes as the sums need.
  primes,
  done
};

/// What a plan knows before it sees any value. Times are in nanoseconds, and infinite for what it may not do.
struct Policy {
  Target target;
  int parts;
  bool result_is_whole;
  /// The cells of a tile, and the products in one part of a cell.
  double points;
  double terms;
  /// At most log2 of any prime.
  double prime_bits;
  /// In a truncated pass: the bits of the filter's sum of magnitudes, and the most primes.
  int cut_bits;
  int cut_primes;
  /// log2 of a bound on the error of the transform in doubles, over the product of the inputs' norms.
  double fourier_error;

  double fourier_time;
  /// For each prime; and for a cell, once and for each pair of primes.
  double prime_time;
  double rounding_time;
  double pair_time;
  /// For a tile of direct sums; and for a term, in an exact chain, in any chain, and in pairs.
  double sums_time;
  double term_times[3];
  /// Direct sums take as long as for this many cells, or longer.
  double least_summed_cells;
  /// The share of a signal's numbers that the sums of a cell go over.
  double reach;
  /// For a cell by itself: in chains, in pairs, and in a long sum.
  double cell_times[3];
};

struct Attempt {
  Way way;
  int primes;
  Reading signal;
  Reading filter;
  /// On the error of a transform in doubles; or of a truncated one, in its own units.
  double bound;
  /// If not 0, adding this and taking it off again leaves the true sum.
  double snap;
  Summing summing;
  /// Direct sums go over the signal's numbers, and not the filter's.
  bool lists_signal;
  /// Of `cell_times`: the one that direct sums take, and the first for an undecided cell.
  int precision;
  int next_precision;
  double time;
  /// The time that undecided cells may take.
  double budget;
};

/// An attempt that may fail takes at most this share of the time of the way that would follow it, and so do
/// its undecided cells. No tile then takes more than twice that way's time.
inline constexpr double risked_share = 0.5;
/// The sign, and room for sums that lie near half of the primes' product.
inline constexpr double spare_bits = 1.05;

inline namespace PAPILIO_TARGET {

class Chooser {
 public:
  /// For a tile with this many cells of the result.
  PAPILIO_KERNEL Chooser(const Policy& policy, const Span& signal, const Span& filter, double cells)
      : policy_(policy), signal_(signal), filter_(filter), cells_(cells) {}

  /// The cheapest way after one that has failed, or after none.
  [[nodiscard]] PAPILIO_KERNEL Attempt after(Way failed) const {
    Attempt best = in_primes(signal_.low, filter_.low);
    const double budget = risked_share * best.time;
    if (failed < Way::cells || !is_finite(best.time)) {
      Attempt direct = one_by_one();
      if (failed < Way::sums) consider_sums(direct);
      direct.budget = budget;
      if (direct.time <= best.time) best = direct;
    }
    if (failed != Way::none || is_wide()) return best;
    const double sure = best.time;
    if (policy_.cut_primes > 0) consider_truncated(best, sure);
    consider_fourier(best, sure);
    return best;
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL bool is_wide() const { return signal_.is_wide || filter_.is_wide; }
  [[nodiscard]] PAPILIO_KERNEL bool is_narrow() const { return policy_.target.spacing_exponent > -52; }
  /// Bounds log2 of the sum of the magnitudes of a cell's terms.
  [[nodiscard]] PAPILIO_KERNEL double top() const {
    return least(signal_.top + filter_.total, signal_.total + filter_.top);
  }
  PAPILIO_KERNEL static double above(double exponent) {
    return kernel::detail::power_of_two<double>(least(most(whole_above(exponent), -1000), 1000));
  }

  [[nodiscard]] PAPILIO_KERNEL Attempt start(Way way) const {
    Attempt attempt{};
    attempt.way = way;
    attempt.summing = summing_for(policy_.terms, log2_above(policy_.terms), whole_above(top()),
                                  signal_.low + filter_.low, whole_above(most(signal_.top, filter_.top)));
    const Summing& summing = attempt.summing;
    attempt.next_precision = is_wide() || (policy_.result_is_whole && !summing.pairs_are_exact) ? 2
                             : summing.chains_are_exact || is_narrow()                          ? 0
                                                                                                : 1;
    return attempt;
  }

  /// Rounding a cut input adds at most half a unit to each of its numbers. Those units are under 2^-30 of the
  /// signal's largest and of the filter's total over its count, which the spare bits cover.
  [[nodiscard]] PAPILIO_KERNEL Attempt in_primes(int signal_scale, int filter_scale) const {
    const auto reading = [](const Span& span, int scale) PAPILIO_INLINE {
      return Reading{scale, scale > span.low, span.top - scale < 100, span.is_wide, 0};
    };
    const bool is_cut = signal_scale > signal_.low || filter_scale > filter_.low;
    Attempt attempt = start(is_cut ? Way::truncated : Way::primes);
    attempt.signal = reading(signal_, signal_scale);
    attempt.filter = reading(filter_, filter_scale);
    attempt.filter.gain = whole_below(log2_above(policy_.points * policy_.parts));
    const double bits = (is_cut ? signal_.top + filter_.total : top()) - signal_scale - filter_scale;
    const int primes = attempt.primes = most(1, whole_above((bits + spare_bits) / policy_.prime_bits));
    attempt.time = policy_.parts * (primes * policy_.prime_time +
                                    cells_ * (policy_.rounding_time + primes * primes * policy_.pair_time));
    return attempt;
  }

  [[nodiscard]] PAPILIO_KERNEL Attempt one_by_one() const {
    Attempt attempt = start(Way::cells);
    attempt.time = cells_ * policy_.cell_times[attempt.next_precision];
    return attempt;
  }

  PAPILIO_KERNEL void consider_sums(Attempt& best) const {
    Attempt attempt = start(Way::sums);
    attempt.precision = attempt.next_precision++;
    if (attempt.precision == 2) return;
    attempt.lists_signal = signal_.nonzeros <= filter_.nonzeros;
    const double terms = attempt.lists_signal ? signal_.nonzeros * policy_.reach : filter_.nonzeros;
    const double term_time = policy_.term_times[attempt.summing.chains_are_exact ? 0 : 1 + attempt.precision];
    attempt.time = policy_.sums_time + policy_.parts * most(cells_, policy_.least_summed_cells) *
                                           (policy_.rounding_time + terms * term_time);
    if (attempt.time <= best.time) best = attempt;
  }

  /// For an attempt whose error is under 2^error. A cell is undecided where a boundary of rounding lies that
  /// near. That is likeliest for the small sums that inputs of both signs give, and certain for empty ones.
  PAPILIO_KERNEL void consider_estimate(Attempt& best, Attempt attempt, double error, double sure) const {
    const double typical = signal_.typical + (filter_.top + filter_.total) / 2;
    const double empty = most(0.0, 1 - signal_.nonzeros / policy_.points * filter_.nonzeros);
    const double share = above(error - typical - policy_.target.spacing_exponent + 2) + empty;
    const double finishing = share * cells_ * policy_.cell_times[attempt.next_precision];
    attempt.budget = risked_share * sure;
    if (attempt.time > attempt.budget || finishing > attempt.budget) return;
    attempt.time += finishing;
    if (attempt.time < best.time) best = attempt;
  }

  /// With A and B the inputs in their units, and A' and B' those rounded, A' B' - A B = (A' - A) B + A' (B' -
  /// B). The first sums to at most half of the filter's total, and the second to half of the signal's largest
  /// for each number of the filter.
  PAPILIO_KERNEL void consider_truncated(Attempt& best, double sure) const {
    const int filter_scale = most(filter_.low, whole_above(filter_.total) - policy_.cut_bits);
    const double filter_bits = filter_.total - filter_scale;
    const double room = policy_.cut_primes * policy_.prime_bits - spare_bits - 0.01;
    const int signal_scale = most(signal_.low, whole_above(signal_.top + filter_bits - room));
    Attempt attempt = in_primes(signal_scale, filter_scale);
    if (attempt.way != Way::truncated) return;
    if (attempt.signal.is_cut) attempt.bound = above(filter_bits) / 2;
    if (attempt.filter.is_cut)
      attempt.bound += (above(signal_.top - signal_scale) + 0.5) * filter_.nonzeros / 2;
    attempt.bound *= 1 + 0x1p-40;
    consider_estimate(best, attempt, log2_above(attempt.bound) + signal_scale + filter_scale, sure);
  }

  /// In this range nothing overflows, and what underflows is far below the bound.
  PAPILIO_KERNEL void consider_fourier(Attempt& best, double sure) const {
    if (kernel::abs(signal_.top) > 300 || kernel::abs(filter_.top) > 300) return;
    Attempt attempt = start(Way::fourier);
    attempt.time = policy_.fourier_time;
    const double error = policy_.fourier_error + signal_.norm + filter_.norm;
    const int low = signal_.low + filter_.low;
    const bool is_zero = signal_.nonzeros == 0 || filter_.nonzeros == 0;
    if (is_zero || error < low - 1) {
      // The sums are multiples of 2^low, and under 2^51 of those, as the bound is over 2^-51 of any sum.
      attempt.snap = 0x1.8p52 * (is_zero ? 1 : above(low));
      if (attempt.time < best.time) best = attempt;
    } else if (is_narrow() && !policy_.result_is_whole) {
      const int whole = whole_below(error);
      attempt.bound = above(whole) * (1 + (error - whole));  // 2^f is at most 1 + f.
      consider_estimate(best, attempt, error, sure);
    }
  }

  const Policy& policy_;
  const Span& signal_;
  const Span& filter_;
  double cells_;
};

/// A cell from a transform in doubles, or NaN where it is undecided.
template <class Lane>
PAPILIO_KERNEL Lane settled(Lane x, double bound, double snap, const Target& target) {
  const Lane zero = splat<Lane>(0);
  const Scale<Lane> scale = scale_of(zero, target);
  const bool narrows = target.spacing_exponent > -52;
  if (narrows && snap == 0) {
    return rounded_between<false>(Pair<Lane>{x - splat<Lane>(bound), zero},
                                  Pair<Lane>{x + splat<Lane>(bound), zero}, scale, target);
  }
  x = (x + splat<Lane>(snap)) - splat<Lane>(snap);
  return narrows ? rounded<false>(Pair<Lane>{x, zero}, scale, target) : x;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
