// Plans products of polynomials.
#include "ntt/product.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/primes.hpp"
#include "ntt/elementwise/cells.hpp"

namespace papilio::ntt_planner {
namespace {

/// The planes' primes have roots of this order, which no memory outgrows.
constexpr int plane_root_bits = 36;

/// The largest primes k 2^36 + 1 under 2^bits. The product of the first `count` exceeds 2^(bits count - 1).
detail::FieldPointer plane_primes(int bits) {
  std::vector<u64> primes;
  for (u64 multiple = power_of_two(bits - plane_root_bits) - 1; primes.size() < math::max_planes;
       --multiple) {
    if (is_prime((multiple << plane_root_bits) + 1)) primes.push_back((multiple << plane_root_bits) + 1);
  }
  return detail::field_of_list(primes);
}

/// Primes of 50 bits suit the ring on doubles, and those of 60 bits the ring on words with the most room.
const detail::FieldData& plane_field(int bits) {
  static const detail::FieldPointer in_doubles = plane_primes(50);
  static const detail::FieldPointer in_words = plane_primes(60);
  return bits == 50 ? *in_doubles : *in_words;
}

recipe::Prime prime_for(const detail::PrimeData& prime, i64 length, bool negacyclic) {
  return {prime.modular.modulus(), prime.root_of(length), negacyclic ? prime.root_of(2 * length) : 1};
}

}  // namespace

void check_product_lengths(i64 a_length, i64 b_length) {
  if (log2_up(std::max(a_length, b_length)) >= plane_root_bits) {
    fail(ErrorCode::invalid_value, "the lengths are ", a_length, " and ", b_length,
         ", but must be at most 2^", plane_root_bits - 1);
  }
}

Product plan_product(const detail::FieldData* field, int input_bits, i64 a_length, i64 b_length, Wrap wrap,
                     const Machine& machine) {
  Product product{};
  product.wraps = wrap != Wrap::none && a_length > 1 && is_power_of_two(a_length);
  product.length = product.wraps ? a_length : power_of_two(std::max(1, log2_up(a_length + b_length - 1)));
  const bool negacyclic = product.wraps && wrap == Wrap::negacyclic;
  product.in_planes =
      field == nullptr || std::ranges::any_of(field->primes, [&](const detail::PrimeData& prime) {
        return !prime.has_root(product.length * (negacyclic ? 2 : 1));
      });
  if (!product.in_planes) {
    for (const detail::PrimeData& prime : field->primes)
      product.primes.push_back(prime_for(prime, product.length, negacyclic));
    return product;
  }

  // A coefficient is a signed sum of at most min(a_length, b_length) products below 2^(2 input_bits). The
  // explicit CRT needs it within a quarter of the primes' product Q, so Q must reach 2^bits. One more bit
  // covers what the primes fall short of their powers of two.
  const int prime_bits = machine.has_fma ? 50 : 60;
  const int bits = 2 * input_bits + log2_up(std::min(a_length, b_length)) + 2;
  const auto primes = std::span(plane_field(prime_bits).primes).first(divide_up(bits + 1, prime_bits));
  for (const detail::PrimeData& prime : primes) {
    recipe::Prime& made = product.primes.emplace_back(prime_for(prime, product.length, negacyclic));
    for (const detail::PrimeData& other : primes) {
      if (&other != &prime)
        made.scale = prime.modular.multiply(made.scale, prime.modular.reduce(other.modular.modulus()));
    }
    made.scale = prime.modular.inverse(made.scale);
  }
  return product;
}

}  // namespace papilio::ntt_planner
