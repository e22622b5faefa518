// Arrays of field elements to test with.
#include "support/field_data.hpp"

#include <bit>

namespace papilio::test {

Array residues(const KnownField& field, const Array& x, std::optional<Type> dtype) {
  const Extents shape = field.element_shape(x.shape());
  Array result = field.zeros(shape, dtype);
  for (std::int64_t index = 0, size = cells_in(shape); index < size; ++index) {
    field.write(result, index, field.read(x, index, field.prime_of(index, size)));
  }
  return result;
}

Array random_words(const KnownField& field, const Extents& shape, Random& random) {
  return random.array(field.type(), field.array_shape(shape));
}

Array random_residues(const KnownField& field, const Extents& shape, Random& random) {
  return residues(field, random_words(field, shape, random));
}

Uint256 random_unit(const KnownField& field, Random& random) {
  const Uint256 drawn({random.word(), random.word(), random.word(), random.word()});
  for (std::int64_t prime = 0; prime < field.count(); ++prime) {
    if (field.modulus(prime).reduce(drawn) == 0) return random_unit(field, random);
  }
  return drawn;
}

Array greatest_residues(const KnownField& field, const Extents& shape) {
  Array result = field.zeros(shape);
  for (std::int64_t index = 0, size = cells_in(shape); index < size; ++index) {
    field.write(result, index, field.modulus(field.prime_of(index, size)).subtract(0, 1));
  }
  return result;
}

std::vector<Uint256> edge_values(const Modulus& modulus) {
  const Uint256& p = modulus.value();
  const Uint256 half = shifted_right(p, 1);
  std::vector<Uint256> values{plus(p, -1), plus(0, -1),  0, 1, p, plus(p, 1), plus(p, -2),
                              half,        plus(half, 1)};
  for (const int bits : {31, 32, 52, 63}) values.insert(values.end(), {plus(two_to(bits), -1), two_to(bits)});
  if (modulus.words() == 1) {
    const std::uint64_t word = p.words[0];
    values.insert(values.end(), {(2 * word) - 1, 2 * word, (4 * word) - 1, ~std::uint64_t{0} / word * word,
                                 0x100000001, 0xfffffffe00000001, 0xfffffffeffffffff});
  } else {
    for (const int bits : {64, 128, 192, 255})
      values.insert(values.end(), {plus(two_to(bits), -1), two_to(bits)});
  }
  return values;
}

Array edge_lines(const KnownField& field, const Extents& shape, Random& random) {
  Array x = field.zeros(shape);
  const std::int64_t length = shape[shape.size() - 1];
  const std::int64_t count = cells_in(shape) / length / field.count();
  std::int64_t index = 0;
  for (std::int64_t prime = 0; prime < field.count(); ++prime) {
    const std::vector<Uint256> edges = edge_values(field.modulus(prime));
    for (std::int64_t line = 0; line < count; ++line) {
      const Uint256 high = line < 2 || random.one_in(2) ? edges[line % 2] : random.pick(edges);
      const Uint256 low = random.one_in(2) ? 0 : random.pick(edges);
      const std::uint64_t mask = line < 2 || random.one_in(8) ? 0 : random.length(length);
      const bool at_random = line >= count - (count / 4);
      for (std::int64_t j = 0; j < length; ++j) {
        const Uint256& by_parity = std::popcount(j & mask) % 2 == 0 ? high : low;
        field.write(x, index++, at_random ? random.pick(edges) : by_parity);
      }
    }
  }
  return x;
}

}  // namespace papilio::test
