// Products of polynomials over moduli, lengths, wraps, broadcasting, types and edge values.
#include <gtest/gtest.h>

#include <algorithm>

#include "conformance/field_checks.hpp"

namespace papilio::test {
namespace {

/// Numbers of each width, prime or not; then fields with enough roots, with too few, and lists of both.
const KnownField& modulus_numbered(int index) {
  static const std::vector<KnownField> moduli = [] {
    std::vector<KnownField> all;
    for (const Uint256& number : std::initializer_list<Uint256>{
             2, 3, 256, 3329, 1000000, 998244353, 1000000007, goldilocks.modulus, prime_below(60, 22),
             prime_above(62, 22), plus(two_to(255), -19), prime_above(64, 22)}) {
      all.push_back(KnownField::modulo(number));
    }
    for (const int bits : {31, 32, 50, 62, 63, 64}) {
      all.insert(all.end(), {KnownField::modulo(plus(two_to(bits), -1)), KnownField::modulo(two_to(bits))});
    }
    // Composite, though each has roots of unity of a high order.
    all.insert(all.end(),
               {KnownField::modulo(std::uint64_t{65537} * 786433), KnownField::modulo(plus(two_to(32), 1))});
    for (int kind = 0; kind < kind_count; ++kind) all.push_back(field_of_kind(kind));
    all.insert(all.end(),
               {"bls12-381", KnownField::of(2), KnownField::of(257), KnownField::of(prime_below(62, 1)),
                KnownField::of(prime_above(62, 1)), KnownField::of(prime_below(128, 1)), curve25519_field(),
                mixed_list(), KnownField::of_list({2, 257, prime_below(61, 1), prime_below(60, 22)}),
                KnownField::of_list({3329, 7681})});
    return all;
  }();
  return moduli.at(index);
}
constexpr int modulus_count = 42;

class Polymul : public Seeded {
 protected:
  /// With the list's axis in front, if there is one.
  [[nodiscard]] Extents listed(const Extents& shape) const {
    Extents all;
    if (call.modulus.is_list()) all.push_back(call.modulus.count());
    for (const std::int64_t length : shape) all.push_back(length);
    return all;
  }

  Array words(const Extents& shape) { return random_words(call.modulus, listed(shape), random); }

  PolymulCall call{.modulus = modulus_numbered(GetParam())};
};

using PolymulModuli = Polymul;

// These have the greatest sums, which decide how many primes a product needs. A device that compiles kernels
// keeps to one length.
TEST_P(PolymulModuli, TakeTheGreatestResidueInEveryCell) {
  for (const std::int64_t most : {1, 2, 31, 256, 1000, 1 << 13}) {
    if (!device().is_cpu() && most != 256) continue;
    const std::int64_t length = std::min(most, affordable(call.modulus, 1 << 15, 512));
    const Array a = greatest_residues(call.modulus, listed({length}));
    for (int turn = 0; turn < trials(3); ++turn) {
      call.options.wrap = every_wrap.at(turn);
      EXPECT_TRUE(multiplies(a, a, call));
    }
  }
}

TEST_P(PolymulModuli, TakeEdgeValuesAndUnreducedWords) {
  const std::int64_t length = std::min<std::int64_t>(256, affordable(call.modulus, 4096, 512));
  for (int turn = 0; turn < trials(3); ++turn) {
    call.options.wrap = every_wrap.at(turn);
    const Array a = edge_lines(call.modulus, listed({scaled(12, 4), length}), random);
    EXPECT_TRUE(multiplies(a, edge_lines(call.modulus, listed({scaled(12, 4), length}), random), call));
    EXPECT_TRUE(multiplies(a, words({scaled(12, 4), length}), call));
  }
}
INSTANTIATE_TEST_SUITE_P(, PolymulModuli, testing::ValuesIn(some_of(modulus_count, modulus_count, 12)));

using PolymulLengths = Polymul;

TEST_P(PolymulLengths, OnBothSidesOfPowersOfTwo) {
  using Pair = std::pair<std::int64_t, std::int64_t>;
  const std::int64_t most = affordable(call.modulus, 1 << 14, 1 << 11);
  const std::array pairs{
      Pair{1, 1},   Pair{1, 7},     Pair{2, 2},    Pair{5, 4},         Pair{17, 17},
      Pair{64, 65}, Pair{129, 129}, Pair{3, most}, Pair{most + 1, 70}, Pair{most - 1, most / 3}};
  for (int turn = 0; turn < trials(pairs.size()); ++turn) {
    const auto [a, b] = pairs.at((turn + GetParam()) % pairs.size());
    EXPECT_TRUE(multiplies(words({a}), words({b}), call));
  }
}

TEST_P(PolymulLengths, WrapAtAnyLength) {
  const std::int64_t most = affordable(call.modulus, 1 << 12, 1 << 10);
  const std::array<std::int64_t, 11> lengths{1, 2, 3, 4, 15, 64, 128, 256, 509, most, most + 1};
  for (int turn = 0; turn < trials(2 * lengths.size()); ++turn) {
    const std::int64_t length = lengths.at((turn + GetParam()) % lengths.size());
    call.options.wrap = (turn + GetParam()) % 2 == 0 ? Wrap::cyclic : Wrap::negacyclic;
    EXPECT_TRUE(multiplies(words({length}), words({length}), call));
  }
}
INSTANTIATE_TEST_SUITE_P(, PolymulLengths, testing::ValuesIn(some_of(modulus_count, 6, 5)));

using PolymulViews = Polymul;

TEST_P(PolymulViews, BroadcastWithRandomStridesAndTypes) {
  for (int trial = 0; trial < trials(8); ++trial) {
    call.options = {.wrap = random.pick(every_wrap), .dtype = random.pick(call.modulus.result_types())};
    call.placement.seed = random.word();
    const std::int64_t most = affordable(call.modulus, 1024, 256);
    const std::int64_t length = random.one_in(3) ? most >> random.between(0, 4) : random.length(most);
    const Extents batch =
        listed(random.one_in(2) ? Extents{random.length(19)} : Extents{random.length(4), random.length(5)});
    const auto draw = [&](std::int64_t first_axis, std::int64_t coefficients) {
      Extents shape;
      for (std::size_t axis = first_axis; axis < batch.size(); ++axis) {
        const bool keeps_the_list = axis == 0 && call.modulus.is_list();
        shape.push_back(!keeps_the_list && random.one_in(3) ? 1 : batch[axis]);
      }
      shape.push_back(coefficients);
      return random.array(call.modulus.is_wide() ? Type::uint64 : random.pick(integer_types),
                          call.modulus.array_shape(shape));
    };
    const Array whole = draw(0, length);
    const std::int64_t dropped = random.between(0, std::ssize(batch));
    const Array part = draw(dropped, call.options.wrap == Wrap::none ? random.length(most) : length);
    ASSERT_TRUE(random.one_in(2) ? multiplies(whole, part, call) : multiplies(part, whole, call));
  }
}
INSTANTIATE_TEST_SUITE_P(, PolymulViews, testing::ValuesIn(some_of(modulus_count, 7, 5)));

using PolymulLongProducts = Seeded;

TEST_P(PolymulLongProducts, TakeSeveralPasses) {
  const std::array<KnownField, 4> moduli{"babybear", KnownField::modulo(plus(two_to(60), -93)),
                                         KnownField::modulo(two_to(64)), curve25519_field()};
  const KnownField& modulus = moduli.at(GetParam());
  const Extents shape{affordable(modulus, 1 << 18, 1 << 13)};
  const Array a = greatest_residues(modulus, shape);
  EXPECT_TRUE(multiplies(a, GetParam() < 2 ? random_words(modulus, shape, random) : a, {.modulus = modulus}));
}
INSTANTIATE_TEST_SUITE_P(, PolymulLongProducts, testing::ValuesIn(some_of(4, 3, 1)));

TEST(PolymulInputs, MayBeTheEndsOfSignedTypes) {
  for (const Type type : {Type::int8, Type::int64}) {
    const Array a = Array::of(type, {lowest(type), -1, highest(type), 0, lowest(type)});
    for (const Uint256& number : {Uint256(7), Uint256(1000), plus(two_to(64), -1), two_to(64)}) {
      EXPECT_TRUE(multiplies(a, a, {.modulus = KnownField::modulo(number)}));
    }
  }
}

TEST(PolymulOutputs, MayOverlapTheInputs) {
  Random random(1);
  for (const KnownField& modulus : {KnownField(goldilocks), KnownField::modulo(two_to(64))}) {
    const Array x = random_words(modulus, {3, 256}, random);
    const PolymulCall square{.modulus = modulus, .options = {.wrap = Wrap::negacyclic}};
    Guarded cells(device(), x);
    square.plan(device(), x.layout(), x.layout()).run(cells.view(), cells.view(), cells.view());
    EXPECT_TRUE(identical(cells.read(), square.expected(x, x)));

    // The first row multiplies every row, and is overwritten by the first product.
    Guarded rows(device(), x);
    const View<void> first(rows.view().data(), Layout(x.type(), {256}), device());
    const Array expected = square.expected(x, downloaded(first));
    square.plan(device(), x.layout(), first.layout()).run(rows.view(), first, rows.view());
    EXPECT_TRUE(identical(rows.read(), expected));
  }
}

TEST(PolymulOneCall, TakesAFieldOrANumberAndHostArrays) {
  const Array a = Array::of(Type::int32, {1, 2, 3});
  Guarded b(device(), Array::of(Type::int32, {-1, 1}));
  const Buffer<void> product = polymul(a.view(), b.view(), 10);
  EXPECT_EQ(product.device().name(), device().name());
  EXPECT_TRUE(identical(downloaded(product), Array::of(Type::uint32, {9, 9, 9, 3})));
  EXPECT_TRUE(identical(downloaded(polymul<std::int64_t>(a.view(), b.view(), Field::of(17))),
                        Array::of(Type::int64, {16, 16, 16, 3})));
}

TEST(PolymulBatches, MayBeEmpty) {
  EXPECT_TRUE(multiplies(Array(Type::uint32, {0, 5}), Array(Type::uint32, {7}), {.modulus = "babybear"}));
  EXPECT_TRUE(multiplies(Array(Type::uint32, {1, 5}), Array(Type::uint32, {0, 7}),
                         {.modulus = KnownField::modulo(1000)}));
}

}  // namespace
}  // namespace papilio::test
