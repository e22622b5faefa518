// The vector routine of dot products.
#pragma once

#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Sum k is that of factor * weights[j] * signal[k + j], over j below `taps`.
struct Dots {
  const void* signal;
  const void* weights;
  i64 taps;
  double factor;
  i64 cells;
  double* sums;
};

using DotRoutine = void (*)(const Dots& dots);

PAPILIO_FOR_EACH_ISA(template <class Real> DotRoutine dot_routine())

}  // namespace papilio::cpu
