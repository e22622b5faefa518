// What the checks share: device arrays, random numbers, and a reading of numbers that owes nothing to the
// layer.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <memory>
#include <random>
#include <vector>

#include "target.hpp"

namespace papilio::kernel_test {

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values)
      : size_(values.size()), memory_(allocate(size_ * sizeof(T))) {
    copy(data(), values.data(), size_ * sizeof(T));
  }
  /// Every byte starts as `untouched`.
  explicit DeviceArray(std::size_t size) : size_(size), memory_(allocate(size * sizeof(T))) {
    const std::vector<unsigned char> junk(size * sizeof(T), untouched);
    copy(data(), junk.data(), junk.size());
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(size_);
    copy(values.data(), data(), size_ * sizeof(T));
    return values;
  }

  static constexpr unsigned char untouched = 0x5a;

 private:
  struct Release {
    void operator()(void* memory) const { release(memory); }
  };
  std::size_t size_;
  std::unique_ptr<void, Release> memory_;
};

/// One sequence for the whole program, so that --gtest_repeat tries new cases.
inline u64 random_word() {
  static std::mt19937_64 generator(1);
  return generator();
}
inline int random_below(int end) { return int(random_word() % end); }

template <class T>
T from_bits(u64 bits) {
  return std::bit_cast<T>(k::detail::Bits<T>(bits));
}
template <class T>
u64 bits_of(T x) {
  return std::bit_cast<k::detail::Bits<T>>(x);
}

inline double exact(double x) { return x; }
inline double exact(Half x) {
  const int exponent = x.bits() >> 10 & 31;
  const int fraction = x.bits() & 1023;
  double magnitude = exponent == 0 ? fraction * 0x1p-24 : (1024 + fraction) * 0x1p-25 * (1U << exponent);
  if (exponent == 31) magnitude = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  return x.bits() >> 15 != 0 ? -magnitude : magnitude;
}

/// The same bits, or both NaN.
template <class T>
bool identical(T a, T b) {
  if constexpr (k::detail::Floating<T>) {
    if (std::isnan(exact(a))) return std::isnan(exact(b));
  }
  return bits_of(a) == bits_of(b);
}

/// IEEE 754's minimumNumber and maximumNumber.
template <bool Greater, class T>
T extreme(T a, T b) {
  if constexpr (k::detail::Floating<T>) {
    if (std::isnan(exact(a))) return b;
    if (exact(a) == exact(b)) return std::signbit(exact(a)) == Greater ? b : a;
  }
  return (Greater ? b > a : b < a) ? b : a;
}

}  // namespace papilio::kernel_test
