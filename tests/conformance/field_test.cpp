// Fields: their numbers, names and roots, and arithmetic on arrays of their elements.
#include <gtest/gtest.h>

#include <algorithm>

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
  /// `run(a, b, out)` gives `expected`, with the arrays placed by `seed`.
  template <class Run>
  testing::AssertionResult gives(const Array& a, const Array& b, const Array& expected, Run run) {
    Stage stage({.seed = seed});
    testing::AssertionResult result = outcome_of([&] {
      Guarded first = stage.input(a);
      Guarded second = stage.input(b);
      Guarded out = stage.output(expected.layout());
      run(first.view(), second.view(), out.view());
      check_unchanged(first, a);
      check_unchanged(second, b);
      return identical(out.read(), expected);
    });
    return result ? result : result << "\nin field " << known.name() << stage.notes();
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
    Extents other(std::span(shape.begin() + random.between(0, std::ssize(shape)), shape.end()));
    for (std::size_t axis = 0; axis < other.size(); ++axis) other[axis] = random.one_in(3) ? 1 : other[axis];
    const auto draw = [&](const Extents& elements) {
      return random.array(known.is_wide() ? Type::uint64 : random.pick(integer_types),
                          known.array_shape(elements));
    };
    Array a = draw(shape);
    Array b = draw(other);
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
INSTANTIATE_TEST_SUITE_P(, FieldArithmetic, testing::ValuesIn(some_of(kind_count + 11, 17, 6)));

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
