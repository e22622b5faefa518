// Field elements on the host.
#include "elements.hpp"

#include <cstring>

#include "common.hpp"

namespace papilio::bench {
namespace {

using test::Array;
using test::KnownField;

/// Calls `task(piece, prime, first, end)` for pieces of the elements, in order of their primes.
constexpr std::int64_t pieces_of_a_prime = 64;
template <class Task>
void for_each_piece(const KnownField& field, const Array& x, Task task) {
  const std::int64_t size = test::cells_in(field.element_shape(x.shape()));
  const std::int64_t pieces = field.count() * pieces_of_a_prime;
  on_all_cores(pieces, [&](std::int64_t piece) {
    task(piece, piece / pieces_of_a_prime, size * piece / pieces, size * (piece + 1) / pieces);
  });
}

}  // namespace

KnownField field_called(const std::string& name, std::int64_t lines) {
  if (name == "50-bit") return KnownField::of(test::prime_below(50, 27));
  if (name == "60-bit") return KnownField::of(test::prime_below(60, 27));
  if (name == "60-bit list") return KnownField::of_list(test::primes_below(60, 27, lines));
  if (name == "60-bit modulus") return KnownField::modulo(test::prime_below(60, 1));
  if (name == "ML-DSA") return KnownField::of(8380417);
  return name.c_str();
}

Array random_elements(const KnownField& field, const Extents& shape, std::uint64_t seed) {
  Array x = field.zeros(shape);
  for_each_piece(field, x, [&](std::int64_t, std::size_t prime, std::int64_t first, std::int64_t end) {
    const test::Modulus& m = field.modulus(prime);
    for (std::int64_t index = first; index < end; ++index) {
      Uint256 drawn;
      for (int word = 0; word < m.words(); ++word)
        drawn.words.at(word) = random_word((seed << 40) + (4 * index) + word);
      field.write(x, index, m.reduce(drawn));
    }
  });
  return x;
}

Array downloaded(const Buffer<void>& buffer, Stream stream) {
  Array host(buffer.layout().type(), buffer.shape());
  copy(buffer, host.view(), stream);
  return host;
}

std::optional<std::vector<Uint256>> canonical_sums(const KnownField& field, const Array& x) {
  const std::size_t width = field.is_wide() ? 32 : size_of(x.type());
  std::vector<std::optional<Uint256>> partial(field.count() * pieces_of_a_prime);
  for_each_piece(field, x, [&](std::int64_t piece, std::size_t prime, std::int64_t first, std::int64_t end) {
    Uint256 sum;
    for (std::int64_t index = first; index < end; ++index) {
      const Uint256 residue = field.read(x, index, prime);
      if (std::memcmp(residue.words.data(), &x.bytes()[index * width], width) != 0) return;
      sum = field.modulus(prime).add(sum, residue);
    }
    partial[piece] = sum;
  });
  std::vector<Uint256> sums(field.count());
  for (std::size_t piece = 0; piece < partial.size(); ++piece) {
    if (!partial[piece]) return std::nullopt;
    const std::size_t prime = piece / pieces_of_a_prime;
    sums[prime] = field.modulus(prime).add(sums[prime], *partial[piece]);
  }
  return sums;
}

Uint256 Line::evaluate(const Uint256& point) const {
  const test::Modulus& m = field->modulus(prime);
  Uint256 value;
  for (std::int64_t j = length; j-- > 0;) value = m.add(m.multiply(value, point), (*this)[j]);
  return value;
}

// (z^n - 1) / n times the sum of x[j] w^j / (z - w^j). The sum is kept as one fraction, whose denominator
// comes to z^n - 1.
Uint256 Line::interpolate(const Uint256& point) const {
  const test::Modulus& m = field->modulus(prime);
  const Uint256 root = field->root(length, prime);
  Uint256 numerator;
  Uint256 denominator = 1;
  Uint256 node = 1;
  for (std::int64_t j = 0; j < length; ++j, node = m.multiply(node, root)) {
    const Uint256 gap = m.subtract(point, node);
    numerator = m.add(m.multiply(numerator, gap), m.multiply(m.multiply((*this)[j], node), denominator));
    denominator = m.multiply(denominator, gap);
  }
  return m.multiply(numerator, m.inverse(length));
}

}  // namespace papilio::bench
