// The vector routines of direct sums.
#pragma once

#include "device/cpu/instruction_sets.hpp"

namespace papilio::cpu {

/// Cell x gets the sum over j of weights[j] * signal[offsets[j] + x]. The `first` piece of a filter sets
/// `sums`. Later ones add to them, and keep the rounding errors of that in `errors`.
struct Sums {
  const void* signal;
  const int* offsets;
  const void* weights;
  i64 taps;
  /// The packets of cells, and how many numbers lie from one to the next in the signal and in the sums.
  i64 packets;
  i64 signal_step;
  i64 sum_step;
  void* sums;
  void* errors;
  bool first;
  /// If not 0, each cell has weights of its own: that of cell x is weights[j * weight_step + x].
  i64 weight_step = 0;
};

struct SumRoutines {
  void (*sum)(const Sums& sums);
  /// The largest magnitude in whole packets of numbers, NaNs apart.
  double (*peak)(const void* numbers, i64 count);
};

PAPILIO_FOR_EACH_ISA(template <class Real> SumRoutines sum_routines())

}  // namespace papilio::cpu
