// The vector routines that take a tile to its spectrum and back.
#pragma once

#include "network/cpu/routines.hpp"

namespace papilio::cpu {

/// The steps of a convolution's tile.
struct TileRoutines {
  int lanes;
  StepRoutines (*step)(int radix, math::Twiddled twiddled);
  /// The last step, of stride 1. `spectrum` does it for a filter, and leaves an order that only `filter`
  /// reads. `filter` does it for a signal, multiplies by that spectrum, and undoes the step.
  StepRoutine spectrum;
  StepRoutine filter;
  /// Multiplies by a spectrum that is laid out as the points are, and mirrors the products: it swaps their
  /// real and imaginary parts, so that the way back can use the forward twiddles.
  StepRoutine product;
  /// For complex points: undoes the last step of a spectrum that `spectrum` has laid out, and mirrors it.
  StepRoutine inverse = nullptr;
};

PAPILIO_FOR_EACH_ISA(template <class Real> TileRoutines complex_routines())

}  // namespace papilio::cpu
