// How the steps of a plan name memory before a run gives them its addresses.
#pragma once

#include <array>
#include <vector>

#include "route.hpp"

namespace papilio::fftw {

/// The addresses that a run gives.
enum class Base { in_real, in_imaginary, out_real, out_imaginary, scratch };

/// Indexed by Base.
using Bases = std::array<Address, 5>;

struct Place {
  Base base;
  /// Bytes after the base.
  i64 offset;
  Layout layout;

  [[nodiscard]] Address address(const Bases& bases) const { return bases[static_cast<int>(base)] + offset; }
};

/// A place of reals for a real array. A complex array has a second one, for its imaginary parts.
using Parts = std::vector<Place>;

}  // namespace papilio::fftw
