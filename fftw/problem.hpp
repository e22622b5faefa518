// What a program asks of any of FFTW's planners, in one checked form.
#pragma once

#include <cstdint>
#include <vector>

#include "fftw3.h"
#include "papilio/layout.hpp"

namespace papilio::fftw {

using i64 = std::int64_t;
using R2rKind = papilio_fftw_r2r_kind;

/// FFTW's four families of planners.
enum class Family { dft, r2c, c2r, r2r };

constexpr bool has_complex_input(Family family) { return family == Family::dft || family == Family::c2r; }
constexpr bool has_complex_output(Family family) { return family == Family::dft || family == Family::r2c; }

/// Whether the kind is a cosine or a sine transform, and not R2HC, HC2R or DHT.
constexpr bool is_cosine_or_sine(R2rKind kind) { return kind >= FFTW_REDFT00; }

/// An axis as the guru planners take it, but with both strides counted in reals.
struct Dimension {
  i64 length;
  i64 in_stride;
  i64 out_stride;
  /// Only a transformed axis of the family r2r has one.
  R2rKind kind = FFTW_R2HC;
};

/// A planner's arguments, but for the arrays.
struct Request {
  /// float32 or float64.
  Type real;
  Family family;
  /// Whether the exponent's sign is positive.
  bool is_backward = false;
  std::vector<Dimension> transformed{};
  std::vector<Dimension> batch{};
};

/// A request without the axes that change nothing, and with the others in the order of the output's strides.
struct Problem {
  /// Throws if the request is wrong.
  explicit Problem(const Request& request);

  /// The customary count of operations: 5 n log2(n) for n complex points, and half of that for real ones.
  [[nodiscard]] double nominal_flops() const;

  Family family;
  bool is_backward;
  /// The layouts of the real parts, which the imaginary parts share.
  Layout in;
  Layout out;
  /// The transformed axes, with their lengths and kinds. With none, the problem is a copy. The last one of
  /// r2c or c2r is halved in the complex array.
  Extents axes;
  Extents lengths;
  std::vector<R2rKind> kinds;
};

/// Throws the error with which a planner refuses its arguments.
[[noreturn]] void refuse(const char* reason);

/// Refuses a product that overflows.
i64 checked_product(i64 a, i64 b);

}  // namespace papilio::fftw
