// The vector routines of an interpolation of real numbers.
#pragma once

#include "convolve/interpolate/block.hpp"
#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Each takes aligned numbers, whose count fills whole packets.
struct InterpolationRoutines {
  /// Turns the NaNs among the values into zeros, and writes the presence. Returns what it has math::Seen.
  unsigned (*split)(void* values, void* presence, i64 count);
  /// Turns sums into cells, and sets a bit for each that needs math::sum_present_terms.
  void (*divide)(const math::Division& division, void* sums, const void* weights, i64 count, u64* unsure);
};

PAPILIO_FOR_EACH_ISA(template <class Real> InterpolationRoutines interpolation_routines())

}  // namespace papilio::cpu
