// Goldilocks' reductions, and the butterflies of complex numbers.
#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <numbers>

#include "papilio/kernel/ring/butterfly.hpp"
#include "papilio/kernel/ring/goldilocks.hpp"
#include "ring/complex.hpp"
#include "support/ntt_oracle.hpp"
#include "support/random.hpp"

namespace papilio::test {
namespace {

using math::Twiddled;
using math::u64;

constexpr u64 p = goldilocks.modulus;
constexpr u64 f = u64{1} << 32;
constexpr std::array<u64, 14> edges{0,     1,     2,     f - 1, f,     f + 1,       (f / 2) * f,
                                    p - f, p - 2, p - 1, p,     p + 1, ~u64{0} - 1, ~u64{0}};

TEST(GoldilocksWords, ReducesTheEndsOfItsLazyRange) {
  const math::GoldilocksWords ring({});
  for (const int high : {0, 1, 15, 111}) {
    for (const u64 low : edges) {
      EXPECT_EQ(ring.canonical(ring.reduce(kernel::detail::widen(low, high))),
                goldilocks.add(low % p, goldilocks.multiply(high, f - 1)));
    }
  }
}

TEST(GoldilocksLimbs, ReducesTheEndsOfItsLazyRange) {
  constexpr u64 top = (u64{1} << 62) - 1;
  constexpr std::array<u64, 6> limbs{0, 1, f - 1, f, top - (f - 1), top};
  using Lane = kernel::Packet<u64, 2>;
  const math::GoldilocksLimbs<Lane> ring({});
  for (const u64 a : limbs) {
    for (const u64 b : limbs) {
      const Lane word = ring.canonical(ring.reduce({kernel::broadcast<Lane>(a), kernel::broadcast<Lane>(b)}));
      EXPECT_EQ(word.lane(1), goldilocks.add(a, goldilocks.multiply(b, f)));
    }
  }
}

template <int R, class Float>
void check_complex_split() {
  using Value = math::Complex<Float>;
  Random random(R);
  const Array parts = random.array(type_of<Float>, {4, R});
  const auto at = [&](int row, int i) {
    return std::complex(parts.at(row * R + i), parts.at((row + 1) * R + i));
  };
  const auto narrow = [](std::complex<Real> z) { return Value{Float(z.real()), Float(z.imag())}; };
  int outputs = 0;
  math::split<R>(
      math::ComplexRing<Float>{}, Twiddled::all, [&](int i) { return narrow(at(2, i)); },
      [&](int i) { return narrow(at(0, i)); },
      [&](int k, Value value) {
        std::complex<Real> sum = 0;
        for (int i = 0; i < R; ++i) {
          sum += at(0, i) * at(2, i) * std::polar<Real>(1, -2 * std::numbers::pi_v<Real> * (i * k % R) / R);
        }
        EXPECT_LE(std::abs(sum - std::complex<Real>(value.re, value.im)),
                  R * std::numeric_limits<Float>::epsilon())
            << "radix " << R << ", output " << k;
        outputs |= 1 << k;
      });
  EXPECT_EQ(outputs, (1 << R) - 1);
}

template <int... Radices>
void check_complex_splits() {
  (check_complex_split<Radices, float>(), ...);
  (check_complex_split<Radices, double>(), ...);
}

TEST(ComplexRing, ButterfliesAreTransformsOfTheirRadix) { check_complex_splits<2, 3, 4, 5, 8, 16>(); }

}  // namespace
}  // namespace papilio::test
