// Chooses how a tile of an exact convolution is computed. Every strategy gives the same bits, so the costs
// change only the time.
//
// The scheme is Ziv's rounding test. A cheap strategy gives each sum with a bound on its error. If both ends
// of that interval round to the same number, that number is the correctly rounded sum. Otherwise the cell is
// undecided, and is computed again with more precision.
#pragma once

#include "convolve/exact/crt.hpp"
#include "convolve/exact/input_stats.hpp"
#include "convolve/exact/sums.hpp"

namespace papilio::math::exact {

/// Those before `primes` may leave cells undecided, which are then finished one by one. If that would cost
/// too much, the attempt has failed, and the tile takes a later strategy.
enum class Strategy : int {
  none,
  /// An FFT in doubles, with a bound on its error.
  fourier,
  /// NTTs modulo a few primes, of inputs whose low bits are cut off.
  truncated,
  /// Direct sums over the numbers of one input that are not zero.
  sums,
  /// Each cell by itself, in three precisions: 0 is chains of plain sums, 1 is double-doubles, and 2 is a
  /// Kulisch accumulator, which decides every cell. See sums.hpp and kulisch.hpp.
  cells,
  /// NTTs modulo as many primes as the true sums need, and the Chinese remainder theorem. See crt.hpp.
  primes,
  done
};

/// What a plan knows before it sees any value. Times are in nanoseconds, and are infinite for a strategy that
/// the plan may not use.
struct Policy {
  Target target;
  /// The real numbers in a cell of the result: 2 if it is complex, and otherwise 1.
  int parts;
  bool result_is_integer;
  /// The cells of a tile, and the products in one part of a cell.
  double points;
  double terms;
  /// A lower bound on log2 of each prime.
  double prime_bits;
  /// Strategy::truncated keeps this many bits below the filter's sum of magnitudes, and takes at most this
  /// many primes.
  int cut_bits;
  int cut_primes;
  /// log2 of a bound on a cell's error in Strategy::fourier, over the product of the inputs' 2-norms.
  double fourier_error;

  /// The time of a tile in Strategy::fourier.
  double fourier_time;
  /// The time of a tile's transforms for one prime, of rounding one cell, and of Garner's algorithm for one
  /// cell and one pair of primes.
  double prime_time;
  double rounding_time;
  double pair_time;
  /// The fixed time of a tile in Strategy::sums; and that of a term in a chain that is exact, in any other
  /// chain, and in double-doubles.
  double sums_time;
  double term_times[3];
  /// A tile of direct sums with fewer cells than this takes as long as one with this many.
  double min_summed_cells;
  /// The share of a signal's numbers that the sums of a cell go over.
  double reach;
  /// The time of one cell by itself, in each precision.
  double cell_times[3];
};

/// One attempt at a tile: its strategy, and all that the strategy needs to know.
struct TilePlan {
  Strategy strategy;
  int primes;
  Reading signal;
  Reading filter;
  /// A bound on a cell's error. For Strategy::truncated it counts units of 2^(signal.scale + filter.scale).
  double bound;
  /// If `snap` is not 0, then (x + snap) - snap is the true sum of a cell x from the FFT, provided that it
  /// differs from x by less than `slack`.
  double snap;
  double slack;
  Summing summing;
  /// Direct sums go over the signal's numbers, and not the filter's.
  bool lists_signal;
  /// The precision of Strategy::sums, and the first one to try for an undecided cell. Both index
  /// `cell_times`.
  int precision;
  int next_precision;
  double time;
  /// The time that undecided cells may take.
  double budget;
};

/// An attempt that may fail gets, with its undecided cells, no more time than the strategy that would follow
/// it. So no tile takes more than twice that strategy's time. Attempts that fail more often get only this
/// share.
inline constexpr double risked_share = 0.5;
/// The primes' product P must exceed a sum's bound by this many bits: one for the sign, and the rest to keep
/// the sum within 2^-1.05 P = 0.483 P, as `find_limbs` needs.
inline constexpr double spare_bits = 1.05;

/// Cutting keeps at least this many bits of the signal's largest number, and of the filter's mean magnitude.
inline constexpr int min_kept_bits = 30;
/// To save one prime, at most 2^(shaved_bits - 1) numbers of a filter may lose their lowest bits.
inline constexpr int shaved_bits = 4;
/// Cells from the FFT are snapped to multiples of a unit if their error bound is under this share of it. Real
/// errors are far below the bound, so they fit the slack that is left.
inline constexpr double max_snapped_error = 0.9;

inline namespace PAPILIO_TARGET {

class Chooser {
 public:
  /// `cells` counts the tile's cells of the result.
  PAPILIO_KERNEL Chooser(const Policy& policy, const ExponentRange& signal, const ExponentRange& filter,
                         double cells)
      : policy_(policy), signal_(signal), filter_(filter), cells_(cells) {}

  /// The cheapest attempt after the strategy that has failed, or the first attempt after Strategy::none.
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
  /// Whether the result's type has fewer digits than a double.
  [[nodiscard]] PAPILIO_KERNEL bool is_narrow() const { return policy_.target.spacing_exponent > -52; }
  /// A bound on log2 of the sum of the magnitudes of a cell's terms. By Hölder's inequality, that sum is at
  /// most one input's largest magnitude times the other's sum of magnitudes.
  [[nodiscard]] PAPILIO_KERNEL double top() const {
    return min(signal_.top + filter_.total, signal_.total + filter_.top);
  }
  /// The least power of two that is at least 2^exponent, kept within 2^-1000 and 2^1000.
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

  /// NTTs of the inputs as whole multiples of 2^scale. An input is cut if its scale lies above its lowest set
  /// bit. Rounding it then adds at most half a unit to each number. A unit is under 2^-min_kept_bits of the
  /// signal's largest number or of the filter's mean, so the sums grow by far less than from 0.483 to 0.49 of
  /// the primes' product.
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

  /// Considers an attempt whose error is under 2^error. A cell is undecided if a boundary of rounding lies
  /// that near, so the share of such cells is about the error over the spacing of numbers near a typical sum.
  /// That sum is taken to be small, as inputs of both signs make it. A sum with no terms is always undecided.
  /// `certain_time` is that of the best strategy which needs no such estimate.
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

  /// Cuts the signal just so far that this many primes hold the sums.
  [[nodiscard]] PAPILIO_KERNEL TilePlan truncated(int primes, int filter_scale) const {
    const double room = primes * policy_.prime_bits - spare_bits - 0.01;
    return in_primes(max(signal_.low, ceil_int(signal_.top + filter_.total - filter_scale - room)),
                     filter_scale);
  }

  /// Let A and B be the inputs in their units, and A' and B' the same rounded to integers. Then the error is
  ///   A' * B' - A * B = (A' - A) * B + A' * (B' - B),
  /// where each number of A' - A and of B' - B is within 1/2, and is 0 unless that number loses bits. So a
  /// cell of the first term is at most sum |B| / 2, and also at most max |B| / 2 for each number of A that
  /// loses bits. A cell of the second is at most (max |A| + 1/2) / 2 for each number of B that loses bits.
  /// ExponentRange::fineness bounds those two counts.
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

  /// Tries a fixed small number of primes, and then one fewer than the exact sums need. All tiles cut a
  /// filter alike or not at all, so that they can share its spectra.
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

  /// With both inputs' largest numbers between 2^-300 and 2^300, nothing overflows in the FFT, and what
  /// underflows is far below the bound.
  PAPILIO_KERNEL void consider_fourier(TilePlan& best, double certain_time) const {
    if (kernel::abs(signal_.top) > 300 || kernel::abs(filter_.top) > 300) return;
    TilePlan tile_plan = start(Strategy::fourier);
    tile_plan.time = policy_.fourier_time;
    const double error = policy_.fourier_error + signal_.norm + filter_.norm;
    const int error_floor = floor_int(error);
    tile_plan.bound = power_above(error_floor) * (1 + (error - error_floor));  // 2^f <= 1 + f on [0, 1].
    const double unit = power_above(signal_.low + filter_.low);
    const bool is_zero = signal_.nonzeros == 0 || filter_.nonzeros == 0;
    if (is_zero || tile_plan.bound < max_snapped_error * unit) {
      // Every true sum is a multiple of the unit. By Cauchy-Schwarz it is at most the product of the norms,
      // which is under 2^50 bounds and so under 2^50 units. Adding 1.5 * 2^52 units therefore rounds a cell
      // to a multiple. If that moves it by less than unit - bound, the multiple is less than a unit from the
      // true sum, and so equals it.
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

/// Rounds a cell from the FFT to the nearest multiple of the unit. See TilePlan::snap.
template <class Lane>
PAPILIO_KERNEL Lane snapped(Lane x, double snap) {
  return (x + splat<Lane>(snap)) - splat<Lane>(snap);
}

/// The correctly rounded sum of a cell x from the FFT, or NaN if it is undecided.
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
