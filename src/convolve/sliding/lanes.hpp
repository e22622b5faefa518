// Finds the narrowest lanes in which a filter's values make its sums safe.
//
// Where the signal holds integers and the weights are whole multiples of a power of two, so are all sums.
// They are then exact in 16-bit integers if their range fits those, since partial sums may wrap; in floats
// below 2^24; and in doubles below 2^53.
#pragma once

#include <optional>
#include <span>

#include "convolve/recipe.hpp"

namespace papilio::recipe {

/// What bounds the sums under a filter, or under each of several.
struct WeightBounds {
  /// The sums of the positive weights, and of the magnitudes of the negative ones.
  double positive = 0;
  double negative = 0;
  /// Each weight is a multiple of this power of two, which is at most 1.
  double unit = 1;

  void add(double weight);
  void join(const WeightBounds& other);
  [[nodiscard]] bool are_finite() const { return math::is_finite(positive + negative); }
};

struct Interval {
  double low;
  double high;

  [[nodiscard]] double peak() const { return std::max(-low, high); }
  [[nodiscard]] bool holds(Interval inner) const { return low <= inner.low && inner.high <= high; }
  /// That of the sums of such values under these weights, in their unit.
  [[nodiscard]] Interval under(const WeightBounds& weights) const;
};

/// The values of an integer type. The ends of a 64-bit one are rounded outwards.
Interval interval_of(Type type);

/// Exact sums stay below this, so that adding 1.5 * 2^52 leaves them in a double's low bits.
inline constexpr double max_exact_sum = 0x1p51;

/// A scale within this factor of 1 is a normal float, even beside a lift.
inline constexpr double max_scale = 0x1p60;

struct Lanes {
  /// int16, uint16, float32 or float64.
  Type type;
  /// Whether the sums are whole, and exact. Each factor's weights are then divided by their unit.
  bool are_whole;
  /// What a sum is multiplied by to give its cell, and whether that must be done in doubles.
  double scale;
  bool scales_in_doubles;
  /// Whether a cell may lie outside an integer result's range.
  bool may_saturate;
  /// A signal whose finite values pass this magnitude may overflow a sum. In an exact job, it may round one.
  double max_value;
  /// Whether only its rounding errors can take a cell outside that range. It is then clamped, but need not be
  /// counted.
  bool true_cells_fit = false;
};

/// float32 or float64: the precision of a job's sums, if they are not whole.
Type working_type(const math::Convolution& job);

/// For a filter that is `scale` times the outer product of these factors, and a signal within `values`, if
/// those are known. Gives nothing if the job is exact, and no lanes are.
std::optional<Lanes> lanes_for(const math::Convolution& job, std::span<const WeightBounds> factors,
                               double scale, std::optional<Interval> values, bool has_shorts);

}  // namespace papilio::recipe
