// Factors of lengths, and the cheapest radices for one.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "base/numbers.hpp"

namespace papilio::fft_planner {

/// In ascending order. There are none if n has a prime factor above `largest_prime`.
std::vector<i64> smooth_divisors(i64 n, int largest_prime);

/// The products of these primes from `min_length` up to the next power of two, in ascending order.
std::vector<i64> smooth_lengths(i64 min_length, std::span<const int> primes);

/// Real operations for each point of a butterfly, without its twiddles.
double operations_of(int radix);

/// Finds the radices, up to 16 or prime, whose costs have the least sum.
class RadixSearch {
 public:
  struct Found {
    double cost = 0;
    /// The largest first.
    std::vector<int> radices{};
  };

  explicit RadixSearch(std::function<double(int radix)> cost) : cost_(std::move(cost)) {}

  /// For a length whose prime factors are small.
  const Found& operator()(i64 length);

 private:
  std::function<double(int)> cost_;
  std::map<i64, Found> found_{{1, {}}};
};

}  // namespace papilio::fft_planner
