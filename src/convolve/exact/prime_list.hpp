// The primes of exact convolution, and their tables.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "convolve/exact/crt.hpp"
#include "network/network.hpp"

namespace papilio::recipe {

class ExactPrimes {
 public:
  /// The largest primes of the ring, float50 or word31, that have roots of unity of order 2^root_bits. They
  /// come largest first.
  ExactPrimes(RingId ring, int root_bits);
  /// The same, made once. There are under 20 such lists. Each depends only on its arguments, so two libraries
  /// in one process may each have their own.
  static ExactPrimes& of(RingId ring, int root_bits);

  [[nodiscard]] const std::vector<u64>& primes() const { return primes_; }
  /// The fewest primes, from the first on, whose product is at least 2^bits.
  [[nodiscard]] int count_for(double bits) const;
  /// A prime with its root of unity, or that root's inverse, for a network whose longest axis has this
  /// length.
  [[nodiscard]] Prime for_network(int index, i64 length, bool inverse) const;

  static constexpr i64 table_bytes = sizeof(math::exact::Prime<double>);
  /// An array of math::exact::Prime, of which at least `count` are filled in.
  const std::byte* tables(int count);

 private:
  template <class Number>
  void fill_table(int index);

  RingId ring_;
  std::vector<u64> primes_;
  std::mutex mutex_;
  std::unique_ptr<std::byte[]> tables_;
  int filled_ = 0;
};

}  // namespace papilio::recipe
