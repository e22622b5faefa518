// Finds the narrowest lanes in which a filter's values make its sums safe.
#include "convolve/sliding/lanes.hpp"

#include <bit>
#include <cmath>

#include "convolve/tiling.hpp"

namespace papilio::recipe {

void WeightBounds::add(double weight) {
  (weight < 0 ? negative : positive) += std::abs(weight);
  if (weight == 0 || !std::isfinite(weight)) return;
  // Clearing the lowest bit of the fraction takes off its value. A power of two has none.
  const auto bits = std::bit_cast<u64>(std::abs(weight));
  const double rest = bits << 12 == 0 ? 0 : std::bit_cast<double>(bits & (bits - 1));
  unit = std::min(unit, std::abs(weight) - rest);
}

void WeightBounds::join(const WeightBounds& other) {
  if (!are_finite()) return;
  positive = std::max(other.positive, positive);
  negative = std::max(other.negative, negative);
  unit = std::min(unit, other.unit);
}

Interval Interval::under(const WeightBounds& weights) const {
  return {(low * weights.positive - high * weights.negative) / weights.unit,
          (high * weights.positive - low * weights.negative) / weights.unit};
}

Interval interval_of(Type type) {
  if (type == Type::boolean) return {0, 1};
  const double end = 2 * static_cast<double>(u64{1} << (math::value_bits(type) - 1));
  return {math::is_signed(type) ? -end : 0, end - 1};
}

Type working_type(const math::Convolution& job) {
  const double fill = std::abs(job.fill.re);
  const math::Range range = math::range_of(Type::float32);
  const bool holds_fill =
      fill == 0 || !std::isfinite(fill) || (range.min_normal <= fill && fill < range.greatest);
  return convolve_planner::takes_float32(job) && holds_fill ? Type::float32 : Type::float64;
}

namespace {

/// Whether a sum that lies up to a quarter outside an integer type's range rounds into it.
bool rounds_inwards(const math::Convolution& job) {
  return job.rounding == kernel::Rounding::nearest || job.rounding == kernel::Rounding::zero;
}

/// Finds whether the true sums of these values round into the range of the result, as a blur's do; and
/// whether the inexact ones do too.
void bound_cells(const math::Convolution& job, std::span<const WeightBounds> factors, Interval values,
                 Lanes& lanes) {
  // The sums are within a quarter of a unit, while their terms come to less than this.
  const double max_terms = lanes.type == Type::float32 ? 0x1p12 : 0x1p40;
  Interval cells{std::min({values.low, job.fill.re, 0.0}), std::max(values.high, job.fill.re)};
  double terms = cells.peak() * std::abs(lanes.scale);
  for (WeightBounds factor : factors) {
    factor.unit = 1;
    cells = cells.under(factor);
    terms *= factor.positive + factor.negative;
  }
  const auto [low, high] = std::minmax({cells.low * lanes.scale, cells.high * lanes.scale});
  lanes.true_cells_fit = rounds_inwards(job) && math::is_finite(job.fill.re) &&
                         interval_of(job.result.type).holds({low + 0.25, high - 0.25});
  lanes.may_saturate = !(lanes.true_cells_fit && math::is_integer(job.signal.type) && terms < max_terms);
}

}  // namespace

std::optional<Lanes> lanes_for(const math::Convolution& job, std::span<const WeightBounds> factors,
                               double scale, std::optional<Interval> values, bool has_shorts) {
  const Type result = job.result.type;
  const Type working = working_type(job);
  // The most that any partial sum gains over the signal: as the weights stand, and in their units.
  double gain = 1;
  double whole_gain = 1;
  double whole_scale = scale;
  for (const WeightBounds& factor : factors) {
    gain *= std::max(1.0, factor.positive + factor.negative);
    whole_gain *= std::max(1.0, (factor.positive + factor.negative) / factor.unit);
    whole_scale *= factor.unit;
  }
  const double size = std::abs(whole_scale);
  const bool are_finite = std::ranges::all_of(factors, &WeightBounds::are_finite);
  if (values && math::is_integer(job.signal.type) && are_finite && job.fill.re == std::trunc(job.fill.re) &&
      1 / max_scale < size && size < max_scale) {
    Interval sums{std::min(values->low, job.fill.re), std::max(values->high, job.fill.re)};
    const double bound = sums.peak() * whole_gain;
    for (const WeightBounds& factor : factors) sums = sums.under(factor);
    const Interval cells{std::min(sums.low * whole_scale, sums.high * whole_scale),
                         std::max(sums.low * whole_scale, sums.high * whole_scale)};
    const bool is_integer = math::is_integer(result);
    const double slack = rounds_inwards(job) ? 0.25 : 0;
    const bool may_saturate =
        is_integer && !interval_of(result).holds({cells.low + slack, cells.high - slack});
    const bool is_exact_scale = std::bit_cast<u64>(size) << 12 == 0;
    const bool in_floats =
        (working == Type::float32 || is_exact_scale) && (size_of(result) <= 2 || result == Type::float32);
    const double max_value = max_exact_sum / whole_gain / (job.exact ? std::max(1.0, size) : 1);
    Lanes lanes{Type::float64, true, whole_scale, true, may_saturate, max_value};
    if (bound < 0x1p24 && bound / whole_gain < max_value) {
      lanes.type = Type::float32;
      lanes.scales_in_doubles = !in_floats;
      const bool is_copied = is_integer && whole_scale == 1 && !may_saturate;
      for (const Type type : {Type::uint16, Type::int16}) {
        if (has_shorts && (in_floats || is_copied) && interval_of(type).holds(sums)) lanes.type = type;
      }
      return lanes;
    }
    // The values of a wide integer type are mostly far below its range.
    if (job.exact && (bound / whole_gain < max_value || (size_of(job.signal.type) > 2 && max_value > 1)))
      return lanes;
  }
  if (job.exact) return std::nullopt;
  Lanes lanes{working,
              false,
              scale,
              working == Type::float64,
              math::is_integer(result),
              math::range_of(working).greatest / 2 / gain};
  if (lanes.may_saturate && values && are_finite) bound_cells(job, factors, *values, lanes);
  return lanes;
}

}  // namespace papilio::recipe
