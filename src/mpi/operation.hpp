// Checks the arguments of each kind of distributed plan, and gives its algorithm. These depend only on the
// global shapes, so every rank finds the same.
#pragma once

#include <functional>
#include <span>

#include "mpi/runner.hpp"

namespace papilio::mpi {

struct DistributedOperation {
  Layout result;
  /// The last axis holds the words of one number, which the default boxes keep together.
  bool has_words = false;
  /// Runs the passes. It is called only for a result that has a cell.
  std::function<void(Runner& runner, std::span<const Array> in, const Array& out, bool inverse)> algorithm{};
};

DistributedOperation fft_operation(const Layout& in, const FftOptions& options);
DistributedOperation ntt_operation(const Layout& in, const NttOptions& options);
DistributedOperation lde_operation(const Layout& in, i64 blowup, const LdeOptions& options);
DistributedOperation convolution_operation(const Layout& a, const Layout& b,
                                           const ConvolutionOptions& options);

}  // namespace papilio::mpi
