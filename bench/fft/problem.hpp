// The Fourier transforms that are timed, and the arrays that we and the peers share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "papilio/papilio.hpp"
#include "peer.hpp"

namespace papilio::bench {

/// Out of place and unscaled, on dense arrays.
struct FftProblem {
  bool single;
  std::vector<int> lengths;
  bool real = false;
  bool inverse = false;
  int batch = 1;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::int64_t points() const;
  [[nodiscard]] Layout signal() const;
  [[nodiscard]] Layout spectrum() const;
  [[nodiscard]] FftPlan plan(const Device& device) const;
};

/// Smooth and prime lengths near each of these, and small multiples of mid-sized primes, in both directions.
std::vector<FftProblem> fft_sweep(bool single, const std::vector<int>& near);

class FftData {
 public:
  FftData(const FftProblem& problem, const Device& device, Stream stream = nullptr);

  /// Our transform, with its workspace.
  [[nodiscard]] Work ours(const FftPlan& plan);
  /// Throws unless the two give the same result, within the errors of both, at both ends of the output.
  void check(const Work& ours, const Peer& peer);

  FftProblem problem;
  Buffer<void> in;
  Buffer<void> out;

 private:
  /// Runs `work` on fresh input, since a peer may overwrite it.
  std::vector<double> sample_of(const Work& work);

  Stream stream_;
};

}  // namespace papilio::bench
