// A butterfly network as plain data: its steps, and the passes through memory that hold them.
//
// NTTs and convolutions use it, since they need no spectrum in natural order. Run forwards, its steps are
// splits (Cooley-Tukey butterflies), and take natural order to bit-reversed order in place. Run backwards,
// they are merges (Gentleman-Sande butterflies), and take bit-reversed order to natural order. See
// ring/butterfly.hpp.
#pragma once

#include <cstddef>
#include <ostream>
#include <span>
#include <vector>

#include "base/uint256.hpp"
#include "papilio/kernel/ring/butterfly.hpp"
#include "ring/facts.hpp"

namespace papilio::recipe {

/// A prime field, and the constants of a transform in it.
struct Prime {
  Uint256 modulus;
  /// A root of unity whose order is the length of the longest axis.
  Uint256 root = 1;
  /// The coset's shift. Splits multiply input j by shift^j, and merges multiply output j by it.
  Uint256 shift = 1;
  /// A factor of all results, such as 1 / n. The step whose twiddles are Twiddled::all applies it.
  Uint256 scale = 1;
};

/// One split of every block of an axis. Run backwards, the steps are merges.
struct Step {
  int radix = 2;
  /// Points between the inputs of a butterfly, in the row-major array of all axes.
  i64 stride = 1;
  /// How many blocks the axis has been split into before this step. Each has its own twiddles.
  i64 blocks = 1;
  /// Right-angle convolution: 2 n real points x are held as the n complex points x[j] + i x[j + n], and the
  /// axis is taken modulo X^n - i in place of X^n - 1.
  bool right_angle = false;
  math::Twiddled twiddled = math::Twiddled::none;
};

/// Consecutive steps that are done on one tile while it is in cache or shared memory.
struct Pass {
  std::size_t first = 0;
  std::size_t count = 0;
  /// How many independent transforms a tile holds side by side.
  i64 width = 1;
  /// This pass and the next share a launch, and meet in cache.
  bool chained = false;
  /// This many tiles, whose points differ in their highest bits, are done together: by one task on a CPU, and
  /// by neighbouring blocks on a GPU.
  i64 together = 1;
};

struct Network {
  RingId ring = rings::complex64;
  i64 points = 1;
  std::vector<Step> steps{};
  std::vector<Pass> passes{};

  /// A field has one prime, or several that each transform their own data. Complex rings have none.
  std::vector<Prime> primes{};

  /// Appends an axis, inside those before it. With `blocks` above 1, it counts as already split into so many.
  void add_axis(std::span<const int> radices, bool right_angle, i64 blocks = 1);
  /// Appends an innermost axis that is not transformed.
  void add_batch(i64 extent);

  [[nodiscard]] std::span<const Step> steps_of(const Pass& pass) const {
    return std::span(steps).subspan(pass.first, pass.count);
  }
  /// The length of the transforms that a pass does.
  [[nodiscard]] i64 length_of(const Pass& pass) const;
  /// The points between the elements of one of those transforms.
  [[nodiscard]] i64 stride_of(const Pass& pass) const;
  [[nodiscard]] i64 longest_axis() const;
  /// The odd e for which the network's root of order 16 (or `points`, if less), to the power e, is the root
  /// that the ring's butterflies have built in. See math::place.
  [[nodiscard]] int root_exponent() const;
};

/// Radices of at most 2^`max_bits` that multiply to 2^`bits`: as few as can be, the smallest first.
std::vector<int> binary_radices(int bits, int max_bits);

std::ostream& operator<<(std::ostream& stream, const Network& network);

}  // namespace papilio::recipe
