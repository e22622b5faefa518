// Number theory: primality, generators and roots of unity.
#include "base/primes.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace papilio {
namespace {

/// Factors below this are found by trial division.
constexpr u64 trial_limit = 256;

u64 remainder_of(Uint256 n, u64 divisor) { return divide(n, divisor); }

/// The Miller-Rabin test to base 2.
bool is_strong_probable_prime(const Modular& ring) {
  const Uint256 minus_one = ring.modulus() - 1;
  const int twos = trailing_zeros(minus_one);
  Uint256 x = ring.power(2, minus_one >> twos);
  if (x == 1) return true;
  for (int round = 1; round < twos && x != minus_one; ++round) x = ring.multiply(x, x);
  return x == minus_one;
}

/// The Jacobi symbol (a / n), for odd n.
int jacobi(u64 a, Uint256 n) {
  int sign = 1;
  while (a != 0) {
    const u64 low = n.words[0] % 8;
    for (; a % 2 == 0; a /= 2) sign = low == 3 || low == 5 ? -sign : sign;
    if (a % 4 == 3 && low % 4 == 3) sign = -sign;
    const u64 rest = remainder_of(n, a);
    n = std::exchange(a, rest);
  }
  return n == 1 ? sign : 0;
}

bool is_square(const Uint256& n) {
  Uint256 rest = n;
  Uint256 root = 0;
  for (Uint256 bit = Uint256(1) << 254; bit != 0; bit = bit >> 2) {
    const bool fits = rest >= root + bit;
    if (fits) rest = rest - (root + bit);
    root = (root >> 1) + (fits ? bit : 0);
  }
  return rest == 0;
}

/// The extra strong Lucas test, with Q = 1 and the least P from 3 whose P^2 - 4 has Jacobi symbol -1. It
/// needs only V, by the ladder V(2 k) = V(k)^2 - 2 and V(2 k + 1) = V(k) V(k + 1) - P.
bool is_lucas_probable_prime(const Modular& ring) {
  const Uint256& n = ring.modulus();
  if (is_square(n)) return false;  // It has no such P.
  u64 p = 3;
  for (int symbol = 0; (symbol = jacobi(p * p - 4, n)) != -1; ++p) {
    if (symbol == 0) return false;
  }
  const auto product_less = [&](const Uint256& a, const Uint256& b, u64 c) {
    return ring.add(ring.multiply(a, b), n - c);
  };
  const int twos = trailing_zeros(n + 1);
  const Uint256 odd = (n + 1) >> twos;
  Uint256 v = 2;
  Uint256 next = p;
  for (int bit = bit_width(odd) - 1; bit >= 0; --bit) {
    const bool set = (odd >> bit).words[0] % 2 != 0;
    (set ? v : next) = product_less(v, next, p);
    (set ? next : v) = set ? product_less(next, next, 2) : product_less(v, v, 2);
  }
  // (P^2 - 4) U(k) = 2 V(k + 1) - P V(k), so U(k) is 0 where those two are equal.
  if ((v == 2 || v == n - 2) && ring.multiply(v, p) == ring.add(next, next)) return true;
  for (int round = 1; round < twos; ++round, v = product_less(v, v, 2)) {
    if (v == 0) return true;
  }
  return false;
}

/// A proper factor of a composite n, by Pollard's rho with Floyd's cycle finding. It takes about n^(1/4)
/// steps.
u64 find_factor(u64 n) {
  constexpr int steps_for_a_gcd = 32;
  const math::WordModulus m = Modular(n).word();
  for (u64 constant = 1;; ++constant) {
    const auto advance = [&](u64 x) { return math::add(m, math::multiply(m, x, x), constant); };
    u64 slow = 2;
    u64 fast = 2;
    u64 factor = 1;
    while (factor == 1) {
      u64 product = 1;
      for (int step = 0; step < steps_for_a_gcd; ++step) {
        slow = advance(slow);
        fast = advance(advance(fast));
        const u64 next = math::multiply(m, product, math::subtract(m, slow, fast));
        if (next == 0) {
          factor = n;
          break;
        }
        product = next;
      }
      if (const u64 common = std::gcd(product, n); common > 1) return common;
    }
  }
}

void add_prime_factors(u64 n, std::set<u64>& factors) {
  for (u64 trial = 2; trial < trial_limit; ++trial) {
    for (; n % trial == 0; n /= trial) factors.insert(trial);
  }
  if (n == 1) return;
  if (is_prime(n)) {
    factors.insert(n);
    return;
  }
  const u64 factor = find_factor(n);
  add_prime_factors(factor, factors);
  add_prime_factors(n / factor, factors);
}

}  // namespace

// The Baillie-PSW test.
bool is_prime(const Uint256& n) {
  if (n < 2) return false;
  for (u64 trial = 2; trial < trial_limit; ++trial) {
    if (n < trial * trial) return true;
    if (remainder_of(n, trial) == 0) return false;
  }
  const Modular ring(n);
  return is_strong_probable_prime(ring) && is_lucas_probable_prime(ring);
}

u64 least_generator(u64 prime) {
  std::set<u64> factors;
  add_prime_factors(prime - 1, factors);
  const Modular field(prime);
  u64 candidate = 1;
  while (std::ranges::any_of(factors,
                             [&](u64 factor) { return field.power(candidate, (prime - 1) / factor) == 1; }))
    ++candidate;
  return candidate;
}

u64 least_non_residue(const Modular& field) {
  u64 candidate = 2;
  while (jacobi(candidate, field.modulus()) != -1) ++candidate;
  return candidate;
}

// The roots of this order are the odd powers of `root`. The second half of those are the negatives of the
// first.
u64 least_root_like(const Modular& field, u64 root, i64 order) {
  const math::WordModulus& m = field.word();
  const u64 square = math::multiply(m, root, root);
  u64 least = root;
  for (i64 i = 0; i < order / 4; ++i, root = math::multiply(m, root, square))
    least = std::min({least, root, m.value - root});
  return least;
}

}  // namespace papilio
