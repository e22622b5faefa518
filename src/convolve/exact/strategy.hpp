// Chooses how a tile gets its exact cells. Every way gives the same bits, so costs change only the time.
#pragma once

#include "convolve/exact/crt.hpp"
#include "convolve/exact/input_stats.hpp"
#include "convolve/exact/sums.hpp"

namespace papilio::math::exact {

/// All but the last may leave cells undecided. Those are finished one by one; or, if that would cost too
/// much, the tile takes a later way.
enum class Strategy : int {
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
  bool result_is_integer;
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
  double min_summed_cells;
  /// The share of a signal's numbers that the sums of a cell go over.
  double reach;
  /// For a cell by itself: in chains, in pairs, and in a long sum.
  double cell_times[3];
};

struct TilePlan {
  Strategy strategy;
  int primes;
  Reading signal;
  Reading filter;
  /// On the error of a transform in doubles; or of a truncated one, in its own units.
  double bound;
  /// If not 0, adding this and taking it off again leaves the true sum, unless it moves a cell by `slack`.
  double snap;
  double slack;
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

/// An attempt that may fail, with its undecided cells, takes no longer than the way that would follow it; so
/// no tile takes more than twice that way's time. Those that fail more often get only this share of it.
inline constexpr double risked_share = 0.5;
/// The sign, and room for sums that lie near half of the primes' product.
inline constexpr double spare_bits = 1.05;

/// Of a cut signal's largest number, and of a cut filter's mean.
inline constexpr int min_kept_bits = 30;
/// log2 of twice the numbers of a filter that may lose bits to save one prime.
inline constexpr int shaved_bits = 4;
/// Of the unit that all sums are multiples of. True errors are far below their bound, and fit the rest.
inline constexpr double max_snapped_error = 0.9;

inline namespace PAPILIO_TARGET {

class Chooser {
 public:
  /// For a tile with this many cells of the result.
  PAPILIO_KERNEL Chooser(const Policy& policy, const ExponentRange& signal, const ExponentRange& filter,
                         double cells)
      : policy_(policy), signal_(signal), filter_(filter), cells_(cells) {}

  /// The cheapest way after one that has failed, or after none.
  [[nodiscard]] PAPILIO_KERNEL TilePlan after(Strategy failed) const {
    TilePlan best = in_primes(signal_.low, filter_.low);
    const double budget = risked_share * best.time;
    const int primes = best.primes;
    if (failed < Strategy::cells || !is_finite(best.time)) {
      TilePlan direct = one_by_one();
      if (failed < Strategy::sums) consider_sums(direct);
      direct.budget = budget;
      if (direct.time <= best.time) best = direct;
    }
    if (failed != Strategy::none || has_rest()) return best;
    const double certain_time = best.time;
    if (policy_.cut_primes > 0) consider_cuts(best, primes, certain_time);
    consider_fourier(best, certain_time);
    return best;
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL bool has_rest() const { return signal_.has_rest || filter_.has_rest; }
  [[nodiscard]] PAPILIO_KERNEL bool is_narrow() const { return policy_.target.spacing_exponent > -52; }
  /// Bounds log2 of the sum of the magnitudes of a cell's terms.
  [[nodiscard]] PAPILIO_KERNEL double top() const {
    return min(signal_.top + filter_.total, signal_.total + filter_.top);
  }
  PAPILIO_KERNEL static double power_above(double exponent) {
    return kernel::detail::power_of_two<double>(min(max(ceil_int(exponent), -1000), 1000));
  }

  [[nodiscard]] PAPILIO_KERNEL TilePlan start(Strategy strategy) const {
    TilePlan tile_plan{};
    tile_plan.strategy = strategy;
    tile_plan.summing = summing_for(policy_.terms, log2_above(policy_.terms), ceil_int(top()),
                                    signal_.low + filter_.low, ceil_int(max(signal_.top, filter_.top)));
    const Summing& summing = tile_plan.summing;
    tile_plan.next_precision = has_rest() || (policy_.result_is_integer && !summing.pairs_are_exact) ? 2
                               : summing.chains_are_exact || is_narrow()                             ? 0
                                                                                                     : 1;
    return tile_plan;
  }

  /// Rounding a cut input adds at most half a unit to each of its numbers. Those units are under 2^-30 of the
  /// signal's largest and of the filter's total over its count, which the spare bits cover.
  [[nodiscard]] PAPILIO_KERNEL TilePlan in_primes(int signal_scale, int filter_scale) const {
    const auto reading = [](const ExponentRange& range, int scale) PAPILIO_INLINE {
      return Reading{scale, scale > range.low, range.top - scale < 100, range.has_rest, 0};
    };
    const bool is_cut = signal_scale > signal_.low || filter_scale > filter_.low;
    TilePlan tile_plan = start(is_cut ? Strategy::truncated : Strategy::primes);
    tile_plan.signal = reading(signal_, signal_scale);
    tile_plan.filter = reading(filter_, filter_scale);
    tile_plan.filter.gain = floor_int(log2_above(policy_.points * policy_.parts));
    const double bits = (is_cut ? signal_.top + filter_.total : top()) - signal_scale - filter_scale;
    const int primes = tile_plan.primes = max(1, ceil_int((bits + spare_bits) / policy_.prime_bits));
    tile_plan.time = policy_.parts * (primes * policy_.prime_time +
                                      cells_ * (policy_.rounding_time + primes * primes * policy_.pair_time));
    return tile_plan;
  }

  [[nodiscard]] PAPILIO_KERNEL TilePlan one_by_one() const {
    TilePlan tile_plan = start(Strategy::cells);
    tile_plan.time = cells_ * policy_.cell_times[tile_plan.next_precision];
    return tile_plan;
  }

  PAPILIO_KERNEL void consider_sums(TilePlan& best) const {
    TilePlan tile_plan = start(Strategy::sums);
    tile_plan.precision = tile_plan.next_precision++;
    if (tile_plan.precision == 2) return;
    tile_plan.lists_signal = signal_.nonzeros <= filter_.nonzeros;
    const double terms = tile_plan.lists_signal ? signal_.nonzeros * policy_.reach : filter_.nonzeros;
    const double term_time =
        policy_.term_times[tile_plan.summing.chains_are_exact ? 0 : 1 + tile_plan.precision];
    tile_plan.time = policy_.sums_time + policy_.parts * max(cells_, policy_.min_summed_cells) *
                                             (policy_.rounding_time + terms * term_time);
    if (tile_plan.time <= best.time) best = tile_plan;
  }

  /// For an attempt whose error is under 2^error. A cell is undecided where a boundary of rounding lies that
  /// near. That is likeliest for the small sums that inputs of both signs give, and certain for empty ones.
  PAPILIO_KERNEL void consider_estimate(TilePlan& best, TilePlan tile_plan, double error,
                                        double certain_time) const {
    const double typical = signal_.typical + (filter_.top + filter_.total) / 2;
    const double empty = max(0.0, 1 - signal_.nonzeros / policy_.points * filter_.nonzeros);
    const double share = power_above(error - typical - policy_.target.spacing_exponent + 2) + empty;
    const double finishing = share * cells_ * policy_.cell_times[tile_plan.next_precision];
    tile_plan.budget = certain_time - tile_plan.time;
    if (finishing > risked_share * tile_plan.budget) return;
    tile_plan.time += finishing;
    if (tile_plan.time < best.time) best = tile_plan;
  }

  /// Cuts the signal as far as these primes need.
  [[nodiscard]] PAPILIO_KERNEL TilePlan truncated(int primes, int filter_scale) const {
    const double room = primes * policy_.prime_bits - spare_bits - 0.01;
    return in_primes(max(signal_.low, ceil_int(signal_.top + filter_.total - filter_scale - room)),
                     filter_scale);
  }

  /// With A and B the inputs in their units, and A' and B' those rounded,
  /// A' B' - A B = (A' - A) B + A' (B' - B). The first sums to at most half of the filter's total, and to
  /// half of its largest for each number of the signal that loses bits. The second sums to half of the
  /// signal's largest for each such number of the filter.
  PAPILIO_KERNEL void consider_truncated(TilePlan& best, TilePlan tile_plan, double certain_time) const {
    const int signal_scale = tile_plan.signal.scale;
    const int filter_scale = tile_plan.filter.scale;
    if (tile_plan.strategy != Strategy::truncated) return;
    if (tile_plan.signal.is_cut) {
      if (signal_scale > signal_.top - min_kept_bits) return;
      const double cut_count = signal_.fineness + (signal_scale - 1);
      tile_plan.bound = power_above(min(filter_.total, cut_count + filter_.top) - filter_scale) / 2;
    }
    if (tile_plan.filter.is_cut) {
      const double cut_count = min(filter_.nonzeros, power_above(filter_.fineness + (filter_scale - 1)));
      tile_plan.bound += (power_above(signal_.top - signal_scale) + 0.5) * cut_count / 2;
    }
    tile_plan.bound *= 1 + 0x1p-40;
    consider_estimate(best, tile_plan, log2_above(tile_plan.bound) + signal_scale + filter_scale,
                      certain_time);
  }

  /// All tiles cut a filter alike or not at all, so that they share its spectra.
  PAPILIO_KERNEL void consider_cuts(TilePlan& best, int primes, double certain_time) const {
    const int tail_scale = ceil_int(filter_.total) - policy_.cut_bits;
    const TilePlan cut = truncated(policy_.cut_primes, max(filter_.low, tail_scale));
    if (cut.time <= risked_share * certain_time) consider_truncated(best, cut, certain_time);
    if (primes == 1 || primes > policy_.cut_primes + 1) return;
    // Often just a few of the smallest numbers ask for the last prime.
    const int shaved_scale = min(floor_int(shaved_bits - filter_.fineness),
                                 floor_int(filter_.total - log2_above(policy_.terms)) - min_kept_bits);
    const int scale = tail_scale > filter_.low ? tail_scale : max(filter_.low, shaved_scale);
    PAPILIO_DETAIL_ROLLED
    for (int cuts = 0; cuts < 2; ++cuts)
      consider_truncated(best, truncated(primes - 1, cuts == 0 ? filter_.low : scale), certain_time);
  }

  /// In this range nothing overflows, and what underflows is far below the bound.
  PAPILIO_KERNEL void consider_fourier(TilePlan& best, double certain_time) const {
    if (kernel::abs(signal_.top) > 300 || kernel::abs(filter_.top) > 300) return;
    TilePlan tile_plan = start(Strategy::fourier);
    tile_plan.time = policy_.fourier_time;
    const double error = policy_.fourier_error + signal_.norm + filter_.norm;
    const int error_floor = floor_int(error);
    tile_plan.bound = power_above(error_floor) * (1 + (error - error_floor));  // 2^f is at most 1 + f.
    const double unit = power_above(signal_.low + filter_.low);
    const bool is_zero = signal_.nonzeros == 0 || filter_.nonzeros == 0;
    if (is_zero || tile_plan.bound < max_snapped_error * unit) {
      // The sums are multiples of the unit, and under 2^51 of those, as the bound is over 2^-50 of any sum. A
      // cell within the slack of one multiple is too far from all others.
      tile_plan.snap = 0x1.8p52 * (is_zero ? 1 : unit);
      tile_plan.slack = is_zero ? 1 : unit - tile_plan.bound;
      if (tile_plan.time < best.time) best = tile_plan;
    } else if (is_narrow() && !policy_.result_is_integer && tile_plan.time <= risked_share * certain_time) {
      consider_estimate(best, tile_plan, error, certain_time);
    }
  }

  const Policy& policy_;
  const ExponentRange& signal_;
  const ExponentRange& filter_;
  double cells_;
};

/// The multiple of an attempt's unit that is nearest to a cell from a transform in doubles.
template <class Lane>
PAPILIO_KERNEL Lane snapped(Lane x, double snap) {
  return (x + splat<Lane>(snap)) - splat<Lane>(snap);
}

/// What such a cell rounds to, or NaN where it is undecided.
template <class Lane>
PAPILIO_KERNEL Lane settled(Lane x, double bound, double snap, const Target& target) {
  const Lane zero = splat<Lane>(0);
  const Scale<Lane> scale = scale_of(zero, target);
  if (target.spacing_exponent == -52) return snapped(x, snap);
  if (snap != 0) return rounded<false>(DoubleDouble<Lane>{snapped(x, snap), zero}, scale, target);
  if (target.rounding == Rounding::nearest) return nearest_within(x, splat<Lane>(bound), target);
  return rounded_between<false>(DoubleDouble<Lane>{x - splat<Lane>(bound), zero},
                                DoubleDouble<Lane>{x + splat<Lane>(bound), zero}, scale, target);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
