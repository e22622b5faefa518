// An interpolated cell: the sum of its present terms, times the filter's sum, over its present weights.
#pragma once

#include "convolve/direct/cell_sum.hpp"
#include "convolve/guard/noise.hpp"

namespace papilio::math {

/// The sum of a filter, and that of its magnitudes.
struct KernelSums {
  Complex<double> whole;
  double magnitude;
};

/// How the cells of one item are divided.
struct Division {
  Complex<double> whole;
  /// It is set once a missing value has been seen. Without one, each cell has the whole of the weights.
  u32 has_missing;
  /// Present weights that lie this near the whole are the whole, but for rounding.
  double slack;
  /// A cell is NaN if its present weights are zero, or less than this in magnitude.
  double min_weight;
  /// Weights of both signs that come to no more than this may be only the error of their sum.
  double doubtful_weight;
  /// A sum under `min_normal` has lost digits, which a factor over `max_factor` would show.
  double min_normal;
  double max_factor;
  /// A sum of zero counts as such only if the weights are under `tiny`, or a value that is not zero has been
  /// seen to be.
  double tiny;
  u32 has_tiny;
};

inline namespace PAPILIO_TARGET {

PAPILIO_KERNEL double modulus_of(Complex<double> x) {
  const double larger = max(kernel::abs(x.re), kernel::abs(x.im));
  if (x.re == 0 || x.im == 0) return larger;
  const double ratio = min(kernel::abs(x.re), kernel::abs(x.im)) / larger;
  return larger * kernel::sqrt(1 + ratio * ratio);
}

/// The product of two numbers that are not under this is normal.
PAPILIO_KERNEL constexpr double tiny_of(Type working) {
  return working == Type::float32 ? 0x1p-60 : 0x1p-508;
}

/// `min_weight` of a filter's magnitude, less the rounding errors that could put a cell just under it.
PAPILIO_KERNEL double min_weight_of(double share, double magnitude, Type working) {
  return max(share - 64 / lift_of(working, working), share * (1 - 2 * tolerance_of(working))) * magnitude;
}

PAPILIO_KERNEL Division division_of(const Convolution& job, Type working, const KernelSums& sums) {
  const auto [whole, magnitude] = sums;
  const double rounding = magnitude / lift_of(working, working);
  const double cancelling = magnitude - modulus_of(whole);
  return {whole, 0, min(4 * rounding, modulus_of(whole) * tolerance_of(working) / 4),
          min_weight_of(job.min_weight, magnitude, working),
          min(64 * rounding, 4 * tolerance_of(working) * cancelling),
          // The smaller part of a complex sum may be flushed alone, and the quotient mixes the two.
          range_of(working).min_normal *
              (job.flushes && is_complex(job.result.type) ? lift_of(working, working) : 1),
          job.flushes ? 1 : lift_of(working, working) / 2, tiny_of(working), 0};
}

/// Gives sum * whole / part, where `part` is not zero. A complex `part` is scaled to a size of 1 first, so
/// that its square cannot overflow.
PAPILIO_KERNEL Complex<double> reweighted(Complex<double> sum, Complex<double> whole, Complex<double> part,
                                          bool complex) {
  if (!complex) {
    const double factor = whole.re / part.re;
    return {is_finite(factor) ? sum.re * factor : sum.re / part.re * whole.re, 0};
  }
  const ComplexRing<double> ring;
  const double size = size_of(part);
  const Complex<double> direction{part.re / size, -part.im / size};
  const double norm = direction.re * direction.re + direction.im * direction.im;
  return ring.product(sum, ring.product({whole.re / size / norm, whole.im / size / norm}, direction));
}

/// Turns real sums into cells. Gives a mask of those that need `sum_present_terms` instead.
template <class Lane>
PAPILIO_KERNEL auto divide_real(const Division& division, Lane& sum, Lane part) {
  const Lane zero = splat<Lane>(0);
  const Lane whole = splat<Lane>(division.whole.re);
  const Lane weight = kernel::abs(part);
  const Lane factor =
      kernel::blend(kernel::abs(part - whole) <= splat<Lane>(division.slack), splat<Lane>(1), whole / part);
  const Lane size = kernel::abs(factor);
  using Mask = decltype(zero < size);
  const Mask is_light = weight < splat<Lane>(division.min_weight);
  const Mask is_empty = weight <= zero;
  const Mask is_missing = is_light | is_empty;
  const Mask is_doubtful = weight <= splat<Lane>(division.has_missing != 0 ? division.doubtful_weight : 0);
  const Mask has_underflowed = !(zero < size);
  const Mask has_overflowed = !(size < splat<Lane>(infinity()));
  const Mask is_small = kernel::abs(sum) < splat<Lane>(division.min_normal);
  const Mask is_nonzero = zero < kernel::abs(sum);
  const Mask may_vanish = weight < splat<Lane>(division.has_tiny != 0 ? infinity() : division.tiny);
  const Mask is_magnified = splat<Lane>(division.max_factor) < size;
  const Mask is_present = !is_missing;
  sum = kernel::blend(is_missing, splat<Lane>(not_a_number()), sum * factor);
  return Mask(is_present & (is_doubtful | has_underflowed | has_overflowed |
                            (is_small & is_magnified & (is_nonzero | may_vanish))));
}

/// The same for a complex sum. Returns whether it is sure.
PAPILIO_KERNEL bool divide(const Division& division, Complex<double>& sum, Complex<double> part) {
  const double weight = modulus_of(part);
  if (weight < division.min_weight || weight == 0) {
    sum = {not_a_number(), not_a_number()};
    return true;
  }
  if (size_of({part.re - division.whole.re, part.im - division.whole.im}) <= division.slack) return true;
  const bool shows_underflow = size_of(sum) < division.min_normal &&
                               (size_of(sum) > 0 || division.has_tiny != 0 || weight < division.tiny) &&
                               division.max_factor * weight < modulus_of(division.whole);
  sum = reweighted(sum, division.whole, part, true);
  return weight > division.doubtful_weight && is_finite(weight) && !shows_underflow;
}

/// Sums one cell by itself, in doubles, and writes it. The zeros of a zero boundary count as present.
PAPILIO_KERNEL void sum_present_terms(const Convolution& job, const Index& at, Complex<double> whole) {
  const bool complex = is_complex(job.result.type);
  ComplexSum sum;
  CompensatedSum present[2];
  for_each_term(job, Boundary::constant, at, [&](const char* signal, const char* filter) PAPILIO_INLINE {
    const Complex<double> a = read_input(job, job.signal, signal);
    if (is_nan(a.re) || is_nan(a.im)) return true;
    const Complex<double> b = read_input(job, job.filter, filter);
    present[0].add(b.re);
    present[1].add(b.im);
    sum.add(a, b, complex);
    return true;
  });
  const Complex<double> part{present[0].total(), present[1].total()};
  Complex<double> value{not_a_number(), not_a_number()};
  if (size_of(part) > 0) {
    // Tiny sums keep their digits if they are divided while they are lifted.
    const bool is_tiny = size_of(sum.total()) < 0x1p-900;
    const double lift = is_tiny ? CarefulSum::lift : 1;
    value = reweighted(
        is_tiny ? Complex<double>{sum.re.small_terms.total(), sum.im.small_terms.total()} : sum.total(),
        whole, {part.re * lift, part.im * lift}, complex);
  }
  write_cell(result_cell(job, at), job.result.type, value, job.flushes);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
