// The right results of arithmetic on arrays of elements and of polynomials.
#include "support/arithmetic_oracle.hpp"

#include <gmp.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace papilio::test {
namespace {

Extents broadcast(const Extents& a, const Extents& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Extents shape = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    if (b[axis] != 1) shape[a.size() - b.size() + axis] = b[axis];
  }
  return shape;
}

/// The cell of an array of shape `own` that stands at `index` once it is broadcast to `shape`.
std::int64_t source_of(std::int64_t index, const Extents& shape, const Extents& own) {
  std::int64_t source = 0;
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= own.size(); ++back) {
    const std::int64_t length = own[own.size() - back];
    if (length != 1) source += index % length * stride;
    stride *= length;
    index /= shape[shape.size() - back];
  }
  return source;
}

/// `cell(index in a, index in b, prime)` gives each element.
template <class Cell>
Array elementwise(const KnownField& field, const Extents& a, const Extents& b, std::optional<Type> dtype,
                  Cell cell) {
  const Extents shape = broadcast(a, b);
  Array result = field.zeros(shape, dtype);
  for (std::int64_t index = 0, size = cells_in(shape); index < size; ++index) {
    field.write(result, index,
                cell(source_of(index, shape, a), source_of(index, shape, b), field.prime_of(index, size)));
  }
  return result;
}

/// One input of a product.
struct Factor {
  Factor(const KnownField& field, const Array& array) : cells(&array) {
    const Extents shape = field.element_shape(array.shape());
    batch = Extents(std::span(shape.begin(), shape.size() - 1));
    length = shape[shape.size() - 1];
  }

  /// The integer that has a line's coefficients `slot` words apart.
  [[nodiscard]] std::vector<std::uint64_t> packed(const KnownField& field, std::int64_t line,
                                                  std::size_t prime, std::int64_t slot) const {
    std::vector<std::uint64_t> words(length * slot);
    for (std::int64_t j = 0; j < length; ++j) {
      const Uint256 residue = field.read(*cells, (line * length) + j, prime);
      std::copy_n(residue.words.begin(), field.modulus(prime).words(), &words[j * slot]);
    }
    return words;
  }

  const Array* cells;
  Extents batch;
  std::int64_t length;
};

}  // namespace

Array exact_arithmetic(const KnownField& field, Operation operation, const Array& a, const Array& b,
                       std::optional<Type> dtype) {
  return elementwise(field, field.element_shape(a.shape()), field.element_shape(b.shape()), dtype,
                     [&](std::int64_t i, std::int64_t j, std::size_t prime) {
                       const Modulus& m = field.modulus(prime);
                       const Uint256 x = field.read(a, i, prime);
                       const Uint256 y = field.read(b, j, prime);
                       if (operation == Operation::mul) return m.multiply(x, y);
                       return operation == Operation::add ? m.add(x, y) : m.subtract(x, y);
                     });
}

Array exact_mul_add(const KnownField& field, const Array& a, const Array& b, const Array& c,
                    std::optional<Type> dtype) {
  const Extents first = field.element_shape(a.shape());
  const Extents second = field.element_shape(b.shape());
  const Extents both = broadcast(first, second);
  return elementwise(field, both, field.element_shape(c.shape()), dtype,
                     [&](std::int64_t i, std::int64_t j, std::size_t prime) {
                       const Modulus& m = field.modulus(prime);
                       const Uint256 x = field.read(a, source_of(i, both, first), prime);
                       const Uint256 y = field.read(b, source_of(i, both, second), prime);
                       return m.add(m.multiply(x, y), field.read(c, j, prime));
                     });
}

Array exact_dot(const KnownField& field, const Array& a, const Array& b, int axis,
                std::optional<Type> dtype) {
  const Array terms = exact_arithmetic(field, Operation::mul, a, b);
  const Extents shape = field.element_shape(terms.shape());
  const std::size_t summed = axis < 0 ? shape.size() + axis : axis;
  const std::int64_t stride = cells_in(Extents(std::span(shape.begin() + summed + 1, shape.end())));
  Extents kept;
  for (std::size_t index = 0; index < shape.size(); ++index) {
    if (index != summed) kept.push_back(shape[index]);
  }
  return elementwise(field, kept, {}, dtype, [&](std::int64_t i, std::int64_t, std::size_t prime) {
    const std::int64_t first = (i / stride * stride * shape[summed]) + (i % stride);
    Uint256 sum;
    for (std::int64_t j = 0; j < shape[summed]; ++j)
      sum = field.modulus(prime).add(sum, field.read(terms, first + (j * stride), prime));
    return sum;
  });
}

Array exact_powers(const KnownField& field, const Array& x, std::int64_t n, std::optional<Type> dtype) {
  Extents bases = field.element_shape(x.shape());
  const Extents exponents = field.is_list() && bases.empty() ? Extents{field.count(), n} : Extents{n};
  bases.push_back(1);
  Uint256 power;
  return elementwise(field, bases, exponents, dtype, [&](std::int64_t i, std::int64_t j, std::size_t prime) {
    power = j % n == 0 ? Uint256(1) : field.modulus(prime).multiply(power, field.read(x, i, prime));
    return power;
  });
}

Array exact_power(const KnownField& field, const Array& a, const Array& exponents) {
  return elementwise(field, field.element_shape(a.shape()), exponents.shape(), {},
                     [&](std::int64_t i, std::int64_t j, std::size_t prime) {
                       const Modulus& m = field.modulus(prime);
                       const auto magnitude = static_cast<std::uint64_t>(std::abs(exponents.at(j)));
                       const Uint256 power = m.power(field.read(a, i, prime), magnitude);
                       return exponents.at(j) < 0 ? m.inverse(power) : power;
                     });
}

Array exact_power(const KnownField& field, const Array& a, const Uint256& exponent) {
  return elementwise(field, field.element_shape(a.shape()), {}, {},
                     [&](std::int64_t i, std::int64_t, std::size_t prime) {
                       return field.modulus(prime).power(field.read(a, i, prime), exponent);
                     });
}

Array exact_polymul(const KnownField& field, const Array& a, const Array& b, const PolymulOptions& options) {
  Factor longer(field, a);
  Factor shorter(field, b);
  if (longer.length < shorter.length) std::swap(longer, shorter);
  const std::int64_t full = longer.length + shorter.length - 1;
  const std::int64_t length = options.wrap == Wrap::none ? full : longer.length;
  const Extents batch = broadcast(longer.batch, shorter.batch);
  Extents shape = batch;
  shape.push_back(length);
  Array result = field.zeros(shape, options.dtype);

  for (std::int64_t line = 0, lines = cells_in(batch); line < lines; ++line) {
    const std::size_t prime = field.prime_of(line, lines);
    const Modulus& m = field.modulus(prime);
    const std::int64_t slot = ((2 * m.bits()) + std::bit_width<std::uint64_t>(shorter.length) + 63) / 64;
    const auto x = longer.packed(field, source_of(line, batch, longer.batch), prime, slot);
    const auto y = shorter.packed(field, source_of(line, batch, shorter.batch), prime, slot);
    std::vector<std::uint64_t> product(x.size() + y.size());
    mpn_mul(product.data(), x.data(), std::ssize(x), y.data(), std::ssize(y));
    const auto coefficient = [&](std::int64_t k) {
      return k < full ? m.reduce(std::span(product).subspan(k * slot, slot)) : 0;
    };
    for (std::int64_t k = 0; k < length; ++k) {
      const Uint256 wrapped = coefficient(k + length);
      field.write(result, (line * length) + k,
                  options.wrap == Wrap::negacyclic ? m.subtract(coefficient(k), wrapped)
                                                   : m.add(coefficient(k), wrapped));
    }
  }
  return result;
}

}  // namespace papilio::test
