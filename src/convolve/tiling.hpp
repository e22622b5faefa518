// What the planners of all methods share: the geometry of tiles, costs, and the search for the cheapest.
#pragma once

#include <algorithm>
#include <limits>

#include "convolve/recipe.hpp"

namespace papilio::convolve_planner {

inline constexpr double never = std::numeric_limits<double>::infinity();

inline constexpr i64 no_limit = i64{1} << 60;
/// A limit is refused if the work that fits it takes this many times as long as a transform with no limit.
inline constexpr double slowest_fit = 30;
/// log2 of the most cells of an exact tile. Its primes have roots of this order.
inline constexpr int max_exact_bits = 32;

/// The shortest tile that does a whole axis. It needs no room for a halo that holds only zeros, since those
/// may wrap round. A signal of 100 and a filter of 21 need 120 for the full result, and 110 for the 100 cells
/// from cell 10 on: the last 10 cells wrap onto the first 10, which are dropped.
inline i64 whole_tile(const math::Axis& axis, math::Boundary boundary) {
  if (boundary != math::Boundary::zero || axis.start >= axis.filter - 1) return axis.filter - 1 + axis.length;
  return std::max({axis.start + axis.length, axis.signal + axis.filter - 1 - axis.start, axis.filter});
}

/// Cuts an axis into tiles that are at least as long as the filter.
inline math::Cut cut(const math::Axis& axis, math::Boundary boundary, i64 tile) {
  const bool wraps = boundary == math::Boundary::zero && tile >= whole_tile(axis, boundary);
  const i64 skip = wraps ? std::min(axis.start, axis.filter - 1) : axis.filter - 1;
  return {tile, tile - skip, skip, axis.filter};
}

/// The length of the pieces, if a filter is cut evenly into the fewest of at most `most` taps.
inline i64 piece_of(i64 filter, i64 most) {
  return divide_up(filter, divide_up(filter, std::max<i64>(most, 1)));
}

/// Cuts an axis into tiles of `step` results, for a filter that is taken in pieces.
inline math::Cut cut_of(i64 step, i64 piece) { return {step + piece - 1, step, piece - 1, piece}; }

inline double tiles_of(const math::Axis& axis, const math::Cut& cut) {
  return static_cast<double>(divide_up(axis.length, cut.step));
}

/// What a choice of tiles costs. Those that fit in memory come first, by their time. Those that do not follow
/// by their size, which leads a search towards one that fits. The default is last, and stands for the
/// impossible.
struct Cost {
  /// In nanoseconds, or `never` if it does not fit.
  double time = never;
  /// 0 if it fits.
  double oversize_bytes = never;

  static Cost of_time(double time) { return {time, 0}; }
  static Cost oversize(double bytes) { return {never, bytes}; }
  [[nodiscard]] bool fits() const { return time < never; }
  bool operator<(const Cost& other) const {
    return time < other.time || oversize_bytes < other.oversize_bytes;
  }
};

/// Picks one choice for each axis by coordinate descent. It starts from the first of each, which is the
/// smallest, and tries all choices for two axes at a time until nothing gains. `cost` takes a span of
/// pointers to choices.
template <class Choice, class CostOf>
std::vector<const Choice*> cheapest(const std::vector<std::vector<Choice>>& choices, const CostOf& cost) {
  std::vector<const Choice*> best;
  std::vector<std::size_t> free;
  for (const std::vector<Choice>& each : choices) {
    if (each.size() > 1) free.push_back(best.size());
    best.push_back(each.data());
  }
  Cost least = cost(std::span<const Choice* const>(best));
  const auto try_pair = [&](std::size_t first, std::size_t second) {
    std::vector<const Choice*> tried = best;
    for (const Choice& one : choices[first]) {
      for (const Choice& other : first == second ? std::span(&one, 1) : std::span(choices[second])) {
        tried[first] = &one;
        tried[second] = &other;
        if (const Cost found = cost(std::span<const Choice* const>(tried)); found < least) {
          least = found;
          best = tried;
        }
      }
    }
  };
  if (free.size() == 1) try_pair(free[0], free[0]);
  for (bool gains = true; gains;) {
    const Cost before = least;
    for (std::size_t first = free.size(); first-- > 0;) {
      for (std::size_t second = first; second-- > 0;) try_pair(free[first], free[second]);
    }
    gains = least < before && free.size() > 2;
  }
  return best;
}

/// Whether sums of these inputs, which go to this type, are taken in float32.
inline bool takes_float32(const math::Convolution& job) {
  const auto fits = [](Type type) { return math::part_of(type) == Type::float32 || size_of(type) <= 2; };
  return !job.exact && !job.in_doubles && fits(job.signal.type) && fits(job.filter.type) &&
         fits(job.result.type);
}

inline RingId ring_for(const math::Convolution& job) {
  return takes_float32(job) ? rings::complex64 : rings::complex128;
}

/// The least limit, above one that falls short, at which `attempt` succeeds. It must do so with no limit.
template <class Attempt>
i64 min_limit(i64 short_of, const Attempt& attempt) {
  i64 enough = 2 * short_of;
  for (; !attempt(enough); enough *= 2) short_of = enough;
  while (enough - short_of > 1) {
    const i64 middle = short_of + (enough - short_of) / 2;
    (attempt(middle) ? enough : short_of) = middle;
  }
  return enough;
}

/// How many times as long a signal takes to read and write if it is strided: if neighbours along another axis
/// lie closer than those along the last. It reaches `most` at a stride of one line.
inline double stride_penalty(const math::Convolution& job, double line_bytes, double most) {
  const i64 stride = std::abs(job.axes[job.rank - 1].signal_stride);
  const bool is_strided = std::ranges::any_of(recipe::axes_of(job), [&](const math::Axis& axis) {
    return axis.signal > 1 && axis.signal_stride != 0 && std::abs(axis.signal_stride) < stride;
  });
  return is_strided ? 1 + (most - 1) * std::min(1.0, static_cast<double>(stride) / line_bytes) : 1;
}

}  // namespace papilio::convolve_planner
