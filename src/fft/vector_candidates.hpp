// The ways in which a CPU's vectors of one width can do a complex transform of a smooth length, and their
// costs.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "fft/factors.hpp"
#include "fft/recipe.hpp"
#include "runtime/machine.hpp"

namespace papilio::fft_planner {

/// Above this, a prime's butterfly costs more than Bluestein's algorithm.
inline constexpr int largest_prime = 127;
/// The radices up to 16 that have no routine of their own.
inline constexpr std::array absent_radices{14, 15};

/// The bytes in a row of a strided tile. Short rows waste the memory's bandwidth, so they grow while the tile
/// stays within `small_tile_bytes`. Wider tiles do not help long float64 transforms, whose first steps load
/// at power-of-two strides that compete for a few cache sets.
inline constexpr i64 min_row_bytes = 256;
inline constexpr i64 max_row_bytes = 1024;
inline constexpr i64 small_tile_bytes = 256 << 10;
/// In a four-step transform that exceeds L2, a tile's rows have at least this many points if the tile then
/// fits L2.
inline constexpr i64 line_row_points = 32;
/// In a transform of more bytes than this, the inputs of a radix-16 butterfly compete for the same sets of
/// L1. Only the first step then takes that radix.
inline constexpr i64 conflict_bytes = 16 << 10;
/// A power of two of more bytes than this gets first and last passes of equal length, with which it runs in
/// place without a copy.
inline constexpr i64 copied_bytes = 4 << 20;

/// One choice of vectors, padding and passes, and its cost in cycles for each point.
struct Candidate {
  double cost = std::numeric_limits<double>::infinity();
  int lanes = 1;
  i64 padded = 0;
  /// The length and the width of each pass. A length of 0 ends them.
  struct Pass {
    i64 length = 0;
    i64 width = 1;
  };
  std::array<Pass, 3> passes{};
  /// If not 0, the only pass has vectors along the line, and this first radix.
  int leaf = 0;
  /// These are FftStage's.
  bool across = false;
  bool bundled = false;
  bool rader = false;

  void consider(const Candidate& other) {
    if (other.cost < cost) *this = other;
  }
};

/// Finds and costs the candidates that use vectors of one width.
class Vectors {
 public:
  Vectors(const Machine& machine, i64 point_bytes, i64 points, int lanes)
      : machine_(machine),
        point_bytes_(point_bytes),
        points_(points),
        lanes_(lanes),
        registers_(lanes * point_bytes > 64 ? 32 : 16) {}

  [[nodiscard]] int lanes() const { return lanes_; }

  /// What a point costs more, on a trip over this many points, if they do not fit L2.
  [[nodiscard]] double far_trip_cost(i64 points) const {
    return fits_cache(points) ? 0 : rates_.beyond_l2 * static_cast<double>(point_bytes_);
  }

  /// One pass over `columns` neighbouring transforms, with one in each lane.
  Candidate across(i64 length, i64 columns) {
    const RadixSearch::Found found = column_radices(length);
    const int steps = std::max(found.count, 1);
    Candidate::Pass pass{length};
    const i64 row_bytes = fits_cache(points_) ? 0 : std::min(max_row_bytes, small_tile_bytes / length);
    const i64 fit = std::max({min_row_bytes, row_bytes, machine_.near_bytes / 2 / length}) / point_bytes_;
    pass.width = std::min(round_up(columns, lanes_), std::max<i64>(fit / lanes_ * lanes_, lanes_));
    const i64 tile = length * pass.width;
    double cost = found.cost - twiddle_cost(found.largest) + 4 * rates_.shuffle;
    if (steps == 1) cost += rates_.access;
    cost *= static_cast<double>(round_up(columns, lanes_)) / static_cast<double>(columns * lanes_);
    cost += rates_.call * static_cast<double>(1 + steps) / static_cast<double>(tile);
    // The small term breaks ties in favour of passes of equal length.
    return {cost + 2 * trip_cost(tile) + 1e-5 * static_cast<double>(length), lanes_, 0, {pass}};
  }

  /// The cycles that the steps of a bundle take.
  double bundle_cycles(i64 length) {
    const RadixSearch::Found found = column_radices(length);
    return static_cast<double>(length) * (found.cost - twiddle_cost(found.largest)) +
           rates_.call * found.count / 2;
  }

  /// What a point costs more, on a trip over this many points, if they do not fit L1.
  [[nodiscard]] double trip_cost(i64 points) const {
    const double each = points * point_bytes_ > machine_.near_bytes ? rates_.beyond_l1 : 0;
    return each * static_cast<double>(point_bytes_) + far_trip_cost(points);
  }

  /// The best candidate for one line, with vectors along it: one, two or three passes. `divisors` are those
  /// of its length, in ascending order.
  Candidate along(const std::vector<i64>& divisors) {
    const i64 n = divisors.back();
    Candidate best;
    if (lanes_ == 1 && fits_cache(n)) best.consider(across(n, 1));
    for (int leaf = lanes_; lanes_ > 1 && leaf <= 16 && fits_cache(n); leaf += lanes_) {
      if (n % leaf == 0 && n / leaf >= lanes_) best.consider(single_pass(n, leaf));
    }
    const bool symmetric = is_power_of_two(n) && n * point_bytes_ > copied_bytes;
    for (const i64 first : divisors) {
      const i64 rest = n / first;
      if (first < std::max(lanes_, 2) || rest < std::max(lanes_, 2)) continue;
      if (first <= 8 * rest && rest <= 128 * first && (!symmetric || first == rest))
        best.consider(four_step({first, rest}));
      if (fits_cache(n) || first > rest / first * 8 || first * first * first * 4096 < n) continue;
      for (const i64 last : divisors) {
        if (last < lanes_ || rest % last != 0 || last == rest) continue;
        if (symmetric ? last == first : last <= 2 * first && first <= 2 * last)
          best.consider(four_step({first, rest / last, last}));
      }
    }
    // Only a length with few, large factors finds none of these.
    if (best.passes[0].length == 0 && lanes_ == 1) best = across(n, 1);
    return best;
  }

  /// The passes of a candidate that these vectors have given.
  std::vector<recipe::FftPass> passes_of(const Candidate& candidate) {
    std::vector<recipe::FftPass> passes;
    for (const auto [length, width] : candidate.passes) {
      if (length == 0) break;
      std::vector<int>& radices = passes.emplace_back(recipe::FftPass{length, {}, width}).radices;
      if (candidate.leaf > 0) {
        radices = search_for(length).radices(length / candidate.leaf);
        radices.insert(radices.begin(), candidate.leaf);
      } else if (column_radices(length).taken == one_wide_step) {
        radices = narrow_search_.radices(length / 16);
        radices.insert(radices.begin(), 16);
      } else {
        radices = length == 1 ? std::vector{1} : column_search(length).radices(length);
      }
    }
    return passes;
  }

 private:
  /// Stands for a first step of radix 16, after which no step has that radix.
  static constexpr int one_wide_step = -1;

  /// The search for the later steps of a transform that spans this many points in memory.
  RadixSearch& search_for(i64 points) {
    return points * point_bytes_ > conflict_bytes ? narrow_search_ : search_;
  }
  RadixSearch& column_search(i64 length) { return length % 16 != 0 ? search_ : search_for(length * lanes_); }

  /// The radices of a transform with its neighbours in the other lanes.
  RadixSearch::Found column_radices(i64 length) {
    RadixSearch& search = column_search(length);
    const RadixSearch::Found found = search(length);
    if (&search == &search_) return found;
    const RadixSearch::Found rest = search(length / 16);
    const double cost = rest.cost + step_cost(rates_, 16, registers_);
    return cost < found.cost ? RadixSearch::Found{cost, rest.count + 1, 16, one_wide_step} : found;
  }

  /// Cycles for each point: all inputs but one take a complex product, of 4 operations at 2 a cycle.
  static double twiddle_cost(int radix) { return 2.0 * (radix - 1) / radix; }

  static double step_cost(const CpuRates::Fft& rates, int radix, int registers) {
    if (std::ranges::count(absent_radices, radix) > 0) return 1e9;
    const double arithmetic = operations_of(radix) / 2 + twiddle_cost(radix);
    if (radix > 16) return rates.access + arithmetic * rates.looped_radix_factor;
    return rates.access + arithmetic * (1 + rates.spill * std::max(0, radix - (registers - 4) / 2));
  }

  [[nodiscard]] bool fits_cache(i64 points) const {
    return points * point_bytes_ <= machine_.cache_bytes / 2;
  }

  /// A line in one pass. The first step, of radix `leaf`, transposes its outputs, so that in the others
  /// neighbouring lanes hold neighbouring points, each with its own twiddle.
  Candidate single_pass(i64 n, int leaf) {
    const RadixSearch::Found rest = search_for(n)(n / leaf);
    const i64 leaves = n / leaf;
    const double waste = static_cast<double>(round_up(leaves, lanes_)) / static_cast<double>(leaves);
    const double first = step_cost(rates_, leaf, registers_) - twiddle_cost(leaf) +
                         (2 + 2 * log2_down(lanes_)) * rates_.shuffle;
    return {(first * waste + rest.cost + 2 * rates_.shuffle) / lanes_ + 3 * trip_cost(n) +
                rates_.call * (rest.count + 1) / static_cast<double>(n),
            lanes_,
            0,
            {Candidate::Pass{n}},
            leaf};
  }

  /// A line as a matrix, in passes of these lengths.
  Candidate four_step(std::initializer_list<i64> lengths) {
    i64 n = 1;
    for (const i64 length : lengths) n *= length;
    const double twist = rates_.access + 3 + 2 * log2_down(lanes_) * rates_.shuffle;
    Candidate candidate{twist / lanes_ + 4 * rates_.call / static_cast<double>(n), lanes_};
    for (std::size_t index = 0; const i64 length : lengths) {
      // The first pass takes columns along the last one's points, and the others along the first one's.
      const Candidate part = across(length, index == 0 ? *std::rbegin(lengths) : *lengths.begin());
      candidate.cost += part.cost + trip_cost(n);
      Candidate::Pass& pass = candidate.passes[index++] = part.passes[0];
      if (!fits_cache(n) && fits_cache(length * line_row_points))
        pass.width = std::max(pass.width, line_row_points);
    }
    return candidate;
  }

  const Machine& machine_;
  const CpuRates::Fft& rates_ = machine_.cpu_rates().fft;
  i64 point_bytes_;
  /// The points in the entire array.
  i64 points_;
  int lanes_;
  int registers_;
  RadixSearch search_{
      [&rates = rates_, registers = registers_](int radix) { return step_cost(rates, radix, registers); }};
  /// The same search without the radix 16.
  RadixSearch narrow_search_{[&rates = rates_, registers = registers_](int radix) {
    return radix == 16 ? 1e9 : step_cost(rates, radix, registers);
  }};
};

}  // namespace papilio::fft_planner
