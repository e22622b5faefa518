// The right results of number-theoretic transforms.
#include "support/ntt_oracle.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace papilio::test {
namespace {

using Line = std::vector<std::uint64_t>;

/// Calls `change` on a copy of each line along `axis`, and stores the copy back.
template <class Change>
Array change_lines(Array x, int axis, Change change) {
  const std::size_t along = axis < 0 ? x.shape().size() + axis : axis;
  const std::int64_t length = x.shape()[along];
  const std::int64_t stride = x.layout().strides()[along];
  const std::span<std::uint64_t> words = x.words();
  Line line(length);
  for (std::int64_t index = 0; index < x.size() / length; ++index) {
    const std::int64_t first = (index / stride * stride * length) + (index % stride);
    for (std::int64_t j = 0; j < length; ++j) line[j] = words[first + (j * stride)];
    change(line);
    for (std::int64_t j = 0; j < length; ++j) words[first + (j * stride)] = line[j];
  }
  return x;
}

void bit_reverse(Line& line) {
  for (std::int64_t index = 0; index < std::ssize(line); ++index) {
    const std::int64_t partner = bit_reversed(index, std::ssize(line));
    if (index < partner) std::swap(line[index], line[partner]);
  }
}

void transform(const PrimeField& field, Line& line) {
  bit_reverse(line);
  Line powers{1};
  for (std::int64_t half = 1; half < std::ssize(line); half *= 2) {
    const std::uint64_t root = field.root_of_order(2 * half);
    powers.resize(half);
    for (std::int64_t j = 1; j < half; ++j) powers[j] = field.multiply(powers[j - 1], root);
    for (std::int64_t first = 0; first < std::ssize(line); first += 2 * half) {
      for (std::int64_t j = 0; j < half; ++j) {
        const std::uint64_t even = line[first + j];
        const std::uint64_t odd = field.multiply(line[first + half + j], powers[j]);
        line[first + j] = field.add(even, odd);
        line[first + half + j] = field.add(even, field.modulus - odd);
      }
    }
  }
}

}  // namespace

// For a < p and b <= p. A mask, because a branch here is mispredicted half the time.
std::uint64_t PrimeField::add(std::uint64_t a, std::uint64_t b) const {
  const std::uint64_t gap = modulus - b;
  return a - gap + (modulus & -static_cast<std::uint64_t>(a < gap));
}

std::uint64_t PrimeField::multiply(std::uint64_t a, std::uint64_t b) const {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b % modulus);
}

std::uint64_t PrimeField::power(std::uint64_t base, std::uint64_t exponent) const {
  std::uint64_t result = 1;
  for (; exponent != 0; exponent /= 2, base = multiply(base, base)) {
    if (exponent % 2 != 0) result = multiply(result, base);
  }
  return result;
}

std::uint64_t PrimeField::root_of_order(std::int64_t length) const {
  return power(root, (std::uint64_t{1} << two_adicity) / length);
}

std::int64_t bit_reversed(std::int64_t index, std::int64_t length) {
  // Swap bits within each byte, then the bytes; the result lies in the top log2(length) bits.
  auto bits = static_cast<std::uint64_t>(index);
  bits = ((bits & 0x5555555555555555) << 1) | ((bits >> 1) & 0x5555555555555555);
  bits = ((bits & 0x3333333333333333) << 2) | ((bits >> 2) & 0x3333333333333333);
  bits = ((bits & 0x0f0f0f0f0f0f0f0f) << 4) | ((bits >> 4) & 0x0f0f0f0f0f0f0f0f);
  return static_cast<std::int64_t>((static_cast<__uint128_t>(__builtin_bswap64(bits)) * length) >> 64);
}

std::uint64_t evaluate(const PrimeField& field, std::span<const std::uint64_t> coefficients,
                       std::uint64_t point) {
  std::uint64_t value = 0;
  for (std::size_t index = coefficients.size(); index-- > 0;) {
    value = static_cast<std::uint64_t>(((static_cast<__uint128_t>(value) * point) + coefficients[index]) %
                                       field.modulus);
  }
  return value;
}

Array residues(const PrimeField& field, const Array& x) {
  Array result(Type::uint64, x.shape());
  const std::span<std::uint64_t> words = result.words();
  for (std::int64_t index = 0; index < x.size(); ++index) {
    if (x.type() == Type::uint64) {
      words[index] = x.words()[index] % field.modulus;
    } else {
      const Real value = x.at(index);
      const std::uint64_t magnitude = static_cast<std::uint64_t>(std::abs(value)) % field.modulus;
      words[index] = value < 0 ? field.add(0, field.modulus - magnitude) : magnitude;
    }
  }
  return result;
}

Array reordered(const Array& x, Order order, int axis) {
  return order == Order::natural ? x : change_lines(x, axis, bit_reverse);
}

Array textbook_ntt(const PrimeField& field, const Array& x, int axis) {
  return change_lines(residues(field, x), axis, [&](Line& line) { transform(field, line); });
}

// The forward transform read backwards from cell 0, over n.
Array textbook_intt(const PrimeField& field, const Array& x, int axis) {
  return change_lines(residues(field, x), axis, [&](Line& line) {
    transform(field, line);
    std::reverse(line.begin() + 1, line.end());
    const std::uint64_t scale = field.power(line.size(), field.modulus - 2);
    for (std::uint64_t& cell : line) cell = field.multiply(cell, scale);
  });
}

}  // namespace papilio::test
