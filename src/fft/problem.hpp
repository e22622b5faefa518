// A Fourier transform that has been checked, whatever the device.
#pragma once

#include "papilio/fft.hpp"

namespace papilio {

/// Whether it is a cosine or a sine transform.
inline bool is_trig(FftKind kind) { return kind >= FftKind::dct1; }

struct FftProblem {
  /// Throws what is wrong with the arguments.
  FftProblem(const Layout& input, const FftOptions& given);

  /// The given options with nothing left implicit: `axes` lists every transformed axis, counted from 0, and
  /// `shape` has the length of each. `kinds` has the kind of each, and `kind` that of the last.
  FftOptions options;
  /// The type of the arithmetic: complex64 for single-precision input, and complex128 for any other.
  Type complex;
  /// It is dense, whatever `options.out_strides` is.
  Layout result;
};

}  // namespace papilio
