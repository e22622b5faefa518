// Arithmetic modulo a prime in 128-bit integers, and the check of a transform by its definition.
#pragma once

#include <algorithm>

#include "support.hpp"

namespace papilio::kernel_test {

struct Modulo {
  __extension__ using Wide = unsigned __int128;
  u64 p;

  [[nodiscard]] u64 add(u64 a, u64 b) const { return u64((Wide{a} + b) % p); }
  [[nodiscard]] u64 multiply(u64 a, u64 b) const { return u64(Wide{a} * b % p); }
  [[nodiscard]] u64 power(u64 x, u64 exponent) const {
    return exponent == 0 ? 1 : multiply(exponent % 2 == 0 ? 1 : x, power(multiply(x, x), exponent / 2));
  }
  /// The ends of the range, among ordinary residues.
  [[nodiscard]] u64 random() const {
    const u64 edges[] = {0, 1, p - 1, p - 2, p / 2, 0xffffffff % p};
    return random_below(3) == 0 ? edges[random_below(6)] : random_word() % p;
  }
};

template <FieldName Name, int Points, int Lanes>
void check_transforms() {
  using Word = WordIn<Name>;
  const Modulo m{primes[int(Name)]};
  const int lines = Lanes > 0 ? 64 / Lanes : 64;
  std::vector<Word> input(512 * lines);
  std::ranges::generate(input, [&] { return m.random(); });
  std::fill_n(input.begin(), 512, m.p - 1);
  const DeviceArray on_device(input);
  const DeviceArray<Transformed<Word>> results(lines);
  run(TransformJob<Name, Points, Lanes>{on_device.data(), results.data()}, {2});

  const Word* x = input.data();
  for (const Transformed<Word>& out : results.read()) {
    const int n = Points * out.lanes;
    ASSERT_TRUE(n >= Points && n <= 512);
    const u64 root = m.power(generators[int(Name)], (m.p - 1) / n);
    const auto value_at = [&](const Word* coefficients, int place) {
      int k = Lanes == 1 ? place : 0;
      for (int bit = 1; Lanes != 1 && bit < n; bit *= 2) k = 2 * k + ((place & bit) != 0 ? 1 : 0);
      const u64 point = m.power(root, k);
      u64 sum = 0;
      for (int j = n - 1; j >= 0; --j) sum = m.add(m.multiply(sum, point), coefficients[j]);
      return sum;
    };
    for (int place = 0; place < n; ++place) {
      ASSERT_EQ(out.forward[place], value_at(x, place)) << place;
      ASSERT_LT(out.inverse[place], m.p);
      ASSERT_EQ(value_at(out.inverse, place), x[place]) << place;
    }
    x += 512;
  }
}

}  // namespace papilio::kernel_test
