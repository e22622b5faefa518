// A convolution in doubles that has no noise, whatever its values: Ozaki's splitting.
//
// Each input is written in balanced digits on a fixed grid, x = sum of d[i] 2^(low + i width). The digits are
// so short that a transform gives the convolution of two planes of them to within a half, and rounding makes
// it exact. The digits of a number have at most 3 times its magnitude in all, so adding the rounds up in a
// double is off by a few epsilon of the cell's own terms. It takes a round for each pair of digits.
#pragma once

#include "convolve/repair/rounds.hpp"

namespace papilio::math {

struct Digits {
  int width;
  /// For the signal and the filter: the exponent of the lowest digit, and how many there are.
  int low[2];
  int count[2];
  /// The sums are held multiplied by 2 to this power, which keeps them from both ends of the range.
  int shift;
};

inline namespace PAPILIO_TARGET {

/// Two factors whose product is 2^exponent, as far as two normal numbers reach.
PAPILIO_KERNEL Complex<double> factors_of(int exponent) {
  const int within = min(max(exponent, -2044), 2046);
  return {power_of_two(within / 2), power_of_two(within - within / 2)};
}

PAPILIO_KERNEL Digits digits_of(const Convolution& job, const Findings& found) {
  const InputStats<double> inputs[2]{join(found.signal[0], found.signal[1]),
                                     join(found.filter[0], found.filter[1])};
  Digits digits{};
  // A transform is off by at most 2 log2(N + 2) 2^-52 times the 2-norms, which is under
  // 2^(7 - 52 + 2 (width - 1)) sqrt(m n) for m and n digits that are not zero.
  digits.width = max(1, (45 - (exponent_of(inputs[0].nonzeros * inputs[1].nonzeros) + 2) / 2) / 2);
  for (int input = 0; input < 2; ++input) {
    const Type type = input == 0 ? job.signal.type : job.filter.type;
    const bool is_short = part_of(type) == Type::float32 || is_short_float(type);
    const bool has_fill = input == 0 && job.boundary == Boundary::constant;
    const int low = exponent_of(inputs[input].least) - (is_short && !has_fill ? 23 : 52);
    digits.low[input] = max(low, is_integer(type) && !has_fill ? 0 : -1074);
    const int top = exponent_of(inputs[input].largest) + 2;
    digits.count[input] = inputs[input].largest > 0 ? (top - digits.low[input] - 1) / digits.width + 1 : 0;
  }
  digits.shift = min(max(900 - found.signal_exponent - found.filter_exponent, -36), 104);
  return digits;
}

PAPILIO_KERNEL int rounds_of(const Convolution& job, const Digits& digits) {
  return parts_of(job) * parts_of(job) * digits.count[0] * digits.count[1];
}

/// Sets the round with this index, and returns whether it can change a sum. Consecutive rounds share a digit
/// of the filter.
PAPILIO_KERNEL bool find_round(const Findings& found, const Digits& digits, int index, Round& round) {
  const int pair = index / digits.count[0] / digits.count[1];
  const int p = pair & 1;
  const int q = pair >> 1;
  const int signal = digits.low[0] + index % digits.count[0] * digits.width;
  const int filter = digits.low[1] + index / digits.count[0] % digits.count[1] * digits.width;
  const auto digit = [&](int exponent, int part) PAPILIO_INLINE {
    const Complex<double> factors = factors_of(-exponent);
    return Reading{Reading::digit, factors.re, factors.im, power_of_two(digits.width), part};
  };
  const int exponent = signal + filter + digits.shift;
  const Complex<double> factors = factors_of(exponent);
  round = {digit(signal, p), digit(filter, q), p ^ q, p + q == 2 ? -factors.re : factors.re, false,
           factors.im};
  return found.signal[p].largest > 0 && found.filter[q].largest > 0 && exponent > -1074 - 53;
}

/// Writes a cell from the sums of the rounds, unless those have overflowed.
PAPILIO_KERNEL bool finish_cell(const Convolution& job, const Digits& digits, char* cell,
                                Complex<double> sum) {
  if (!is_finite(sum.re) || !is_finite(sum.im)) return false;
  // Rounds that underflow could leave a tiny sum with the wrong sign.
  const auto unshifted = [&](double x) PAPILIO_INLINE {
    return kernel::abs(x) < 0x1p-1059 ? 0 : x * power_of_two(-digits.shift);
  };
  write_cell(cell, job.result.type, {unshifted(sum.re), unshifted(sum.im)}, job.flushes);
  return true;
}

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math
