// Sines and cosines of 2 pi k / n, at compile time and to the last bit of a double.
#pragma once

#include "base/double_double.hpp"

namespace papilio::math::circle {
inline namespace PAPILIO_TARGET {

/// The arithmetic is double-double, because device compilers have no long double.
using Number = DoubleDouble<double>;

consteval Number plus(Number a, Number b) {
  const auto [sum, rest] = two_sum(a.head, b.head);
  const double error = rest + a.tail + b.tail;
  return {sum + error, error - ((sum + error) - sum)};
}

consteval Number times(Number a, Number b) {
  const double a_top = veltkamp_split(a.head, 0x1p27 + 1).head;
  const double b_top = veltkamp_split(b.head, 0x1p27 + 1).head;
  const double a_rest = (a.head - a_top) + a.tail;
  const double b_rest = (b.head - b_top) + b.tail;
  return plus(plus({a_top * b_top, 0}, {a_top * b_rest, 0}), {a_rest * b_top, a_rest * b_rest});
}

/// a / b: the quotient of the heads, corrected by that of the remainder.
consteval Number over(Number a, Number b) {
  const double first = a.head / b.head;
  return plus({first, 0}, {plus(a, times({-first, 0}, b)).head / b.head, 0});
}

/// cos(2 pi k / n), by its Taylor series.
consteval Number cosine(int k, int n) {
  const Number two_pi{6.283185307179586, 2.4492935982947064e-16};
  const Number angle = over(times(two_pi, {double(k), 0}), {double(n), 0});
  Number term{1, 0};
  Number sum = term;
  for (int i = 2; i < 50; i += 2) {
    term = over(times(term, times(angle, angle)), {double(i * (1 - i)), 0});
    sum = plus(sum, term);
  }
  return sum;
}

consteval Number sine(int k, int n) { return cosine(4 * k - n, 4 * n); }

}  // namespace PAPILIO_TARGET
}  // namespace papilio::math::circle
