// The right results of number-theoretic transforms.
#include "support/ntt_oracle.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "support/random.hpp"

namespace papilio::test {
namespace {

using Residues = std::vector<Uint256>;

/// The lines along one axis of a dense array.
struct Lines {
  Lines(const Extents& elements, int along)
      : shape(elements),
        axis(along < 0 ? shape.size() + along : along),
        length(shape[axis]),
        stride(cells_in(Extents(std::span(shape.begin() + axis + 1, shape.end())))),
        count(cells_in(shape) / length) {}

  [[nodiscard]] std::int64_t first(std::int64_t line) const {
    return (line / stride * stride * length) + (line % stride);
  }
  /// From the start of its line to cell `j` of the natural order.
  [[nodiscard]] std::int64_t offset(std::int64_t j, Order order) const {
    return stride * (order == Order::natural ? j : bit_reversed(j, length));
  }

  Extents shape;
  std::size_t axis;
  std::int64_t length;
  std::int64_t stride;
  std::int64_t count;
};

/// The points shift root^k.
struct Coset {
  Uint256 root;
  Uint256 shift;
};

Uint256 given(const KnownField& field, const std::vector<Uint256>& numbers, std::size_t prime) {
  return field.modulus(prime).reduce(numbers.at(numbers.size() == 1 ? 0 : prime));
}

/// One for each prime.
std::vector<Coset> cosets_of(const KnownField& field, const NttOptions& options, std::int64_t length) {
  std::vector<Coset> cosets;
  for (std::int64_t prime = 0; prime < field.count(); ++prime) {
    const Modulus& m = field.modulus(prime);
    const Uint256 shift = options.shift.empty() ? 1 : given(field, options.shift, prime);
    const Uint256 root = !options.root.empty() ? given(field, options.root, prime)
                         : options.negacyclic  ? field.negacyclic_root(2 * length, prime)
                                               : field.root(length, prime);
    cosets.push_back(options.negacyclic ? Coset{m.multiply(root, root), m.multiply(shift, root)}
                                        : Coset{root, shift});
  }
  return cosets;
}

/// Multiplies cell j by factor ratio^j.
void scale(const Modulus& m, Residues& line, Uint256 factor, const Uint256& ratio) {
  if (factor == 1 && ratio == 1) return;
  for (Uint256& cell : line) {
    cell = m.multiply(cell, factor);
    factor = m.multiply(factor, ratio);
  }
}

void transform(const Modulus& m, Residues& line, const Uint256& root) {
  const std::int64_t length = std::ssize(line);
  for (std::int64_t index = 0; index < length; ++index) {
    const std::int64_t partner = bit_reversed(index, length);
    if (index < partner) std::swap(line[index], line[partner]);
  }
  Residues powers{1};
  for (std::int64_t half = 1; half < length; half *= 2) {
    Uint256 step = root;
    for (std::int64_t order = length; order > 2 * half; order /= 2) step = m.multiply(step, step);
    powers.resize(half);
    for (std::int64_t j = 1; j < half; ++j) powers[j] = m.multiply(powers[j - 1], step);
    for (std::int64_t first = 0; first < length; first += 2 * half) {
      for (std::int64_t j = 0; j < half; ++j) {
        const Uint256 odd = m.multiply(line[first + half + j], powers[j]);
        line[first + half + j] = m.subtract(line[first + j], odd);
        line[first + j] = m.add(line[first + j], odd);
      }
    }
  }
}

void evaluate(const Modulus& m, Residues& line, const Coset& coset) {
  scale(m, line, 1, coset.shift);
  transform(m, line, coset.root);
}

// The forward transform read backwards from cell 0, over n.
void interpolate(const Modulus& m, Residues& line, const Coset& coset) {
  transform(m, line, coset.root);
  std::reverse(line.begin() + 1, line.end());
  scale(m, line, m.inverse(m.reduce(line.size())), m.inverse(coset.shift));
}

Residues read_line(const KnownField& field, const Array& x, const Lines& lines, std::int64_t index,
                   Order order) {
  const std::size_t prime = field.prime_of(index, lines.count);
  const std::int64_t first = lines.first(index);
  Residues line(lines.length);
  for (std::int64_t j = 0; j < lines.length; ++j)
    line[j] = field.read(x, first + lines.offset(j, order), prime);
  return line;
}

/// Calls `change(line, prime)` on each line in natural order. It makes the line `growth` times as long.
template <class Change>
Array change_lines(const KnownField& field, const Array& x, const NttOptions& options, std::int64_t growth,
                   Change change) {
  const Lines from(field.element_shape(x.shape()), options.axis);
  Extents shape = from.shape;
  shape[from.axis] *= growth;
  const Lines to(shape, options.axis);
  Array result = field.zeros(shape, options.dtype);
  for (std::int64_t index = 0; index < from.count; ++index) {
    Residues line = read_line(field, x, from, index, options.in_order);
    change(line, field.prime_of(index, from.count));
    const std::int64_t first = to.first(index);
    for (std::int64_t k = 0; k < to.length; ++k)
      field.write(result, first + to.offset(k, options.out_order), line[k]);
  }
  return result;
}

/// The value of each line, as coefficients, at its own point. It follows the order of memory.
Residues evaluate_lines(const KnownField& field, const Array& x, const Lines& lines, const Residues& points) {
  Residues values(lines.count);
  for (std::int64_t group = 0; group < lines.count; group += lines.stride) {
    const std::size_t prime = field.prime_of(group, lines.count);
    const Modulus& m = field.modulus(prime);
    const std::int64_t start = lines.first(group);
    for (std::int64_t j = lines.length; j-- > 0;) {
      const std::int64_t row = start + (j * lines.stride);
      for (std::int64_t line = group; line < group + lines.stride; ++line) {
        values[line] =
            m.add(m.multiply(values[line], points[line]), field.read(x, row + line - group, prime));
      }
    }
  }
  return values;
}

std::int64_t length_of(const KnownField& field, const Array& x, int axis) {
  return Lines(field.element_shape(x.shape()), axis).length;
}

/// The transform that takes an extension's padded coefficients, in natural order, to its result.
NttOptions evaluation_of(const KnownField& field, const LdeOptions& options) {
  NttOptions longer{.axis = options.axis,
                    .root = options.root,
                    .shift = options.shift,
                    .out_order = options.out_order,
                    .dtype = options.dtype};
  for (std::int64_t prime = 0; options.shift.empty() && prime < field.count(); ++prime) {
    longer.shift.push_back(field.shift(prime));
  }
  return longer;
}

}  // namespace

std::int64_t bit_reversed(std::int64_t index, std::int64_t length) {
  // Swap bits within each byte, then the bytes; the result lies in the top log2(length) bits.
  auto bits = static_cast<std::uint64_t>(index);
  bits = ((bits & 0x5555555555555555) << 1) | ((bits >> 1) & 0x5555555555555555);
  bits = ((bits & 0x3333333333333333) << 2) | ((bits >> 2) & 0x3333333333333333);
  bits = ((bits & 0x0f0f0f0f0f0f0f0f) << 4) | ((bits >> 4) & 0x0f0f0f0f0f0f0f0f);
  return static_cast<std::int64_t>((static_cast<__uint128_t>(__builtin_bswap64(bits)) * length) >> 64);
}

Array reordered(const Array& x, Order order, int axis) {
  if (order == Order::natural || x.size() == 0) return x;
  const Lines lines(x.shape(), axis);
  const std::size_t bytes = lines.stride * size_of(x.type());
  Array result(x.type(), x.shape());
  for (std::int64_t first = 0; first < x.size() / lines.stride; first += lines.length) {
    for (std::int64_t j = 0; j < lines.length; ++j) {
      std::memcpy(&result.bytes()[(first + j) * bytes],
                  &x.bytes()[(first + bit_reversed(j, lines.length)) * bytes], bytes);
    }
  }
  return result;
}

Array textbook_ntt(const KnownField& field, const Array& x, const NttOptions& options) {
  const std::vector<Coset> cosets = cosets_of(field, options, length_of(field, x, options.axis));
  return change_lines(field, x, options, 1, [&](Residues& line, std::size_t prime) {
    evaluate(field.modulus(prime), line, cosets[prime]);
  });
}

Array textbook_intt(const KnownField& field, const Array& x, const NttOptions& options) {
  const std::vector<Coset> cosets = cosets_of(field, options, length_of(field, x, options.axis));
  NttOptions backwards = options;
  std::swap(backwards.in_order, backwards.out_order);
  return change_lines(field, x, backwards, 1, [&](Residues& line, std::size_t prime) {
    interpolate(field.modulus(prime), line, cosets[prime]);
  });
}

Array textbook_coefficients(const KnownField& field, const Array& x, std::int64_t blowup,
                            const LdeOptions& options, std::int64_t growth) {
  const std::vector<Coset> cosets =
      cosets_of(field, evaluation_of(field, options), blowup * length_of(field, x, options.axis));
  const NttOptions to_natural{.axis = options.axis, .in_order = options.in_order, .dtype = options.dtype};
  return change_lines(field, x, to_natural, growth, [&](Residues& line, std::size_t prime) {
    const Modulus& m = field.modulus(prime);
    if (options.coefficients != Coefficients::given)
      interpolate(m, line, {.root = m.power(cosets[prime].root, blowup), .shift = 1});
    line.resize(line.size() * growth);
  });
}

Array textbook_lde(const KnownField& field, const Array& x, std::int64_t blowup, const LdeOptions& options) {
  return textbook_ntt(field, textbook_coefficients(field, x, blowup, options, blowup),
                      evaluation_of(field, options));
}

testing::AssertionResult is_extension(const KnownField& field, const Array& x, const Array& values,
                                      std::int64_t blowup, const LdeOptions& options) {
  return obeys_horners_rule(field, textbook_coefficients(field, x, blowup, options, blowup), values,
                            evaluation_of(field, options));
}

testing::AssertionResult obeys_horners_rule(const KnownField& field, const Array& coefficients,
                                            const Array& values, const NttOptions& options) {
  const Lines lines(field.element_shape(values.shape()), options.axis);
  const std::vector<Coset> cosets = cosets_of(field, options, lines.length);
  const Array x = reordered(coefficients, options.in_order, static_cast<int>(lines.axis));
  const Array y = reordered(values, options.out_order, static_cast<int>(lines.axis));
  Random random(values.words().empty() ? 0 : values.words().back());
  for (const bool backwards : {false, false, true}) {
    const std::int64_t cell = (random.between(0, lines.length - 1) | (backwards ? 1 : 0)) % lines.length;
    Residues points(lines.count);
    Residues expected(lines.count);
    for (std::int64_t line = 0; line < lines.count; ++line) {
      const std::size_t prime = field.prime_of(line, lines.count);
      const Modulus& m = field.modulus(prime);
      const auto& [root, shift] = cosets[prime];
      points[line] = backwards ? m.power(root, lines.length - cell) : m.multiply(shift, m.power(root, cell));
      expected[line] = field.read(backwards ? x : y, lines.first(line) + (cell * lines.stride), prime);
      // The sum of y[k] root^(-j k) is n x[j] shift^j.
      if (backwards)
        expected[line] = m.multiply(m.multiply(expected[line], m.reduce(lines.length)), m.power(shift, cell));
    }
    const Residues sums = evaluate_lines(field, backwards ? y : x, lines, points);
    const auto wrong = std::ranges::mismatch(sums, expected).in1;
    if (wrong != sums.end()) {
      return testing::AssertionFailure()
             << "Horner's rule does not give " << (backwards ? "coefficient " : "value ") << cell
             << " of line " << wrong - sums.begin();
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace papilio::test
