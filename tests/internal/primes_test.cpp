// Number theory and plain modular arithmetic, against GMP.
#include "base/primes.hpp"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include "support/random.hpp"

namespace papilio::test {
namespace {

mpz_class number_of(const Uint256& x) { return mpz_class(x.to_string()); }

TEST(Primes, AreThoseOfGmp) {
  const auto check = [](const Uint256& n) {
    ASSERT_EQ(is_prime(n), mpz_probab_prime_p(number_of(n).get_mpz_t(), 30) != 0) << n;
  };
  for (u64 n = 0; n < 150000; ++n) check(n);
  for (int bits = 20; bits <= 255; bits += bits < 70 ? 1 : 37) {
    for (u64 below = 1; below < 400; below += 2) check((Uint256(1) << bits) - below);
  }
}

// Each passes the Miller-Rabin test to base 2, and has no small factor. The first two are squares.
TEST(Primes, LeaveOutStrongPseudoprimes) {
  for (const char* const text :
       {"1194649", "12327121", "1373653", "25326001", "2152302898747", "341550071728321",
        "3825123056546413051", "318665857834031151167461", "3317044064679887385961981"}) {
    EXPECT_FALSE(is_prime(Uint256::parse(text))) << text;
  }
}

TEST(Primes, HaveTheirLeastGenerators) {
  for (u64 p = 2; p < 2000; ++p) {
    if (!is_prime(p)) continue;
    const auto order = [&](u64 g) {
      u64 count = 1;
      for (u64 x = g; x != 1; x = x * g % p) ++count;
      return count;
    };
    u64 least = 1;
    while (order(least) != p - 1) ++least;
    ASSERT_EQ(least_generator(p), least) << p;
  }
}

// Only Pollard's rho finds the factors of these orders.
TEST(Primes, HaveGeneratorsWhereTheOrderHasLargeOrRepeatedFactors) {
  int found = 0;
  for (const u64 first : {257, 65537, 1000003, 1073741827}) {
    for (u64 second = first; second < first + 3000; second += 2) {
      for (const u64 small : {2, 4, 6, 12}) {
        const u64 p = small * first * second + 1;
        if (first * second > (u64{1} << 62) / small || !is_prime(second) || !is_prime(p)) continue;
        const Modular field(p);
        u64 least = 1;
        const auto generates = [&](u64 factor) {
          return (p - 1) % factor != 0 || field.power(least, (p - 1) / factor) != 1;
        };
        while (!generates(2) || !generates(3) || !generates(first) || !generates(second)) ++least;
        ASSERT_EQ(least_generator(p), least) << p;
        ++found;
      }
    }
  }
  EXPECT_GT(found, 100);
}

TEST(WordModulus, GivesRemaindersOfEveryWidth) {
  Random random(2);
  for (int round = 0; round < 200000; ++round) {
    const int bits = 2 + round % 63;
    const u64 top = u64{1} << (bits - 1);
    const u64 m = top + (round % 3 == 0 ? random.word() % top : round % 3 == 1 ? round / 3 % 2 : top - 1);
    const u64 high = random.one_in(2) ? m - 1 : random.word() % m;
    const u64 low = random.one_in(4) ? ~u64{0} : random.word();
    ASSERT_EQ(math::remainder(Modular(m).word(), high, low),
              static_cast<u64>((static_cast<__uint128_t>(high) << 64 | low) % m));
  }
}

}  // namespace
}  // namespace papilio::test
