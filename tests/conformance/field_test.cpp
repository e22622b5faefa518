// Fields: their numbers, names and roots, and arithmetic on arrays of their elements.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "conformance/field_checks.hpp"
#include "conformance/stage.hpp"

namespace papilio::test {
namespace {

TEST(FieldNumbers, AreReadAndWritten) {
  Random random(1);
  for (int bits = 0; bits <= 256; ++bits) {
    for (const Uint256& x :
         {plus(two_to(bits), -1), two_to(bits), shifted_right(random_unit(goldilocks, random), bits)}) {
      EXPECT_EQ(x.to_string(), decimal(x));
      EXPECT_EQ(Uint256::parse(decimal(x)), x);
    }
  }
  EXPECT_EQ(Uint256::parse("0x1aBcDeF0123456789"), Uint256({0xabcdef0123456789, 1, 0, 0}));
  EXPECT_EQ(Uint256::parse("0x" + std::string(64, 'f')), plus(0, -1));
  EXPECT_EQ(Uint256::parse("010"), 10);
}

void expect_same(const Field& field, const KnownField& known) {
  SCOPED_TRACE(known.name());
  EXPECT_EQ(field.is_wide(), known.is_wide());
  ASSERT_EQ(field.list_size(), known.is_list() ? known.count() : 0);
  for (std::int64_t prime = 0; prime < known.count(); ++prime) {
    EXPECT_EQ(field.modulus(prime), known.modulus(prime).value());
    EXPECT_EQ(decimal(field.shift(prime)), decimal(known.shift(prime)));
    for (int bits = 0; bits <= std::min(known.two_adicity(), 62); ++bits) {
      const std::int64_t order = std::int64_t{1} << bits;
      EXPECT_EQ(decimal(field.root_of_unity(order, prime)), decimal(known.root(order, prime))) << order;
      // The least root of an order is found by a search through them all.
      if (bits == 0 || bits > 12) continue;
      EXPECT_EQ(decimal(field.negacyclic_root(order / 2, prime)),
                decimal(known.negacyclic_root(order, prime)))
          << order;
    }
  }
  const Layout x(Type::uint64, known.array_shape({known.count(), 5}));
  EXPECT_EQ(field.result_layout(x), Layout(known.type(), x.shape()));
}

TEST(FieldConventions, OfNamedFields) {
  for (const char* name : field_names) {
    EXPECT_EQ(Field::named(name).name(), name);
    expect_same(Field::named(name), name);
  }
  EXPECT_EQ(Field::of(goldilocks.modulus).name(), "goldilocks");
  expect_same(Field::named(decimal(goldilocks.modulus)), goldilocks);
}

TEST(FieldConventions, OfOtherPrimes) {
  // The last is 2 q r + 1 for primes q and r near 2^30, which trial division would take long to find.
  std::vector<Uint256> primes{2,
                              3,
                              5,
                              41,
                              191,
                              409,
                              3329,
                              0x78000001,
                              KnownField("bls12-381").modulus().value(),
                              2305843932631630043};
  for (int bits = 8; bits < 255; bits += bits < 66 ? 1 : 31) {
    primes.insert(primes.end(), {prime_below(bits, 1), prime_above(bits, bits / 2)});
  }
  for (const Uint256& prime : primes) {
    expect_same(Field::named(Field::of(prime).name()), KnownField::of(prime));
  }
  EXPECT_EQ(Field::named("0x11").modulus(), 17);
}

TEST(FieldConventions, OfLists) {
  const std::array<std::uint64_t, 3> primes{97, 998244353, 17};
  const KnownField three = KnownField::of_list({97, 998244353, 17});
  expect_same(Field::of_list(primes), three);
  expect_same(Field::named("97,998244353,17"), three);
  expect_same(Field::named(Field::of_list(primes).name()), three);
  expect_same(Field::named(Field::of_list(std::span(primes).first(1)).name()), KnownField::of_list({97}));
  expect_same(mixed_list().field(), mixed_list());
}

TEST(FieldLayouts, BroadcastAsInNumPy) {
  const Layout column(Type::int8, {5, 1});
  EXPECT_EQ(Field::of(17).result_layout(column, Layout(Type::uint64, {7})), Layout(Type::uint32, {5, 7}));
  const Field wide = Field::named("bn254");
  EXPECT_EQ(wide.result_layout({Type::uint64, {5, 1, 4}}, {Type::uint64, {7, 4}}),
            Layout(Type::uint64, {5, 7, 4}));
  EXPECT_EQ(wide.power_layout({Type::uint64, {7, 4}}, column), Layout(Type::uint64, {5, 7, 4}));
}

KnownField field_numbered(int index) {
  if (index <= kind_count) return field_or_list(index);
  const std::array primes{Uint256(2),          Uint256(3),         prime_below(31, 1), prime_below(32, 1),
                          prime_below(50, 1),  prime_above(60, 1), prime_below(62, 1), prime_above(62, 1),
                          prime_below(128, 1), prime_below(255, 1)};
  return KnownField::of(primes.at(index - kind_count - 1));
}

class FieldArithmetic : public Seeded {
 protected:
  /// `run(views of the inputs, out)` gives `expected`, with the arrays placed by `seed`.
  template <class Run>
  testing::AssertionResult gives(const std::vector<Array>& inputs, const Array& expected, Run run) {
    Stage stage({.seed = seed});
    testing::AssertionResult result = outcome_of([&] {
      std::deque<Guarded> placed;
      std::vector<View<void>> views;
      views.reserve(inputs.size());
      for (const Array& input : inputs) views.push_back(placed.emplace_back(stage.input(input)).view());
      Guarded out = stage.output(expected.layout());
      run(views, out.view());
      for (std::size_t index = 0; index < inputs.size(); ++index)
        check_unchanged(placed[index], inputs[index]);
      return identical(out.read(), expected);
    });
    return result ? result : result << "\nin field " << known.name() << stage.notes();
  }

  /// The same of `run(a, b, out)`.
  template <class Run>
  testing::AssertionResult gives(const Array& a, const Array& b, const Array& expected, Run run) {
    return gives({a, b}, expected, [&](const auto& in, const auto& out) { run(in[0], in[1], out); });
  }

  void check_mul_add(const Array& a, const Array& b, const Array& c, std::optional<Type> dtype = {}) {
    const Array expected = exact_mul_add(known, a, b, c, dtype);
    EXPECT_EQ(field.result_layout(a.layout(), b.layout(), c.layout()),
              Layout(known.type(), expected.shape()));
    EXPECT_TRUE(gives({a, b, c}, expected, [&](const auto& in, const auto& out) {
      field.mul_add(device(), in[0], in[1], in[2], out);
    }));
  }

  void check_dot(const Array& a, const Array& b, int axis, std::optional<Type> dtype = {}) {
    const Array expected = exact_dot(known, a, b, axis, dtype);
    EXPECT_EQ(field.dot_layout(a.layout(), b.layout(), axis), Layout(known.type(), expected.shape()));
    EXPECT_TRUE(
        gives(a, b, expected,
              [&](const auto& x, const auto& y, const auto& out) { field.dot(device(), x, y, axis, out); }))
        << "along axis " << axis;
  }

  void check_powers(const Array& x, std::int64_t n, std::optional<Type> dtype = {}) {
    const Array expected = exact_powers(known, x, n, dtype);
    EXPECT_EQ(field.powers_layout(x.layout(), n), Layout(known.type(), expected.shape()));
    EXPECT_TRUE(gives({x}, expected,
                      [&](const auto& in, const auto& out) { field.powers(device(), in[0], n, out); }));
  }

  /// Of a random type.
  Array integers(const Extents& elements) {
    return random.array(known.is_wide() ? Type::uint64 : random.pick(integer_types),
                        known.array_shape(elements));
  }

  /// A random shape that broadcasts to `shape`.
  Extents draw_part(const Extents& shape) {
    Extents part(std::span(shape.begin() + random.between(0, std::ssize(shape)), shape.end()));
    for (std::size_t axis = 0; axis < part.size(); ++axis) part[axis] = random.one_in(3) ? 1 : part[axis];
    return part;
  }

  /// With an axis of the primes in front.
  Array words(const Extents& shape) {
    Extents all{known.count()};
    for (const std::int64_t length : shape) all.push_back(length);
    return random_words(known, all, random);
  }

  void check_each_operation(const Array& a, const Array& b, std::optional<Type> dtype = {}) {
    for (const Operation operation : {Operation::add, Operation::sub, Operation::mul}) {
      const auto method = std::array{&Field::add, &Field::sub, &Field::mul}.at(static_cast<int>(operation));
      EXPECT_TRUE(gives(
          a, b, exact_arithmetic(known, operation, a, b, dtype),
          [&](const auto& x, const auto& y, const auto& out) { (field.*method)(device(), x, y, out, {}); }))
          << "operation " << static_cast<int>(operation);
    }
  }

  /// Of shape (primes, 1, values), or with the last two axes swapped.
  [[nodiscard]] Array edges(bool as_column) const {
    const std::int64_t count = std::ssize(edge_values(known.modulus()));
    Array x = known.zeros({known.count(), as_column ? count : 1, as_column ? 1 : count});
    std::int64_t index = 0;
    for (std::int64_t prime = 0; prime < known.count(); ++prime) {
      for (const Uint256& value : edge_values(known.modulus(prime))) known.write(x, index++, value);
    }
    return x;
  }

  /// With 1 in place of each multiple of the prime.
  [[nodiscard]] Array units(Array x) const {
    for (std::int64_t index = 0, size = cells_in(known.element_shape(x.shape())); index < size; ++index) {
      if (known.read(x, index, known.prime_of(index, size)) == 0) known.write(x, index, 1);
    }
    return x;
  }

  KnownField known = field_numbered(GetParam());
  Field field = known.field();
  std::optional<std::uint64_t> seed;
  Array minus_one = Array(Type::int8, {}, {-1});
};

TEST_P(FieldArithmetic, OnEveryPairOfEdgeValues) { check_each_operation(edges(true), edges(false)); }

TEST_P(FieldArithmetic, OnRandomShapesStridesAndTypes) {
  for (int trial = 0; trial < trials(10); ++trial) {
    const std::int64_t length =
        trial == 1 ? affordable(known, 50000, 1) : random.length(affordable(known, 2000, 500));
    const Extents shape = draw_shape(known, length, affordable(known, 4000, 1000), random).first;
    const Extents other = draw_part(shape);
    Array a = integers(shape);
    Array b = integers(other);
    if (random.one_in(2)) std::swap(a, b);
    seed = random.word();
    check_each_operation(a, b, random.pick(known.result_types()));
  }
}

TEST_P(FieldArithmetic, InPlaceOnTheHostAndOnNothing) {
  const Array x = random_words(known, {known.count(), 1001}, random);
  for (const Device& home : {device(), Device()}) {
    Guarded cells(home, x);
    field.mul(device(), cells.view(), cells.view(), cells.view());
    EXPECT_TRUE(identical(cells.read(), exact_arithmetic(known, Operation::mul, x, x)));
  }
  const Array empty = known.zeros({known.count(), 0});
  check_each_operation(empty, empty);
  if (!known.is_list())
    check_each_operation(random_words(known, {}, random), random_words(known, {}, random));
}

TEST_P(FieldArithmetic, RaisesToAnArrayOfPowers) {
  const auto pow = [&](const auto& x, const auto& y, const auto& out) { field.pow(device(), x, y, out); };
  const Array positive = Array::of(Type::uint64, {0, 1, 2, 3, 0x1p63L, highest(Type::uint64)});
  EXPECT_TRUE(gives(edges(true), positive, exact_power(known, edges(true), positive), pow));
  const Array bases = units(edges(true));
  for (const Type type : {Type::int8, Type::int64}) {
    seed = random.word();
    const Array exponents = Array::of(type, {0, -1, -2, 5, lowest(type), highest(type)});
    EXPECT_TRUE(gives(bases, exponents, exact_power(known, bases, exponents), pow));
  }
}

TEST_P(FieldArithmetic, RaisesToOnePower) {
  const Array x = edges(false);
  const Uint256 p = known.modulus().value();
  for (const Uint256& exponent :
       {Uint256(0), Uint256(1), Uint256(7), plus(p, -1), p, two_to(64), plus(0, -1)}) {
    EXPECT_TRUE(
        gives(x, x, exact_power(known, x, exponent),
              [&](const auto& a, const auto&, const auto& out) { field.pow(device(), a, exponent, out); }))
        << decimal(exponent);
  }
}

TEST_P(FieldArithmetic, Inverts) {
  for (const Array& x : {units(edges(false)),
                         units(random_words(known, {known.count(), affordable(known, 5003, 500)}, random))}) {
    EXPECT_TRUE(gives(x, x, exact_power(known, x, minus_one),
                      [&](const auto& a, const auto&, const auto& out) { field.inv(device(), a, out); }));
    Guarded cells(device(), x, random.strided(x.layout()));
    field.inv(device(), cells.view(), cells.view());
    EXPECT_TRUE(identical(cells.read(), exact_power(known, x, minus_one)));
  }
}

TEST_P(FieldArithmetic, RefusesToInvertZeroAndGivesTheRest) {
  const Array x = edges(false);
  const Array expected = exact_power(known, x, minus_one);
  EXPECT_TRUE(gives(x, minus_one, expected, [&](const auto& a, const auto&, const auto& out) {
    EXPECT_TRUE(fails(ErrorCode::invalid_value, {"zero"}, [&] { field.inv(device(), a, out); }));
  }));
  EXPECT_TRUE(gives(x, minus_one, expected, [&](const auto& a, const auto& exponent, const auto& out) {
    EXPECT_TRUE(fails(ErrorCode::invalid_value, {"zero"}, [&] { field.pow(device(), a, exponent, out); }));
  }));
}

TEST_P(FieldArithmetic, SumsProductsOfEdgeValues) {
  const Array greatest = greatest_residues(known, {known.count(), 1, 1});
  for (const Array& addend : {edges(false), greatest}) check_mul_add(edges(true), edges(false), addend);
  for (const int axis : {1, -1}) check_dot(edges(true), edges(false), axis);
  check_powers(edges(false), 19);
}

TEST_P(FieldArithmetic, SumsProductsOfRandomShapesStridesAndTypes) {
  for (int trial = 0; trial < trials(6); ++trial) {
    const auto [shape, axis] =
        draw_shape(known, random.length(affordable(known, 1000, 300)), affordable(known, 3000, 1000), random);
    const Type dtype = random.pick(known.result_types());
    seed = random.word();
    std::array terms{integers(shape), integers(draw_part(shape)), integers(draw_part(shape))};
    check_dot(terms.at(trial % 2), terms.at(1 - (trial % 2)), axis, dtype);
    std::ranges::rotate(terms, terms.begin() + random.between(0, 2));
    check_mul_add(terms[0], terms[1], terms[2], dtype);
    check_powers(integers({known.count(), random.length(5)}), random.length(200), dtype);
  }
}

TEST_P(FieldArithmetic, MultipliesAndAddsOverEachInputAndOnTheHost) {
  const std::array terms{words({301}), words({301}), words({301})};
  const Array expected = exact_mul_add(known, terms[0], terms[1], terms[2]);
  for (std::size_t target = 0; target < 3; ++target) {
    const Device home = target == 0 ? Device() : device();
    std::array cells{Guarded(home, terms[0]), Guarded(home, terms[1]), Guarded(home, terms[2])};
    field.mul_add(device(), cells[0].view(), cells[1].view(), cells[2].view(), cells.at(target).view());
    EXPECT_TRUE(identical(cells.at(target).read(), expected)) << "over input " << target;
  }
}

TEST_P(FieldArithmetic, SumsProductsOfNothingAndOfScalars) {
  const Array empty = words({3, 0});
  check_mul_add(empty, words({3, 1}), empty);
  for (const int axis : {1, 2}) check_dot(empty, empty, axis);
  check_powers(empty, 4);
  check_powers(words({3}), 0);
  const Array scalar = random_words(known, {}, random);
  check_powers(scalar, 70);
  if (known.is_list()) return;
  check_mul_add(scalar, scalar, scalar);
  check_dot(random_words(known, {5}, random), scalar, 0);
}
INSTANTIATE_TEST_SUITE_P(, FieldArithmetic, testing::ValuesIn(some_of(kind_count + 11, 17, 6)));

// Dense arrays that are long enough for whole vectors, blocks and threads, and have a tail.
using FieldLongRuns = FieldArithmetic;

TEST_P(FieldLongRuns, TakeAnArrayOrAScalarOnEitherSide) {
  const Array x = words({affordable(known, 8192, 2048) + 13});
  const Array y = residues(known, words({x.shape()[1]}));
  check_each_operation(x, y);
  check_mul_add(x, y, y);
  const std::array scalars{known.zeros({}), random_words(known, {}, random)};
  for (int turn = 0; turn < trials(2); ++turn) {
    const Array& scalar = scalars.at((turn + GetParam()) % 2);
    check_each_operation(x, scalar);
    check_each_operation(scalar, x);
    check_mul_add(scalar, x, y);
    check_mul_add(x, y, scalar);
  }
}

TEST_P(FieldLongRuns, TakeAMatrixWithARowOrAColumn) {
  for (int turn = 0; turn < trials(3); ++turn) {
    const std::int64_t width = std::array{3, 16, 101}.at((turn + GetParam()) % 3);
    const std::int64_t rows = (affordable(known, 4000, 1000) / width) + 3;
    const Array matrix = words({rows, width});
    const Array row = words({1, width});
    const Array column = words({rows, 1});
    check_each_operation(matrix, row);
    check_each_operation(column, matrix);
    check_mul_add(matrix, column, row);
  }
}

TEST_P(FieldLongRuns, AreInvertedWithAndWithoutAZero) {
  Array x = units(words({scaled(40000, 2000) / known.count()}));
  Array expected = exact_power(known, x, minus_one);
  EXPECT_TRUE(
      gives({x}, expected, [&](const auto& in, const auto& out) { field.inv(device(), in[0], out); }));
  const std::int64_t place = random.between(0, x.shape()[1] - 1);
  known.write(x, place, known.modulus().value());
  known.write(expected, place, 0);
  Guarded cells(device(), x);
  EXPECT_TRUE(
      fails(ErrorCode::invalid_value, {"zero"}, [&] { field.inv(device(), cells.view(), cells.view()); }));
  EXPECT_TRUE(identical(cells.read(), expected));
}

TEST_P(FieldLongRuns, AreRaisedToSmallAndHugePowers) {
  const Array x = words({affordable(known, 1024, 256) + 13});
  for (const Uint256& exponent : {Uint256(2), Uint256(3), Uint256(5), Uint256(16),
                                  plus(known.modulus().value(), -2), random_unit(known, random)}) {
    EXPECT_TRUE(gives({x}, exact_power(known, x, exponent), [&](const auto& in, const auto& out) {
      field.pow(device(), in[0], exponent, out);
    })) << decimal(exponent);
  }
  check_powers(words({}), affordable(known, 40000, 2000) + 13);
}

TEST_P(FieldLongRuns, AreSummedAlongTheirRowsAndColumns) {
  const std::int64_t terms = affordable(known, 100000, 4000) + 3;
  // The greatest residues overflow an accumulator soonest.
  const Array greatest = greatest_residues(known, {known.count(), terms});
  check_dot(greatest, greatest, -1);
  check_dot(words({terms, 2}), words({terms, 1}), 1);
  for (int turn = 0; turn < trials(3); ++turn) {
    const std::int64_t width = std::array{3, 16, 101}.at((turn + GetParam()) % 3);
    const std::int64_t rows = (terms / 8 / width) + 1;
    const Array matrix = words({rows, width});
    const Array other = words({rows, width});
    for (const int axis : {1, 2}) check_dot(matrix, other, axis);
    check_dot(words({1, width}), matrix, 2);
  }
}
INSTANTIATE_TEST_SUITE_P(, FieldLongRuns, testing::ValuesIn(some_of(kind_count + 2, 6, 2)));

TEST(FieldThreads, GiveTheSameBits) {
  PAPILIO_NEED_CPU();
  const KnownField known = "babybear";
  const Array x = Random(1).array(Type::uint32, {300007});
  const Array expected = exact_arithmetic(known, Operation::mul, x, x);
  for (const int threads : {1, 2, 7}) {
    Guarded out(Device(), x.layout());
    known.field().mul(Device::cpu({.threads = threads}), x.view(), x.view(), out.view());
    EXPECT_TRUE(identical(out.read(), expected)) << threads << " threads";
  }
}

}  // namespace
}  // namespace papilio::test
