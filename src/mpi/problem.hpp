// Each kind of plan as a checked problem and an algorithm. Every rank finds the same from the global shapes.
#pragma once

#include <functional>
#include <span>

#include "mpi/runner.hpp"

namespace papilio::mpi {

struct Problem {
  Layout result;
  /// The last axis holds the words of one number, which the default boxes keep together.
  bool has_words = false;
  /// For a result that has a cell.
  std::function<void(Runner& runner, std::span<const Array> in, const Array& out, bool inverse)> algorithm{};
};

Problem fft_problem(const Layout& in, const FftOptions& options);
Problem ntt_problem(const Layout& in, const NttOptions& options);
Problem lde_problem(const Layout& in, i64 blowup, const LdeOptions& options);
Problem convolution_problem(const Layout& a, const Layout& b, const ConvolutionOptions& options);

}  // namespace papilio::mpi
