// One cell of a convolution, as the sum of its terms.
#pragma once

#include "base/double_double.hpp"
#include "convolve/job.hpp"

namespace papilio::math {
inline namespace PAPILIO_TARGET {

/// Calls `term(signal's cell or null for the fill, filter's cell)` for each term, while it returns true.
/// It leaves out the taps that `taps_at` does for this boundary.
template <class Term>
PAPILIO_KERNEL void for_each_term(const Convolution& job, Boundary boundary, const Index& at, Term term) {
  const auto full = [&](int axis) PAPILIO_INLINE { return job.axes[axis].start + at.on[axis]; };
  const auto first = [&](int axis)
                         PAPILIO_INLINE { return taps_at(job.axes[axis], boundary, at.on[axis]).begin; };
  const auto end = [&](int axis)
                       PAPILIO_INLINE { return taps_at(job.axes[axis], boundary, at.on[axis]).end; };
  const int last = job.rank - 1;
  const char* filters = job.filter.data;
  Index tap;
  PAPILIO_DETAIL_ROLLED
  for (int axis = 0; axis <= last; ++axis) {
    tap.on[axis] = first(axis);
    if (job.axes[axis].is_per_item()) filters += at.on[axis] * job.axes[axis].filter_stride;
  }
  for (int carry = 0; carry >= 0;) {
    const char* signal = job.signal.data;
    const char* filter = filters;
    PAPILIO_DETAIL_ROLLED
    for (int axis = 0; axis < last; ++axis) {
      const Axis& along = job.axes[axis];
      const i64 x = extend(job.boundary, full(axis) - tap.on[axis], along.signal);
      signal = x < 0 || signal == nullptr ? nullptr : signal + x * along.signal_stride;
      filter += tap.on[axis] * along.filter_stride;
    }
    const Axis& row = job.axes[last];
    PAPILIO_DETAIL_ROLLED
    for (i64 j = tap.on[last], stop = end(last), k = full(last); j < stop; ++j) {
      const i64 x = extend(job.boundary, k - j, row.signal);
      if (!term(x < 0 || signal == nullptr ? nullptr : signal + x * row.signal_stride,
                filter + j * row.filter_stride))
        return;
    }
    PAPILIO_DETAIL_ROLLED
    for (carry = last - 1; carry >= 0 && ++tap.on[carry] == end(carry); --carry) tap.on[carry] = first(carry);
  }
}

/// Compensated summation (Sum2 of Ogita, Rump and Oishi): TwoSum gives the rounding error of each addition,
/// and those are added up apart.
struct CompensatedSum {
  double sum = 0;
  double error = 0;

  PAPILIO_KERNEL void add(double term) {
    const DoubleDouble<double> next = two_sum(sum, term);
    error += next.tail;
    sum = next.head;
  }
  [[nodiscard]] PAPILIO_KERNEL double total() const { return sum + error; }
};

/// A compensated sum of products that is safe at both ends of the range. Non-finite terms follow IEEE rules.
/// If all terms and the total fit, the result is finite even where a partial sum would not be. Subnormal
/// products keep their digits until the total is rounded.
struct CarefulSum {
  /// The small terms are held multiplied by `lift`, and the large ones by `shrink`.
  CompensatedSum small_terms;
  CompensatedSum large_terms;
  double non_finite = 0;
  static constexpr double large = 0x1p900;
  static constexpr double lift = product_lift(Type::float64);
  static constexpr double shrink = 0x1p-100;

  /// Adds a times b.
  PAPILIO_KERNEL void add(double a, double b = 1) {
    if (const double lifted = a * (b * lift); kernel::abs(lifted) < large) {
      small_terms.add(lifted);
    } else if (const double term = a * b; is_finite(term)) {
      large_terms.add(term * shrink);
    } else {
      non_finite += term;
    }
  }
  [[nodiscard]] PAPILIO_KERNEL double total() const {
    return is_finite(non_finite) ? large_terms.total() / shrink + small_terms.total() / lift : non_finite;
  }
};

/// The 1-norm of a complex number.
PAPILIO_KERNEL double size_of(Complex<double> x) { return kernel::abs(x.re) + kernel::abs(x.im); }

struct ComplexSum {
  CarefulSum re;
  CarefulSum im;

  /// Adds a times b. Returns whether later terms can change the sum, which they cannot once it is NaN.
  PAPILIO_KERNEL bool add(Complex<double> a, Complex<double> b, bool complex) {
    re.add(a.re, b.re);
    if (!complex) return !is_nan(re.non_finite);
    re.add(-a.im, b.im);
    im.add(a.re, b.im);
    im.add(a.im, b.re);
    return !is_nan(re.non_finite) || !is_nan(im.non_finite);
  }
  [[nodiscard]] PAPILIO_KERNEL Complex<double> total() const { return {re.total(), im.total()}; }
};

/// Sums one cell in doubles.
PAPILIO_KERNEL Complex<double> float_sum(const Convolution& job, const Index& at) {
  ComplexSum sum;
  for_each_term(job, job.boundary, at, [&](const char* signal, const char* filter) PAPILIO_INLINE {
    return sum.add(read_input(job, job.signal, signal), read_input(job, job.filter, filter),
                   is_complex(job.result.type));
  });
  return sum.total();
}

/// Writes that to a float or complex result.
PAPILIO_KERNEL void write_float_cell(const Convolution& job, const Index& at) {
  write_cell(result_cell(job, at), job.result.type, float_sum(job, at), job.flushes);
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
