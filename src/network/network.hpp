// A butterfly network as plain data: its steps, and the passes through memory that hold them.
#pragma once

#include <cstddef>
#include <ostream>
#include <span>
#include <vector>

#include "base/uint256.hpp"
#include "ring/butterfly.hpp"
#include "ring/facts.hpp"

namespace papilio::recipe {

/// A field, and the numbers of a transform in it.
struct Prime {
  Uint256 modulus;
  /// Its order is the length of the longest axis.
  Uint256 root = 1;
  /// Splits multiply input j by shift^j, and merges so multiply output j.
  Uint256 shift = 1;
  /// The factor of the step whose twiddles are `all`.
  Uint256 scale = 1;
};

/// One split of every block of an axis. Run backwards, the steps are merges.
struct Step {
  int radix = 2;
  /// Points between the inputs of a butterfly, in the row-major array of all axes.
  i64 stride = 1;
  /// How many blocks the axis has been split into before this step. Each has its own twiddles.
  i64 blocks = 1;
  /// The axis is taken modulo X^n - i, where it holds 2 n real points, and not modulo X^n - 1.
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

  /// For a field: one, or those of a list.
  std::vector<Prime> primes{};

  /// Appends an axis, inside those before it. It may start as several blocks.
  void add_axis(std::span<const int> radices, bool right_angle, i64 blocks = 1);
  /// Appends one that is not transformed.
  void add_batch(i64 extent);

  [[nodiscard]] std::span<const Step> steps_of(const Pass& pass) const {
    return std::span(steps).subspan(pass.first, pass.count);
  }
  /// The length of the transforms that a pass does.
  [[nodiscard]] i64 length_of(const Pass& pass) const;
  /// Points between the elements of one of them.
  [[nodiscard]] i64 stride_of(const Pass& pass) const;
  [[nodiscard]] i64 longest_axis() const;
  /// The power of the network's roots that gives the ring's fixed ones.
  [[nodiscard]] int root_exponent() const;
};

/// Radices of at most 2^`max_bits` that multiply to 2^`bits`: as few as can be, the smallest first.
std::vector<int> binary_radices(int bits, int max_bits);

std::ostream& operator<<(std::ostream& stream, const Network& network);

}  // namespace papilio::recipe
