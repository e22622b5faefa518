// Sines and cosines of fractions of a turn, at compile time and to the last bit of a double.
#pragma once

#include "base/lane.hpp"

namespace papilio::math::circle {
inline namespace PAPILIO_TARGET {

// Sums of two doubles, since device compilers have no long double.
struct DoubleDouble {
  double high;
  double low;
};

consteval DoubleDouble plus(DoubleDouble a, DoubleDouble b) {
  const double sum = a.high + b.high;
  const double part = sum - a.high;
  const double error = (a.high - (sum - part)) + (b.high - part) + a.low + b.low;
  return {sum + error, error - ((sum + error) - sum)};
}

consteval DoubleDouble times(DoubleDouble a, DoubleDouble b) {
  const double splitter = 134217729;  // 2^27 + 1 cuts a double into halves whose products are exact.
  const double a_top = a.high * splitter - (a.high * splitter - a.high);
  const double b_top = b.high * splitter - (b.high * splitter - b.high);
  const double a_rest = (a.high - a_top) + a.low;
  const double b_rest = (b.high - b_top) + b.low;
  return plus(plus({a_top * b_top, 0}, {a_top * b_rest, 0}), {a_rest * b_top, a_rest * b_rest});
}

consteval DoubleDouble over(DoubleDouble a, DoubleDouble b) {
  const double first = a.high / b.high;
  return plus({first, 0}, {plus(a, times({-first, 0}, b)).high / b.high, 0});
}

/// cos(2 pi k / n), by its series.
consteval DoubleDouble cosine(int k, int n) {
  const DoubleDouble two_pi{6.283185307179586, 2.4492935982947064e-16};
  const DoubleDouble angle = over(times(two_pi, {double(k), 0}), {double(n), 0});
  DoubleDouble term{1, 0};
  DoubleDouble sum = term;
  for (int i = 2; i < 50; i += 2) {
    term = over(times(term, times(angle, angle)), {double(i * (1 - i)), 0});
    sum = plus(sum, term);
  }
  return sum;
}

consteval DoubleDouble sine(int k, int n) { return cosine(4 * k - n, 4 * n); }

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::circle
