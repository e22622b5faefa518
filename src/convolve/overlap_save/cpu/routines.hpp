// The vector routines that take a tile to its spectrum and back.
#pragma once

#include "network/cpu/routines.hpp"

namespace papilio::cpu {

/// The steps of a convolution's tile.
struct TileRoutines {
  int lanes;
  StepRoutines (*step)(int radix, math::Twiddled twiddled);
  /// The last step, of stride 1, leaves the spectrum in an order that only `filter` reads.
  StepRoutine spectrum;
  StepRoutine filter;
  /// Multiplies by a spectrum that lies as the points do, and mirrors them.
  StepRoutine product;
};

PAPILIO_FOR_EACH_ISA(template <class Real> TileRoutines complex_routines())

}  // namespace papilio::cpu
