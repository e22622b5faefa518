// The vector routine of direct sums.
#pragma once

#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Cell x gets the sum of weights[j] * signal[offsets[j] + x], over j. It is added to `sums`, whose rounding
/// errors are kept in `errors`; or it sets them, if it is the first.
struct Sums {
  const void* signal;
  const int* offsets;
  const void* weights;
  i64 taps;
  /// A whole number of packets.
  i64 cells;
  void* sums;
  void* errors;
  bool first;
};

using SumRoutine = void (*)(const Sums& sums);

PAPILIO_FOR_EACH_ISA(template <class Real> SumRoutine sum_routine())

}  // namespace papilio::cpu
