// Cosine and sine transforms, as maps round a Fourier transform that is called their core.
//
// A map gives each real number of the core an element of the line and a sign. Where the core's side is
// complex, each of its points also takes a twiddle, which is a power of the root of order 8 n.
//
//   Type 1         The real FFT of the line's even or odd extension.
//   Type 2         Makhoul's algorithm: the real FFT of the even elements and then the odd ones in reverse.
//                  Term k, with its twiddle, has outputs k and n - k as its parts.
//   Type 3         The transpose of type 2, whose core has a real output.
//   Type 4, even   A complex FFT of n / 2 points, each of which pairs element 2 j with element n - 1 - 2 j.
//   Type 4, odd    As type 2, with alternating signs. Term k has the outputs that lie k from the middle.
//
// From type 2 on, a sine transform is the cosine transform with the odd elements of the signal negated, and
// the spectrum reversed.
#pragma once

#include "papilio/kernel/ring/lane.hpp"

namespace papilio::math {

/// An element of a line, and its sign. One outside the line reads as zero, and is not written.
struct Tap {
  i64 element;
  int sign;
};

struct Trig {
  /// SciPy's type, from 1 to 4. It is 0 in a Fourier transform.
  int type = 0;
  bool sine = false;
  i64 n = 0;

  [[nodiscard]] PAPILIO_KERNEL constexpr bool has_complex_core() const { return type == 4 && n % 2 == 0; }
  [[nodiscard]] PAPILIO_KERNEL constexpr i64 core_length() const {
    return type == 1 ? period() : has_complex_core() ? n / 2 : n;
  }
  /// The number of points by which a norm divides.
  [[nodiscard]] PAPILIO_KERNEL constexpr i64 period() const {
    return 2 * (type > 1 ? n : sine ? n + 1 : n - 1);
  }
  /// The factor of all results.
  [[nodiscard]] PAPILIO_KERNEL constexpr int gain() const { return type == 2 || type == 4 ? 2 : 1; }

  /// The first of the core's real points that runs back through the line.
  [[nodiscard]] PAPILIO_KERNEL constexpr i64 reflection() const {
    return type == 1 ? n + int{sine} : (n + 1) / 2;
  }
  /// Real point s of the core, which is an output in type 3 and else an input.
  [[nodiscard]] PAPILIO_KERNEL constexpr Tap signal(i64 s) const {
    const i64 unfolded = type == 1 ? s - int{sine} : 2 * s;
    const int sign = type == 4 && s % 2 != 0 ? -1 : 1;
    if (s < reflection()) return {unfolded, sign};
    return {(type == 1 ? period() - 2 * int{sine} : 2 * n - 1) - unfolded,
            sine != (type == 4) ? -sign : sign};
  }

  /// Part 0 (real) or 1 (imaginary) of the core's complex input k, and the exponent of its twiddle.
  [[nodiscard]] PAPILIO_KERNEL constexpr Tap source_term(i64 k, int part) const {
    if (type == 3) return {spectrum_order(part != 0 ? n - k : k), 1};
    return {part != 0 ? n - 1 - 2 * k : 2 * k, part != 0 && sine ? -1 : 1};
  }
  [[nodiscard]] PAPILIO_KERNEL constexpr i64 source_twiddle(i64 k) const {
    return type == 3 ? 2 * k : 4 * k + 1;
  }

  /// The same for its complex output k.
  [[nodiscard]] PAPILIO_KERNEL constexpr Tap sink_term(i64 k, int part) const {
    const int sign = part != 0 ? -1 : 1;
    if (type == 1) return {part == int{sine} ? k - part : -1, sign};
    const i64 first = type == 2 ? part * n : has_complex_core() ? part * (n - 1) : n / 2;
    return {spectrum_order(first + sign * (has_complex_core() ? 2 * k : k)), sign};
  }
  [[nodiscard]] PAPILIO_KERNEL constexpr i64 sink_twiddle(i64 k) const {
    return type == 1 ? 0 : type == 2 ? 2 * k : has_complex_core() ? 4 * k : n + 2 * k;
  }

  /// To make the matrix orthogonal, these elements of the source are multiplied by the root of 2, and these
  /// of the sink are divided by it.
  [[nodiscard]] PAPILIO_KERNEL constexpr bool is_weighted(i64 element, bool in_sink) const {
    if (type == 1) return !sine && (element == 0 || element == n - 1);
    return type == (in_sink ? 2 : 3) && element == spectrum_order(0);
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL constexpr i64 spectrum_order(i64 k) const { return sine ? n - 1 - k : k; }
};

/// The weight of an element for which Trig::is_weighted holds.
template <class Real>
PAPILIO_KERNEL constexpr Real orthogonal_weight(bool in_sink) {
  constexpr auto root = Real(1.4142135623730950488);
  return in_sink ? root / 2 : root;
}

}  // namespace papilio::math
