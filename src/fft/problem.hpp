// A Fourier transform that has been checked, whatever the device.
#pragma once

#include "papilio/fft.hpp"

namespace papilio {

struct FftProblem {
  /// Throws what is wrong with the arguments.
  FftProblem(const Layout& input, const FftOptions& given);

  /// The given options with nothing left implicit: `axes` lists every transformed axis, counted from 0, and
  /// `shape` has the length of each. `kind` applies to the last of them, and the others are complex.
  FftOptions options;
  /// The type of the arithmetic: complex64 for single-precision input, and complex128 for any other.
  Type complex;
  Layout result;

  /// The kind of the transform along `options.axes[index]`.
  [[nodiscard]] FftKind kind_of(std::size_t index) const {
    return index + 1 == options.axes.size() ? options.kind : FftKind::complex;
  }
};

}  // namespace papilio
