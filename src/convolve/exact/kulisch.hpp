// Sums one cell in a Kulisch accumulator: a fixed-point number so wide that it holds every product of two
// doubles, and so never rounds. It is the slowest precision, and decides every cell.
#pragma once

#include "convolve/direct/cell_sum.hpp"
#include "convolve/exact/integers.hpp"
#include "papilio/kernel/words.hpp"

namespace papilio::math::exact {

/// Limb k is a signed count of 2^(32 (k - `unit`)). Products lie between 2^-2148 and 2^2048, and a sum has
/// under 2^50 of them. The 68 limbs on each side of the point reach from 2^-2176 to 2^2176.
struct KulischAccumulator {
  static constexpr int unit = 68;
  static constexpr int count = 136;
  /// Carries can wait for this many terms. A term has at most two products for each part of the result, and a
  /// product adds under 2^32 to a limb, so a limb grows by under 2^62.
  static constexpr i64 carry_interval = 1 << 29;

  i64 limbs[count];
  /// The sum of the terms that are not finite.
  double non_finite;
};

inline namespace PAPILIO_TARGET {

/// Calls `add(limb, amount)` for the five limbs that a product of 128 bits may reach. For 1.0 times 1.0, each
/// magnitude is 2^52 and each exponent -52. The position is 2176 - 104 = 64 * 32 + 24, so 2^104 is shifted by
/// 24 bits to 2^128, and limb 64 + 4 = `unit` gets 1.
template <class Add>
PAPILIO_KERNEL void add_product(const Term& first, const Term& second, Add add) {
  const auto [low, high] = kernel::detail::multiply_wide(first.magnitude, second.magnitude);
  const int position = first.exponent + second.exponent + 32 * KulischAccumulator::unit;
  const u32 words[6] = {0, u32(low), u32(low >> 32), u32(high), u32(high >> 32), 0};
  const i64 sign = first.negative != second.negative ? -1 : 1;
  PAPILIO_UNROLL
  for (int i = 0; i < 5; ++i)
    add((position >> 5) + i, sign * i64{kernel::detail::funnel_left(words[i], words[i + 1], position & 31)});
}

/// Calls `add(part of the result, limb, amount)` for the finite products of a term, and `add_nonfinite(part,
/// product)` for the others.
template <class Add, class AddNonfinite>
PAPILIO_KERNEL void add_term(const Convolution& job, const char* signal, const char* filter, Add add,
                             AddNonfinite add_nonfinite) {
  const Complex<double> a = read_input(job, job.signal, signal);
  const Complex<double> b = read_input(job, job.filter, filter);
  const auto term = [&](double x, const char* cell, Type type, int part) PAPILIO_INLINE {
    if (part == 1 || !is_integer(type) || (cell == nullptr && job.fill_rest == 0)) return term_of(x);
    return cell != nullptr ? read_integer(cell, type) : Term{job.fill_magnitude, 0, x < 0};
  };
  PAPILIO_DETAIL_ROLLED
  for (int pair = 0; pair < parts_of(job) * parts_of(job); ++pair) {
    const int p = pair & 1;
    const int q = pair >> 1;
    const double x = p == 0 ? a.re : a.im;
    const double y = q == 0 ? b.re : p == 0 ? b.im : -b.im;
    if (!is_finite(x) || !is_finite(y)) {
      add_nonfinite(p ^ q, x * y);
    } else if (x != 0 && y != 0) {
      add_product(term(x, signal, job.signal.type, p), term(y, filter, job.filter.type, q),
                  [&](int limb, i64 amount) PAPILIO_INLINE { add(p ^ q, limb, amount); });
    }
  }
}

/// Propagates carries, so that each limb in [first, end) but the last is within 2^31 of zero.
PAPILIO_KERNEL void carry(KulischAccumulator& sum, int first = 0, int end = KulischAccumulator::count) {
  PAPILIO_DETAIL_ROLLED
  for (int k = first; k + 1 < end; ++k) {
    const i64 over = (sum.limbs[k] + (i64{1} << 31)) >> 32;
    sum.limbs[k] -= over * (i64{1} << 32);
    sum.limbs[k + 1] += over;
  }
}

/// Writes a part of a cell from a sum whose limbs outside [first, end) are zero, with two to spare at the
/// top. Returns false if an integer does not fit.
PAPILIO_KERNEL bool write_sum(const Convolution& job, char* cell, int part, KulischAccumulator& sum,
                              int first, int end) {
  carry(sum, first, end);
  const auto limb = [&](int k) PAPILIO_INLINE { return double(sum.limbs[first + k]); };
  return write_limbs<32>(job, cell, part, first, end, limb, 32 * (first - KulischAccumulator::unit),
                         sum.non_finite);
}

/// Sums the cell at this index, and calls `use(part, sum, first, end)` with the arguments that `write_sum`
/// takes.
template <class Use>
PAPILIO_KERNEL void sum_cell(const Convolution& job, const Index& at, Use use) {
  const int parts = parts_of(job);
  KulischAccumulator sums[2];
  // Limbs are cleared as the range in use grows, since most sums need only a few.
  int first = 0;
  int end = 0;
  const auto reach = [&](int k) PAPILIO_INLINE {
    if (first == end) first = end = k;
    PAPILIO_DETAIL_ROLLED
    for (; first > k; --first) sums[0].limbs[first - 1] = sums[1].limbs[first - 1] = 0;
    PAPILIO_DETAIL_ROLLED
    for (; end < min(k + 3, +KulischAccumulator::count); ++end) sums[0].limbs[end] = sums[1].limbs[end] = 0;
  };
  sums[0].non_finite = sums[1].non_finite = 0;
  i64 terms = 0;
  for_each_term(job, job.boundary, at, [&](const char* signal, const char* filter) PAPILIO_INLINE {
    add_term(
        job, signal, filter,
        [&](int part, int k, i64 amount) PAPILIO_INLINE {
          if (k < first || k + 3 > end) reach(k);
          sums[part].limbs[k] += amount;
        },
        [&](int part, double product) PAPILIO_INLINE { sums[part].non_finite += product; });
    if (++terms % KulischAccumulator::carry_interval == 0) {
      for (int part = 0; part < parts; ++part) carry(sums[part], first, end);
    }
    return !is_nan(sums[0].non_finite) || !is_nan(sums[parts - 1].non_finite);  // Nothing changes a NaN.
  });
  PAPILIO_DETAIL_ROLLED
  for (int part = 0; part < parts; ++part) use(part, sums[part], first, end);
}

/// Sums and writes the cell at this index. Returns false if an integer does not fit.
PAPILIO_KERNEL bool write_cell(const Convolution& job, const Index& at) {
  bool fits = true;
  sum_cell(job, at, [&](int part, KulischAccumulator& sum, int first, int end) PAPILIO_INLINE {
    fits = write_sum(job, result_cell(job, at), part, sum, first, end);
  });
  return fits;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::exact
