// The conventions of each field.
#include "support/known_field.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <stdexcept>

namespace papilio::test {
namespace {

struct Convention {
  std::string_view name;
  const char* prime;
  std::uint64_t shift;
  /// Of the greatest order. Zero stands for the power of the shift that has it.
  std::uint64_t root;
};

constexpr std::array<Convention, 7> conventions{{
    {"goldilocks", "0xffffffff00000001", 7, 1753635133440165772},
    {"goldilocks-plonky2", "0xffffffff00000001", 14293326489335486720U, 7277203076849721926},
    {"babybear", "0x78000001", 31, 440564289},
    {"babybear-risc0", "0x78000001", 3, 137},
    {"koalabear", "0x7f000001", 3, 1791270792},
    {"bn254", "0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001", 5, 0},
    {"bls12-381", "0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001", 7, 0},
}};

bool is_under(const Uint256& x, int bits) { return shifted_right(x, bits) == 0; }

}  // namespace

KnownField::Prime::Prime(const Uint256& prime, const Uint256& base) : modulus(prime), shift(base) {
  Uint256 odd = plus(prime, -1);
  for (; odd.words[0] % 2 == 0; odd = shifted_right(odd, 1)) ++two_adicity;
  root = modulus.power(base, odd);
}

KnownField::KnownField(const char* name) : KnownField(Kind::named, name, false) {
  const auto* convention = std::ranges::find(conventions, name_, &Convention::name);
  if (convention == conventions.end()) throw std::invalid_argument("the tests know no field " + name_);
  Prime& prime = primes_.emplace_back(number(convention->prime), convention->shift);
  if (convention->root != 0) prime.root = convention->root;
  wide_ = prime.modulus.words() > 1;
}

KnownField KnownField::of(const Uint256& prime) {
  KnownField field(Kind::prime, decimal(prime), !is_under(prime, 62));
  field.primes_.emplace_back(prime, field.wide_ ? least_non_residue(prime) : least_generator(prime.words[0]));
  return field;
}

KnownField KnownField::of_list(const std::vector<Uint256>& primes) {
  KnownField field(Kind::list, "", false);
  for (const Uint256& prime : primes) {
    field.name_ += decimal(prime) + ",";
    field.primes_.emplace_back(prime, least_generator(prime.words[0]));
  }
  return field;
}

KnownField KnownField::modulo(const Uint256& number) {
  KnownField ring(Kind::number, decimal(number), !is_under(plus(number, -1), 64));
  ring.primes_.emplace_back(number, 1);
  return ring;
}

int KnownField::two_adicity() const { return std::ranges::min(primes_, {}, &Prime::two_adicity).two_adicity; }

Uint256 KnownField::root(std::int64_t order, std::size_t index) const {
  const Prime& prime = primes_.at(index);
  const int squarings = prime.two_adicity - std::countr_zero(static_cast<std::uint64_t>(order));
  if (squarings < 0) throw std::invalid_argument(name_ + " has no root of order " + std::to_string(order));
  return prime.modulus.power(prime.root, two_to(squarings));
}

Uint256 KnownField::negacyclic_root(std::int64_t order, std::size_t index) const {
  Uint256 odd_power = root(order, index);
  if (kind_ == Kind::named || wide_) return odd_power;
  const Uint256 square = modulus(index).multiply(odd_power, odd_power);
  std::uint64_t least = odd_power.words[0];
  for (std::int64_t exponent = 3; exponent < order; exponent += 2) {
    odd_power = modulus(index).multiply(odd_power, square);
    least = std::min(least, odd_power.words[0]);
  }
  return least;
}

Type KnownField::type() const {
  const auto is_narrow = [](const Prime& prime) { return is_under(prime.modulus.value(), 31); };
  return std::ranges::all_of(primes_, is_narrow) ? Type::uint32 : Type::uint64;
}

std::vector<Type> KnownField::result_types() const {
  std::vector types{Type::uint64};
  for (const auto& [type, bits] : {std::pair{Type::int64, 63}, {Type::uint32, 31}, {Type::int32, 31}}) {
    const auto fits = [bits = bits](const Prime& prime) {
      return is_under(plus(prime.modulus.value(), bits > 32 ? -1 : 0), bits);
    };
    if (!wide_ && std::ranges::all_of(primes_, fits)) types.push_back(type);
  }
  return types;
}

Extents KnownField::array_shape(Extents elements) const {
  if (wide_) elements.push_back(4);
  return elements;
}

Extents KnownField::element_shape(const Extents& array) const {
  return Extents(std::span(array.begin(), array.size() - (wide_ ? 1 : 0)));
}

Array KnownField::zeros(const Extents& elements, std::optional<Type> dtype) const {
  return {dtype.value_or(type()), array_shape(elements)};
}

Uint256 KnownField::read_any(const Array& x, std::int64_t index, std::size_t prime) const {
  const Modulus& m = modulus(prime);
  if (wide_) {
    Uint256 value;
    std::memcpy(value.words.data(), &x.bytes()[32 * index], 32);
    return m.reduce(value);
  }
  const Real cell = x.at(index);
  const Uint256 magnitude = m.reduce(static_cast<std::uint64_t>(std::abs(cell)));
  return cell < 0 ? m.subtract(0, magnitude) : magnitude;
}

void KnownField::write(Array& x, std::int64_t index, const Uint256& value) const {
  static_assert(std::endian::native == std::endian::little);
  std::byte* bytes = x.bytes().data();
  if (wide_) {
    std::memcpy(bytes + (32 * index), value.words.data(), 32);
  } else if (x.type() == Type::uint64 || x.type() == Type::int64) {
    std::memcpy(bytes + (8 * index), value.words.data(), 8);
  } else if (x.type() == Type::uint32 || x.type() == Type::int32) {
    std::memcpy(bytes + (4 * index), value.words.data(), 4);
  } else {
    throw std::invalid_argument("no field has results of type " + std::string(name_of(x.type())));
  }
}

std::int64_t cells_in(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

}  // namespace papilio::test
