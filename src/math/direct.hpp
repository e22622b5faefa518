// One cell of a convolution, as the sum of its terms.
#pragma once

#include "math/element.hpp"

namespace papilio::math {

/// Cell (y, x) of `result` is cell (y + start[0], x + start[1]) of the full convolution.
struct Convolution {
  Grid signal;
  Grid filter;
  Grid result;
  i64 start[2];
};

inline namespace PAPILIO_TARGET {

/// Calls `term(index in signal, index in filter)` for each term of a cell, while it returns true.
template <class Term>
PAPILIO_KERNEL void for_each_term(const Convolution& job, i64 y, i64 x, Term term) {
  const Grid& signal = job.signal;
  const Grid& filter = job.filter;
  y += job.start[0];
  x += job.start[1];
  for (i64 i = most<i64>(0, y + 1 - signal.extent[0]); i < least(filter.extent[0], y + 1); ++i) {
    for (i64 j = most<i64>(0, x + 1 - signal.extent[1]); j < least(filter.extent[1], x + 1); ++j) {
      const i64 in_signal = (y - i) * signal.stride[0] + (x - j) * signal.stride[1];
      if (!term(in_signal, i * filter.stride[0] + j * filter.stride[1])) return;
    }
  }
}

/// A sum that keeps the rounding error of each addition, so that its error does not grow with its length.
template <class Lane>
struct CompensatedSum {
  Lane sum = splat<Lane>(0);
  Lane error = splat<Lane>(0);

  PAPILIO_KERNEL void add(Lane term) {
    const Lane next = sum + term;
    const Lane part = next - sum;
    error = error + ((sum - (next - part)) + (term - part));
    sum = next;
  }
  PAPILIO_KERNEL Lane total() const { return sum + error; }
};

/// Writes one cell of a float result. Non-finite terms follow IEEE rules, and a cell whose terms and sum fit
/// is finite, even where a partial sum does not fit.
PAPILIO_KERNEL void write_float_cell(const Convolution& job, i64 y, i64 x) {
  constexpr double large = 0x1p900;
  constexpr double shrink = 0x1p-100;
  CompensatedSum<double> small_terms;
  CompensatedSum<double> large_terms;
  double non_finite = 0;
  for_each_term(job, y, x, [&](i64 in_signal, i64 in_filter) PAPILIO_INLINE {
    const double term = read_as<double>(job.signal.data, job.signal.type, in_signal) *
                        read_as<double>(job.filter.data, job.filter.type, in_filter);
    if (term < large && term > -large) {
      small_terms.add(term);
      return true;
    }
    if (is_finite(term)) {
      large_terms.add(term * shrink);
    } else {
      non_finite += term;
    }
    return !is_nan(non_finite);  // Nothing changes a NaN.
  });
  write_real(job.result.data, job.result.type, y * job.result.stride[0] + x * job.result.stride[1],
             is_finite(non_finite) ? large_terms.total() / shrink + small_terms.total() : non_finite);
}

PAPILIO_KERNEL bool is_finite_cell(const Grid& grid, i64 y, i64 x) {
  return is_finite(read_as<double>(grid.data, grid.type, y * grid.stride[0] + x * grid.stride[1]));
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
