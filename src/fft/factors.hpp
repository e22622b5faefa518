// Factors of lengths, and the cheapest radices for one.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/numbers.hpp"

namespace papilio::fft_planner {

/// All divisors of n in ascending order, or none if n has a prime factor above `largest_prime`.
std::vector<i64> smooth_divisors(i64 n, int largest_prime);

/// The prime factors of n in ascending order, each as often as it divides n.
std::vector<i64> prime_factors(i64 n);

/// The products of 2 and these primes, from `min_length` up to the next power of two, in ascending order.
std::vector<i64> smooth_lengths(i64 min_length, std::span<const int> primes);

/// Real operations for each point of a butterfly, without its twiddles. A fused multiply-add counts as one.
double operations_of(int radix);

/// Factors a length into the radices whose costs have the least sum, by dynamic programming. A radix is at
/// most 16, or 32 if that is allowed, or else a prime.
class RadixSearch {
 public:
  struct Found {
    double cost = 0;
    /// How many radices there are, the largest, and the one that the search took off first.
    int count = 0;
    int largest = 1;
    int taken = 1;
  };

  explicit RadixSearch(std::function<double(int radix)> cost, bool allows_32 = false)
      : cost_(std::move(cost)), allows_32_(allows_32) {}

  /// The length's prime factors must be small, since they are found by trial division.
  Found operator()(i64 length);
  /// In descending order.
  std::vector<int> radices(i64 length);

 private:
  std::function<double(int)> cost_;
  bool allows_32_;
  /// By ascending length.
  std::vector<std::pair<i64, Found>> found_;
};

}  // namespace papilio::fft_planner
