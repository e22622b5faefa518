// The laws of each ring, and the butterflies over it.
#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <numbers>

#include "math/butterfly.hpp"
#include "math/complex.hpp"
#include "math/goldilocks.hpp"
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

// A field under test gives its Ring, and `pack` and `unpack` between its values and one word for each lane.

struct Words {
  using Ring = math::GoldilocksWords;
  static constexpr int lanes = 1;
  static u64 pack(const std::array<u64, lanes>& words) { return words[0]; }
  static std::array<u64, lanes> unpack(u64 value) { return {value}; }
};

struct Limbs {
  static constexpr int lanes = 2;
  using Lane = kernel::Packet<u64, lanes>;
  using Ring = math::GoldilocksLimbs<Lane>;
  static Lane pack(const std::array<u64, lanes>& words) { return kernel::load_unaligned<Lane>(words.data()); }
  static std::array<u64, lanes> unpack(Lane value) {
    std::array<u64, lanes> words{};
    kernel::store_unaligned(words.data(), value);
    return words;
  }
};

template <class Field>
class FieldLaws : public testing::Test {
 protected:
  using Row = std::array<u64, Field::lanes>;
  using Value = typename Field::Ring::Value;

  /// Mostly edges, which drive lazy sums to the ends of their range.
  Row draw() {
    Row row{};
    for (u64& word : row) word = random.one_in(8) ? random.word() : random.pick(edges);
    return row;
  }

  Row residues(Value value) const { return Field::unpack(ring.canonical(value)); }

  template <int R>
  void check_butterflies(bool merges) {
    const u64 root = goldilocks.power(2, 192 / R);
    for (int round = 0; round < 1000; ++round) {
      std::array<Row, R> x{};
      std::array<Row, R> w{};
      std::array<Row, R> out{};
      for (int i = 0; i < R; ++i) {
        // Equal inputs make the largest sums.
        x[i] = i > 0 && round % 2 == 0 ? x[i - 1] : draw();
        w[i] = i > 0 && round % 2 == 0 ? w[i - 1] : draw();
      }
      const auto twiddled = static_cast<Twiddled>(round % 3);
      const auto twiddle = [&](int i) { return Field::pack(w[i]); };
      const auto load = [&](int i) { return Field::pack(x[i]); };
      const auto store = [&](int i, Value value) { out[i] = residues(value); };
      merges ? math::merge<R>(ring, twiddled, twiddle, load, store)
             : math::split<R>(ring, twiddled, twiddle, load, store);

      for (int lane = 0; lane < Field::lanes; ++lane) {
        const auto times_twiddle = [&](bool used, int i, u64 word) {
          return goldilocks.multiply(word, used && math::is_twiddled(twiddled, i) ? w[i][lane] : 1);
        };
        std::array<u64, R> inputs{};
        for (int i = 0; i < R; ++i) inputs[i] = times_twiddle(!merges, i, x[i][lane]);
        for (int k = 0; k < R; ++k) {
          const u64 sum = evaluate(goldilocks, inputs, goldilocks.power(root, k));
          ASSERT_EQ(out[k][lane], times_twiddle(merges, k, sum)) << "radix " << R << ", round " << round;
        }
      }
    }
  }

  typename Field::Ring ring;
  Random random{1};
};

using Fields = testing::Types<Words, Limbs>;
TYPED_TEST_SUITE(FieldLaws, Fields);

TYPED_TEST(FieldLaws, OperationsAgreeWithTheIntegersModuloP) {
  const auto& ring = this->ring;
  const auto finish = [&](const auto& lazy) { return this->residues(ring.reduce(ring.lead(lazy))); };
  for (int round = 0; round < 20000; ++round) {
    const auto a = this->draw();
    const auto b = this->draw();
    const auto x = TypeParam::pack(a);
    const auto y = TypeParam::pack(b);
    for (int lane = 0; lane < TypeParam::lanes; ++lane) {
      const u64 product = goldilocks.multiply(a[lane], b[lane]);
      ASSERT_EQ(this->residues(x)[lane], a[lane] % p);
      ASSERT_EQ(this->residues(ring.product(x, y))[lane], product);
      ASSERT_EQ(finish(ring.multiply(x, y))[lane], product);
      ASSERT_EQ(finish(ring.add(ring.lift(x), ring.lift(y)))[lane], goldilocks.add(a[lane] % p, b[lane] % p));
      ASSERT_EQ(finish(ring.subtract(ring.lift(x), ring.multiply(x, y)))[lane],
                goldilocks.add(a[lane] % p, (p - product) % p));
    }
  }
}

TYPED_TEST(FieldLaws, ButterfliesAreTransformsOfTheirRadix) {
  for (const bool merges : {false, true}) {
    math::static_for<5, 1>([&](auto bits) { this->template check_butterflies<1 << bits>(merges); });
  }
}

TEST(GoldilocksWords, ReducesTheEndsOfItsLazyRange) {
  const math::GoldilocksWords ring;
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
  const Limbs::Ring ring;
  for (const u64 a : limbs) {
    for (const u64 b : limbs) {
      const auto words =
          Limbs::unpack(ring.canonical(ring.reduce({Limbs::pack({a, b}), Limbs::pack({b, a})})));
      EXPECT_EQ(words[0], goldilocks.add(a, goldilocks.multiply(b, f)));
      EXPECT_EQ(words[1], goldilocks.add(b, goldilocks.multiply(a, f)));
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
