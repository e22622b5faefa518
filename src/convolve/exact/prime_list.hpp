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
  /// The ring is float50 or word31. The primes come largest first.
  ExactPrimes(RingId ring, std::vector<u64> primes);

  [[nodiscard]] const std::vector<u64>& primes() const { return primes_; }
  /// For a network whose longest axis has this length.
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
